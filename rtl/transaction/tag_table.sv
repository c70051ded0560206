// The operations that a transaction_initiator has outstanding, one for each tag. All its outputs are combinational,
// and a tag that is taken or answered counts so from the next cycle.

`default_nettype none

module tag_table #(
    parameter  int Tags         = 4,
    parameter  int GpuWidth     = 1,
    parameter  int AddressWidth = 6,
    parameter  int LineBytes    = 16,
    parameter  int IdWidth      = 16,
    parameter  int SerialWidth  = 32,
    localparam int TagWidth     = $clog2(Tags),
    localparam int OffsetWidth  = $clog2(LineBytes)
) (
    input  wire                     clk_i,
    input  wire                     rst_ni,             // synchronous
    // The next operation.
    input  wire  [    GpuWidth-1:0] dst_i,
    input  wire  [AddressWidth-1:0] address_i,
    input  wire  [   OffsetWidth:0] bytes_i,
    input  wire  [     IdWidth-1:0] id_i,
    input  wire  [ SerialWidth-1:0] serial_i,
    output logic                    overlaps_o,         // with one that is outstanding
    output logic                    has_tag_o,
    output logic [    TagWidth-1:0] tag_o,              // free tags take turns
    input  wire                     take_i,             // only with has_tag_o
    input  wire  [    TagWidth-1:0] asked_tag_i,
    output logic                    is_outstanding_o,
    input  wire                     response_valid_i,
    input  wire  [    TagWidth-1:0] response_tag_i,
    input  wire  [ SerialWidth-1:0] response_serial_i,
    output logic                    is_answer_o,        // it frees its tag
    output logic [     IdWidth-1:0] answered_id_o
);

  localparam int LineWidth = GpuWidth + AddressWidth - OffsetWidth;

  logic [Tags-1:0] busy_q, meets;
  logic [IdWidth-1:0] ids_q[Tags];
  logic [SerialWidth-1:0] serials_q[Tags];
  logic [LineWidth-1:0] line;
  logic [OffsetWidth:0] start, stop;  // of the bytes in that line

  assign line             = {dst_i, address_i[AddressWidth-1:OffsetWidth]};
  assign start            = {1'b0, address_i[OffsetWidth-1:0]};
  assign stop             = start + bytes_i;
  assign overlaps_o       = (meets & busy_q) != '0;
  assign is_outstanding_o = busy_q[asked_tag_i];
  assign answered_id_o    = ids_q[response_tag_i];
  assign is_answer_o = response_valid_i && busy_q[response_tag_i] && serials_q[response_tag_i] == response_serial_i;

  rr_arbiter #(
      .Width(Tags)
  ) u_free_tags (
      .clk_i, .rst_ni, .request_i(~busy_q), .commit_i(take_i), .valid_o(has_tag_o), .index_o(tag_o)
  );

  for (genvar tag = 0; tag < Tags; tag++) begin : gen_tag
    logic [LineWidth-1:0] line_q;
    logic [OffsetWidth:0] start_q, stop_q;

    assign meets[tag] = line_q == line && start_q < stop && start < stop_q;

    // A free entry follows the next operation, so only its busy bit waits for the decision to take it.
    always_ff @(posedge clk_i) begin
      if (!busy_q[tag]) {line_q, start_q, stop_q} <= {line, start, stop};
    end
  end

  always_ff @(posedge clk_i) begin
    if (take_i) begin
      ids_q[tag_o]     <= id_i;
      serials_q[tag_o] <= serial_i;
    end
    if (!rst_ni) busy_q <= '0;
    else busy_q <= (busy_q | Tags'(take_i) << tag_o) & ~(Tags'(is_answer_o) << response_tag_i);
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      takes_only_a_free_tag : assert (!take_i || (has_tag_o && !busy_q[tag_o]));

      takes_one_and_frees_another : cover (take_i && is_answer_o);
      takes_the_last_tag : cover (take_i && tag_o == TagWidth'(Tags - 1));
    end
  end
`endif

endmodule

`default_nettype wire
