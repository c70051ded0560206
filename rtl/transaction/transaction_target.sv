// The serving half of a GPU's transaction layer, with its memory. It remembers the last store or atomic under each
// tag of each source. A repeated or late copy of one changes no memory, and a repeated atomic gets its first result.
//
// It takes a request in every cycle, whatever their addresses, and offers the responses in order, 3 cycles later.
// After reset it serves none until it has cleared the memory and the filter, an entry of each in a cycle.
//
// Data are payloads, with their first byte the lowest: what a store writes, or an atomic's operand and after it what
// a cas compares. A response has what a load has read, or an atomic's old value, and zeros beyond.
//
// Model: models/transaction/duplicate_filter.h and models/gpu/memory_unit.h

`default_nettype none

module transaction_target #(
    parameter  int Tags         = 4,
    parameter  int GpuWidth     = 1,
    parameter  int AddressWidth = 6,   // of a byte
    parameter  int LineBytes    = 16,  // a power of two, from 16
    parameter  int SerialWidth  = 32,  // a source's requests under way span less than half its range
    localparam int DataWidth    = 8 * LineBytes,
    localparam int TagWidth     = $clog2(Tags),
    localparam int OffsetWidth  = $clog2(LineBytes)
) (
    input  wire                     clk_i,
    input  wire                     rst_ni,             // synchronous
    input  wire                     request_valid_i,
    output logic                    request_ready_o,
    input  wire  [    GpuWidth-1:0] request_src_i,
    input  wire  [    TagWidth-1:0] request_tag_i,
    input  wire  [ SerialWidth-1:0] request_serial_i,
    input  wire  [             3:0] request_kind_i,     // load, store, get, put, then those of atomic_alu
    input  wire  [AddressWidth-1:0] request_address_i,
    input  wire  [   OffsetWidth:0] request_bytes_i,    // within a line; of an atomic 4 or 8, and aligned
    input  wire  [   DataWidth-1:0] request_data_i,
    output logic                    response_valid_o,
    input  wire                     response_ready_i,
    output logic [    GpuWidth-1:0] response_dst_o,
    output logic [    TagWidth-1:0] response_tag_o,
    output logic [ SerialWidth-1:0] response_serial_o,
    output logic [             3:0] response_kind_o,
    output logic [   OffsetWidth:0] response_bytes_o,   // of the operation
    output logic [   DataWidth-1:0] response_data_o
);

  localparam int LineWidth = AddressWidth - OffsetWidth;
  localparam int EntryWidth = GpuWidth + TagWidth;
  localparam int ClearWidth = LineWidth > EntryWidth ? LineWidth : EntryWidth;
  localparam int RestWidth = SerialWidth + 4 + 2 * OffsetWidth + 1 + DataWidth;

  logic [ClearWidth:0] cleared_q;
  logic is_clear, next_valid, takes, valid_q, can_respond, serves;
  logic [LineWidth-1:0] next_line, line_q;
  logic [EntryWidth-1:0] next_entry, entry_q;
  logic [RestWidth-1:0] next_rest;
  logic [SerialWidth-1:0] serial_q, last_serial, age;
  logic [3:0] kind_q;
  logic [OffsetWidth-1:0] offset_q;
  logic [OffsetWidth:0] bytes_q;
  logic [DataWidth-1:0] data_q, old_line, new_line, written, loaded, answer, in_payload, enables;
  logic [63:0] word, old, result, last_result;
  logic has_last, is_new, is_atomic, is_wide, changes, applies;

  skid_buffer #(
      .Width(EntryWidth + LineWidth + RestWidth)
  ) u_requests (
      .clk_i, .rst_ni,
      .in_valid_i(request_valid_i), .in_ready_o(request_ready_o),
      .in_data_i({
        request_src_i, request_tag_i, request_address_i, request_bytes_i, request_kind_i, request_serial_i,
        request_data_i
      }),
      .out_valid_o(next_valid), .out_ready_i(takes), .out_data_o({next_entry, next_line, next_rest})
  );

  // Each is read as a request enters the stage below, and written as it leaves.
  sync_ram #(
      .Width(DataWidth), .Depth(1 << LineWidth), .WriteFirst(1'b1)
  ) u_memory (
      .clk_i,
      .write_i(applies || !is_clear),
      .write_address_i(is_clear ? line_q : cleared_q[LineWidth-1:0]),
      .write_data_i(is_clear ? new_line : '0),
      .read_i(takes), .read_address_i(next_line), .read_data_o(old_line)
  );

  sync_ram #(
      .Width(1 + SerialWidth + 64), .Depth(1 << EntryWidth), .WriteFirst(1'b1)
  ) u_filter (
      .clk_i,
      .write_i(applies || !is_clear),
      .write_address_i(is_clear ? entry_q : cleared_q[EntryWidth-1:0]),
      .write_data_i({is_clear, serial_q, old}),
      .read_i(takes), .read_address_i(next_entry), .read_data_o({has_last, last_serial, last_result})
  );

  atomic_alu u_alu (
      .clk_i, .rst_ni,
      .op_i({kind_q[3], kind_q[1:0]}), .wide_i(is_wide), .old_i(old), .value_i(data_q[63:0]),
      .compare_i(is_wide ? data_q[127:64] : data_q[95:32]), .result_o(result)
  );

  skid_buffer #(
      .Width(EntryWidth + SerialWidth + 4 + OffsetWidth + 1 + DataWidth)
  ) u_responses (
      .clk_i, .rst_ni,
      .in_valid_i(valid_q), .in_ready_o(can_respond), .in_data_i({entry_q, serial_q, kind_q, bytes_q, answer}),
      .out_valid_o(response_valid_o), .out_ready_i(response_ready_i),
      .out_data_o({
        response_dst_o, response_tag_o, response_serial_o, response_kind_o, response_bytes_o, response_data_o
      })
  );

  assign is_clear   = cleared_q[ClearWidth];
  assign serves     = valid_q && can_respond;
  assign takes      = is_clear && (!valid_q || can_respond);
  assign is_atomic  = kind_q[3:2] != '0;
  assign is_wide    = bytes_q[3];
  assign changes    = is_atomic || kind_q[0];
  assign age        = last_serial - serial_q;
  assign is_new     = !has_last || age[SerialWidth-1];
  assign applies    = serves && changes && is_new;
  assign in_payload = ~({DataWidth{1'b1}} << {bytes_q, 3'b0});
  assign enables    = in_payload << {offset_q, 3'b0};
  assign loaded     = (old_line >> {offset_q, 3'b0}) & in_payload;
  assign word       = old_line[offset_q[OffsetWidth-1:3]*64+:64];
  assign old        = is_wide ? word : {32'b0, offset_q[2] ? word[63:32] : word[31:0]};
  assign written    = is_atomic ? {(LineBytes / 8) {is_wide ? result : {2{result[31:0]}}}} : data_q << {offset_q, 3'b0};
  assign new_line   = (written & enables) | (old_line & ~enables);
  assign answer     = is_atomic ? {{(DataWidth - 64) {1'b0}}, is_new ? old : last_result} : changes ? '0 : loaded;

  always_ff @(posedge clk_i) begin
    if (takes) {entry_q, line_q, offset_q, bytes_q, kind_q, serial_q, data_q} <= {next_entry, next_line, next_rest};
    if (!rst_ni) begin
      {cleared_q, valid_q} <= '0;
    end else begin
      if (!is_clear) cleared_q <= cleared_q + 1'b1;
      if (takes) valid_q <= next_valid;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (valid_q) begin
        stays_within_a_line : assert (bytes_q != '0 && 32'(offset_q) + 32'(bytes_q) <= 32'(LineBytes));
        atomic_is_aligned : assert (!is_atomic || (32'(bytes_q) == (is_wide ? 8 : 4) && (offset_q & 3) == '0));
      end

      repeated_atomic : cover (serves && is_atomic && has_last && age == '0);
      late_store : cover (serves && changes && !is_atomic && !is_new && age != '0);
      serial_numbers_wrap : cover (applies && has_last && serial_q < last_serial);
      line_is_read_as_it_is_written : cover (applies && next_valid && next_line == line_q);
      copy_follows_its_request : cover (applies && next_valid && next_entry == entry_q);
      request_waits_for_the_clearing : cover (next_valid && !is_clear);
    end
  end
`endif

endmodule

`default_nettype wire
