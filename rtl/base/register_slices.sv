// A stream over a distance: skid buffers in a row. It passes a word in every cycle, with a latency of Stages.

`default_nettype none

module register_slices #(
    parameter int Width  = 8,
    parameter int Stages = 2
) (
    input  wire              clk_i,
    input  wire              rst_ni,       // synchronous
    input  wire              in_valid_i,
    output logic             in_ready_o,
    input  wire  [Width-1:0] in_data_i,
    output logic             out_valid_o,
    input  wire              out_ready_i,
    output logic [Width-1:0] out_data_o
);

  logic [Stages:0] valid, ready;
  wire [Width-1:0] data[Stages+1];

  assign valid[0]      = in_valid_i;
  assign data[0]       = in_data_i;
  assign in_ready_o    = ready[0];
  assign out_valid_o   = valid[Stages];
  assign out_data_o    = data[Stages];
  assign ready[Stages] = out_ready_i;

  for (genvar i = 0; i < Stages; i++) begin : gen_stage
    skid_buffer #(
        .Width(Width)
    ) u_stage (
        .clk_i, .rst_ni,
        .in_valid_i(valid[i]), .in_ready_o(ready[i]), .in_data_i(data[i]),
        .out_valid_o(valid[i+1]), .out_ready_i(ready[i+1]), .out_data_o(data[i+1])
    );
  end

endmodule

`default_nettype wire
