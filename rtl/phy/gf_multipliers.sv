// Products in GF(2^10), the field of RS(544,514), side by side. It is combinational. Where a factor is constant,
// synthesis leaves only XOR gates.

`default_nettype none

module gf_multipliers #(
    parameter int Count = 1
) (
    input  wire  [Count*10-1:0] a_i,
    input  wire  [Count*10-1:0] b_i,
    output logic [Count*10-1:0] products_o
);

  // x^10 is x^3 + 1, so the upper terms of the product fold down, and the few that overflow again do so too.
  function automatic logic [9:0] times(input logic [9:0] a, input logic [9:0] b);
    logic [18:0] whole;
    logic [11:0] folded;
    whole = '0;
    for (int i = 0; i < 10; i++) whole = whole ^ (b[i] ? 19'(a) << i : '0);
    folded = 12'(whole[9:0]) ^ 12'(whole[18:10]) ^ {whole[18:10], 3'b0};
    times  = folded[9:0] ^ 10'(folded[11:10]) ^ 10'({folded[11:10], 3'b0});
  endfunction

  always_comb begin
    for (int i = 0; i < Count; i++) products_o[i*10+:10] = times(a_i[i*10+:10], b_i[i*10+:10]);
  end

endmodule

`default_nettype wire
