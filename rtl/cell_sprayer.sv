// Deals each flow's cells over its live paths in turn. It takes a cell in every cycle, never stalls, and
// names the path in the same cycle; the flow's turn moves on the next edge. A turn that lies beyond the live
// paths starts a new round, as do all after reset.
//
// Twin: models/blocks/cell_sprayer.h

`default_nettype none

module cell_sprayer #(
    parameter  int Flows      = 4,
    parameter  int Paths      = 4,     // the most
    parameter  bit ProofTop   = 1'b0,  // assume the input rules instead of asserting them
    localparam int FlowWidth  = Flows > 1 ? $clog2(Flows) : 1,
    localparam int PathWidth  = Paths > 1 ? $clog2(Paths) : 1,
    localparam int CountWidth = $clog2(Paths + 1)
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,    // synchronous
    input  wire                   cell_i,    // without it the other inputs are ignored
    input  wire  [ FlowWidth-1:0] flow_i,    // below Flows
    input  wire  [CountWidth-1:0] paths_i,   // that are live, 1 to Paths; may change at any time
    input  wire  [ PathWidth-1:0] offset_i,  // below paths_i: the path at which the flow's rounds start
    output logic [ PathWidth-1:0] path_o     // below paths_i; 0 unless cell_i
);

  // The turns are a RAM without reset. An entry counts only once its flow has started.
  logic [CountWidth-1:0] turn_q[Flows];
  logic [Flows-1:0] started_q;

  logic [CountWidth-1:0] stored, turn;
  logic [CountWidth:0] unwrapped;
  logic wraps;

  assign stored    = started_q[flow_i] ? turn_q[flow_i] : '0;
  assign turn      = stored < paths_i ? stored : '0;
  assign unwrapped = {1'b0, turn} + (CountWidth + 1)'(offset_i);
  assign wraps     = unwrapped >= {1'b0, paths_i};
  assign path_o    = cell_i ? PathWidth'(wraps ? unwrapped - {1'b0, paths_i} : unwrapped) : '0;

  always_ff @(posedge clk_i) begin
    if (cell_i) turn_q[flow_i] <= turn + 1'b1;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) started_q <= '0;
    else if (cell_i) started_q[flow_i] <= 1'b1;
  end

`ifndef SYNTHESIS
  logic flow_legal, paths_legal;

  assign flow_legal  = $signed(32'(flow_i)) < Flows;
  assign paths_legal = CountWidth'(offset_i) < paths_i && $signed(32'(paths_i)) <= Paths;

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni && !cell_i) begin
      quiet_without_a_cell : assert (path_o == '0);
    end
    if (rst_ni && cell_i) begin
      if (ProofTop) begin
        assume (flow_legal && paths_legal);
      end else begin
        flow_in_range : assert (flow_legal);
        paths_in_range : assert (paths_legal);
      end

      round_over_all_paths_ends : cover (stored == CountWidth'(Paths) && paths_i == CountWidth'(Paths));
      offset_wraps_around : cover (wraps);
      paths_shrink_below_the_turn : cover (stored > paths_i);
      flows_alternate : cover ($past(rst_ni && cell_i) && flow_i != $past(flow_i) && turn != '0);
    end
  end
`endif

endmodule

`default_nettype wire
