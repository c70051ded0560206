// The rules of crc32's ports. A design may show the CRC a fixed number of cycles late.

`default_nettype none

module crc32_contract #(
    parameter  int Bytes      = 8,
    parameter  int MaxLatency = 64,
    localparam int CountWidth = $clog2(Bytes + 1)
) (
    input wire                  clk_i,
    input wire                  rst_ni,
    input wire                  first_i,
    input wire [CountWidth-1:0] count_i,
    input wire [   8*Bytes-1:0] data_i,
    input wire [          31:0] crc_o
);

  logic [31:0] remainder_d, remainder_q;
  logic is_right;

  always_comb begin
    remainder_d = first_i ? '1 : remainder_q;
    for (int i = 0; i < 8 * Bytes; i++) begin
      if (i < 8 * count_i) remainder_d = (remainder_d >> 1) ^ (remainder_d[0] != data_i[i] ? 32'hedb88320 : '0);
    end
  end

  contract_match #(
      .Width     (32),
      .MaxLatency(MaxLatency)
  ) u_crc (
      .clk_i,
      .rst_ni,
      .expected_i(~remainder_q),
      .matters_i ({32{1'b1}}),
      .shown_i   (crc_o),
      .counts_i  ({32{1'b1}}),
      .holds_o   (is_right)
  );

  always_ff @(posedge clk_i) remainder_q <= rst_ni ? remainder_d : '1;

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      gives_the_crc_of_the_message : assert (is_right);
    end
  end

endmodule

`default_nettype wire
