// The sending side of link_controller, which describes the ports and the beats. It picks a channel that has
// credits, lays packets into frames, numbers them, keeps their beats for replay and adds the CRC. A beat
// leaves in the cycle in which the PHY asks for it. Replays go before new frames, and a frame that has begun
// is always finished.

`default_nettype none

module link_transmitter #(
    parameter  int Vcs        = 2,
    parameter  int Frames     = 8,
    parameter  int Beats      = 64,
    parameter  int FrameBeats = 8,
    localparam int DepthWidth = $clog2(Frames) + 1
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,           // synchronous
    input  wire                   restart_i,        // forgets all frames, and numbers them afresh
    input  wire  [          15:0] frame_capacity_i,
    input  wire  [          23:0] sequence_mask_i,
    input  wire  [DepthWidth-1:0] replay_frames_i,
    input  wire  [          31:0] replay_timeout_i,
    input  wire  [     Vcs*8-1:0] weights_i,
    input  wire                   timer_tick_i,
    input  wire  [       Vcs-1:0] eligible_i,       // channels whose offer has credits
    input  wire  [    Vcs*64-1:0] offer_i,
    output logic [       Vcs-1:0] take_o,
    input  wire                   ack_i,            // the peer's counts are here
    input  wire  [          23:0] expected_i,
    input  wire  [           7:0] nacks_i,
    input  wire                   tx_ready_i,
    output logic                  tx_valid_o,
    output logic                  tx_last_o,
    output logic [         111:0] tx_beat_o,
    output logic [          31:0] tx_crc_o,
    output logic                  timeout_o
);

  localparam int VcWidth = Vcs > 1 ? $clog2(Vcs) : 1;
  localparam int Address = $clog2(Beats);  // a pointer has one bit more, to tell full from empty

  logic [          85:0] beats_q[Beats];  // {last, a beat without its sequence number}
  logic [     Address:0] write_q, oldest, replay_start, in_use;
  logic [   Address-1:0] read_q, read;
  logic [DepthWidth-1:0] kept;
  logic [          23:0] sequence_q, next_sequence, number;
  logic [          31:0] remainder_q, remainder;
  logic [          67:0] packet_q, packet;  // {channel, descriptor}
  logic [          85:0] fresh, leaving;
  logic [   VcWidth-1:0] vc;
  logic [          15:0] frame_bytes;
  logic running, in_frame_q, in_replay_q, may_begin, push, resend, builds, repeats, start;
  logic has_packet, can_push, replaying, timed_out, spanning, packet_ends, frame_ends;

  assign running   = rst_ni && !restart_i;
  assign in_use    = kept == '0 ? '0 : write_q - oldest;
  assign timeout_o = timed_out && !in_frame_q && (tx_ready_i || timer_tick_i);
  assign may_begin = tx_ready_i && !in_frame_q && !timed_out;
  assign resend    = may_begin && replaying;
  assign push      = may_begin && can_push && (spanning || has_packet) && in_use <= (Address + 1)'(Beats - FrameBeats);
  assign builds    = push || (tx_ready_i && in_frame_q && !in_replay_q);
  assign repeats   = resend || (tx_ready_i && in_frame_q && in_replay_q);
  assign start     = builds && !spanning && has_packet;
  assign take_o    = Vcs'(start) << vc;

  assign packet    = start ? {4'(vc), offer_i[vc*64+:64]} : packet_q;
  assign fresh     = {frame_ends, frame_bytes, packet_ends, packet_ends ? packet : 68'b0};
  assign read      = in_frame_q ? read_q : replay_start[Address-1:0];
  assign leaving   = repeats ? beats_q[read] : fresh;
  assign number    = in_frame_q ? sequence_q : next_sequence;

  assign tx_valid_o = builds || repeats;
  assign tx_last_o  = tx_valid_o && leaving[85];
  assign tx_beat_o  = tx_valid_o ? {number, leaving[84:69], 3'b0, leaving[68:0]} : '0;
  assign tx_crc_o   = tx_last_o ? ~remainder : '0;

  weighted_arbiter #(
      .Width(Vcs)
  ) u_channels (
      .clk_i,
      .rst_ni,
      .weights_i,
      .request_i(eligible_i),
      .commit_i (start),
      .valid_o  (has_packet),
      .index_o  (vc)
  );

  framer u_framer (
      .clk_i,
      .rst_ni       (running),
      .capacity_i   (frame_capacity_i),
      .advance_i    (builds),
      .start_i      (start),
      .bytes_i      (packet[31:16]),
      .busy_o       (spanning),
      .packet_ends_o(packet_ends),
      .frame_ends_o (frame_ends),
      .frame_bytes_o(frame_bytes)
  );

  // What it keeps of a frame is where its beats start.
  replay_sender #(
      .Frames   (Frames),
      .BodyWidth(Address + 1)
  ) u_replay (
      .clk_i,
      .rst_ni     (running),
      .sequence_mask_i,
      .depth_i    (replay_frames_i),
      .timeout_i  (replay_timeout_i),
      .push_i     (push),
      .body_i     (write_q),
      .resend_i   (resend),
      .ack_i,
      .expected_i,
      .nacks_i,
      .timer_tick_i,
      .go_back_i  (timeout_o),
      .can_push_o (can_push),
      .replaying_o(replaying),
      .sequence_o (next_sequence),
      .body_o     (replay_start),
      .kept_o     (kept),
      .oldest_o   (oldest),
      .timed_out_o(timed_out)
  );

  crc32_step #(
      .Width(112)
  ) u_crc (
      .remainder_i(in_frame_q ? remainder_q : '1),
      .data_i     (tx_beat_o),
      .remainder_o(remainder)
  );

  logic unused_lap;
  assign unused_lap = replay_start[Address];

  always_ff @(posedge clk_i) begin
    if (builds) beats_q[write_q[Address-1:0]] <= fresh;
    if (start) packet_q <= packet;
    if (tx_valid_o) begin
      in_replay_q <= repeats;
      read_q      <= read + 1'b1;
      sequence_q  <= number;
      remainder_q <= remainder;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!running) begin
      in_frame_q <= 1'b0;
      write_q    <= '0;
    end else begin
      if (tx_valid_o) in_frame_q <= !tx_last_o;
      if (builds) write_q <= write_q + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (running) begin
      takes_only_what_is_eligible : assert ((take_o & ~eligible_i) == '0);
      keeps_unacknowledged_beats : assert (in_use <= (Address + 1)'(Beats));
      replays_a_frame_of_several_beats : cover (repeats && in_frame_q);
      gets_a_nack_in_mid_frame : cover (builds && in_frame_q && replaying);
      waits_for_beat_storage : cover (may_begin && can_push && has_packet && !push);
      pauses_in_mid_frame : cover (in_frame_q && !tx_ready_i);
    end
  end
`endif

endmodule

`default_nettype wire
