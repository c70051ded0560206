// The rules of replay_receiver's ports. A design may give its verdict a fixed number of cycles late, and its ACKs in
// batches. It must NACK the first loss after a frame that it accepted, and may NACK any frame that it refuses.

`default_nettype none

module replay_receiver_contract #(
    parameter int SequenceWidth = 24,
    parameter int NackWidth     = 8,
    parameter int MaxLatency    = 64
) (
    input wire                     clk_i,
    input wire                     rst_ni,
    input wire [SequenceWidth-1:0] sequence_mask_i,
    input wire                     valid_i,
    input wire                     corrupted_i,
    input wire [SequenceWidth-1:0] sequence_i,
    input wire                     accept_o,
    input wire                     nack_o,
    input wire [SequenceWidth-1:0] expected_o,
    input wire [    NackWidth-1:0] nacks_o
);

  logic [SequenceWidth-1:0] expected_q, distance;
  logic [NackWidth-1:0] nacks_q;
  logic accepts, is_loss, has_nacked_q, owes_q;
  logic verdict_is_right, ack_is_right, is_overdue, has_no_cause, is_steady;

  assign distance = (sequence_i - expected_q) & sequence_mask_i;
  assign accepts  = valid_i && !corrupted_i && distance == '0;
  assign is_loss  = valid_i && !accepts && (corrupted_i || distance <= sequence_mask_i >> 1);

  contract_match #(
      .Width     (1),
      .MaxLatency(MaxLatency)
  ) u_verdict (
      .clk_i,
      .rst_ni,
      .expected_i(accepts),
      .matters_i (1'b1),
      .shown_i   (accept_o),
      .counts_i  (1'b1),
      .holds_o   (verdict_is_right)
  );

  contract_match #(
      .Width     (SequenceWidth),
      .MaxLatency(MaxLatency),
      .Fixed     (1'b0)
  ) u_ack (
      .clk_i,
      .rst_ni,
      .expected_i(expected_q),
      .matters_i ({SequenceWidth{1'b1}}),
      .shown_i   (expected_o),
      .counts_i  ({SequenceWidth{1'b1}}),
      .holds_o   (ack_is_right)
  );

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_overdue (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (!owes_q),
      .steady_o(is_overdue)
  );

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_cause (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (valid_i && !accepts),
      .steady_o(has_no_cause)
  );

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_steady (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (nack_o || (valid_i && !accepts)),
      .steady_o(is_steady)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {expected_q, nacks_q, has_nacked_q, owes_q} <= '0;
    end else begin
      if (accepts) expected_q <= (expected_q + 1'b1) & sequence_mask_i;
      if (nack_o) nacks_q <= nacks_q + 1'b1;
      has_nacked_q <= !accepts && (has_nacked_q || nack_o);
      owes_q       <= !accepts && !nack_o && (owes_q || (is_loss && !has_nacked_q));
    end
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      accepts_just_the_next_sound_frame : assert (verdict_is_right);
      acknowledges_what_it_accepted : assert (ack_is_right);
      nacks_a_loss : assert (!is_overdue);
      nacks_only_what_it_refused : assert (!nack_o || !has_no_cause);
      counts_its_nacks : assert (!is_steady || nacks_o == nacks_q);
    end
  end

endmodule

`default_nettype wire
