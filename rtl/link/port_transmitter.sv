// The sending half of a port's link layer: queues, flow control, replay and controls, up to slots with their CRC. A
// packet that finds the wire idle has its slot two cycles after its head came, and that slot leaves two later. With
// lanes missing, slots come at their share of the cycles. The ports are those of `port`, or of the parts below.
//
// Model: models/link/link_transmitter.h

`default_nettype none

module port_transmitter #(
    parameter  int Vcs        = 2,
    parameter  int Lanes      = 4,
    parameter  int MaxFlits   = 4,
    parameter  int QueueDepth = 16,
    parameter  int Frames     = 4,
    localparam int LaneWidth  = $clog2(Lanes + 1)
) (
    input  wire                           clk_i,
    input  wire                           rst_ni,
    input  wire                           pauses_i,
    input  wire  [                  15:0] buffer_flits_i,
    input  wire  [$clog2(QueueDepth)-1:0] queue_flits_i,
    input  wire  [                  23:0] sequence_mask_i,
    input  wire  [      $clog2(Frames):0] replay_frames_i,
    input  wire  [                  15:0] replay_timeout_i,
    input  wire  [                   7:0] max_replays_i,
    input  wire  [                  15:0] control_interval_i,
    input  wire  [         LaneWidth-1:0] lanes_i,
    input  wire  [               Vcs-1:0] tx_valid_i,
    input  wire  [               Vcs-1:0] tx_last_i,
    input  wire  [           Vcs*160-1:0] tx_data_i,
    output logic [               Vcs-1:0] tx_room_o,
    output logic [               Vcs-1:0] tx_left_o,
    input  wire                           up_i,
    output logic                          gives_up_o,
    // What the receiving half has for the peer.
    input  wire  [                 127:0] message_i,           // a control or, unless up_i, a training slot
    input  wire                           news_i,
    input  wire                           urgent_i,
    // And what it has from the peer.
    input  wire                           peer_control_i,
    input  wire                           peer_restart_i,
    input  wire  [               Vcs-1:0] peer_pauses_i,
    input  wire  [                  23:0] peer_expected_i,
    input  wire  [                   7:0] peer_nacks_i,
    input  wire  [            Vcs*16-1:0] peer_counts_i,
    output logic                          valid_o,
    output logic [                 159:0] slot_o,
    output logic [                   4:0] lead_o
);

  localparam int VcWidth = Vcs > 1 ? $clog2(Vcs) : 1;
  localparam logic [7:0] Frame = 8'd1;

  logic [LaneWidth:0] earned_q, earned;  // a slot for each Lanes of them
  logic has_slot, control_due, can_push, can_resend, pushes, resends, sends_control, repeats, pops;
  logic is_head, is_last, is_frame;
  logic [VcWidth-1:0] vc;
  logic [Vcs-1:0] waiting, permits, paused, popped;
  logic [Vcs*160-1:0] queued;
  logic [159:0] new_flit, numbered, old_flit, flit;
  logic [127:0] last_control_q;
  logic [23:0] sequence_number;
  logic [4:0] lead;

  // With no lane at all the slots go nowhere, but the queues must still drain.
  assign earned   = earned_q + lanes_i;
  assign has_slot = earned >= (LaneWidth + 1)'(Lanes) || lanes_i == '0;
  assign popped   = Vcs'(pops) << vc;
  assign new_flit = queued[vc*160+:160];
  assign numbered = is_head ? {new_flit[159:48], sequence_number, new_flit[23:8], Frame} : new_flit;
  assign flit     = resends ? old_flit : numbered;
  assign is_frame = pushes || resends;

  for (genvar v = 0; v < Vcs; v++) begin : gen_vc
    send_queue #(
        .Depth(QueueDepth)
    ) u_queue (
        .clk_i, .rst_ni, .limit_i(queue_flits_i),
        .valid_i(tx_valid_i[v]), .last_i(tx_last_i[v]), .flit_i(tx_data_i[v*160+:160]), .room_o(tx_room_o[v]),
        .valid_o(waiting[v]), .flit_o(queued[v*160+:160]), .pop_i(popped[v]), .is_head_i(is_head)
    );

    send_permit u_permit (
        .clk_i, .rst_ni, .pauses_i, .buffer_flits_i,
        .flits_i(queued[v*160+8+:16]), .permit_o(permits[v]), .send_i(popped[v] && is_head && pushes),
        .control_i(peer_control_i), .restart_i(peer_restart_i),
        .pause_i(peer_pauses_i[v]), .count_i(peer_counts_i[v*16+:16]), .paused_o(paused[v])
    );
  end

  control_timer u_controls (
      .clk_i, .rst_ni(rst_ni && up_i), .interval_i(control_interval_i), .refresh_i(replay_timeout_i),
      .news_i, .urgent_i, .sent_i(sends_control), .repeated_i(repeats), .due_o(control_due)
  );

  replay_buffer #(
      .Frames(Frames), .MaxFlits(MaxFlits)
  ) u_replay (
      .clk_i, .rst_ni, .up_i, .sequence_mask_i, .depth_i(replay_frames_i), .timeout_i(replay_timeout_i),
      .max_replays_i, .is_paused_i(paused != '0),
      .ack_i(peer_control_i), .expected_i(peer_expected_i), .nacks_i(peer_nacks_i),
      .can_push_o(can_push), .sequence_o(sequence_number), .can_resend_o(can_resend), .flit_o(old_flit),
      .push_i(pushes), .resend_i(resends), .is_head_i(is_head), .is_last_i(is_last), .flit_i(numbered), .gives_up_o
  );

  slot_scheduler #(
      .Vcs(Vcs)
  ) u_scheduler (
      .clk_i, .rst_ni, .slot_i(has_slot), .up_i, .control_due_i(control_due),
      .can_resend_i(can_resend), .can_push_i(can_push), .waiting_i(waiting), .permits_i(permits),
      .length_i(flit[13:8]), .push_o(pushes), .resend_o(resends), .control_o(sends_control), .repeat_o(repeats),
      .pop_o(pops), .vc_o(vc), .is_head_o(is_head), .is_last_o(is_last), .lead_o(lead)
  );

  crc_inserter u_crc (
      .clk_i, .rst_ni, .valid_i(has_slot), .first_i(!is_frame || is_head), .last_i(!is_frame || is_last),
      .slot_i(is_frame ? flit : {32'b0, repeats ? last_control_q : message_i}), .lead_i(lead),
      .valid_o, .slot_o, .lead_o
  );

  always_ff @(posedge clk_i) begin
    if (sends_control) last_control_q <= message_i;
    if (!rst_ni) begin
      {earned_q, tx_left_o} <= '0;
    end else begin
      earned_q  <= earned >= (LaneWidth + 1)'(Lanes) ? earned - (LaneWidth + 1)'(Lanes) : earned;
      tx_left_o <= is_head ? popped : '0;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (pops && is_head) begin
        packet_has_a_legal_length : assert (new_flit[23:8] >= 16'd2 && new_flit[23:8] <= 16'(MaxFlits));
        packet_names_its_channel : assert (new_flit[55:48] == 8'(vc));
      end

      frame_waits_for_its_lanes : cover (!has_slot && !is_head);
      frame_waits_for_an_ack : cover (repeats && !can_push && (waiting & permits) != '0);
    end
  end
`endif

endmodule

`default_nettype wire
