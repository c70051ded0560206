// Stands beside a design with the ports of link_controller, and has the same ones. It drives those of the PHY's side,
// reads all others, and takes the settings as a reset ends. `link` is for the other functions of flitwise_dpi_pkg.

`default_nettype none

module flitwise_link_peer
  import flitwise_dpi_pkg::*;
#(
    parameter  int Vcs        = 2,
    parameter  int Frames     = 8,
    parameter  int Beats      = 64,
    parameter  int Seed       = 1,
    parameter  bit Reports    = 1'b1,  // the first failure, with $error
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
    input  wire  [     Vcs*8-1:0] weights_i,
    output logic                  timer_tick_i,
    output logic                  retrain_i,
    output logic [           3:0] retrain_vc_i,
    output logic [          23:0] retrain_sent_i,
    output logic [          23:0] retrain_freed_i,
    input  wire  [       Vcs-1:0] offer_valid_i,
    input  wire  [    Vcs*64-1:0] offer_i,
    input  wire  [       Vcs-1:0] take_o,
    input  wire                   deliver_valid_o,
    input  wire  [           3:0] deliver_vc_o,
    input  wire  [          63:0] deliver_o,
    input  wire  [           3:0] release_vc_i,
    input  wire  [          15:0] release_flits_i,
    output logic                  tx_ready_i,
    input  wire                   tx_valid_o,
    input  wire                   tx_last_o,
    input  wire  [         111:0] tx_beat_o,
    input  wire  [          31:0] tx_crc_o,
    output logic                  tx_control_ready_i,
    output logic [           3:0] tx_control_vc_i,
    input  wire  [          63:0] tx_control_o,
    input  wire  [          31:0] tx_control_crc_o,
    output logic                  rx_valid_i,
    output logic                  rx_last_i,
    output logic [         111:0] rx_beat_i,
    output logic [          31:0] rx_crc_i,
    output logic                  rx_control_valid_i,
    output logic [          63:0] rx_control_i,
    output logic [          31:0] rx_control_crc_i,
    input  wire                   corrupted_o,
    input  wire                   timeout_o,
    input  wire                   overflow_o
);

  chandle link = flitwise_link_new(Vcs, Frames, Beats, Seed);
  int status = FlitwiseOk;
  bit was_reset = 1'b0, is_running = 1'b0;

  function automatic void configure();
    int heaviest = 1;

    for (int vc = 0; vc < Vcs; vc++) begin
      if (int'(weights_i[vc*8+:8]) > heaviest) heaviest = int'(weights_i[vc*8+:8]);
    end
    void'(flitwise_link_set(link, "frame_capacity", real'(frame_capacity_i)));
    void'(flitwise_link_set(link, "sequence_mask", real'(sequence_mask_i)));
    void'(flitwise_link_set(link, "replay_frames", real'(replay_frames_i)));
    void'(flitwise_link_set(link, "replay_timeout", real'(replay_timeout_i)));
    void'(flitwise_link_set(link, "buffer_flits", real'(buffer_flits_i)));
    void'(flitwise_link_set(link, "shared_flits", real'(shared_flits_i)));
    void'(flitwise_link_set(link, "weight", real'(heaviest)));
  endfunction

  function automatic int observe();
    for (int vc = 0; vc < Vcs; vc++) begin
      if (offer_valid_i[vc]) flitwise_link_offer(link, vc, offer_i[vc*64+:64]);
      if (take_o[vc]) flitwise_link_take(link, vc);
    end
    if (deliver_valid_o) flitwise_link_deliver(link, 32'(deliver_vc_o), deliver_o);
    if (release_flits_i != '0) flitwise_link_release(link, 32'(release_vc_i), 32'(release_flits_i));
    if (tx_valid_o) flitwise_link_tx_beat(link, tx_last_o, tx_beat_o, tx_crc_o);
    if (tx_control_ready_i) flitwise_link_tx_control(link, tx_control_o, tx_control_crc_o);
    return flitwise_link_end_cycle(link, corrupted_o, timeout_o, overflow_o);
  endfunction

  // The upper bits of the counts are always 0.
  // verilator lint_off UNUSEDSIGNAL
  task automatic drive();
    bit valid, tick, ready, last;
    bit [111:0] beat;
    longint unsigned control;
    int unsigned vc, crc, sent, freed;

    flitwise_link_begin_cycle(link, tick, ready, valid, vc);
    {timer_tick_i, tx_ready_i, tx_control_ready_i, tx_control_vc_i} <= {tick, ready, valid, vc[3:0]};
    valid = flitwise_link_rx_beat(link, last, beat, crc);
    {rx_valid_i, rx_last_i, rx_beat_i, rx_crc_i} <= {valid, last, beat, crc};
    valid = flitwise_link_rx_control(link, control, crc);
    {rx_control_valid_i, rx_control_i, rx_control_crc_i} <= {valid, control, crc};
    valid = flitwise_link_retrain_counts(link, vc, sent, freed);
    {retrain_i, retrain_vc_i, retrain_sent_i, retrain_freed_i} <= {valid, vc[3:0], sent[23:0], freed[23:0]};
  endtask
  // verilator lint_on UNUSEDSIGNAL

  always @(posedge clk_i) begin : step
    int now;

    if (!rst_ni) begin
      flitwise_link_reset(link);
      {timer_tick_i, tx_ready_i, tx_control_ready_i, tx_control_vc_i, rx_valid_i, rx_control_valid_i, retrain_i} <= '0;
      {was_reset, is_running} <= 2'b10;
    end else if (was_reset) begin
      if (!is_running) configure();
      now = observe();
      if (Reports && now != status) $error("%s", flitwise_link_message(link));
      status     <= now;
      is_running <= 1'b1;
      drive();
    end
  end

endmodule

`default_nettype wire
