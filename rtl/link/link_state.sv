// Trains a link, and takes it down. Until it is up, a port sends only training slots, which say whether it has heard
// the peer's. What ends a codeword of the peer counts from the next cycle.
//
//   Down       for training_i cycles after the last cause; what arrives is stale
//   Training   until the peer is heard to train too
//   Ready      frames are accepted; until the peer is ready, or up
//   Up         until it has no lane, the transmitter gives up, the owner asks, or the peer trains afresh
//
// Model: models/fabric/link_manager.h

`default_nettype none

module link_state #(
    parameter int TimerWidth = 24
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,           // synchronous
    input  wire  [TimerWidth-1:0] training_i,       // longer than a round trip
    input  wire                   fails_i,
    input  wire                   heard_i,          // a sound codeword has ended
    input  wire                   peer_trains_i,    // with heard_i: in a training slot
    input  wire                   peer_is_ready_i,  // with both
    output logic                  listens_o,        // it is Ready or Up
    output logic                  restarts_o,       // the counts in that training slot hold
    output logic                  up_o
);

  logic [TimerWidth-1:0] waited_q;
  logic is_training, peer_starts_over;

  assign is_training      = waited_q >= training_i;
  assign peer_starts_over = peer_trains_i && !peer_is_ready_i;
  assign restarts_o       = heard_i && peer_trains_i && !up_o;

  always_ff @(posedge clk_i) begin
    if (!rst_ni || fails_i || (up_o && heard_i && peer_starts_over)) begin
      {waited_q, listens_o, up_o} <= '0;
    end else begin
      if (!is_training) waited_q <= waited_q + 1'b1;
      if (is_training && restarts_o) listens_o <= 1'b1;
      if (listens_o && heard_i && !peer_starts_over) up_o <= 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      listens_whenever_up : assert (listens_o || !up_o);

      follows_the_peer_down : cover (up_o && heard_i && peer_starts_over && !fails_i);
      follows_the_peer_up : cover (listens_o && !up_o && heard_i && !peer_trains_i);
      fails_while_ready : cover (listens_o && !up_o && fails_i);
    end
  end
`endif

endmodule

`default_nettype wire
