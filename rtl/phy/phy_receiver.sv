// Corrects the codewords of a phy_transmitter, and gives out their slots. The 32 of a codeword come without a gap, the
// first 41 cycles after its last beat, and only the last tells whether they can be trusted. There is no back-pressure.
//
// Beats are skipped until one starts a codeword. One that has lost beats is filled from the next, and fails.
//
// Model: models/phy/group_codec.h

`default_nettype none

module phy_receiver (
    input  wire          clk_i,
    input  wire          rst_ni,     // synchronous
    input  wire          valid_i,
    input  wire          first_i,    // of a codeword, as the SerDes knows from its alignment markers
    input  wire  [169:0] symbols_i,
    output logic         valid_o,
    output logic [  4:0] index_o,    // of the slot in its codeword
    output logic [159:0] slot_o,
    output logic [  4:0] lead_o,     // with the first slot
    output logic         failed_o    // with the last
);

  logic [4:0] beat_q, index_q, unused_corrected;
  logic takes, decoded, failed, unused_last;
  logic [169:0] symbols;
  logic [2*170-1:0] earlier_q;

  assign takes = valid_i && (first_i || beat_q != '0);

  rs_decoder #(
      .Parity(30), .Symbols(17), .Length(544)
  ) u_decoder (
      .clk_i, .rst_ni, .valid_i(takes), .symbols_i,
      .valid_o(decoded), .symbols_o(symbols), .last_o(unused_last), .failed_o(failed), .corrected_o(unused_corrected)
  );

  always_ff @(posedge clk_i) begin
    earlier_q <= {symbols, earlier_q[2*170-1:170]};
    // The first slot lies behind the lead, and each later one a symbol further back in the beats so far.
    slot_o    <= 160'({symbols, earlier_q} >> 40 >> (10 * {1'b0, ~index_q}));
    index_o   <= index_q;
    lead_o    <= symbols[4:0];
    failed_o  <= failed;

    if (!rst_ni) begin
      {beat_q, index_q, valid_o} <= '0;
    end else begin
      if (takes) beat_q <= beat_q + 1'b1;
      if (decoded) index_q <= index_q + 1'b1;
      valid_o <= decoded;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      skips_to_a_codeword : cover (valid_i && !takes);
      codeword_has_lost_beats : cover (valid_i && first_i && beat_q != '0);
    end
  end
`endif

endmodule

`default_nettype wire
