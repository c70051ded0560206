// A whole port, between a chip and its SerDes: frames with CRC, go-back-N replay, credits or pauses, training, and
// RS(544,514) both ways. docs/reference-rtl.md has the formats. The wire carries 20 bytes a cycle.
//
// A packet is 2 to MaxFlits flits of 20 bytes, and becomes one frame. The client fills in its length in flits, in bytes
// 1 and 2, and its channel, in byte 6. The port takes bytes 0 and 3 to 5, and the last 4. The byte before those is 1
// if the packet is poisoned: it went on before its check, failed it, and is to be dropped at the end of its way.
//
// Packets arrive once and in their channel's order, unless the link goes down, which discards all that has not
// arrived. One that finds the wire idle has its first slot 2 cycles after its head came. A codeword takes effect at
// the peer 80 cycles after the end of its last slot, plus the delay of the SerDes and the cable, and its packets are
// offered a cycle later.
//
// Model: models/link/link_layer.h and models/phy/phy_layer.h

`default_nettype none

module port #(
    parameter  int Vcs         = 2,   // at most 4
    parameter  int BufferDepth = 64,  // flits of each receive buffer; this and the next four are powers of two
    parameter  int Frames      = 4,   // of the replay buffer
    parameter  int WordFlits   = 1,   // that the client receives at once: 1, or MaxFlits for whole packets
    parameter  int QueueDepth  = 64,  // flits of each send queue
    parameter  int MaxFlits    = 16,  // at most 32
    parameter  int Lanes       = 4,
    localparam int LaneWidth   = $clog2(Lanes + 1)
) (
    input  wire                           clk_i,
    input  wire                           rst_ni,              // synchronous
    // Settings, the same at both ends. Times are in cycles.
    input  wire                           pauses_i,            // in place of credits
    input  wire  [                  15:0] buffer_flits_i,      // at most BufferDepth - MaxFlits
    input  wire  [                  15:0] pause_flits_i,       // from this fill on, the peer is paused
    input  wire  [                  15:0] resume_flits_i,      // and until it is down to this, which is lower
    input  wire  [                  23:0] sequence_mask_i,     // the highest sequence number, all ones
    input  wire  [      $clog2(Frames):0] replay_frames_i,     // under half the numbers
    input  wire  [                  15:0] replay_timeout_i,
    input  wire  [                   7:0] max_replays_i,       // of one frame, below 255; one more takes the link down
    input  wire  [                  15:0] control_interval_i,  // for which ACKs and credits wait to be merged
    input  wire  [                  23:0] training_i,          // longer than a round trip
    // Settings of this end.
    input  wire  [$clog2(QueueDepth)-1:0] queue_flits_i,       // from 1 to QueueDepth - 2 * MaxFlits
    input  wire                           cut_through_i,       // only if WordFlits is 1
    input  wire                           retrain_i,
    output logic                          up_o,
    // By channel. A packet starts only with room, and its flits follow without a gap.
    input  wire  [               Vcs-1:0] tx_valid_i,
    input  wire  [               Vcs-1:0] tx_last_i,
    input  wire  [           Vcs*160-1:0] tx_data_i,           // the first byte is the lowest
    output logic [               Vcs-1:0] tx_room_o,
    output logic [               Vcs-1:0] tx_left_o,           // a head left its queue in the cycle before
    // By channel. A packet's words have no gap but for the client's own.
    output logic [               Vcs-1:0] rx_valid_o,
    input  wire  [               Vcs-1:0] rx_ready_i,
    output logic [               Vcs-1:0] rx_last_o,
    output logic [               Vcs-1:0] rx_poisoned_o,       // only with rx_last_o
    output logic [ Vcs*WordFlits*160-1:0] rx_data_o,           // zeros beyond the packet
    output logic [            Vcs*16-1:0] rx_flits_o,          // of the packets on offer, from a cycle before
    output logic                          rx_error_o,          // a codeword was lost
    // The SerDes, which spreads beats over the lanes that work, and marks the start of each codeword.
    input  wire  [         LaneWidth-1:0] lanes_i,
    output logic                          wire_valid_o,
    output logic                          wire_first_o,
    output logic [                 169:0] wire_symbols_o,
    input  wire                           wire_valid_i,
    input  wire                           wire_first_i,
    input  wire  [                 169:0] wire_symbols_i
);

  logic sent_valid, received_valid, failed, listens, restarts, gives_up, news, urgent;
  logic heard, peer_control, peer_trains;
  logic [159:0] sent_slot, received_slot;
  logic [4:0] sent_lead, received_lead, received_index;
  logic [127:0] message;
  logic [Vcs-1:0] peer_flags;
  logic [23:0] peer_expected;
  logic [7:0] peer_nacks;
  logic [Vcs*16-1:0] peer_counts;

  link_state u_state (
      .clk_i, .rst_ni, .training_i, .fails_i(lanes_i == '0 || gives_up || retrain_i),
      .heard_i(heard), .peer_trains_i(peer_trains), .peer_is_ready_i(peer_flags[0]),
      .listens_o(listens), .restarts_o(restarts), .up_o
  );

  port_transmitter #(
      .Vcs(Vcs), .Lanes(Lanes), .MaxFlits(MaxFlits), .QueueDepth(QueueDepth), .Frames(Frames)
  ) u_transmitter (
      .clk_i, .rst_ni, .pauses_i, .buffer_flits_i, .queue_flits_i, .sequence_mask_i, .replay_frames_i,
      .replay_timeout_i, .max_replays_i, .control_interval_i, .lanes_i,
      .tx_valid_i, .tx_last_i, .tx_data_i, .tx_room_o, .tx_left_o, .up_i(up_o), .gives_up_o(gives_up),
      .message_i(message), .news_i(news), .urgent_i(urgent),
      .peer_control_i(peer_control), .peer_restart_i(restarts), .peer_pauses_i(peer_flags),
      .peer_expected_i(peer_expected), .peer_nacks_i(peer_nacks), .peer_counts_i(peer_counts),
      .valid_o(sent_valid), .slot_o(sent_slot), .lead_o(sent_lead)
  );

  phy_transmitter u_phy_transmitter (
      .clk_i, .rst_ni, .valid_i(sent_valid), .slot_i(sent_slot), .lead_i(sent_lead),
      .valid_o(wire_valid_o), .first_o(wire_first_o), .symbols_o(wire_symbols_o)
  );

  phy_receiver u_phy_receiver (
      .clk_i, .rst_ni, .valid_i(wire_valid_i), .first_i(wire_first_i), .symbols_i(wire_symbols_i),
      .valid_o(received_valid), .index_o(received_index), .slot_o(received_slot), .lead_o(received_lead),
      .failed_o(failed)
  );

  port_receiver #(
      .Vcs(Vcs), .MaxFlits(MaxFlits), .BufferDepth(BufferDepth), .WordFlits(WordFlits)
  ) u_receiver (
      .clk_i, .rst_ni, .cut_through_i, .pauses_i, .buffer_flits_i, .pause_flits_i, .resume_flits_i, .sequence_mask_i,
      .valid_i(received_valid), .index_i(received_index), .slot_i(received_slot), .lead_i(received_lead),
      .failed_i(failed), .rx_valid_o, .rx_ready_i, .rx_last_o, .rx_poisoned_o, .rx_data_o, .rx_flits_o, .rx_error_o,
      .listens_i(listens), .up_i(up_o), .message_o(message), .news_o(news), .urgent_o(urgent),
      .heard_o(heard), .peer_control_o(peer_control), .peer_trains_o(peer_trains), .peer_flags_o(peer_flags),
      .peer_expected_o(peer_expected), .peer_nacks_o(peer_nacks), .peer_counts_o(peer_counts)
  );

endmodule

`default_nettype wire
