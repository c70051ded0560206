// Whether the peer's receive buffer of one virtual channel can take a packet: by credits, or because the peer has not
// paused the channel. permit_o is combinational; a packet, a control or a restart counts from the next cycle.
//
// Model: models/link/link_flow_control.h

`default_nettype none

module send_permit #(
    parameter int CountWidth = 16
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,          // synchronous
    input  wire                   pauses_i,        // in place of credits
    input  wire  [CountWidth-1:0] buffer_flits_i,
    input  wire  [CountWidth-1:0] flits_i,         // of the packet on offer
    output logic                  permit_o,
    input  wire                   send_i,
    input  wire                   control_i,       // the peer says pause_i, and has freed count_i flits so far
    input  wire                   restart_i,       // the peer trains, and has received count_i flits so far
    input  wire                   pause_i,
    input  wire  [CountWidth-1:0] count_i,
    output logic                  paused_o
);

  logic has_credits;
  logic [CountWidth-1:0] unused_in_use;

  // After training, the buffer counts as full until a control says otherwise.
  credit_sender #(
      .CountWidth(CountWidth)
  ) u_credits (
      .clk_i, .rst_ni, .buffer_flits_i, .flits_i, .send_i,
      .update_i(control_i), .freed_i(restart_i ? count_i - buffer_flits_i : count_i),
      .restart_i, .sent_i(count_i), .can_send_o(has_credits), .in_use_o(unused_in_use)
  );

  assign permit_o = pauses_i ? !paused_o : has_credits;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || restart_i) paused_o <= pauses_i;
    else if (control_i) paused_o <= pause_i;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      sends_only_with_a_permit : assert (!send_i || permit_o);

      is_paused_by_a_control : cover (control_i && pause_i && !paused_o);
    end
  end
`endif

endmodule

`default_nettype wire
