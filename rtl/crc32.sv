// The CRC-32 of Ethernet, lowest bit first. It takes up to Bytes bytes in every cycle and never stalls. The
// CRC appears in the cycle after the last word, and stays until the next. Any word may be short. After reset
// the message is empty.
//
// Twin: models/blocks/crc32.h

`default_nettype none

module crc32 #(
    parameter  int Bytes      = 8,
    parameter  bit ProofTop   = 1'b0,  // assume the input rules instead of asserting them
    localparam int CountWidth = $clog2(Bytes + 1)
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,   // synchronous
    input  wire                   first_i,  // a message starts with this word, even an empty one
    input  wire  [CountWidth-1:0] count_i,  // of valid bytes, from the lowest; 0 in an idle cycle
    input  wire  [   8*Bytes-1:0] data_i,   // the first byte is the lowest; invalid ones are ignored
    output logic [          31:0] crc_o     // of the message up to the last edge
);

  localparam int Width = 8 * Bytes;

  logic [31:0] remainder_d, remainder_q;
  logic [31:0] carried, divided;
  logic [CountWidth-1:0] missing;
  logic [Width-1:0] aligned;

  // One XOR network serves every count. The remainder is folded into the valid bytes, and those move to the
  // end of the word, since leading zeros change nothing. What a short word leaves of the remainder moves
  // down.
  assign carried = first_i ? '1 : remainder_q;
  assign missing = CountWidth'(Bytes) - count_i;
  assign aligned = (data_i ^ Width'(carried)) << (8 * missing);

  crc32_step #(
      .Width(Width)
  ) u_step (
      .remainder_i(32'b0),
      .data_i     (aligned),
      .remainder_o(divided)
  );

  assign remainder_d = divided ^ (carried >> (8 * count_i));
  assign crc_o       = ~remainder_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) remainder_q <= '1;
    else remainder_q <= remainder_d;
  end

`ifndef SYNTHESIS
  logic count_legal, takes_own_crc;

  assign count_legal   = $signed(32'(count_i)) <= Bytes;
  assign takes_own_crc = !first_i && 32'(count_i) == 4 && 32'(data_i) == crc_o;

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (ProofTop) begin
        assume (count_legal);
      end else begin
        count_in_range : assert (count_legal);
      end

      empty_message : cover (first_i && count_i == '0 && crc_o != '0);
      back_to_back_messages : cover (first_i && count_i != '0 && $past(rst_ni && count_i != '0));
      full_word_after_a_short_one : cover (!first_i && missing == '0 && $past(count_i == CountWidth'(1)));
      message_ends_in_its_crc : cover (takes_own_crc);
    end
  end
`endif

endmodule

`default_nettype wire
