// A transaction_initiator with any operations, any back-pressure, any reports of losses, and any responses at all,
// except one that bears the number of a request that has not left yet. The harness keeps its own record of which
// tags are outstanding, from the ports alone.

`default_nettype none

module tags_proof #(
    parameter  int Tags     = 2,
    localparam int TagWidth = $clog2(Tags)
) (
    input wire                clk_i,
    input wire                rst_ni,
    input wire                op_valid_i,
    input wire                op_dst_i,
    input wire [         2:0] op_address_i,
    input wire [         2:0] op_bytes_i,
    input wire                lost_valid_i,
    input wire [TagWidth-1:0] lost_tag_i,
    input wire                request_ready_i,
    input wire                response_valid_i,
    input wire [TagWidth-1:0] response_tag_i,
    input wire [         2:0] response_serial_i
);

  logic started_q = 1'b0;
  logic request_valid, repeats, dst, done, is_first, is_answer, meets, answered_q;
  logic [TagWidth-1:0] tag;
  logic [2:0] serial, address, bytes, next_serial_q, ahead;
  logic [Tags-1:0] outstanding_q, dsts_q;
  logic [Tags*3-1:0] serials_q, addresses_q, sizes_q;
  logic unused_op_ready, unused_id, unused_done_data, unused_lost_ready, unused_data;
  logic [3:0] unused_kind;

  transaction_initiator #(
      .Tags(Tags), .GpuWidth(1), .AddressWidth(3), .LineBytes(4), .DataWidth(1), .IdWidth(1), .SerialWidth(3)
  ) u_initiator (
      .clk_i, .rst_ni, .in_order_i(1'b0),
      .op_valid_i, .op_ready_o(unused_op_ready), .op_id_i(1'b0), .op_dst_i, .op_kind_i(4'b0), .op_address_i,
      .op_bytes_i, .op_data_i(1'b0), .done_valid_o(done), .done_id_o(unused_id), .done_data_o(unused_done_data),
      .lost_valid_i, .lost_ready_o(unused_lost_ready), .lost_tag_i,
      .request_valid_o(request_valid), .request_ready_i, .request_repeats_o(repeats), .request_tag_o(tag),
      .request_serial_o(serial), .request_dst_o(dst), .request_kind_o(unused_kind), .request_address_o(address),
      .request_bytes_o(bytes), .request_data_o(unused_data),
      .response_valid_i, .response_tag_i, .response_serial_i, .response_data_i(1'b0)
  );

  assign is_first  = request_valid && request_ready_i && !repeats;
  assign is_answer = response_valid_i && outstanding_q[response_tag_i] &&
                     serials_q[response_tag_i*3+:3] == response_serial_i;
  assign ahead     = response_serial_i - next_serial_q;

  always_comb begin
    meets = 1'b0;
    for (int i = 0; i < Tags; i++) begin
      meets = meets || (outstanding_q[i] && dsts_q[i] == dst &&
                        4'(addresses_q[i*3+:3]) < 4'(address) + 4'(bytes) &&
                        4'(address) < 4'(addresses_q[i*3+:3]) + 4'(sizes_q[i*3+:3]));
    end
  end

  always_ff @(posedge clk_i) begin
    started_q  <= 1'b1;
    answered_q <= rst_ni && is_answer;
    for (int i = 0; i < Tags; i++) begin
      if (is_answer && response_tag_i == TagWidth'(i)) outstanding_q[i] <= 1'b0;
      if (is_first && tag == TagWidth'(i)) begin
        {outstanding_q[i], dsts_q[i]} <= {1'b1, dst};
        {serials_q[i*3+:3], addresses_q[i*3+:3], sizes_q[i*3+:3]} <= {serial, address, bytes};
      end
    end
    if (is_first) next_serial_q <= next_serial_q + 1'b1;
    if (!rst_ni) {outstanding_q, next_serial_q} <= '0;
  end

  always_comb begin
    assume (started_q || !rst_ni);
    assume (op_bytes_i != '0 && 4'(op_address_i[1:0]) + 4'(op_bytes_i) <= 4'd4);
    assume (32'(lost_tag_i) < Tags && 32'(response_tag_i) < Tags);
    assume (!response_valid_i || is_answer || ahead > 3'd1);
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (is_first) begin
        no_tag_is_used_twice : assert (32'(tag) < Tags && !outstanding_q[tag]);
        no_two_overlap : assert (!meets);
        numbers_are_consecutive : assert (serial == next_serial_q);
      end
      only_an_answer_completes : assert (done == answered_q);

      every_tag_is_outstanding : cover (&outstanding_q);
      stale_response_comes : cover (response_valid_i && outstanding_q[response_tag_i] && !is_answer);
      request_is_repeated : cover (request_valid && repeats);
      numbers_wrap : cover (is_first && serial == '1);
    end
  end

endmodule

`default_nettype wire
