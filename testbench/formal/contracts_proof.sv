// Each of these blocks meets its contract, whatever its owner does within the contract's input rules. Those without
// such rules share their inputs. The contracts allow a latency of 2, which keeps their histories short.

`default_nettype none

module contracts_proof #(
    parameter int Width = 3  // of the arbiter
) (
    input wire       clk_i,
    input wire       rst_ni,
    input wire [7:0] free_i,
    input wire [5:0] cell_i,
    input wire [1:0] setting_i  // taken at reset
);

  logic [1:0] buffer_flits;

  initial assume (!rst_ni);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) buffer_flits <= setting_i;
  end

  logic grants;
  logic [$clog2(Width)-1:0] winner;

  rr_arbiter #(
      .Width(Width)
  ) u_arbiter (
      .clk_i, .rst_ni, .request_i(free_i[Width-1:0]), .commit_i(free_i[7]), .valid_o(grants), .index_o(winner)
  );

  arbiter_contract #(
      .Width(Width), .MaxLatency(2)
  ) u_arbiter_contract (
      .clk_i, .rst_ni, .request_i(free_i[Width-1:0]), .commit_i(free_i[7]), .valid_o(grants), .index_o(winner)
  );

  logic can_send;
  logic [1:0] in_use;

  credit_sender #(
      .CountWidth(2)
  ) u_credit_sender (
      .clk_i, .rst_ni, .buffer_flits_i(buffer_flits), .flits_i(free_i[1:0]), .send_i(free_i[2]), .update_i(free_i[3]),
      .freed_i(free_i[5:4]), .restart_i(free_i[6]), .sent_i({free_i[7], free_i[0]}), .can_send_o(can_send),
      .in_use_o(in_use)
  );

  credit_sender_contract #(
      .CountWidth(2), .MaxLatency(2)
  ) u_credit_sender_contract (
      .clk_i, .rst_ni, .buffer_flits_i(buffer_flits), .flits_i(free_i[1:0]), .send_i(free_i[2]), .update_i(free_i[3]),
      .freed_i(free_i[5:4]), .restart_i(free_i[6]), .sent_i({free_i[7], free_i[0]}), .can_send_o(can_send),
      .in_use_o(in_use)
  );

  // The owner sends what is allowed, and the peer frees no more than was sent.
  logic [1:0] freed_q;

  always_ff @(posedge clk_i) begin : credit_inputs
    if (!rst_ni) freed_q <= '0;
    else if (free_i[3] || free_i[6]) freed_q <= free_i[5:4];
    if (free_i[2]) assume (can_send);
    if (free_i[3] && !free_i[6]) assume (2'(free_i[5:4] - freed_q) <= in_use);
  end

  logic accepts, nacks;
  logic [2:0] expected;
  logic [1:0] nack_count;

  replay_receiver #(
      .SequenceWidth(3), .NackWidth(2)
  ) u_replay_receiver (
      .clk_i, .rst_ni, .sequence_mask_i(3'd7), .valid_i(free_i[0]), .corrupted_i(free_i[1]), .sequence_i(free_i[4:2]),
      .accept_o(accepts), .nack_o(nacks), .expected_o(expected), .nacks_o(nack_count)
  );

  replay_receiver_contract #(
      .SequenceWidth(3), .NackWidth(2), .MaxLatency(2)
  ) u_replay_receiver_contract (
      .clk_i, .rst_ni, .sequence_mask_i(3'd7), .valid_i(free_i[0]), .corrupted_i(free_i[1]), .sequence_i(free_i[4:2]),
      .accept_o(accepts), .nack_o(nacks), .expected_o(expected), .nacks_o(nack_count)
  );

  logic completes, is_ready;
  logic [1:0] oldest;

  resequencer #(
      .Slots(2), .SequenceWidth(2), .CountWidth(2)
  ) u_resequencer (
      .clk_i, .rst_ni, .cell_i(cell_i[0]), .sequence_i(cell_i[2:1]), .cells_i(cell_i[4:3]), .pop_i(cell_i[5]),
      .completes_o(completes), .ready_o(is_ready), .oldest_o(oldest)
  );

  resequencer_contract #(
      .Slots(2), .SequenceWidth(2), .CountWidth(2), .MaxLatency(2), .ProofTop(1'b1)
  ) u_resequencer_contract (
      .clk_i, .rst_ni, .cell_i(cell_i[0]), .sequence_i(cell_i[2:1]), .cells_i(cell_i[4:3]), .pop_i(cell_i[5]),
      .completes_o(completes), .ready_o(is_ready), .oldest_o(oldest)
  );

  always_ff @(posedge clk_i) begin : properties
    if (rst_ni) begin
      nothing_is_both_accepted_and_nacked : assert (!(accepts && nacks));
      last_request_wins : cover (grants && 32'(winner) == Width - 1);
      last_credit_is_taken : cover (in_use != '0 && in_use == buffer_flits);
      sequence_wraps : cover (accepts && &expected);
      later_packet_is_whole : cover (is_ready && oldest != '0);
    end
  end

endmodule

`default_nettype wire
