// iSLIP allocator (McKeown, 1999), all iterations in one cycle. In each, every unmatched ready output grants
// one unmatched ready input that requests it, and every input accepts one of its grants, both in round-robin
// order. Pointers move on the next edge, and only for matches of the first iteration that the owner commits:
// under back-pressure the same requests give the same matching.
//
// A matrix has a row per output and a column per input: bit output * Radix + input of a flat port.
//
// Twin: models/blocks/islip_allocator.h

`default_nettype none

module islip_allocator #(
    parameter  int Radix          = 4,
    parameter  int MaxIterations  = 4,
    parameter  bit ProofTop       = 1'b0,  // assume the input rules instead of asserting them
    localparam int IterationWidth = $clog2(MaxIterations + 1)
) (
    input  wire                       clk_i,
    input  wire                       rst_ni,            // synchronous
    input  wire  [IterationWidth-1:0] iterations_i,      // 1 to MaxIterations
    input  wire  [   Radix*Radix-1:0] request_i,         // ignored where either side is not ready
    input  wire  [         Radix-1:0] input_ready_i,
    input  wire  [         Radix-1:0] output_ready_i,
    input  wire  [         Radix-1:0] commit_i,          // by input: its match, if any, is taken
    output logic [   Radix*Radix-1:0] match_o,           // at most one bit per row and per column
    output logic [         Radix-1:0] first_iteration_o  // by input: matched in the first iteration
);

  // Pointers are thermometer codes: the positions after the last winner. Row o of grant_ahead is the
  // pointer of output o; column i of accept_ahead is that of input i. So grant arbiters work along rows
  // and accept arbiters down columns, and all iterations share both.
  (* mem2reg *) logic [Radix-1:0] grant_ahead_d[Radix], grant_ahead_q[Radix];
  (* mem2reg *) logic [Radix-1:0] accept_ahead_d[Radix], accept_ahead_q[Radix];
  (* mem2reg *) logic [Radix-1:0] eligible[Radix], grant[Radix], match[Radix];

  function automatic logic [Radix-1:0] round_robin(input logic [Radix-1:0] request,
                                                   input logic [Radix-1:0] ahead);
    logic [Radix-1:0] candidates;
    candidates  = |(request & ahead) ? request & ahead : request;
    round_robin = candidates & -candidates;
  endfunction

  always_comb begin : allocate
    logic [Radix-1:0] unmatched;      // inputs
    logic [Radix-1:0] granted_ahead;  // inputs that hold a grant at or after their pointer
    logic [Radix-1:0] accept;
    logic             enabled;

    unmatched = '1;
    first_iteration_o = '0;
    for (int o = 0; o < Radix; o++) match[o] = '0;

    for (int iteration = 0; iteration < MaxIterations; iteration++) begin
      enabled = IterationWidth'(iteration) < iterations_i;
      granted_ahead = '0;
      for (int o = 0; o < Radix; o++) begin
        grant[o] = enabled && match[o] == '0 ? round_robin(eligible[o] & unmatched, grant_ahead_q[o]) : '0;
        granted_ahead = granted_ahead | (grant[o] & accept_ahead_q[o]);
      end
      for (int o = 0; o < Radix; o++) begin
        accept    = grant[o] & (accept_ahead_q[o] | ~granted_ahead) & unmatched;
        match[o]  = match[o] | accept;
        unmatched = unmatched & ~accept;
      end
      if (iteration == 0) first_iteration_o = ~unmatched;
    end
  end

  always_comb begin : move_pointers
    logic [Radix-1:0] moving;  // inputs
    logic [Radix-1:0] passed;  // moving inputs whose output is in an earlier row
    logic [Radix-1:0] winner;

    moving = first_iteration_o & commit_i;
    passed = '0;
    for (int o = 0; o < Radix; o++) begin
      winner            = match[o] & moving;
      grant_ahead_d[o]  = |winner ? -winner ^ winner : grant_ahead_q[o];
      accept_ahead_d[o] = passed | (accept_ahead_q[o] & ~moving);
      passed            = passed | winner;
    end
  end

  for (genvar o = 0; o < Radix; o++) begin : gen_row
    assign eligible[o] = output_ready_i[o] ? request_i[o*Radix+:Radix] & input_ready_i : '0;
    assign match_o[o*Radix+:Radix] = match[o];

    always_ff @(posedge clk_i) begin
      if (!rst_ni) begin
        grant_ahead_q[o]  <= '0;
        accept_ahead_q[o] <= '0;
      end else begin
        grant_ahead_q[o]  <= grant_ahead_d[o];
        accept_ahead_q[o] <= accept_ahead_d[o];
      end
    end
  end

`ifndef SYNTHESIS
  // The ports, each reduced over the rows.
  logic [Radix-1:0] wanted, matched, wanted_by_unmatched;  // by input
  logic iterations_legal;

  assign iterations_legal = iterations_i != '0 && iterations_i - 1'b1 < IterationWidth'(MaxIterations);

  always_comb begin : summarise
    logic [Radix-1:0] asked, row;

    {wanted, matched, wanted_by_unmatched} = '0;
    for (int o = 0; o < Radix; o++) begin
      asked   = request_i[o*Radix+:Radix] & input_ready_i & {Radix{output_ready_i[o]}};
      row     = match_o[o*Radix+:Radix];
      wanted  = wanted | asked;
      matched = matched | row;
      if (row == '0) wanted_by_unmatched = wanted_by_unmatched | asked;
    end
  end

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (ProofTop) begin
        assume (iterations_legal);
      end else begin
        iterations_in_range : assert (iterations_legal);
      end
      matches_whenever_requested : assert (|first_iteration_o == |wanted);

      every_port_is_matched : cover (&matched);
      later_iteration_matches : cover (matched != first_iteration_o);
      iterations_run_out : cover ((wanted_by_unmatched & ~matched) != '0);
      input_loses_every_output : cover ((wanted & ~wanted_by_unmatched & ~matched) != '0);
    end
  end
`endif

endmodule

`default_nettype wire
