// Quotients in GF(2^10), side by side: a set in every cycle, with a latency of 5. A divisor of 0 gives 0.
//
// The inverse of x is x^1022, the square of x^(2^9 - 1). The powers x^(2^k - 1) for k = 2, 4, 8 and 9 each take
// one product with a repeated square of the one before (Itoh and Tsujii, 1988).

`default_nettype none

module gf_dividers #(
    parameter  int Count = 1,
    localparam int Bits  = Count * 10
) (
    input  wire             clk_i,
    input  wire  [Bits-1:0] dividends_i,
    input  wire  [Bits-1:0] divisors_i,
    output logic [Bits-1:0] quotients_o
);

  // A square only spreads the bits, and folds them as gf_multipliers does.
  function automatic logic [Bits-1:0] squared(input logic [Bits-1:0] all);
    logic [9:0] x;
    for (int i = 0; i < Count; i++) begin
      x = all[i*10+:10];
      squared[i*10+:10] = {
        x[8], x[4] ^ x[9], x[7], x[3] ^ x[8], x[6],
        x[2] ^ x[7] ^ x[9], x[5], x[1] ^ x[6], x[9], x[0] ^ x[5]
      };
    end
  endfunction

  logic [Bits-1:0] ones_2_q, ones_4_q, ones_8_q, ones_9_q;  // x^(2^k - 1) has k ones in its exponent
  logic [3*Bits-1:0] divisors_q;  // the youngest is the lowest
  logic [4*Bits-1:0] dividends_q;
  logic [5*Bits-1:0] squares, factors, products;

  assign squares = {
    squared(ones_9_q),
    squared(ones_8_q),
    squared(squared(squared(squared(ones_4_q)))),
    squared(squared(ones_2_q)),
    squared(divisors_i)
  };
  assign factors = {dividends_q[3*Bits+:Bits], divisors_q[2*Bits+:Bits], ones_4_q, ones_2_q, divisors_i};

  gf_multipliers #(.Count(5 * Count)) u_products (.a_i(squares), .b_i(factors), .products_o(products));

  always_ff @(posedge clk_i) begin
    {quotients_o, ones_9_q, ones_8_q, ones_4_q, ones_2_q} <= products;
    divisors_q  <= {divisors_q[0+:2*Bits], divisors_i};
    dividends_q <= {dividends_q[0+:3*Bits], dividends_i};
  end

endmodule

`default_nettype wire
