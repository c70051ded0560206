// The rules of cell_sprayer's ports. A design may name the path a fixed number of cycles late. When a flow's paths or
// offset change, it may go on from any live path.

`default_nettype none

module sprayer_contract #(
    parameter  int Flows      = 4,
    parameter  int Paths      = 4,
    parameter  int MaxLatency = 64,
    localparam int FlowWidth  = Flows > 1 ? $clog2(Flows) : 1,
    localparam int PathWidth  = Paths > 1 ? $clog2(Paths) : 1,
    localparam int CountWidth = $clog2(Paths + 1)
) (
    input wire                  clk_i,
    input wire                  rst_ni,
    input wire                  cell_i,
    input wire [ FlowWidth-1:0] flow_i,
    input wire [CountWidth-1:0] paths_i,
    input wire [ PathWidth-1:0] offset_i,
    input wire [ PathWidth-1:0] path_o
);

  localparam int Names = 1 << PathWidth;

  // By flow.
  logic [CountWidth+PathWidth-1:0] setting_q[Flows];
  logic [PathWidth-1:0] next_q[Flows];
  logic [Flows-1:0] started_q, changed_q;

  logic [Names-1:0] allowed;
  logic [PathWidth-1:0] next, last_q;
  logic has_changed, is_allowed, is_steady;

  function automatic logic [PathWidth-1:0] after(input logic [PathWidth-1:0] path);
    after = CountWidth'(path) + 1'b1 == paths_i ? '0 : path + 1'b1;
  endfunction

  assign has_changed = started_q[flow_i] && (changed_q[flow_i] || setting_q[flow_i] != {paths_i, offset_i});
  assign next        = started_q[flow_i] ? next_q[flow_i] : offset_i;
  assign allowed     = !cell_i ? '1 : has_changed ? ~({Names{1'b1}} << paths_i) : Names'(1) << next;

  contract_match #(
      .Width     (Names),
      .MaxLatency(MaxLatency)
  ) u_path (
      .clk_i,
      .rst_ni,
      .expected_i(allowed),
      .matters_i ({Names{1'b1}}),
      .shown_i   ({Names{1'b1}}),
      .counts_i  (Names'(1) << path_o),
      .holds_o   (is_allowed)
  );

  contract_steady #(
      .Width     (FlowWidth + CountWidth + PathWidth),
      .MaxLatency(MaxLatency)
  ) u_steady (
      .clk_i,
      .rst_ni,
      .value_i ({flow_i, paths_i, offset_i}),
      .busy_i  (!cell_i),
      .steady_o(is_steady)
  );

  always_ff @(posedge clk_i) begin
    last_q <= path_o;
    if (!rst_ni) begin
      started_q <= Flows'(0);
    end else if (cell_i) begin
      started_q[flow_i] <= 1'b1;
      changed_q[flow_i] <= has_changed;
      setting_q[flow_i] <= {paths_i, offset_i};
      next_q[flow_i]    <= after(next);
    end
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      deals_live_paths_in_turn : assert (is_allowed);
      goes_on_in_turn_after_a_change : assert (!is_steady || path_o == after(last_q));
    end
  end

endmodule

`default_nettype wire
