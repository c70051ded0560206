// Holds what a design shows to what was expected some cycles before, without being told how many. Every latency up
// to MaxLatency is possible at first, and one that is contradicted stays out, over resets too. It holds while one
// is left. Unless the latency is Fixed, any will do in each cycle.

`default_nettype none

module contract_match #(
    parameter int Width      = 1,
    parameter int MaxLatency = 64,  // at least 2
    parameter bit Fixed      = 1'b1,
    parameter bit AtLeast    = 1'b0   // they are counts that wrap, and more than is expected will do
) (
    input  wire              clk_i,
    input  wire              rst_ni,
    input  wire  [Width-1:0] expected_i,
    input  wire  [Width-1:0] matters_i,   // the bits of expected_i that are to be checked
    input  wire  [Width-1:0] shown_i,
    input  wire  [Width-1:0] counts_i,    // the bits of shown_i that are
    output logic             holds_o
);

  localparam int SlotWidth = $clog2(MaxLatency);

  logic [Width-1:0] expected_q[1<<SlotWidth], matters_q[1<<SlotWidth];
  logic [SlotWidth-1:0] head_q = '0;
  // By latency.
  logic [MaxLatency:0] possible_q = '1, agrees;
  logic [MaxLatency:1] known_q;

  function automatic logic meets(input logic [Width-1:0] expected, input logic [Width-1:0] matters);
    logic [Width-1:0] difference;

    difference = AtLeast ? (shown_i - expected) >> (Width - 1) : shown_i ^ expected;
    meets      = (difference & matters & counts_i) == '0;
  endfunction

  always_comb begin : compare
    logic [SlotWidth-1:0] slot;

    agrees    = possible_q;
    agrees[0] = possible_q[0] && meets(expected_i, matters_i);
    for (int latency = 1; latency <= MaxLatency; latency++) begin
      slot = head_q - SlotWidth'(latency);
      if (possible_q[latency] && known_q[latency]) agrees[latency] = meets(expected_q[slot], matters_q[slot]);
    end
  end

  assign holds_o = agrees != '0;

  always_ff @(posedge clk_i) begin
    expected_q[head_q] <= expected_i;
    matters_q[head_q]  <= matters_i;
    head_q             <= head_q + 1'b1;
    known_q            <= rst_ni ? {known_q[MaxLatency-1:1], 1'b1} : '0;
    if (rst_ni && Fixed) possible_q <= agrees;
  end

endmodule

`default_nettype wire
