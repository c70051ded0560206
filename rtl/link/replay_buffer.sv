// Keeps the frames that are not acknowledged, and offers them again after a NACK or a timeout. Each frame has a row of
// the RAM, so the only limit is one of frames. The first frame of a replay is ready a cycle after the replay begins.
//
// Model: models/blocks/replay_sender.h

`default_nettype none

module replay_buffer #(
    parameter  int Frames   = 8,  // a power of two
    parameter  int MaxFlits = 4,  // of a frame; likewise
    localparam int RowWidth = $clog2(Frames)
) (
    input  wire               clk_i,
    input  wire               rst_ni,           // synchronous
    input  wire               up_i,             // without it, it is empty and its numbers start at 0
    input  wire  [      23:0] sequence_mask_i,  // these three as in replay_sender
    input  wire  [RowWidth:0] depth_i,
    input  wire  [      15:0] timeout_i,
    input  wire  [       7:0] max_replays_i,    // of one frame; below 255
    input  wire               is_paused_i,      // the peer may then refuse frames, and replays do not count
    input  wire               ack_i,            // these three as in replay_sender
    input  wire  [      23:0] expected_i,
    input  wire  [       7:0] nacks_i,
    output logic              can_push_o,
    output logic [      23:0] sequence_o,       // of the next frame
    output logic              can_resend_o,
    output logic [     159:0] flit_o,           // the next of the replay
    input  wire               push_i,           // a flit of a new frame leaves
    input  wire               resend_i,         // flit_o leaves
    input  wire               is_head_i,        // with either
    input  wire               is_last_i,
    input  wire  [     159:0] flit_i,
    output logic              gives_up_o
);

  localparam int FlitWidth = $clog2(MaxFlits);

  logic [RowWidth+FlitWidth-1:0] row_start, write_address, written_q, read_d, read_q;
  logic [23:0] oldest_q;
  logic [7:0] replays_q;
  logic replaying, timed_out, in_frame_d, in_frame_q, unused_body, unused_oldest;
  logic [RowWidth:0] unused_kept;

  replay_sender #(
      .Frames(Frames), .BodyWidth(1), .TimerWidth(16)
  ) u_numbers (
      .clk_i, .rst_ni(rst_ni && up_i), .sequence_mask_i, .depth_i, .timeout_i,
      .push_i(push_i && is_head_i), .body_i(1'b0), .resend_i(resend_i && is_head_i),
      .ack_i, .expected_i, .nacks_i, .timer_tick_i(1'b1), .go_back_i(timed_out),
      .can_push_o, .replaying_o(replaying), .sequence_o, .timed_out_o(timed_out),
      .body_o(unused_body), .kept_o(unused_kept), .oldest_o(unused_oldest)
  );

  sync_ram #(
      .Width(160), .Depth(Frames * MaxFlits)
  ) u_flits (
      .clk_i,
      .write_i(push_i), .write_address_i(write_address), .write_data_i(flit_i),
      .read_i(1'b1), .read_address_i(read_d), .read_data_o(flit_o)
  );

  assign row_start     = {sequence_o[RowWidth-1:0], FlitWidth'(0)};
  assign write_address = is_head_i ? row_start : written_q + 1'b1;
  assign in_frame_d    = resend_i ? !is_last_i : in_frame_q;
  assign read_d        = !in_frame_d ? row_start : resend_i ? read_q + 1'b1 : read_q;
  assign can_resend_o  = replaying && read_q == row_start;
  assign gives_up_o    = replays_q > max_replays_i;

  always_ff @(posedge clk_i) begin
    if (push_i) written_q <= write_address;
    read_q     <= read_d;
    in_frame_q <= rst_ni && in_frame_d;

    if (!rst_ni || !up_i) begin
      {oldest_q, replays_q} <= '0;
    end else if (ack_i && expected_i != oldest_q) begin
      oldest_q  <= expected_i;
      replays_q <= '0;
    end else if (resend_i && is_head_i && sequence_o == oldest_q && !is_paused_i) begin
      replays_q <= replays_q + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      replays_back_to_back : cover (resend_i && is_head_i && $past(resend_i));
      replay_waits_for_a_slot : cover (in_frame_q && !resend_i);
      replays_while_paused : cover (resend_i && is_head_i && is_paused_i);
      gives_up : cover (gives_up_o);
    end
  end
`endif

endmodule

`default_nettype wire
