// The sending side of piped_link. A packet is taken into a register, whole frames are built in the replay RAM, and a
// reader sends them from there through another register. Frames have serial numbers, which do not wrap.

`default_nettype none

module piped_sender #(
    parameter  int Vcs        = 2,
    parameter  int Frames     = 8,
    parameter  int Beats      = 64,
    localparam int DepthWidth = $clog2(Frames) + 1
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,
    input  wire  [          15:0] frame_capacity_i,
    input  wire  [          23:0] sequence_mask_i,
    input  wire  [DepthWidth-1:0] replay_frames_i,
    input  wire  [          31:0] replay_timeout_i,
    input  wire  [          23:0] buffer_flits_i,
    input  wire  [          23:0] shared_flits_i,
    input  wire                   timer_tick_i,
    input  wire                   retrain_i,
    input  wire  [           3:0] retrain_vc_i,
    input  wire  [          23:0] retrain_sent_i,
    input  wire  [          23:0] retrain_freed_i,
    input  wire  [       Vcs-1:0] offer_valid_i,
    input  wire  [    Vcs*64-1:0] offer_i,
    output logic [       Vcs-1:0] take_o,
    input  wire                   tx_ready_i,
    output logic                  tx_valid_o,
    output logic                  tx_last_o,
    output logic [         111:0] tx_beat_o,
    output logic [          31:0] tx_crc_o,
    input  wire                   rx_control_valid_i,
    input  wire  [          63:0] rx_control_i,
    input  wire  [          31:0] rx_control_crc_i,
    output logic                  timeout_o
);

  localparam int FrameBeats = Beats < 4096 ? Beats / 8 : 512;
  localparam int Address = $clog2(Beats);
  localparam int Index = $clog2(Frames);

  // The peer's controls: one stage to hold each, and one to check it.
  logic [63:0] raw_q;
  logic [59:0] control_q;
  logic [31:0] raw_crc_q, control_remainder;
  logic raw_valid_q, control_valid_q;

  piped_crc u_control_crc (.remainder_i('1), .data_i(raw_q), .remainder_o(control_remainder));

  always_ff @(posedge clk_i) begin
    {raw_valid_q, raw_q, raw_crc_q} <= {rst_ni && rx_control_valid_i, rx_control_i, rx_control_crc_i};
    control_valid_q                 <= rst_ni && raw_valid_q && raw_crc_q == ~control_remainder;
    control_q                       <= raw_q[59:0];
  end

  // Credits, and a plain round robin.
  logic [23:0] sent_q[Vcs], freed_q[Vcs];
  logic [Vcs-1:0] fits;
  logic [67:0] packet_q;  // {channel, descriptor}
  logic has_packet_q, has_winner, packet_leaves;
  int turn_q, winner;

  function automatic int beyond_buffer(logic [23:0] in_use, logic [15:0] more);
    beyond_buffer = int'(in_use) + int'(more) - int'(buffer_flits_i);
    if (beyond_buffer < 0) beyond_buffer = 0;
  endfunction

  always_comb begin : choose
    int drawn;

    {has_winner, winner} = '0;
    for (int vc = 0; vc < Vcs; vc++) begin
      drawn = 0;
      for (int each = 0; each < Vcs; each++) begin
        drawn += beyond_buffer(sent_q[each] - freed_q[each], each == vc ? offer_i[vc*64+:16] : '0);
      end
      fits[vc] = offer_valid_i[vc] && drawn <= int'(shared_flits_i);
    end
    for (int i = Vcs; i > 0; i--) begin
      if (fits[(turn_q+i)%Vcs]) {has_winner, winner} = {1'b1, (turn_q + i) % Vcs};
    end
  end

  assign take_o = Vcs'(has_winner && !retrain_i && (!has_packet_q || packet_leaves)) << winner;

  always_ff @(posedge clk_i) begin
    for (int vc = 0; vc < Vcs; vc++) begin
      if (take_o[vc]) sent_q[vc] <= sent_q[vc] + 24'(offer_i[vc*64+:16]);
      if (control_valid_q && control_q[59:56] == 4'(vc)) freed_q[vc] <= control_q[55:32];
      if (retrain_i && retrain_vc_i == 4'(vc)) {sent_q[vc], freed_q[vc]} <= {retrain_sent_i, retrain_freed_i};
      if (!rst_ni) {sent_q[vc], freed_q[vc]} <= '0;
    end
    if (take_o != '0) {turn_q, packet_q} <= {winner, 4'(winner), offer_i[winner*64+:64]};
    has_packet_q <= rst_ni && !retrain_i && (take_o != '0 || (has_packet_q && !packet_leaves));
    if (!rst_ni) turn_q <= 0;
  end

  // The builder. It closes a frame with the last packet that it has.
  logic [85:0] beats_q[Beats];  // {last, bytes so far, a packet ends, the packet}
  logic [Address:0] starts_q[Frames];
  logic [Address:0] write_q, read_q, in_use;
  logic [15:0] used_q, done_q, left, piece;
  int unsigned built_q, sent_frames_q, cursor_q, acked_q, oldest;
  logic is_open_q, builds, closes;

  assign oldest = cursor_q < acked_q ? cursor_q : acked_q;
  assign in_use = oldest == built_q ? '0 : write_q - starts_q[oldest[Index-1:0]];
  assign builds = has_packet_q &&
      (is_open_q || (built_q - oldest < 32'(replay_frames_i) && int'(in_use) <= Beats - FrameBeats));
  assign left = packet_q[31:16] - done_q;
  assign piece = frame_capacity_i != '0 && left > frame_capacity_i - used_q ? frame_capacity_i - used_q : left;
  assign packet_leaves = builds && piece == left;
  assign closes = frame_capacity_i == '0 || used_q + piece == frame_capacity_i || take_o == '0;

  always_ff @(posedge clk_i) begin
    if (builds) begin
      beats_q[write_q[Address-1:0]] <= {closes, used_q + piece, packet_leaves, packet_q};
      if (!is_open_q) starts_q[built_q[Index-1:0]] <= write_q;
      write_q   <= write_q + 1'b1;
      used_q    <= closes ? '0 : used_q + piece;
      done_q    <= packet_leaves ? '0 : done_q + piece;
      built_q   <= built_q + 32'(closes);
      is_open_q <= !closes;
    end
    if (!rst_ni || retrain_i) {write_q, used_q, done_q, built_q, is_open_q} <= '0;
  end

  // The reader, which goes back or skips between frames.
  logic [Address:0] read;
  logic [85:0] stored;
  logic [111:0] beat;
  logic [31:0] remainder, ticks_q;
  logic [23:0] progress;
  logic [7:0] nacks_q;
  logic has_beat_q, in_frame_q, rewinds_q, jumps, reads, is_nack;

  assign jumps      = !in_frame_q && (rewinds_q || cursor_q < acked_q);
  assign reads      = !jumps && cursor_q != built_q && (!has_beat_q || tx_ready_i);
  assign read       = in_frame_q ? read_q : starts_q[cursor_q[Index-1:0]];
  assign stored     = beats_q[read[Address-1:0]];
  assign beat       = {cursor_q[23:0] & sequence_mask_i, stored[84:69], 3'b0, stored[68:0]};
  assign progress   = control_valid_q ? (control_q[23:0] - acked_q[23:0]) & sequence_mask_i : '0;
  assign is_nack    = control_valid_q && control_q[31:24] != nacks_q;
  assign tx_valid_o = has_beat_q && tx_ready_i;

  piped_crc #(.Width(112)) u_frame_crc (.remainder_i(in_frame_q ? ~tx_crc_o : '1), .data_i(beat), .remainder_o(remainder));

  always_ff @(posedge clk_i) begin
    has_beat_q <= reads || (has_beat_q && !tx_ready_i);
    if (reads) begin
      {tx_last_o, tx_beat_o, tx_crc_o} <= {stored[85], beat, ~remainder};
      {in_frame_q, read_q} <= {!stored[85], read + 1'b1};
      if (stored[85]) cursor_q <= cursor_q + 1;
      if (stored[85] && cursor_q == sent_frames_q) sent_frames_q <= sent_frames_q + 1;
    end
    if (jumps) cursor_q <= acked_q;
    acked_q   <= acked_q + 32'(progress);
    rewinds_q <= is_nack || timeout_o || (rewinds_q && !jumps);
    if (control_valid_q) nacks_q <= control_q[31:24];

    timeout_o <= ticks_q == replay_timeout_i;
    if (progress != '0 || acked_q == sent_frames_q || rewinds_q || ticks_q == replay_timeout_i) ticks_q <= '0;
    else ticks_q <= ticks_q + 32'(timer_tick_i);
    if (!rst_ni || retrain_i) begin
      {has_beat_q, in_frame_q, rewinds_q, timeout_o, ticks_q} <= '0;
      {cursor_q, sent_frames_q, acked_q} <= '0;
      nacks_q <= '0;
    end
  end

endmodule

`default_nettype wire
