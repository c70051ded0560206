// A GPU between its engines and a `port` that gives it whole packets: the transaction layer with its memory, and the
// packets' headers. Requests take channel 0 and responses channel 1. Poisoned packets are dropped, and those for
// the GPU itself never reach the port.
//
// With the port's own stages, each way between an engine or the memory and a slot of the wire takes 6 cycles, and the
// memory one more. The ways in are the shorter, and register slices make up the difference.
//
// Model: models/gpu/gpu.h

`default_nettype none

module endpoint #(
    parameter  int Tags         = 4,   // these four as in `transaction`
    parameter  int Gpus         = 2,
    parameter  int Lines        = 4,
    parameter  int LineBytes    = 16,
    localparam int GpuWidth     = $clog2(Gpus),
    localparam int AddressWidth = $clog2(Lines * LineBytes),
    localparam int BytesWidth   = $clog2(LineBytes) + 1,
    localparam int DataWidth    = 8 * LineBytes,
    localparam int PacketWidth  = 248 + DataWidth
) (
    input  wire                      clk_i,
    input  wire                      rst_ni,          // synchronous
    input  wire  [     GpuWidth-1:0] gpu_i,           // its own number
    input  wire  [             23:0] retry_period_i,  // as in retry_timer; 0 if the fabric loses nothing
    // As in transaction_initiator.
    input  wire                      op_valid_i,
    output logic                     op_ready_o,
    input  wire  [             15:0] op_id_i,
    input  wire  [     GpuWidth-1:0] op_dst_i,
    input  wire  [              3:0] op_kind_i,
    input  wire  [ AddressWidth-1:0] op_address_i,
    input  wire  [   BytesWidth-1:0] op_bytes_i,
    input  wire  [    DataWidth-1:0] op_data_i,
    output logic                     done_valid_o,
    output logic [             15:0] done_id_o,
    output logic [    DataWidth-1:0] done_data_o,     // beyond the response's payload it means nothing
    // For observers: the memory has taken a request, or a copy of one.
    output logic                     served_valid_o,
    output logic [     GpuWidth-1:0] served_src_o,
    output logic [             31:0] served_serial_o,
    // By channel, as in `port`.
    output logic [              1:0] tx_valid_o,
    output logic [              1:0] tx_last_o,
    output logic [        2*160-1:0] tx_data_o,
    input  wire  [              1:0] tx_room_i,
    input  wire  [              1:0] rx_valid_i,
    output logic [              1:0] rx_ready_o,
    input  wire  [              1:0] rx_poisoned_i,
    input  wire  [2*PacketWidth-1:0] rx_data_i        // each packet up to the end of the longest payload
);

  localparam int TagWidth = $clog2(Tags);
  localparam int NameWidth = 32 + TagWidth;  // a serial number and a tag
  localparam logic [3:0] Cas = 4'd6;

  logic lost_valid, lost_ready, request_valid, request_ready, response_valid, response_ready, unused_repeats;
  logic request_leaves, request_loops, response_leaves, response_loops, served_valid, served_ready, answer_valid;
  logic [TagWidth-1:0] lost_tag, request_tag, response_tag, served_tag, answer_tag;
  logic [31:0] request_serial, response_serial, served_serial, answer_serial;
  logic [GpuWidth-1:0] request_dst, response_dst, served_src;
  logic [3:0] request_kind, response_kind, served_kind;
  logic [AddressWidth-1:0] request_address, served_address;
  logic [BytesWidth-1:0] request_bytes, response_bytes, served_bytes, request_payload, response_payload;
  logic [DataWidth-1:0] request_data, response_data, served_data, answer_data;
  logic [PacketWidth-1:0] request_in, response_in;
  logic unused_fields;

  // The kinds below 4 are plain reads if even, and plain writes if odd.
  assign request_payload  = request_kind == Cas ? request_bytes << 1 :
                            request_kind[3:2] == '0 && !request_kind[0] ? '0 : request_bytes;
  assign response_payload = response_kind[3:2] == '0 && response_kind[0] ? '0 : response_bytes;
  assign request_ready    = request_dst == gpu_i ? request_loops : request_leaves;
  assign response_ready   = response_dst == gpu_i ? response_loops : response_leaves;

  assign {response_in, request_in} = rx_data_i;
  assign unused_fields = ^{request_in, response_in};

  transaction #(
      .Tags(Tags), .Gpus(Gpus), .Lines(Lines), .LineBytes(LineBytes)
  ) u_transaction (
      .clk_i, .rst_ni, .in_order_i(retry_period_i == '0),
      .op_valid_i, .op_ready_o, .op_id_i, .op_dst_i, .op_kind_i, .op_address_i, .op_bytes_i, .op_data_i,
      .done_valid_o, .done_id_o, .done_data_o,
      .lost_valid_i(lost_valid), .lost_ready_o(lost_ready), .lost_tag_i(lost_tag),
      .request_valid_o(request_valid), .request_ready_i(request_ready), .request_repeats_o(unused_repeats),
      .request_tag_o(request_tag), .request_serial_o(request_serial), .request_dst_o(request_dst),
      .request_kind_o(request_kind), .request_address_o(request_address), .request_bytes_o(request_bytes),
      .request_data_o(request_data),
      .response_valid_i(answer_valid), .response_tag_i(answer_tag), .response_serial_i(answer_serial),
      .response_data_i(answer_data),
      .request_valid_i(served_valid), .request_ready_o(served_ready), .request_src_i(served_src),
      .request_tag_i(served_tag), .request_serial_i(served_serial), .request_kind_i(served_kind),
      .request_address_i(served_address), .request_bytes_i(served_bytes), .request_data_i(served_data),
      .response_valid_o(response_valid), .response_ready_i(response_ready), .response_dst_o(response_dst),
      .response_tag_o(response_tag), .response_serial_o(response_serial), .response_kind_o(response_kind),
      .response_bytes_o(response_bytes), .response_data_o(response_data)
  );

  retry_timer #(
      .Tags(Tags)
  ) u_retries (
      .clk_i, .rst_ni, .period_i(retry_period_i), .sent_i(request_valid), .sent_tag_i(request_tag),
      .lost_valid_o(lost_valid), .lost_ready_i(lost_ready), .lost_tag_o(lost_tag)
  );

  packet_serializer #(
      .LineBytes(LineBytes)
  ) u_requests_out (
      .clk_i, .rst_ni, .valid_i(request_valid && request_dst != gpu_i), .ready_o(request_leaves),
      .header_i({
        64'(request_address), request_serial, 32'(request_tag), 16'(request_bytes), 8'd0, 8'(request_kind),
        16'(gpu_i), 16'(request_dst), 8'd0
      }),
      .bytes_i(request_payload), .payload_i(request_data),
      .room_i(tx_room_i[0]), .valid_o(tx_valid_o[0]), .last_o(tx_last_o[0]), .flit_o(tx_data_o[0+:160])
  );

  packet_serializer #(
      .LineBytes(LineBytes)
  ) u_responses_out (
      .clk_i, .rst_ni, .valid_i(response_valid && response_dst != gpu_i), .ready_o(response_leaves),
      .header_i({
        64'd0, response_serial, 32'(response_tag), 16'(response_bytes), 8'd1, 8'(response_kind),
        16'(gpu_i), 16'(response_dst), 8'd1
      }),
      .bytes_i(response_payload), .payload_i(response_data),
      .room_i(tx_room_i[1]), .valid_o(tx_valid_o[1]), .last_o(tx_last_o[1]), .flit_o(tx_data_o[160+:160])
  );

  inbound_path #(
      .Width(DataWidth + AddressWidth + NameWidth + BytesWidth + 4 + GpuWidth), .Stages(6)
  ) u_requests_in (
      .clk_i, .rst_ni, .port_valid_i(rx_valid_i[0] && !rx_poisoned_i[0]), .port_ready_o(rx_ready_o[0]),
      .port_data_i({
        request_in[248+:DataWidth], request_in[184+:AddressWidth], request_in[152+:32], request_in[120+:TagWidth],
        request_in[104+:BytesWidth], request_in[88+:4], request_in[72+:GpuWidth]
      }),
      .own_valid_i(request_valid && request_dst == gpu_i), .own_ready_o(request_loops),
      .own_data_i({request_data, request_address, request_serial, request_tag, request_bytes, request_kind, gpu_i}),
      .out_valid_o(served_valid), .out_ready_i(served_ready),
      .out_data_o({served_data, served_address, served_serial, served_tag, served_bytes, served_kind, served_src})
  );

  inbound_path #(
      .Width(DataWidth + NameWidth), .Stages(4)
  ) u_responses_in (
      .clk_i, .rst_ni, .port_valid_i(rx_valid_i[1] && !rx_poisoned_i[1]), .port_ready_o(rx_ready_o[1]),
      .port_data_i({response_in[248+:DataWidth], response_in[152+:32], response_in[120+:TagWidth]}),
      .own_valid_i(response_valid && response_dst == gpu_i), .own_ready_o(response_loops),
      .own_data_i({response_data, response_serial, response_tag}),
      .out_valid_o(answer_valid), .out_ready_i(1'b1), .out_data_o({answer_data, answer_serial, answer_tag})
  );

  always_ff @(posedge clk_i) begin
    served_valid_o  <= rst_ni && served_valid && served_ready;
    served_src_o    <= served_src;
    served_serial_o <= served_serial;
  end

endmodule

`default_nettype wire
