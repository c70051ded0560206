// The receiving side of link_controller, which describes the ports and the beats. It takes a beat in every
// cycle, and holds a frame's packets until the CRC and the sequence number have been checked. From the cycle
// after an accepted frame's last beat, it delivers one packet a cycle. Credits keep the client from being full.

`default_nettype none

module link_receiver #(
    parameter int Vcs        = 2,
    parameter int FrameBeats = 8   // a power of two
) (
    input  wire          clk_i,
    input  wire          rst_ni,           // synchronous
    input  wire          restart_i,        // drops a frame that has begun, and expects number 0
    input  wire  [ 23:0] sequence_mask_i,
    input  wire  [ 23:0] buffer_flits_i,
    input  wire  [ 23:0] shared_flits_i,
    input  wire          rx_valid_i,
    input  wire          rx_last_i,
    input  wire  [111:0] rx_beat_i,
    input  wire  [ 31:0] rx_crc_i,
    output logic         corrupted_o,
    output logic         deliver_valid_o,
    output logic [  3:0] deliver_vc_o,
    output logic [ 63:0] deliver_o,
    input  wire  [  3:0] release_vc_i,
    input  wire  [ 15:0] release_flits_i,
    input  wire  [  3:0] control_vc_i,
    output logic [ 63:0] control_o,        // for that channel
    output logic         overflow_o
);

  // One frame can come in while the one before it is delivered.
  localparam int Address = $clog2(FrameBeats) + 1;

  logic [       67:0] packets_q[2*FrameBeats];  // {channel, descriptor}
  logic [Address-1:0] write_q, write_d, checked_q, read_q;
  logic [       31:0] remainder_q, remainder;
  logic [ Vcs*24-1:0] freed, excess;
  logic [       27:0] drawn;
  logic [       23:0] expected;
  logic [        7:0] nacks;
  logic running, frame_ends, has_packet, accept, unused_nack;

  assign running         = rst_ni && !restart_i;
  assign frame_ends      = rx_valid_i && rx_last_i;
  assign has_packet      = rx_valid_i && rx_beat_i[68];
  assign corrupted_o     = frame_ends && rx_crc_i != ~remainder;
  assign write_d         = write_q + Address'(has_packet);
  assign deliver_valid_o = read_q != checked_q;
  assign control_o       = {4'b0, control_vc_i, freed[control_vc_i*24+:24], nacks, expected};
  assign overflow_o      = drawn > 28'(shared_flits_i);

  assign {deliver_vc_o, deliver_o} = deliver_valid_o ? packets_q[read_q] : '0;

  crc32_step #(
      .Width(112)
  ) u_crc (
      .remainder_i(remainder_q),
      .data_i     (rx_beat_i),
      .remainder_o(remainder)
  );

  replay_receiver u_replay (
      .clk_i,
      .rst_ni     (running),
      .sequence_mask_i,
      .valid_i    (frame_ends),
      .corrupted_i(corrupted_o),
      .sequence_i (rx_beat_i[111:88]),
      .accept_o   (accept),
      .nack_o     (unused_nack),
      .expected_o (expected),
      .nacks_o    (nacks)
  );

  for (genvar vc = 0; vc < Vcs; vc++) begin : gen_channel
    logic [23:0] occupancy;
    logic        beyond_own;

    assign excess[vc*24+:24] = beyond_own ? occupancy - buffer_flits_i : '0;

    credit_receiver u_buffer (
        .clk_i,
        .rst_ni,
        .buffer_flits_i,
        .arriving_i (deliver_vc_o == 4'(vc) ? 24'(deliver_o[15:0]) : '0),
        .leaving_i  (release_vc_i == 4'(vc) ? 24'(release_flits_i) : '0),
        .freed_o    (freed[vc*24+:24]),
        .occupancy_o(occupancy),
        .broken_o   (beyond_own)
    );
  end

  always_comb begin
    drawn = '0;
    for (int vc = 0; vc < Vcs; vc++) drawn = drawn + 28'(excess[vc*24+:24]);
  end

  always_ff @(posedge clk_i) begin
    if (has_packet) packets_q[write_q] <= rx_beat_i[67:0];
    if (!running || frame_ends) remainder_q <= '1;
    else if (rx_valid_i) remainder_q <= remainder;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      write_q   <= '0;
      checked_q <= '0;
      read_q    <= '0;
    end else begin
      write_q <= restart_i || (frame_ends && !accept) ? checked_q : write_d;
      if (accept && !restart_i) checked_q <= write_d;
      if (deliver_valid_o) read_q <= read_q + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (running) begin
      frame_fits : assert (Address'(write_d - checked_q) <= Address'(FrameBeats));
      drops_the_packets_of_a_bad_frame : cover (corrupted_o && write_q != checked_q);
      delivers_while_receiving : cover (deliver_valid_o && has_packet);
      holds_flits_in_the_pool : cover (drawn != '0);
    end
  end
`endif

endmodule

`default_nettype wire
