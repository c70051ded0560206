// The rules of replay_sender's ports. A design may take a while over an ACK, a NACK or a tick, may pause, and may
// send acknowledged frames again or skip them. What it says of the next frame holds in the cycle in which it says so.

`default_nettype none

module replay_sender_contract #(
    parameter  int Frames        = 8,
    parameter  int SequenceWidth = 24,
    parameter  int BodyWidth     = 32,
    parameter  int TimerWidth    = 32,
    parameter  int NackWidth     = 8,
    parameter  int MaxLatency    = 64,
    parameter  bit ProofTop      = 1'b0,  // assume the input rules instead of asserting them
    localparam int IndexWidth    = $clog2(Frames)
) (
    input wire                     clk_i,
    input wire                     rst_ni,
    input wire [SequenceWidth-1:0] sequence_mask_i,
    input wire [     IndexWidth:0] depth_i,
    input wire [   TimerWidth-1:0] timeout_i,
    input wire                     push_i,
    input wire [    BodyWidth-1:0] body_i,
    input wire                     resend_i,
    input wire                     ack_i,
    input wire [SequenceWidth-1:0] expected_i,
    input wire [    NackWidth-1:0] nacks_i,
    input wire                     timer_tick_i,
    input wire                     go_back_i,
    input wire                     can_push_o,
    input wire                     replaying_o,
    input wire [SequenceWidth-1:0] sequence_o,
    input wire [    BodyWidth-1:0] body_o,
    input wire [     IndexWidth:0] kept_o,
    input wire [    BodyWidth-1:0] oldest_o,
    input wire                     timed_out_o
);

  localparam int TickWidth = TimerWidth + 8;

  logic [BodyWidth-1:0] bodies_q[Frames];
  logic [SequenceWidth-1:0] next_q, oldest_q;
  // Ages count back from the next new frame.
  logic [SequenceWidth-1:0] kept, age, still_kept, cursor_q, stored_q;
  logic [NackWidth-1:0] nacks_q;
  // Ticks since the timer must have restarted, and since it may have.
  logic [TickWidth-1:0] most_ticks_q, least_ticks_q;
  logic sends, progresses, is_told, restarts, may_go_back_q, must_go_back_q;
  logic has_heard, has_restarted, is_steady, inputs_legal;

  assign kept = (next_q - oldest_q) & sequence_mask_i;
  assign age = (next_q - sequence_o) & sequence_mask_i;
  assign still_kept = ack_i ? (next_q - expected_i) & sequence_mask_i : kept;
  assign sends = push_i || resend_i;
  assign progresses = still_kept != kept;
  assign is_told = go_back_i || (ack_i && nacks_i != nacks_q);
  assign restarts = progresses || go_back_i || kept == '0;
  assign inputs_legal = (can_push_o || !push_i) && (replaying_o || !resend_i) && (timed_out_o || !go_back_i) &&
      still_kept <= kept && (!ack_i || expected_i <= sequence_mask_i);

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_heard (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (is_told),
      .steady_o(has_heard)
  );

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_restarted (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (restarts),
      .steady_o(has_restarted)
  );

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_steady (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (sends || progresses || is_told),
      .steady_o(is_steady)
  );

  always_ff @(posedge clk_i) begin
    if (push_i) bodies_q[next_q[IndexWidth-1:0]] <= body_i;
    if (!rst_ni || restarts) most_ticks_q <= '0;
    else if (timer_tick_i && !(&most_ticks_q)) most_ticks_q <= most_ticks_q + 1'b1;
    if (!rst_ni || restarts || is_told || resend_i) least_ticks_q <= '0;
    else if (timer_tick_i && !(&least_ticks_q)) least_ticks_q <= least_ticks_q + 1'b1;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {next_q, oldest_q, cursor_q, stored_q, nacks_q, may_go_back_q, must_go_back_q} <= '0;
    end else begin
      if (push_i) next_q <= (next_q + 1'b1) & sequence_mask_i;
      if (push_i && stored_q != SequenceWidth'(depth_i)) stored_q <= stored_q + 1'b1;
      if (sends) cursor_q <= push_i ? '0 : age - 1'b1;
      if (ack_i) {oldest_q, nacks_q} <= {expected_i, nacks_i};
      may_go_back_q  <= is_told || (may_go_back_q && !(sends && has_heard));
      must_go_back_q <= is_told ? still_kept != '0 : must_go_back_q && !progresses && !(sends && age >= kept);
    end
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      if (ProofTop) begin
        assume (inputs_legal);
      end else begin
        owner_does_what_is_allowed : assert (inputs_legal);
      end
      if (can_push_o) begin
        numbers_frames_in_order : assert (sequence_o == next_q);
        keeps_to_its_depth : assert (kept < SequenceWidth'(depth_i));
      end
      if (replaying_o) begin
        replays_what_was_sent :
        assert (age != '0 && age <= stored_q && body_o == bodies_q[sequence_o[IndexWidth-1:0]]);
      end
      if (sends) begin
        replays_in_order_from_the_oldest : assert (age == cursor_q || age >= kept);
        goes_back_only_when_told : assert (age <= cursor_q || may_go_back_q);
      end
      if (is_steady) begin
        goes_back_when_told : assert (!must_go_back_q || (replaying_o && age >= kept));
        sends_while_it_has_room : assert (can_push_o || replaying_o || kept == SequenceWidth'(depth_i));
        shows_what_it_keeps :
        assert (SequenceWidth'(kept_o) == kept && (kept == '0 || oldest_o == bodies_q[oldest_q[IndexWidth-1:0]]));
        times_out_only_with_frames : assert (kept != '0 || !timed_out_o);
      end
      times_out_when_due : assert (timed_out_o || least_ticks_q <= TickWidth'(timeout_i) + TickWidth'(MaxLatency));
      if (has_restarted) begin
        times_out_only_when_due : assert (!timed_out_o || most_ticks_q + TickWidth'(MaxLatency) >= TickWidth'(timeout_i));
      end
    end
  end

endmodule

`default_nettype wire
