// Finds the errors of a codeword from the results of rs_key_equation, Symbols in a cycle: Chien's search for the
// locator's roots, and Forney's formula at each. Those of the first symbols appear 7 cycles after load_i, and the
// later ones follow without a gap.

`default_nettype none

module rs_error_values #(
    parameter  int Parity   = 4,
    parameter  int Symbols  = 2,
    parameter  int Length   = 16,
    localparam int Corrects = Parity / 2
) (
    input  wire                        clk_i,
    input  wire                        load_i,
    input  wire  [(Corrects+1)*10-1:0] locator_i,    // with load_i
    input  wire  [    Corrects*10-1:0] evaluator_i,  // likewise
    output logic [        Symbols-1:0] roots_o,      // the first symbol is the lowest
    output logic [     Symbols*10-1:0] errors_o      // 0 where there is no root
);

  localparam int EvenTerms = Corrects / 2 + 1;
  localparam int OddTerms = (Corrects + 1) / 2;
  localparam int DividerCycles = 5;

  logic [EvenTerms*10-1:0] even_terms;
  logic [OddTerms*10-1:0] odd_terms;
  logic [Symbols*10-1:0] even, odd, evaluated, dividends;
  logic [Symbols-1:0] roots;
  logic [DividerCycles*Symbols-1:0] roots_q;

  always_comb begin
    for (int i = 0; i < EvenTerms; i++) even_terms[i*10+:10] = locator_i[2*i*10+:10];
    for (int i = 0; i < OddTerms; i++) odd_terms[i*10+:10] = locator_i[(2*i+1)*10+:10];
  end

  rs_chien_search #(
      .Terms(EvenTerms), .First(0), .Stride(2), .Symbols(Symbols), .Length(Length)
  ) u_even (
      .clk_i, .load_i, .coefficients_i(even_terms), .values_o(even)
  );
  rs_chien_search #(
      .Terms(OddTerms), .First(1), .Stride(2), .Symbols(Symbols), .Length(Length)
  ) u_odd (
      .clk_i, .load_i, .coefficients_i(odd_terms), .values_o(odd)
  );
  rs_chien_search #(
      .Terms(Corrects), .First(Parity), .Stride(1), .Symbols(Symbols), .Length(Length)
  ) u_evaluator (
      .clk_i, .load_i, .coefficients_i(evaluator_i), .values_o(evaluated)
  );

  always_comb begin
    for (int i = 0; i < Symbols; i++) begin
      roots[i] = even[i*10+:10] == odd[i*10+:10];
      dividends[i*10+:10] = roots[i] ? evaluated[i*10+:10] : '0;
    end
  end

  gf_dividers #(.Count(Symbols)) u_forney (.clk_i, .dividends_i(dividends), .divisors_i(odd), .quotients_o(errors_o));

  assign roots_o = roots_q[(DividerCycles-1)*Symbols+:Symbols];

  always_ff @(posedge clk_i) roots_q <= {roots_q[0+:(DividerCycles-1)*Symbols], roots};

endmodule

`default_nettype wire
