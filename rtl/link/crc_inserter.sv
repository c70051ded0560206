// Puts the CRC of a frame, a control or a training slot into its last 4 bytes. It takes a slot in every cycle, with a
// latency of two.
//
// Model: models/phy/frame_check.h

`default_nettype none

module crc_inserter (
    input  wire          clk_i,
    input  wire          rst_ni,   // synchronous
    input  wire          valid_i,
    input  wire          first_i,
    input  wire          last_i,
    input  wire  [159:0] slot_i,
    input  wire  [  4:0] lead_i,   // only passes through
    output logic         valid_o,
    output logic [159:0] slot_o,
    output logic [  4:0] lead_o
);

  logic valid_q, first_q, last_q, has_crc_q;
  logic [159:0] slot_q, covered_q;
  logic [4:0] lead_q;
  logic [31:0] crc;

  crc32 #(
      .Bytes(20)
  ) u_crc (
      .clk_i, .rst_ni, .first_i(valid_q && first_q), .count_i(!valid_q ? 5'd0 : last_q ? 5'd16 : 5'd20),
      .data_i(slot_q), .crc_o(crc)
  );

  assign slot_o = has_crc_q ? {crc, covered_q[127:0]} : covered_q;

  always_ff @(posedge clk_i) begin
    {first_q, last_q, slot_q, lead_q} <= {first_i, last_i, slot_i, lead_i};
    {has_crc_q, covered_q, lead_o}    <= {last_q, slot_q, lead_q};
    {valid_q, valid_o}                <= rst_ni ? {valid_i, valid_q} : '0;
  end

endmodule

`default_nettype wire
