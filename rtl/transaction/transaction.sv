// A GPU's transaction layer: tags and the order of overlapping accesses for its own operations, and a memory with
// atomics and a duplicate filter for those of others. The two halves share nothing, and each documents its ports.
// Every valid and ready comes from a register.

`default_nettype none

module transaction #(
    parameter  int Tags         = 4,   // at least 2
    parameter  int Gpus         = 2,   // likewise
    parameter  int Lines        = 4,   // of the memory; a power of two, from 2
    parameter  int LineBytes    = 16,  // a power of two, from 16
    localparam int TagWidth     = $clog2(Tags),
    localparam int GpuWidth     = $clog2(Gpus),
    localparam int AddressWidth = $clog2(Lines * LineBytes),
    localparam int BytesWidth   = $clog2(LineBytes) + 1,
    localparam int DataWidth    = 8 * LineBytes
) (
    input  wire                     clk_i,
    input  wire                     rst_ni,
    // Those of transaction_initiator.
    input  wire                     in_order_i,
    input  wire                     op_valid_i,
    output logic                    op_ready_o,
    input  wire  [            15:0] op_id_i,
    input  wire  [    GpuWidth-1:0] op_dst_i,
    input  wire  [             3:0] op_kind_i,
    input  wire  [AddressWidth-1:0] op_address_i,
    input  wire  [  BytesWidth-1:0] op_bytes_i,
    input  wire  [   DataWidth-1:0] op_data_i,
    output logic                    done_valid_o,
    output logic [            15:0] done_id_o,
    output logic [   DataWidth-1:0] done_data_o,
    input  wire                     lost_valid_i,
    output logic                    lost_ready_o,
    input  wire  [    TagWidth-1:0] lost_tag_i,
    output logic                    request_valid_o,
    input  wire                     request_ready_i,
    output logic                    request_repeats_o,
    output logic [    TagWidth-1:0] request_tag_o,
    output logic [            31:0] request_serial_o,
    output logic [    GpuWidth-1:0] request_dst_o,
    output logic [             3:0] request_kind_o,
    output logic [AddressWidth-1:0] request_address_o,
    output logic [  BytesWidth-1:0] request_bytes_o,
    output logic [   DataWidth-1:0] request_data_o,
    input  wire                     response_valid_i,
    input  wire  [    TagWidth-1:0] response_tag_i,
    input  wire  [            31:0] response_serial_i,
    input  wire  [   DataWidth-1:0] response_data_i,
    // Those of transaction_target.
    input  wire                     request_valid_i,
    output logic                    request_ready_o,
    input  wire  [    GpuWidth-1:0] request_src_i,
    input  wire  [    TagWidth-1:0] request_tag_i,
    input  wire  [            31:0] request_serial_i,
    input  wire  [             3:0] request_kind_i,
    input  wire  [AddressWidth-1:0] request_address_i,
    input  wire  [  BytesWidth-1:0] request_bytes_i,
    input  wire  [   DataWidth-1:0] request_data_i,
    output logic                    response_valid_o,
    input  wire                     response_ready_i,
    output logic [    GpuWidth-1:0] response_dst_o,
    output logic [    TagWidth-1:0] response_tag_o,
    output logic [            31:0] response_serial_o,
    output logic [             3:0] response_kind_o,
    output logic [  BytesWidth-1:0] response_bytes_o,
    output logic [   DataWidth-1:0] response_data_o
);

  transaction_initiator #(
      .Tags(Tags), .GpuWidth(GpuWidth), .AddressWidth(AddressWidth), .LineBytes(LineBytes)
  ) u_initiator (
      .clk_i, .rst_ni, .op_valid_i, .op_ready_o, .op_id_i, .op_dst_i, .op_kind_i, .op_address_i, .op_bytes_i,
      .op_data_i, .done_valid_o, .done_id_o, .done_data_o, .lost_valid_i, .lost_ready_o, .lost_tag_i,
      .request_valid_o, .request_ready_i, .request_repeats_o, .request_tag_o, .request_serial_o, .request_dst_o,
      .request_kind_o, .request_address_o, .request_bytes_o, .request_data_o, .response_valid_i, .response_tag_i,
      .response_serial_i, .response_data_i, .in_order_i
  );

  transaction_target #(
      .Tags(Tags), .GpuWidth(GpuWidth), .AddressWidth(AddressWidth), .LineBytes(LineBytes)
  ) u_target (
      .clk_i, .rst_ni, .request_valid_i, .request_ready_o, .request_src_i, .request_tag_i, .request_serial_i,
      .request_kind_i, .request_address_i, .request_bytes_i, .request_data_i, .response_valid_o, .response_ready_i,
      .response_dst_o, .response_tag_o, .response_serial_o, .response_kind_o, .response_bytes_o, .response_data_o
  );

endmodule

`default_nettype wire
