// The receiving half of go-back-N, for frames whose verdict comes only with the end of their codeword. It takes the
// frames that come in sequence and fit, and at the verdict acknowledges or undoes them all. A codeword that is not
// sound, or has a frame that does not fit, raises a NACK. The counts follow a cycle later; the rest is combinational.
//
// Model: models/blocks/replay_receiver.h

`default_nettype none

module frame_acceptor #(
    parameter int Vcs = 2
) (
    input  wire            clk_i,
    input  wire            rst_ni,           // synchronous
    input  wire            listens_i,        // without it nothing is kept, and the counts are 0
    input  wire  [   23:0] sequence_mask_i,  // the highest sequence number, all ones
    input  wire            valid_i,          // these five as from slot_parser
    input  wire            is_head_i,
    input  wire            is_last_i,
    input  wire            verdict_i,
    input  wire            is_sound_i,
    input  wire  [   23:0] sequence_i,       // these three of a head
    input  wire  [    7:0] vc_i,
    input  wire  [Vcs-1:0] fits_i,           // by channel
    output logic [Vcs-1:0] write_o,
    output logic [Vcs-1:0] ends_o,           // that flit is the frame's last
    output logic           keep_o,
    output logic           undo_o,
    output logic           ack_o,            // expected_o changes on the next edge
    output logic           nack_o,           // and likewise nacks_o
    output logic [   23:0] expected_o,
    output logic [    7:0] nacks_o
);

  logic [Vcs-1:0] wanted, open_q;  // the channel of the frame that is being written
  logic [23:0] next_d, next_q;  // the sequence number after the frames written so far
  logic refused_d, refused_q;

  assign wanted    = Vcs'(is_head_i && listens_i && sequence_i == next_q) << vc_i;
  assign write_o   = (wanted & fits_i) | (valid_i ? open_q : '0);
  assign ends_o    = valid_i && is_last_i ? open_q : '0;
  assign refused_d = refused_q || (wanted & ~fits_i) != '0;
  assign next_d    = ends_o != '0 ? (next_q + 1'b1) & sequence_mask_i : next_q;
  assign keep_o    = verdict_i && is_sound_i && listens_i;
  assign undo_o    = verdict_i && !keep_o;
  assign ack_o     = keep_o && next_d != expected_o;
  assign nack_o    = verdict_i && (!is_sound_i || refused_d);

  always_ff @(posedge clk_i) begin
    if (!rst_ni || undo_o) open_q <= '0;
    else if (valid_i) open_q <= is_last_i ? '0 : write_o;

    if (!rst_ni || !listens_i) begin
      {next_q, refused_q, expected_o, nacks_o} <= '0;
    end else begin
      next_q    <= undo_o ? expected_o : next_d;
      refused_q <= refused_d && !verdict_i;
      if (keep_o) expected_o <= next_d;
      if (nack_o) nacks_o <= nacks_o + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      writes_to_one_channel : assert ($onehot0(write_o));

      refuses_a_frame : cover (keep_o && refused_d);
      skips_a_frame_out_of_sequence : cover (is_head_i && listens_i && wanted == '0);
      sequence_wraps : cover (ack_o && next_d < expected_o);
      stops_listening_inside_a_frame : cover (!listens_i && open_q != '0);
    end
  end
`endif

endmodule

`default_nettype wire
