// Advances the CRC-32 of Ethernet over a word, lowest bit first. It is combinational: each bit of the remainder is
// one balanced tree of XOR gates. A message starts from all ones, and its CRC is the inverse of the last remainder.

`default_nettype none

module crc32_step #(
    parameter int Width = 8
) (
    input  wire  [     31:0] remainder_i,
    input  wire  [Width-1:0] data_i,
    output logic [     31:0] remainder_o
);

  localparam logic [31:0] Polynomial = 32'hedb88320;

  // Follows one bit of the result back through the shift register. This runs at elaboration, where no line is counted.
  // verilator coverage_off
  function automatic logic [Width+31:0] taps_of(input int b);
    logic [31:0] taps;
    int i;  // Icarus 11 takes no call as constant in a loop that declares its own
    taps = 32'd1 << b;
    for (i = Width - 1; i >= 0; i--) begin
      taps          = {taps[30:0], ^(taps & Polynomial)};
      taps_of[32+i] = taps[0];
    end
    taps_of[31:0] = taps;
  endfunction
  // verilator coverage_on

  for (genvar b = 0; b < 32; b++) begin : gen_bit
    localparam logic [Width+31:0] Taps = taps_of(b);

    assign remainder_o[b] = ^({data_i, remainder_i} & Taps);
  end

endmodule

`default_nettype wire
