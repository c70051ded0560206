// Reed-Solomon syndrome check; by default that of RS(544,514). It evaluates a received codeword, whose first
// symbol is its highest power, at alpha^0 to alpha^(Parity-1). It takes up to Symbols symbols in every cycle
// and never stalls. The result appears in the cycle after the last word, and stays until the next. Any word
// may be short, and the owner counts the length. After reset the codeword is empty.
//
// Twin: models/blocks/rs_syndrome.h

`default_nettype none

module rs_syndrome #(
    parameter  int Parity     = 30,
    parameter  int Symbols    = 16,
    parameter  int SymbolBits = 10,
    parameter  int Field      = 'h409,  // a primitive polynomial: bit i is the coefficient of x^i
    parameter  bit ProofTop   = 1'b0,   // assume the input rules instead of asserting them
    localparam int CountWidth = $clog2(Symbols + 1),
    localparam int WordBits   = Symbols * SymbolBits,
    localparam int ParityBits = Parity * SymbolBits
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,       // synchronous
    input  wire                   first_i,      // a codeword starts with this word, even an empty one
    input  wire  [CountWidth-1:0] count_i,      // of valid symbols, from the lowest; 0 in an idle cycle
    input  wire  [  WordBits-1:0] symbols_i,    // the first symbol is the lowest; invalid ones are ignored
    output logic [ParityBits-1:0] syndromes_o,  // up to the last edge; that at alpha^0 is the lowest
    output logic                  clean_o       // all are zero
);

  // The next three functions only compute constants, at elaboration, where no line is counted.
  // verilator coverage_off
  function automatic logic [SymbolBits-1:0] times(input logic [SymbolBits-1:0] a, input logic [SymbolBits-1:0] b);
    int i;  // Icarus 11 takes no call as constant in a loop that declares its own
    times = '0;
    for (i = SymbolBits - 1; i >= 0; i--) begin
      times = (times << 1) ^ (times[SymbolBits-1] ? SymbolBits'(Field) : '0) ^ (b[i] ? a : '0);
    end
  endfunction

  function automatic logic [SymbolBits-1:0] power(input int exponent);
    int i;
    power = SymbolBits'(1);
    for (i = $clog2(exponent + 1) - 1; i >= 0; i--) power = times(times(power, power), SymbolBits'(1) << exponent[i]);
  endfunction

  // The powers of a root by which the symbols of a word count, down to 1 for the last.
  function automatic logic [WordBits-1:0] weights_at(input logic [SymbolBits-1:0] root);
    logic [SymbolBits-1:0] weight;
    int i;
    weight = SymbolBits'(1);
    for (i = Symbols - 1; i >= 0; i--) begin
      weights_at[i*SymbolBits+:SymbolBits] = weight;
      weight = times(weight, root);
    end
  endfunction
  // verilator coverage_on

  logic [CountWidth-1:0] missing;
  logic [WordBits-1:0] aligned;

  // The valid symbols move to the end of the word, since leading zeros change nothing.
  assign missing = CountWidth'(Symbols) - count_i;
  assign aligned = symbols_i << (SymbolBits * missing);
  assign clean_o = syndromes_o == '0;

  for (genvar root = 0; root < Parity; root++) begin : gen_root
    logic [SymbolBits-1:0] sum_q, of_word;

    gf_dot_product #(
        .Terms(Symbols), .SymbolBits(SymbolBits), .Field(Field), .Factors(weights_at(power(root)))
    ) u_word (
        .symbols_i(aligned), .sum_o(of_word)
    );

    // The sum so far moves up by as many powers as the word has symbols, a bit of that count at a time.
    for (genvar k = 0; k < CountWidth; k++) begin : gen_step
      logic [SymbolBits-1:0] unmoved, product, moved;

      if (k == 0) begin : gen_first
        assign unmoved = first_i ? '0 : sum_q;
      end else begin : gen_later
        assign unmoved = gen_step[k-1].moved;
      end

      gf_dot_product #(
          .Terms(1), .SymbolBits(SymbolBits), .Field(Field), .Factors(power(root << k))
      ) u_move (
          .symbols_i(unmoved), .sum_o(product)
      );

      assign moved = count_i[k] ? product : unmoved;
    end

    assign syndromes_o[root*SymbolBits+:SymbolBits] = sum_q;

    always_ff @(posedge clk_i) begin
      if (!rst_ni) sum_q <= '0;
      else sum_q <= gen_step[CountWidth-1].moved ^ of_word;
    end
  end

`ifndef SYNTHESIS
  logic count_legal;

  assign count_legal = $signed(32'(count_i)) <= Symbols;

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (ProofTop) begin
        assume (count_legal);
      end else begin
        count_in_range : assert (count_legal);
      end

      codeword_comes_clean : cover (clean_o && $past(rst_ni && !first_i && !clean_o));
      only_the_first_root_fails : cover (!clean_o && syndromes_o >> SymbolBits == '0);
      only_the_last_root_fails : cover (!clean_o && syndromes_o << SymbolBits == '0);
      back_to_back_codewords : cover (first_i && count_i != '0 && $past(rst_ni && count_i != '0));
      full_word_after_a_short_one : cover (!first_i && missing == '0 && $past(count_i == CountWidth'(1)));
    end
  end
`endif

endmodule

`default_nettype wire
