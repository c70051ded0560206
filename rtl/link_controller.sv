// One end of a link: framing, CRC, replay and credits, in both directions. Packets pass as descriptors; their
// payload stays in the client's buffer, and the PHY is told how many bytes each frame takes on the wire.
//
//   descriptor  [63:32] the client's tag, [31:16] bytes, [15:0] flits
//   beat        [111:88] sequence number, [87:72] the frame's bytes so far, [68] a packet ends here,
//               [67:64] its channel, [63:0] its descriptor
//   control     [59:56] a channel, [55:32] its flits freed so far, [31:24] NACKs so far, [23:0] the next
//               sequence number that is expected
//
// A frame is a beat for each piece of a packet, and a CRC-32 over all of them. A control has a CRC of its own,
// and travels in a frame's header or in an idle slot. Bits that are not named are 0.
//
// Beats and controls leave in the cycle in which the PHY asks. What arrives counts from the next cycle.
//
// Twin: one port of models/link/link_layer.h

`default_nettype none

module link_controller #(
    parameter  int Vcs        = 2,   // 2 to 16
    parameter  int Frames     = 8,   // of the replay buffer; a power of two
    parameter  int Beats      = 64,  // that those hold together; a power of two, at least 16
    localparam int FrameBeats = Beats < 4096 ? Beats / 8 : 512,  // the most in one frame
    localparam int DepthWidth = $clog2(Frames) + 1
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,              // synchronous
    // Settings, which change only under reset.
    input  wire  [          15:0] frame_capacity_i,    // in bytes; 0 makes each packet a frame
    input  wire  [          23:0] sequence_mask_i,     // the highest sequence number, all ones
    input  wire  [DepthWidth-1:0] replay_frames_i,     // up to Frames, and under half the sequence numbers
    input  wire  [          31:0] replay_timeout_i,    // in ticks
    input  wire  [          23:0] buffer_flits_i,      // of each channel, at both ends
    input  wire  [          23:0] shared_flits_i,      // a pool beyond those
    input  wire  [     Vcs*8-1:0] weights_i,           // by channel: packets in a turn
    input  wire                   timer_tick_i,
    // Training, for one channel at a time, while nothing is sent or received. All frames are forgotten.
    input  wire                   retrain_i,
    input  wire  [           3:0] retrain_vc_i,
    input  wire  [          23:0] retrain_sent_i,      // flits that the peer has received
    input  wire  [          23:0] retrain_freed_i,     // and freed
    // From the client.
    input  wire  [       Vcs-1:0] offer_valid_i,       // by channel
    input  wire  [    Vcs*64-1:0] offer_i,             // descriptors
    output logic [       Vcs-1:0] take_o,              // that offer is taken in this cycle
    // To the client, which cannot refuse.
    output logic                  deliver_valid_o,
    output logic [           3:0] deliver_vc_o,
    output logic [          63:0] deliver_o,           // a descriptor
    input  wire  [           3:0] release_vc_i,
    input  wire  [          15:0] release_flits_i,     // that leave the client's buffer in this cycle
    // To the PHY. Each value is 0 unless it is valid.
    input  wire                   tx_ready_i,
    output logic                  tx_valid_o,          // only if tx_ready_i
    output logic                  tx_last_o,
    output logic [         111:0] tx_beat_o,
    output logic [          31:0] tx_crc_o,            // with tx_last_o
    input  wire                   tx_control_ready_i,  // the PHY wants a control
    input  wire  [           3:0] tx_control_vc_i,     // for this channel
    output logic [          63:0] tx_control_o,
    output logic [          31:0] tx_control_crc_o,
    // From the PHY, which cannot be refused.
    input  wire                   rx_valid_i,
    input  wire                   rx_last_i,
    input  wire  [         111:0] rx_beat_i,
    input  wire  [          31:0] rx_crc_i,            // with rx_last_i
    input  wire                   rx_control_valid_i,
    input  wire  [          63:0] rx_control_i,
    input  wire  [          31:0] rx_control_crc_i,
    // Events.
    output logic                  corrupted_o,         // the frame that ends in this cycle fails its CRC
    output logic                  timeout_o,           // the sender goes back, for want of an ACK
    output logic                  overflow_o           // the peer has sent without credits
);

  logic [      63:0] control;
  logic [      31:0] tx_remainder, rx_remainder;
  logic [Vcs*16-1:0] offer_flits;
  logic [   Vcs-1:0] fits;
  logic              control_is_sound;

  assign tx_control_o     = tx_control_ready_i ? control : '0;
  assign tx_control_crc_o = tx_control_ready_i ? ~tx_remainder : '0;
  assign control_is_sound = rx_control_valid_i && rx_control_crc_i == ~rx_remainder;

  for (genvar vc = 0; vc < Vcs; vc++) begin : gen_channel
    assign offer_flits[vc*16+:16] = offer_i[vc*64+:16];
  end

  crc32_step #(
      .Width(64)
  ) u_tx_control_crc (
      .remainder_i(32'hffffffff),
      .data_i     (control),
      .remainder_o(tx_remainder)
  );

  crc32_step #(
      .Width(64)
  ) u_rx_control_crc (
      .remainder_i(32'hffffffff),
      .data_i     (rx_control_i),
      .remainder_o(rx_remainder)
  );

  link_credits #(
      .Vcs(Vcs)
  ) u_credits (
      .clk_i,
      .rst_ni,
      .buffer_flits_i,
      .shared_flits_i,
      .flits_i  (offer_flits),
      .send_i   (take_o),
      .update_i (Vcs'(control_is_sound) << rx_control_i[59:56]),
      .restart_i(Vcs'(retrain_i) << retrain_vc_i),
      .freed_i  (retrain_i ? retrain_freed_i : rx_control_i[55:32]),
      .sent_i   (retrain_sent_i),
      .fits_o   (fits)
  );

  link_transmitter #(
      .Vcs       (Vcs),
      .Frames    (Frames),
      .Beats     (Beats),
      .FrameBeats(FrameBeats)
  ) u_transmitter (
      .clk_i,
      .rst_ni,
      .restart_i (retrain_i),
      .frame_capacity_i,
      .sequence_mask_i,
      .replay_frames_i,
      .replay_timeout_i,
      .weights_i,
      .timer_tick_i,
      .eligible_i(offer_valid_i & fits),
      .offer_i,
      .take_o,
      .ack_i     (control_is_sound),
      .expected_i(rx_control_i[23:0]),
      .nacks_i   (rx_control_i[31:24]),
      .tx_ready_i,
      .tx_valid_o,
      .tx_last_o,
      .tx_beat_o,
      .tx_crc_o,
      .timeout_o
  );

  link_receiver #(
      .Vcs       (Vcs),
      .FrameBeats(FrameBeats)
  ) u_receiver (
      .clk_i,
      .rst_ni,
      .restart_i   (retrain_i),
      .sequence_mask_i,
      .buffer_flits_i,
      .shared_flits_i,
      .rx_valid_i,
      .rx_last_i,
      .rx_beat_i,
      .rx_crc_i,
      .corrupted_o,
      .deliver_valid_o,
      .deliver_vc_o,
      .deliver_o,
      .release_vc_i,
      .release_flits_i,
      .control_vc_i(tx_control_vc_i),
      .control_o   (control),
      .overflow_o
  );

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      trains_in_silence : assert (!(retrain_i && (tx_ready_i || rx_valid_i || rx_control_valid_i)));
      drops_a_corrupted_control : cover (rx_control_valid_i && !control_is_sound);
      waits_for_credits : cover (tx_ready_i && offer_valid_i != '0 && (offer_valid_i & fits) == '0);
      passes_a_blocked_channel : cover (take_o != '0 && (offer_valid_i & ~fits) != '0);
      retrains_with_flits_in_the_peer : cover (retrain_i && retrain_sent_i != retrain_freed_i);
    end
  end
`endif

endmodule

`default_nettype wire
