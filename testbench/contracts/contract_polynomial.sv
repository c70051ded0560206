// What a Reed-Solomon code over GF(2^10) makes of the symbols so far, a symbol at a time: their remainder after
// division by the generator, which is their parity, or else their values at its roots, which are their syndromes.

`default_nettype none

module contract_polynomial #(
    parameter  int Parity     = 30,
    parameter  int Symbols    = 16,
    parameter  bit Divides    = 1'b0,
    localparam int CountWidth = $clog2(Symbols + 1)
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,
    input  wire                   first_i,
    input  wire  [CountWidth-1:0] count_i,
    input  wire  [Symbols*10-1:0] symbols_i,
    output logic [ Parity*10-1:0] result_o
);

  // The field's polynomial is x^10 + x^3 + 1.
  function automatic logic [9:0] times(input logic [9:0] a, input logic [9:0] b);
    times = '0;
    for (int i = 9; i >= 0; i--) times = {times[8:0], 1'b0} ^ (times[9] ? 10'h9 : '0) ^ (b[i] ? a : '0);
  endfunction

  // The roots, or else the generator's coefficients from the second highest down.
  function automatic logic [Parity*10-1:0] factors(input logic divides);
    logic [Parity*10+9:0] generator;
    logic [          9:0] root;

    generator = (Parity * 10 + 10)'(1);
    root      = 10'd1;
    for (int r = 0; r < Parity; r++) begin
      factors[r*10+:10] = root;
      for (int i = Parity; i > 0; i--) begin
        generator[i*10+:10] = generator[i*10+:10] ^ times(generator[(i-1)*10+:10], root);
      end
      root = times(root, 10'd2);
    end
    if (divides) factors = generator[Parity*10+9:10];
  endfunction

  localparam logic [Parity*10-1:0] Factors = factors(Divides);

  function automatic logic [Parity*10-1:0] with_word(input logic [Parity*10-1:0] so_far);
    logic [9:0] symbol, carry;

    with_word = so_far;
    for (int s = 0; s < Symbols; s++) begin
      symbol = symbols_i[s*10+:10];
      carry  = symbol ^ with_word[9:0];
      if (s < 32'(count_i)) begin
        if (Divides) with_word = with_word >> 10;
        for (int i = 0; i < Parity; i++) begin
          if (Divides) with_word[i*10+:10] = with_word[i*10+:10] ^ times(carry, Factors[i*10+:10]);
          else with_word[i*10+:10] = symbol ^ times(with_word[i*10+:10], Factors[i*10+:10]);
        end
      end
    end
  endfunction

  always_ff @(posedge clk_i) result_o <= rst_ni ? with_word(first_i ? '0 : result_o) : '0;

endmodule

`default_nettype wire
