// Decides what each slot of the wire carries. A frame goes on to its end. Between frames the order is: a control that
// is due, a replay, a new frame from the channels in turn, and else a copy of the last control. While the link is
// not up, every slot is a training slot, and packets are taken from their queues and dropped. All is combinational.
//
// Model: models/link/link_transmitter.h

`default_nettype none

module slot_scheduler #(
    parameter  int Vcs     = 2,
    localparam int VcWidth = Vcs > 1 ? $clog2(Vcs) : 1
) (
    input  wire                clk_i,
    input  wire                rst_ni,         // synchronous
    input  wire                slot_i,         // the wire has a slot in this cycle
    input  wire                up_i,
    input  wire                control_due_i,
    input  wire                can_resend_i,
    input  wire                can_push_i,
    input  wire  [    Vcs-1:0] waiting_i,      // by channel: a packet
    input  wire  [    Vcs-1:0] permits_i,
    input  wire  [        5:0] length_i,       // in the flit that the outputs below select, if it is a head
    // At most one of the next four, and only with slot_i.
    output logic               push_o,         // a flit from the queue of vc_o
    output logic               resend_o,       // one from the replay buffer
    output logic               control_o,      // the control that is due
    output logic               repeat_o,
    output logic               pop_o,          // of that queue: with push_o, or to drop the flit
    output logic [VcWidth-1:0] vc_o,
    output logic               is_head_o,
    output logic               is_last_o,
    output logic [        4:0] lead_o          // as in phy_transmitter
);

  logic [4:0] left_q;  // flits of the packet in hand
  logic [5:0] left;
  logic [VcWidth-1:0] vc_q, winner;
  logic resending_q, dropping_q, is_free, has_winner, takes_new, drops;

  rr_arbiter #(
      .Width(Vcs)
  ) u_channels (
      .clk_i, .rst_ni, .request_i(up_i ? waiting_i & permits_i : waiting_i), .commit_i(pop_o && is_head_o),
      .valid_o(has_winner), .index_o(winner)
  );

  assign is_head_o = left_q == '0;
  assign is_free   = up_i && !control_due_i;
  assign takes_new = has_winner && (!up_i || (is_free && can_push_i));
  assign drops     = is_head_o ? !up_i : dropping_q;
  assign vc_o      = is_head_o ? winner : vc_q;
  assign pop_o     = slot_i && (is_head_o ? takes_new : !resending_q);
  assign push_o    = pop_o && !drops;
  assign resend_o  = slot_i && (is_head_o ? is_free && can_resend_i : resending_q);
  assign control_o = slot_i && up_i && !push_o && !resend_o && control_due_i;
  assign repeat_o  = slot_i && up_i && !push_o && !resend_o && !control_due_i;
  assign left      = is_head_o ? length_i : {1'b0, left_q};
  assign is_last_o = left == 6'd1;
  assign lead_o    = drops ? '0 : left_q;

  always_ff @(posedge clk_i) begin
    if (is_head_o) {vc_q, resending_q, dropping_q} <= {winner, resend_o, drops};
    if (!rst_ni) left_q <= '0;
    else if (pop_o || resend_o) left_q <= 5'(left - 1'b1);
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      slot_has_one_use : assert ($onehot0({push_o, resend_o, control_o, repeat_o}));
      no_frame_is_without_its_head : assert (is_head_o || !dropping_q || !push_o);

      control_goes_before_a_frame : cover (control_o && has_winner);
      channel_passes_a_blocked_one : cover (push_o && is_head_o && (waiting_i & ~permits_i) != '0);
      frame_outlasts_the_link : cover (push_o && !up_i);
      dropping_outlasts_the_training : cover (pop_o && drops && up_i);
    end
  end
`endif

endmodule

`default_nettype wire
