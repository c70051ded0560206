// A plain SystemVerilog bench. It is the design's client, and the model is everything beyond its PHY.
// +early_credit plants a fault in the design.

`default_nettype none

module bench;
  import flitwise_dpi_pkg::*;

  localparam int Vcs = 2, Frames = 16, Beats = 128;

  wire [15:0] frame_capacity_i = 64;
  wire [23:0] sequence_mask_i = 255, buffer_flits_i = 12, shared_flits_i = 8;
  wire [4:0] replay_frames_i = 16;
  wire [31:0] replay_timeout_i = 300;
  wire [Vcs*8-1:0] weights_i = {Vcs{8'd1}};

  logic clk_i = 0, rst_ni = 0, frees_early_i = 0, is_offering = 1;
  logic timer_tick_i, retrain_i, deliver_valid_o, corrupted_o, timeout_o, overflow_o;
  logic tx_ready_i, tx_valid_o, tx_last_o, tx_control_ready_i, rx_valid_i, rx_last_i, rx_control_valid_i;
  logic [Vcs-1:0] offer_valid_i = '0, take_o;
  logic [Vcs*64-1:0] offer_i;
  logic [3:0] retrain_vc_i, deliver_vc_o, release_vc_i, tx_control_vc_i;
  logic [15:0] release_flits_i = '0;
  logic [23:0] retrain_sent_i, retrain_freed_i;
  logic [31:0] tx_crc_o, tx_control_crc_o, rx_crc_i, rx_control_crc_i;
  logic [63:0] deliver_o, tx_control_o, rx_control_i;
  logic [111:0] tx_beat_o, rx_beat_i;

  piped_link #(.Vcs(Vcs), .Frames(Frames), .Beats(Beats)) u_design (.*);
  flitwise_link_peer #(.Vcs(Vcs), .Frames(Frames), .Beats(Beats), .Seed(1)) u_peer (.*);

  initial forever #1 clk_i = !clk_i;

  // The client offers packets of 1 to 4 flits, and takes its time over those that it gets.
  logic [19:0] held[$];  // {channel, flits}

  always @(posedge clk_i) begin
    for (int vc = 0; vc < Vcs; vc++) begin
      if (!offer_valid_i[vc] || take_o[vc]) begin
        offer_valid_i[vc]  <= rst_ni && is_offering && $urandom_range(3) == 0;
        offer_i[vc*64+:64] <= {$urandom, 16'($urandom_range(200, 8)), 16'($urandom_range(4, 1))};
      end
    end
    release_flits_i <= '0;
    if (held.size() != 0 && $urandom_range(3) == 0) begin
      {release_vc_i, release_flits_i} <= held[0];
      held.delete(0);
    end
    if (rst_ni && deliver_valid_o) held.push_back({deliver_vc_o, deliver_o[15:0]});
  end

  task automatic set(string name, real value);
    if (flitwise_link_set(u_peer.link, name, value) != FlitwiseOk) $fatal(1, "%s", flitwise_link_message(u_peer.link));
  endtask

  initial begin
    frees_early_i = $test$plusargs("early_credit") != 0;
    set("delay", 25);
    set("error_rate", 0.02);
    repeat (2) @(negedge clk_i);
    rst_ni = 1;
    repeat (20_000) @(negedge clk_i);
    flitwise_link_retrain(u_peer.link);
    repeat (20_000) @(negedge clk_i);

    is_offering = 0;
    set("load", 0);
    set("error_rate", 0);
    repeat (5_000) @(negedge clk_i);
    if (flitwise_link_verdict(u_peer.link) != FlitwiseOk) $fatal(1, "%s", flitwise_link_message(u_peer.link));
    $display("passed: %0d packets sent and %0d delivered", flitwise_link_count(u_peer.link, "packets_sent"),
             flitwise_link_count(u_peer.link, "packets_delivered"));
    $finish;
  end

endmodule

`default_nettype wire
