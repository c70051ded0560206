// The sending half of go-back-N. It keeps each frame until it is acknowledged, and goes back to the oldest
// when the receiver's NACK count changes, or when its owner acts on a timeout. One frame can leave in a cycle.
// Outputs depend on the state alone, so an ACK counts from the next cycle.
//
// Twin: models/blocks/replay_sender.h

`default_nettype none

module replay_sender #(
    parameter  int Frames        = 8,     // a power of two, at least 2
    parameter  int SequenceWidth = 24,
    parameter  int BodyWidth     = 32,
    parameter  int TimerWidth    = 32,
    parameter  int NackWidth     = 8,
    parameter  bit ProofTop      = 1'b0,  // assume the input rules instead of asserting them
    localparam int IndexWidth    = $clog2(Frames)
) (
    input  wire                      clk_i,
    input  wire                      rst_ni,           // synchronous
    input  wire  [SequenceWidth-1:0] sequence_mask_i,  // the highest sequence number, all ones
    input  wire  [     IndexWidth:0] depth_i,          // frames kept: up to Frames, and under half the numbers
    input  wire  [   TimerWidth-1:0] timeout_i,        // in ticks, at least 1
    input  wire                      push_i,           // a new frame leaves; only if can_push_o
    input  wire  [    BodyWidth-1:0] body_i,
    input  wire                      resend_i,         // the next old frame leaves; only if replaying_o
    input  wire                      ack_i,            // the receiver's counts are here:
    input  wire  [SequenceWidth-1:0] expected_i,       //   the frame that it waits for
    input  wire  [    NackWidth-1:0] nacks_i,          //   and its NACKs so far
    input  wire                      timer_tick_i,
    input  wire                      go_back_i,        // only if timed_out_o
    output logic                     can_push_o,
    output logic                     replaying_o,
    output logic [SequenceWidth-1:0] sequence_o,       // of the next frame to leave
    output logic [    BodyWidth-1:0] body_o,           // of that frame; 0 unless replaying_o
    output logic [     IndexWidth:0] kept_o,           // frames that are not acknowledged
    output logic [    BodyWidth-1:0] oldest_o,         // the body of the first; 0 if there is none
    output logic                     timed_out_o       // timeout_i ticks have passed without progress
);

  logic [    BodyWidth-1:0] bodies_q[Frames];
  logic [   IndexWidth-1:0] head_q;              // the place of the oldest frame
  logic [SequenceWidth-1:0] oldest_q;            // and its number
  logic [     IndexWidth:0] cursor_q, advanced;  // the age of the next frame to leave
  logic [    NackWidth-1:0] nacks_q;
  logic [   TimerWidth-1:0] ticks_left_q;
  logic [   IndexWidth-1:0] next_place;
  logic [SequenceWidth-1:0] distance;
  logic [     IndexWidth:0] done;                // frames that this cycle's ACK frees
  logic                     empty, rewinds;

  assign empty       = kept_o == '0;
  assign next_place  = head_q + cursor_q[IndexWidth-1:0];
  assign replaying_o = cursor_q != kept_o;
  assign can_push_o  = !replaying_o && kept_o < depth_i;
  assign sequence_o  = (oldest_q + SequenceWidth'(cursor_q)) & sequence_mask_i;
  assign body_o      = replaying_o ? bodies_q[next_place] : '0;
  assign oldest_o    = empty ? '0 : bodies_q[head_q];
  assign timed_out_o = !empty && ticks_left_q == '0;

  assign distance    = ack_i ? (expected_i - oldest_q) & sequence_mask_i : '0;
  assign done        = (IndexWidth + 1)'(distance);
  assign advanced    = cursor_q + (IndexWidth + 1)'(push_i || resend_i);
  assign rewinds     = go_back_i || (ack_i && nacks_i != nacks_q);

  always_ff @(posedge clk_i) begin
    if (push_i) bodies_q[next_place] <= body_i;
  end

  always_ff @(posedge clk_i) begin
    if (rewinds || distance != '0 || empty) ticks_left_q <= timeout_i;
    else if (timer_tick_i && !timed_out_o) ticks_left_q <= ticks_left_q - 1'b1;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      head_q   <= '0;
      oldest_q <= '0;
      cursor_q <= '0;
      kept_o   <= '0;
      nacks_q  <= '0;
    end else begin
      head_q   <= head_q + done[IndexWidth-1:0];
      cursor_q <= rewinds || done > advanced ? '0 : advanced - done;
      kept_o   <= kept_o + (IndexWidth + 1)'(push_i) - done;
      if (ack_i) begin
        oldest_q <= expected_i;
        nacks_q  <= nacks_i;
      end
    end
  end

`ifndef SYNTHESIS
  logic commands_legal, ack_legal;

  assign commands_legal = (can_push_o || !push_i) && (replaying_o || !resend_i) && (timed_out_o || !go_back_i);
  assign ack_legal      = distance <= SequenceWidth'(kept_o);

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (ProofTop) begin
        assume (commands_legal && ack_legal);
      end else begin
        commands_are_allowed : assert (commands_legal);
        acknowledges_only_what_was_sent : assert (ack_legal);
      end
      cursor_is_among_the_kept : assert (cursor_q <= kept_o);
      is_full : cover (kept_o == depth_i);
      goes_back_on_a_nack : cover (rewinds && !go_back_i && !empty);
      goes_back_on_a_timeout : cover (go_back_i);
      an_ack_overtakes_a_replay : cover (done > advanced);
      sequence_wraps : cover (push_i && sequence_o == sequence_mask_i);
    end
  end
`endif

endmodule

`default_nettype wire
