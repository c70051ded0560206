// The requesting half of a GPU's transaction layer. It gives each operation a tag and a serial number, and keeps
// it until its response is back. An operation waits, with all behind it, for a free tag and for as long as an
// outstanding one to the same GPU overlaps it. So the network may reorder, repeat and lose what it carries.
//
// It takes an operation in every cycle, and offers its request 3 cycles later. Responses always sink: the one that
// matches completes its operation in the next cycle, and any other is dropped.
//
// Model: models/transaction/transaction_layer.h

`default_nettype none

module transaction_initiator #(
    parameter  int Tags         = 4,   // at least 2
    parameter  int GpuWidth     = 1,
    parameter  int AddressWidth = 6,
    parameter  int LineBytes    = 16,  // a power of two; no operation crosses a line
    parameter  int DataWidth    = 8 * LineBytes,
    parameter  int IdWidth      = 16,
    parameter  int SerialWidth  = 32,
    localparam int TagWidth     = $clog2(Tags),
    localparam int BytesWidth   = $clog2(LineBytes) + 1
) (
    input  wire                     clk_i,
    input  wire                     rst_ni,             // synchronous
    input  wire                     in_order_i,         // the network does none of that, so overlaps need not wait
    input  wire                     op_valid_i,
    output logic                    op_ready_o,
    input  wire  [     IdWidth-1:0] op_id_i,            // the client's own
    input  wire  [    GpuWidth-1:0] op_dst_i,
    input  wire  [             3:0] op_kind_i,          // this and the next three as in transaction_target
    input  wire  [AddressWidth-1:0] op_address_i,
    input  wire  [  BytesWidth-1:0] op_bytes_i,
    input  wire  [   DataWidth-1:0] op_data_i,
    output logic                    done_valid_o,
    output logic [     IdWidth-1:0] done_id_o,
    output logic [   DataWidth-1:0] done_data_o,        // that of its response
    input  wire                     lost_valid_i,       // a request or its response was lost; it goes again
    output logic                    lost_ready_o,
    input  wire  [    TagWidth-1:0] lost_tag_i,         // ignored unless it is outstanding
    output logic                    request_valid_o,
    input  wire                     request_ready_i,
    output logic                    request_repeats_o,
    output logic [    TagWidth-1:0] request_tag_o,
    output logic [ SerialWidth-1:0] request_serial_o,   // counts operations, from 0
    output logic [    GpuWidth-1:0] request_dst_o,
    output logic [             3:0] request_kind_o,
    output logic [AddressWidth-1:0] request_address_o,
    output logic [  BytesWidth-1:0] request_bytes_o,
    output logic [   DataWidth-1:0] request_data_o,
    input  wire                     response_valid_i,
    input  wire  [    TagWidth-1:0] response_tag_i,     // below Tags
    input  wire  [ SerialWidth-1:0] response_serial_i,
    input  wire  [   DataWidth-1:0] response_data_i
);

  localparam int OpWidth = GpuWidth + 4 + AddressWidth + BytesWidth + DataWidth;

  logic op_valid, lost_valid, has_tag, overlaps, is_outstanding, is_answer;
  logic issues, repeats, can_send, advances, sending_q, repeating_q;
  logic [IdWidth-1:0] id;
  logic [GpuWidth-1:0] dst;
  logic [3:0] kind;
  logic [AddressWidth-1:0] address;
  logic [BytesWidth-1:0] bytes;
  logic [DataWidth-1:0] data;
  logic [TagWidth-1:0] free_tag, lost_tag, sending_tag_q;
  logic [SerialWidth-1:0] serial_q;
  logic [IdWidth-1:0] answered_id;

  skid_buffer #(
      .Width(IdWidth + OpWidth)
  ) u_ops (
      .clk_i, .rst_ni,
      .in_valid_i(op_valid_i), .in_ready_o(op_ready_o),
      .in_data_i({op_id_i, op_dst_i, op_kind_i, op_address_i, op_bytes_i, op_data_i}),
      .out_valid_o(op_valid), .out_ready_i(issues), .out_data_o({id, dst, kind, address, bytes, data})
  );

  skid_buffer #(
      .Width(TagWidth)
  ) u_losses (
      .clk_i, .rst_ni,
      .in_valid_i(lost_valid_i), .in_ready_o(lost_ready_o), .in_data_i(lost_tag_i),
      .out_valid_o(lost_valid), .out_ready_i(can_send), .out_data_o(lost_tag)
  );

  tag_table #(
      .Tags(Tags), .GpuWidth(GpuWidth), .AddressWidth(AddressWidth), .LineBytes(LineBytes),
      .IdWidth(IdWidth), .SerialWidth(SerialWidth)
  ) u_tags (
      .clk_i, .rst_ni,
      .dst_i(dst), .address_i(address), .bytes_i(bytes), .id_i(id), .serial_i(serial_q),
      .overlaps_o(overlaps), .has_tag_o(has_tag), .tag_o(free_tag), .take_i(issues),
      .asked_tag_i(lost_tag), .is_outstanding_o(is_outstanding),
      .response_valid_i, .response_tag_i, .response_serial_i,
      .is_answer_o(is_answer), .answered_id_o(answered_id)
  );

  // First and repeated requests alike are read from here, and its output register is the port.
  sync_ram #(
      .Width(SerialWidth + OpWidth), .Depth(Tags)
  ) u_requests (
      .clk_i,
      .write_i(issues), .write_address_i(free_tag), .write_data_i({serial_q, dst, kind, address, bytes, data}),
      .read_i(advances), .read_address_i(sending_tag_q),
      .read_data_o({
        request_serial_o, request_dst_o, request_kind_o, request_address_o, request_bytes_o, request_data_o
      })
  );

  assign advances = !request_valid_o || request_ready_i;
  assign can_send = !sending_q || advances;
  assign repeats  = lost_valid && is_outstanding;
  assign issues   = can_send && op_valid && has_tag && (in_order_i || !overlaps) && !repeats;

  always_ff @(posedge clk_i) begin
    if (can_send) begin
      sending_tag_q <= repeats ? lost_tag : free_tag;
      repeating_q   <= repeats;
    end
    if (advances) begin
      request_tag_o     <= sending_tag_q;
      request_repeats_o <= repeating_q;
    end
    done_id_o   <= answered_id;
    done_data_o <= response_data_i;

    if (!rst_ni) begin
      {serial_q, sending_q, request_valid_o, done_valid_o} <= '0;
    end else begin
      if (issues) serial_q <= serial_q + 1'b1;
      if (can_send) sending_q <= issues || repeats;
      if (advances) request_valid_o <= sending_q;
      done_valid_o <= is_answer;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni && $past(rst_ni)) begin
      if ($past(request_valid_o && !request_ready_i)) begin
        request_holds_until_taken : assert (request_valid_o && request_serial_o == $past(request_serial_o));
      end

      waits_for_a_tag : cover (op_valid && !has_tag);
      waits_for_an_overlap : cover (op_valid && has_tag && overlaps && !in_order_i);
      overlap_goes_in_order : cover (issues && overlaps);
      repeat_goes_before_an_operation : cover (can_send && repeats && op_valid && has_tag && !overlaps);
      loss_comes_after_the_answer : cover (lost_valid && !is_outstanding);
      stale_response_is_dropped : cover (response_valid_i && !is_answer);
      issues_back_to_back : cover (issues && $past(issues));
    end
  end
`endif

endmodule

`default_nettype wire
