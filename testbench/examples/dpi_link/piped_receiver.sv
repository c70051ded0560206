// The receiving side of piped_link. Beats pass two registers, and a frame must have the right lengths too. It NACKs
// once until it next accepts a frame. Deliveries, and the counts in its controls, each pass another register.

`default_nettype none

module piped_receiver #(
    parameter int Vcs   = 2,
    parameter int Beats = 64
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,
    input  wire  [          23:0] sequence_mask_i,
    input  wire  [          23:0] buffer_flits_i,
    input  wire  [          23:0] shared_flits_i,
    input  wire                   retrain_i,
    output logic                  deliver_valid_o,
    output logic [           3:0] deliver_vc_o,
    output logic [          63:0] deliver_o,
    input  wire  [           3:0] release_vc_i,
    input  wire  [          15:0] release_flits_i,
    input  wire  [           3:0] tx_control_vc_i,
    output logic [          63:0] tx_control_o,
    output logic [          31:0] tx_control_crc_o,
    input  wire                   rx_valid_i,
    input  wire                   rx_last_i,
    input  wire  [         111:0] rx_beat_i,
    input  wire  [          31:0] rx_crc_i,
    output logic                  corrupted_o,
    output logic                  overflow_o
);

  localparam int Address = $clog2(Beats < 4096 ? Beats / 8 : 512) + 1;

  logic [145:0] first_stage_q;
  logic [111:0] beat_q;
  logic [31:0] crc_q, remainder_q, remainder, control_remainder;
  logic valid_q, last_q;

  always_ff @(posedge clk_i) begin
    first_stage_q <= {rst_ni && rx_valid_i, rx_last_i, rx_beat_i, rx_crc_i};
    {valid_q, last_q, beat_q, crc_q} <= rst_ni ? first_stage_q : '0;
  end

  piped_crc #(.Width(112)) u_frame_crc (.remainder_i(remainder_q), .data_i(beat_q), .remainder_o(remainder));

  // The bytes of the frame so far, of the packet so far, and of the packet as of the last frame that was accepted.
  logic [15:0] frame_bytes_q, packet_bytes_q, accepted_bytes_q, packet_bytes, still_open;
  logic [67:0] packets_q[1<<Address];
  logic [Address-1:0] write_q, write_d, checked_q, read_q;
  logic [23:0] expected_q;
  logic [7:0] nacks_q;
  logic ends, has_packet, was_wrong_q, is_wrong, is_sound, accepts, has_nacked_q;

  assign ends         = valid_q && last_q;
  assign has_packet   = valid_q && beat_q[68];
  assign packet_bytes = packet_bytes_q + beat_q[87:72] - frame_bytes_q;
  assign still_open   = has_packet ? '0 : packet_bytes;
  assign is_wrong     = was_wrong_q || (has_packet && packet_bytes != beat_q[31:16]);
  assign is_sound     = crc_q == ~remainder;
  assign accepts      = ends && is_sound && !is_wrong && beat_q[111:88] == expected_q;
  assign write_d      = write_q + Address'(has_packet);

  always_ff @(posedge clk_i) begin
    if (has_packet) packets_q[write_q] <= beat_q[67:0];
    if (valid_q) begin
      {remainder_q, frame_bytes_q, was_wrong_q} <= ends ? {32'hffffffff, 17'b0} : {remainder, beat_q[87:72], is_wrong};
      {write_q, packet_bytes_q} <= ends && !accepts ? {checked_q, accepted_bytes_q} : {write_d, still_open};
    end
    if (accepts) begin
      {checked_q, accepted_bytes_q} <= {write_d, still_open};
      expected_q <= (expected_q + 1'b1) & sequence_mask_i;
    end
    if (ends) has_nacked_q <= !accepts;
    if (ends && !accepts && !has_nacked_q) nacks_q <= nacks_q + 1'b1;
    corrupted_o <= rst_ni && ends && !is_sound;

    deliver_valid_o <= rst_ni && read_q != checked_q;
    {deliver_vc_o, deliver_o} <= packets_q[read_q];
    if (read_q != checked_q) read_q <= read_q + 1'b1;
    if (!rst_ni || retrain_i) begin
      {remainder_q, write_q} <= {32'hffffffff, checked_q};
      {frame_bytes_q, packet_bytes_q, accepted_bytes_q, was_wrong_q, has_nacked_q, nacks_q} <= '0;
      expected_q <= '0;
    end
    if (!rst_ni) {write_q, checked_q, read_q} <= '0;
  end

  logic [23:0] held_q[Vcs], freed_q[Vcs], reported_q[Vcs];
  logic [31:0] ack_q;
  int drawn;

  always_comb begin
    drawn = 0;
    for (int vc = 0; vc < Vcs; vc++) begin
      if (held_q[vc] > buffer_flits_i) drawn += int'(held_q[vc]) - int'(buffer_flits_i);
    end
  end

  always_ff @(posedge clk_i) begin
    for (int vc = 0; vc < Vcs; vc++) begin : count
      automatic logic [23:0] arriving = deliver_valid_o && deliver_vc_o == 4'(vc) ? 24'(deliver_o[15:0]) : '0;
      automatic logic [23:0] leaving = release_vc_i == 4'(vc) ? 24'(release_flits_i) : '0;

      held_q[vc]     <= rst_ni ? held_q[vc] + arriving - leaving : '0;
      freed_q[vc]    <= rst_ni ? freed_q[vc] + leaving : '0;
      reported_q[vc] <= rst_ni ? freed_q[vc] : '0;
    end
    ack_q      <= rst_ni ? {nacks_q, expected_q} : '0;
    overflow_o <= rst_ni && drawn > int'(shared_flits_i);
  end

  assign tx_control_o     = {4'b0, tx_control_vc_i, reported_q[int'(tx_control_vc_i)], ack_q};
  assign tx_control_crc_o = ~control_remainder;

  piped_crc u_control_crc (.remainder_i('1), .data_i(tx_control_o), .remainder_o(control_remainder));

endmodule

`default_nettype wire
