// Evaluates a polynomial over GF(2^10) at alpha^-p for each power p of a codeword, from Length - 1 down, Symbols
// of them in a cycle. Term i has the exponent First + Stride * i. The first values appear two cycles after load_i,
// and the later ones follow without a gap.

`default_nettype none

module rs_chien_search #(
    parameter int Terms   = 2,
    parameter int First   = 0,
    parameter int Stride  = 1,
    parameter int Symbols = 2,
    parameter int Length  = 544
) (
    input  wire                   clk_i,
    input  wire                   load_i,
    input  wire  [  Terms*10-1:0] coefficients_i,  // with load_i
    output logic [Symbols*10-1:0] values_o         // that of the highest power is the lowest
);

  localparam int Order = 1023;  // of alpha
  localparam int TermBits = Terms * 10;

  // These three functions only compute constants, at elaboration, where no line is counted.
  // verilator coverage_off
  function automatic logic [9:0] times(input logic [9:0] a, input logic [9:0] b);
    int i;
    times = '0;
    for (i = 9; i >= 0; i--) times = (times << 1) ^ (times[9] ? 10'h009 : '0) ^ (b[i] ? a : '0);
  endfunction

  function automatic logic [9:0] power(input int exponent);
    int i;
    power = 10'd1;
    for (i = 9; i >= 0; i--) power = times(times(power, power), exponent[i] ? 10'd2 : 10'd1);
  endfunction

  // Each term's power of alpha^exponent.
  function automatic logic [TermBits-1:0] powers_at(input int exponent);
    logic [9:0] each, step;
    int i;
    each = power(exponent * First % Order);
    step = power(exponent * Stride % Order);
    for (i = 0; i < Terms; i++) begin
      powers_at[i*10+:10] = each;
      each = times(each, step);
    end
  endfunction
  // verilator coverage_on

  localparam logic [TermBits-1:0] ToStart = powers_at(Order - (Length - 1));
  localparam logic [TermBits-1:0] ToNextCycle = powers_at(Symbols);

  logic [TermBits-1:0] terms_q, first_terms, next_terms;  // at the cycle's first symbol
  logic [Symbols*10-1:0] sums;

  gf_multipliers #(
      .Count(Terms)
  ) u_first_terms (
      .a_i(coefficients_i), .b_i(ToStart), .products_o(first_terms)
  );

  gf_multipliers #(
      .Count(Terms)
  ) u_next_terms (
      .a_i(terms_q), .b_i(ToNextCycle), .products_o(next_terms)
  );

  for (genvar symbol = 0; symbol < Symbols; symbol++) begin : gen_symbol
    gf_dot_product #(
        .Terms(Terms), .Factors(powers_at(symbol))
    ) u_sum (
        .symbols_i(terms_q), .sum_o(sums[symbol*10+:10])
    );
  end

  always_ff @(posedge clk_i) begin
    terms_q  <= load_i ? first_terms : next_terms;
    values_o <= sums;
  end

endmodule

`default_nettype wire
