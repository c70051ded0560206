// The CRC-32 of Ethernet, carried over one word.

`default_nettype none

module piped_crc #(
    parameter int Width = 64
) (
    input  wire  [     31:0] remainder_i,
    input  wire  [Width-1:0] data_i,
    output logic [     31:0] remainder_o
);

  always_comb begin
    remainder_o = remainder_i;
    for (int i = 0; i < Width; i++) remainder_o = (remainder_o >> 1) ^ (remainder_o[0] ^ data_i[i] ? 32'hedb88320 : '0);
  end

endmodule

`default_nettype wire
