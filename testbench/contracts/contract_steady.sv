// Says when a design has had the time to answer: in this cycle and the MaxLatency before, nothing has happened, and
// a value has stayed the same.

`default_nettype none

module contract_steady #(
    parameter int Width      = 1,
    parameter int MaxLatency = 64
) (
    input  wire              clk_i,
    input  wire              rst_ni,
    input  wire  [Width-1:0] value_i,
    input  wire              busy_i,   // something happens
    output logic             steady_o
);

  localparam int CountWidth = $clog2(MaxLatency + 1);

  logic [Width-1:0] value_q;
  logic [CountWidth-1:0] cycles_q;
  logic is_calm;

  assign is_calm  = rst_ni && !busy_i && value_i == value_q;
  assign steady_o = is_calm && cycles_q == CountWidth'(MaxLatency);

  always_ff @(posedge clk_i) begin
    value_q <= value_i;
    if (!is_calm) cycles_q <= '0;
    else if (!steady_o) cycles_q <= cycles_q + 1'b1;
  end

endmodule

`default_nettype wire
