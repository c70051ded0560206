// The receiving half of go-back-N. It accepts only the frame that it expects, and says so in the same cycle.
// It raises one NACK for a loss, and one more each time it sees that a replay has passed the missing frame
// again. It takes a frame in every cycle.
//
// Twin: models/blocks/replay_receiver.h

`default_nettype none

module replay_receiver #(
    parameter int SequenceWidth = 24,
    parameter int NackWidth     = 8
) (
    input  wire                      clk_i,
    input  wire                      rst_ni,           // synchronous
    input  wire  [SequenceWidth-1:0] sequence_mask_i,  // the highest sequence number, all ones
    input  wire                      valid_i,          // a frame has been checked
    input  wire                      corrupted_i,
    input  wire  [SequenceWidth-1:0] sequence_i,       // ignored if corrupted_i
    output logic                     accept_o,
    output logic                     nack_o,           // nacks_o rises on the next edge
    output logic [SequenceWidth-1:0] expected_o,       // the ACK: the next frame to accept
    output logic [    NackWidth-1:0] nacks_o           // so far; wraps
);

  logic [SequenceWidth-1:0] distance;
  logic [SequenceWidth-1:0] last_distance_q;  // of the last sound frame, if it was ahead
  logic                     missing_q;        // a NACK is out for the expected frame
  logic                     ahead;

  assign distance = (sequence_i - expected_o) & sequence_mask_i;
  assign ahead    = distance != '0 && distance <= sequence_mask_i >> 1;
  assign accept_o = valid_i && !corrupted_i && distance == '0;
  assign nack_o   = valid_i && (corrupted_i ? !missing_q : ahead && (!missing_q || distance <= last_distance_q));

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      expected_o      <= '0;
      nacks_o         <= '0;
      missing_q       <= 1'b0;
      last_distance_q <= '0;
    end else if (valid_i) begin
      missing_q <= corrupted_i || ahead;
      if (!corrupted_i) last_distance_q <= ahead ? distance : '0;
      if (accept_o) expected_o <= (expected_o + 1'b1) & sequence_mask_i;
      if (nack_o) nacks_o <= nacks_o + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      never_accepts_and_nacks : assert (!(accept_o && nack_o));
      nacks_a_corrupted_frame : cover (nack_o && corrupted_i);
      nacks_a_gap : cover (nack_o && !corrupted_i && !missing_q);
      nacks_a_replay_that_failed : cover (nack_o && missing_q);
      drops_a_duplicate : cover (valid_i && !corrupted_i && !ahead && !accept_o);
    end
  end
`endif

endmodule

`default_nettype wire
