// The receiving half of a port's link layer: from slots to receive buffers, and the messages between the two ends.
// Nothing of a codeword takes effect before its verdict, two cycles after its last slot came. The ports are those of
// `port`, or of the parts below.
//
// Model: models/link/link_receiver.h

`default_nettype none

module port_receiver #(
    parameter int Vcs         = 2,
    parameter int MaxFlits    = 4,
    parameter int BufferDepth = 32,
    parameter int WordFlits   = 1
) (
    input  wire                          clk_i,
    input  wire                          rst_ni,
    input  wire                          cut_through_i,
    input  wire                          pauses_i,
    input  wire  [                 15:0] buffer_flits_i,
    input  wire  [                 15:0] pause_flits_i,
    input  wire  [                 15:0] resume_flits_i,
    input  wire  [                 23:0] sequence_mask_i,
    input  wire                          valid_i,
    input  wire  [                  4:0] index_i,
    input  wire  [                159:0] slot_i,
    input  wire  [                  4:0] lead_i,
    input  wire                          failed_i,
    output logic [              Vcs-1:0] rx_valid_o,
    input  wire  [              Vcs-1:0] rx_ready_i,
    output logic [              Vcs-1:0] rx_last_o,
    output logic [              Vcs-1:0] rx_poisoned_o,
    output logic [Vcs*WordFlits*160-1:0] rx_data_o,
    output logic [           Vcs*16-1:0] rx_flits_o,
    output logic                         rx_error_o,
    input  wire                          listens_i,
    input  wire                          up_i,
    // For the peer.
    output logic [                127:0] message_o,
    output logic                         news_o,
    output logic                         urgent_o,
    // From the peer, as a sound codeword ends. The fields are those of its last control or training slot.
    output logic                         heard_o,
    output logic                         peer_control_o,
    output logic                         peer_trains_o,
    output logic [              Vcs-1:0] peer_flags_o,
    output logic [                 23:0] peer_expected_o,
    output logic [                  7:0] peer_nacks_o,
    output logic [           Vcs*16-1:0] peer_counts_o
);

  localparam logic [7:0] Control = 8'd2, Training = 8'd3;
  localparam int FieldsWidth = Vcs * 17 + 32;

  logic valid, is_head, is_control, is_training, is_last, verdict, is_sound, keeps, undoes, acks, nacks;
  logic has_control_d, has_control_q;
  logic [4:0] index;
  logic [159:0] slot;
  logic [Vcs-1:0] fits, writes, ends, pausing, levels_change;
  logic [Vcs*16-1:0] counts;
  logic [23:0] expected;
  logic [7:0] nack_count;
  logic [FieldsWidth-1:0] fields_d, fields_q;

  slot_parser #(
      .Vcs(Vcs), .MaxFlits(MaxFlits)
  ) u_parser (
      .clk_i, .rst_ni, .valid_i, .index_i, .slot_i, .lead_i, .failed_i,
      .valid_o(valid), .index_o(index), .slot_o(slot), .is_head_o(is_head), .is_control_o(is_control),
      .is_training_o(is_training), .is_last_o(is_last), .verdict_o(verdict), .is_sound_o(is_sound)
  );

  frame_acceptor #(
      .Vcs(Vcs)
  ) u_acceptor (
      .clk_i, .rst_ni, .listens_i, .sequence_mask_i,
      .valid_i(valid), .is_head_i(is_head), .is_last_i(is_last), .verdict_i(verdict), .is_sound_i(is_sound),
      .sequence_i(slot[47:24]), .vc_i(slot[55:48]), .fits_i(fits), .write_o(writes), .ends_o(ends),
      .keep_o(keeps), .undo_o(undoes),
      .ack_o(acks), .nack_o(nacks), .expected_o(expected), .nacks_o(nack_count)
  );

  for (genvar v = 0; v < Vcs; v++) begin : gen_vc
    logic [15:0] arriving, leaving, occupancy, freed;

    receive_buffer #(
        .Depth(BufferDepth), .WordFlits(WordFlits)
    ) u_buffer (
        .clk_i, .rst_ni, .cut_through_i, .free_flits_i(buffer_flits_i - occupancy),
        .valid_i(valid), .index_i(index), .slot_i(slot), .fits_o(fits[v]),
        .write_i(writes[v]), .is_head_i(is_head), .ends_i(ends[v]), .keep_i(keeps), .undo_i(undoes),
        .arriving_o(arriving), .leaving_o(leaving), .rx_flits_o(rx_flits_o[v*16+:16]),
        .rx_valid_o(rx_valid_o[v]), .rx_ready_i(rx_ready_i[v]), .rx_last_o(rx_last_o[v]),
        .rx_poisoned_o(rx_poisoned_o[v]), .rx_data_o(rx_data_o[v*WordFlits*160+:WordFlits*160])
    );

    buffer_level u_level (
        .clk_i, .rst_ni, .pauses_i, .buffer_flits_i, .pause_flits_i, .resume_flits_i,
        .arriving_i(arriving), .leaving_i(leaving),
        .occupancy_o(occupancy), .freed_o(freed), .pause_o(pausing[v]), .news_o(levels_change[v])
    );

    assign counts[v*16+:16] = pauses_i ? '0 : up_i ? freed : freed + occupancy;
  end

  assign message_o = 128'({counts, nack_count, expected, up_i ? {8'(pausing), Control} : {8'(listens_i), Training}});
  assign news_o    = acks || levels_change != '0;
  assign urgent_o  = nacks || (pauses_i && levels_change != '0);

  assign fields_d       = is_control || is_training ? {slot[16+:Vcs*16+32], slot[8+:Vcs]} : fields_q;
  assign has_control_d  = is_control || (has_control_q && !is_training);
  assign heard_o        = verdict && is_sound;
  assign peer_control_o = keeps && has_control_d;
  assign peer_trains_o  = is_training;

  assign {peer_counts_o, peer_nacks_o, peer_expected_o, peer_flags_o} = fields_d;

  always_ff @(posedge clk_i) begin
    fields_q      <= fields_d;
    has_control_q <= rst_ni && has_control_d && !verdict;
    rx_error_o    <= rst_ni && verdict && !is_sound;
  end

endmodule

`default_nettype wire
