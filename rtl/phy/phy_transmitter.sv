// Turns slots of 20 bytes into the beats of RS(544,514), of 17 symbols each: 32 of them for 32 slots. A codeword is
// the lead of its first slot, 512 symbols of slots, a zero, and the parity. The first slot after reset starts one.
//
// A beat leaves three cycles after the second slot behind its own has come, and there is no back-pressure.
//
// Model: models/phy/group_codec.h

`default_nettype none

module phy_transmitter (
    input  wire          clk_i,
    input  wire          rst_ni,     // synchronous
    input  wire          valid_i,
    input  wire  [159:0] slot_i,     // the first byte is the lowest
    input  wire  [  4:0] lead_i,     // the slots, from this one on, that belong to a frame which began earlier
    output logic         valid_o,
    output logic         first_o,    // of a codeword; with valid_o
    output logic [169:0] symbols_o   // the first symbol is the lowest
);

  localparam logic [4:0] LastOfMessage = 5'd30;

  logic [3*160-1:0] slots_q;  // the oldest is the lowest, and has the number of the beat
  logic [3*5-1:0] leads_q;
  logic [1:0] filled_q;
  logic [4:0] beat_q, coded_beat_q, count;
  logic has_beat_q, coded_q;
  logic [169:0] window, message, message_q;
  logic [299:0] parity;

  // A beat takes a symbol more than a slot brings, so it starts one further into the window each time.
  assign window  = 170'({slots_q, 5'b0, leads_q[4:0]} >> (10 * beat_q));
  assign message = beat_q < LastOfMessage ? window : 170'(window[29:0]);
  assign count   = !has_beat_q ? 5'd0 : beat_q < LastOfMessage ? 5'd17 : beat_q == LastOfMessage ? 5'd4 : 5'd0;

  rs_encoder #(
      .Parity(30), .Symbols(17)
  ) u_encoder (
      .clk_i, .rst_ni, .first_i(beat_q == '0), .count_i(count), .symbols_i(message), .parity_o(parity)
  );

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      slots_q <= {slot_i, slots_q[3*160-1:160]};
      leads_q <= {lead_i, leads_q[3*5-1:5]};
    end
    message_q    <= message;
    coded_beat_q <= beat_q;
    first_o      <= coded_beat_q == '0;
    if (coded_beat_q < LastOfMessage) symbols_o <= message_q;
    else symbols_o <= coded_beat_q == LastOfMessage ? {parity[129:0], message_q[39:0]} : parity[299:130];

    if (!rst_ni) begin
      {filled_q, beat_q, has_beat_q, coded_q, valid_o} <= '0;
    end else begin
      if (valid_i) filled_q <= {filled_q[0], 1'b1};
      if (has_beat_q) beat_q <= beat_q + 1'b1;
      has_beat_q <= valid_i && filled_q[1];
      coded_q    <= has_beat_q;
      valid_o    <= coded_q;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      codeword_starts_inside_a_frame : cover (has_beat_q && beat_q == '0 && leads_q[4:0] != '0);
      pauses_before_the_parity : cover (!has_beat_q && beat_q == LastOfMessage + 1'b1);
    end
  end
`endif

endmodule

`default_nettype wire
