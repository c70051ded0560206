// The sum of symbols times constant factors, in GF(2^SymbolBits). It is combinational: each bit of the sum is one
// balanced tree of XOR gates.

`default_nettype none

module gf_dot_product #(
    parameter int                          Terms      = 2,
    parameter int                          SymbolBits = 10,
    parameter int                          Field      = 'h409,  // bit i is the polynomial's coefficient of x^i
    parameter logic [Terms*SymbolBits-1:0] Factors    = '1      // the first is the lowest
) (
    input  wire  [Terms*SymbolBits-1:0] symbols_i,
    output logic [      SymbolBits-1:0] sum_o
);

  localparam int Width = Terms * SymbolBits;

  // The bits of the input that reach one bit of the sum. This runs at elaboration, where no line is counted.
  // verilator coverage_off
  function automatic logic [Width-1:0] taps_of(input logic [SymbolBits-1:0] one_bit);
    logic [SymbolBits-1:0] column;
    int i;  // Icarus 11 takes no call as constant in a loop that declares its own
    column = '0;
    for (i = 0; i < Width; i++) begin
      if (i % SymbolBits == 0) column = Factors[i+:SymbolBits];
      taps_of[i] = |(column & one_bit);
      column     = (column << 1) ^ (column[SymbolBits-1] ? SymbolBits'(Field) : '0);
    end
  endfunction
  // verilator coverage_on

  for (genvar b = 0; b < SymbolBits; b++) begin : gen_bit
    localparam logic [Width-1:0] Taps = taps_of(SymbolBits'(1) << b);

    assign sum_o[b] = ^(symbols_i & Taps);
  end

endmodule

`default_nettype wire
