// The way of requests, or of responses, across the die into a GPU's transaction layer. Those from the port take Stages
// cycles. The GPU's own take as many more as the port's stages would, and give way to the port's.

`default_nettype none

module inbound_path #(
    parameter int Width  = 8,
    parameter int Stages = 2
) (
    input  wire              clk_i,
    input  wire              rst_ni,        // synchronous
    input  wire              port_valid_i,
    output logic             port_ready_o,
    input  wire  [Width-1:0] port_data_i,
    input  wire              own_valid_i,
    output logic             own_ready_o,
    input  wire  [Width-1:0] own_data_i,
    output logic             out_valid_o,
    input  wire              out_ready_i,
    output logic [Width-1:0] out_data_o
);

  localparam int PortStages = 4;  // three up to a slot, and one from a verdict

  logic looped_valid;
  logic [Width-1:0] looped;

  register_slices #(
      .Width(Width), .Stages(PortStages)
  ) u_loop (
      .clk_i, .rst_ni, .in_valid_i(own_valid_i), .in_ready_o(own_ready_o), .in_data_i(own_data_i),
      .out_valid_o(looped_valid), .out_ready_i(port_ready_o && !port_valid_i), .out_data_o(looped)
  );

  register_slices #(
      .Width(Width), .Stages(Stages)
  ) u_crossing (
      .clk_i, .rst_ni,
      .in_valid_i(port_valid_i || looped_valid), .in_ready_o(port_ready_o),
      .in_data_i(port_valid_i ? port_data_i : looped), .out_valid_o, .out_ready_i, .out_data_o
  );

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      own_gives_way : cover (port_valid_i && looped_valid && port_ready_o);
    end
  end
`endif

endmodule

`default_nettype wire
