// A buffer inside a tiled_switch, for one virtual channel, with the wire that returns its credits. A flit can be taken
// two cycles after it came. A packet's flits count as freed three cycles after its last one was taken.

`default_nettype none

module switch_buffer #(
    parameter  int Width      = 8,
    parameter  int Depth      = 4,  // flits; a power of two
    localparam int CountWidth = $clog2(Depth) + 1
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,   // synchronous
    input  wire                   push_i,
    input  wire                   last_i,
    input  wire  [     Width-1:0] data_i,
    output logic                  valid_o,
    input  wire                   pop_i,
    output logic                  last_o,
    output logic [     Width-1:0] data_o,
    output logic [CountWidth-1:0] freed_o   // so far; wraps
);

  logic [CountWidth-1:0] taken_q, freed_q, returning_q;

  fifo #(
      .Width(Width + 1), .Depth(Depth)
  ) u_flits (
      .clk_i, .rst_ni, .push_i, .data_i({last_i, data_i}), .valid_o, .pop_i, .data_o({last_o, data_o})
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {taken_q, freed_q, returning_q, freed_o} <= '0;
    end else begin
      if (pop_i) taken_q <= taken_q + 1'b1;
      if (pop_i && last_o) freed_q <= taken_q + 1'b1;
      {freed_o, returning_q} <= {returning_q, freed_q};
    end
  end

endmodule

`default_nettype wire
