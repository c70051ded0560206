// A link controller with the ports of link_controller, and nothing else of it: another pipeline, and other choices
// wherever the contract leaves one.

`default_nettype none

module piped_link #(
    parameter  int Vcs        = 2,
    parameter  int Frames     = 8,
    parameter  int Beats      = 64,
    localparam int DepthWidth = $clog2(Frames) + 1
) (
    input  wire                   frees_early_i,  // a planted fault: credits return as a packet is delivered
    input  wire                   clk_i,
    input  wire                   rst_ni,
    input  wire  [          15:0] frame_capacity_i,
    input  wire  [          23:0] sequence_mask_i,
    input  wire  [DepthWidth-1:0] replay_frames_i,
    input  wire  [          31:0] replay_timeout_i,
    input  wire  [          23:0] buffer_flits_i,
    input  wire  [          23:0] shared_flits_i,
    input  wire  [     Vcs*8-1:0] weights_i,
    input  wire                   timer_tick_i,
    input  wire                   retrain_i,
    input  wire  [           3:0] retrain_vc_i,
    input  wire  [          23:0] retrain_sent_i,
    input  wire  [          23:0] retrain_freed_i,
    input  wire  [       Vcs-1:0] offer_valid_i,
    input  wire  [    Vcs*64-1:0] offer_i,
    output logic [       Vcs-1:0] take_o,
    output logic                  deliver_valid_o,
    output logic [           3:0] deliver_vc_o,
    output logic [          63:0] deliver_o,
    input  wire  [           3:0] release_vc_i,
    input  wire  [          15:0] release_flits_i,
    input  wire                   tx_ready_i,
    output logic                  tx_valid_o,
    output logic                  tx_last_o,
    output logic [         111:0] tx_beat_o,
    output logic [          31:0] tx_crc_o,
    input  wire                   tx_control_ready_i,
    input  wire  [           3:0] tx_control_vc_i,
    output logic [          63:0] tx_control_o,
    output logic [          31:0] tx_control_crc_o,
    input  wire                   rx_valid_i,
    input  wire                   rx_last_i,
    input  wire  [         111:0] rx_beat_i,
    input  wire  [          31:0] rx_crc_i,
    input  wire                   rx_control_valid_i,
    input  wire  [          63:0] rx_control_i,
    input  wire  [          31:0] rx_control_crc_i,
    output logic                  corrupted_o,
    output logic                  timeout_o,
    output logic                  overflow_o
);

  logic unused;

  assign unused = ^{weights_i, tx_control_ready_i};

  piped_sender #(.Vcs(Vcs), .Frames(Frames), .Beats(Beats)) u_sender (.*);

  piped_receiver #(.Vcs(Vcs), .Beats(Beats)) u_receiver (
      .release_vc_i   (frees_early_i ? deliver_vc_o : release_vc_i),
      .release_flits_i(frees_early_i ? deliver_o[15:0] & {16{deliver_valid_o}} : release_flits_i),
      .*
  );

endmodule

`default_nettype wire
