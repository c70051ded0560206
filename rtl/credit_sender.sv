// The sender's view of one virtual channel's receive buffer, from two wrapping counts of flits: those sent,
// and those that the receiver says it has freed. Updates are cumulative, so a lost one is made up for by the
// next. can_send_o is combinational; a send or an update counts from the next cycle.
//
// Twin: models/blocks/credit_sender.h

`default_nettype none

module credit_sender #(
    parameter int CountWidth = 24
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,          // synchronous
    input  wire  [CountWidth-1:0] buffer_flits_i,  // the size of the receive buffer
    input  wire  [CountWidth-1:0] flits_i,         // of the packet on offer
    input  wire                   send_i,          // it leaves; without can_send_o, only from a shared pool
    input  wire                   update_i,        // freed_i is new
    input  wire  [CountWidth-1:0] freed_i,
    input  wire                   restart_i,       // after training: take both counts, whatever else happens
    input  wire  [CountWidth-1:0] sent_i,
    output logic                  can_send_o,      // the packet fits
    output logic [CountWidth-1:0] in_use_o         // flits that hold credits
);

  logic [CountWidth-1:0] sent_q, freed_q;

  assign in_use_o   = sent_q - freed_q;
  assign can_send_o = {1'b0, in_use_o} + {1'b0, flits_i} <= {1'b0, buffer_flits_i};

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      sent_q  <= '0;
      freed_q <= '0;
    end else begin
      if (restart_i) sent_q <= sent_i;
      else if (send_i) sent_q <= sent_q + flits_i;
      if (restart_i || update_i) freed_q <= freed_i;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      takes_the_last_credit : cover (send_i && in_use_o + flits_i == buffer_flits_i);
      sends_beside_an_update : cover (send_i && update_i);
      count_wraps : cover (sent_q < freed_q);
    end
  end
`endif

endmodule

`default_nettype wire
