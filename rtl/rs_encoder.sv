// Systematic Reed-Solomon encoder; by default that of RS(544,514). The generator has the roots alpha^0 to
// alpha^(Parity-1), and the first symbol of a message is its highest power. It takes up to Symbols symbols in
// every cycle and never stalls. The parity appears in the cycle after the last word, and stays until the
// next. Any word may be short, and the owner counts the length. After reset the message is empty.
//
// Twin: models/blocks/rs_encoder.h

`default_nettype none

module rs_encoder #(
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
    input  wire                   rst_ni,     // synchronous
    input  wire                   first_i,    // a message starts with this word, even an empty one
    input  wire  [CountWidth-1:0] count_i,    // of valid symbols, from the lowest; 0 in an idle cycle
    input  wire  [  WordBits-1:0] symbols_i,  // the first symbol is the lowest; invalid ones are ignored
    output logic [ParityBits-1:0] parity_o    // of the message up to the last edge; the lowest is sent first
);

  // The next four functions only compute constants, at elaboration, where no line is counted.
  // verilator coverage_off
  function automatic logic [SymbolBits-1:0] times(input logic [SymbolBits-1:0] a,
                                                  input logic [SymbolBits-1:0] b);
    times = '0;
    for (int i = SymbolBits - 1; i >= 0; i--) begin
      times = (times << 1) ^ (times[SymbolBits-1] ? SymbolBits'(Field) : '0) ^ (b[i] ? a : '0);
    end
  endfunction

  function automatic logic [ParityBits-1:0] scaled(input logic [ParityBits-1:0] terms,
                                                   input logic [SymbolBits-1:0] factor);
    int i;  // Icarus 11 takes no call as constant in a loop that declares its own
    for (i = 0; i < Parity; i++) begin
      scaled[i*SymbolBits+:SymbolBits] = times(terms[i*SymbolBits+:SymbolBits], factor);
    end
  endfunction

  // Row s is the parity of a word whose only symbol is a 1 at s. The last is the generator without its leading 1.
  function automatic logic [Symbols*ParityBits-1:0] parities(input logic [SymbolBits-1:0] alpha);
    logic [ParityBits-1:0] generator, row;
    logic [SymbolBits-1:0] root;
    int i;
    generator = '0;
    root      = SymbolBits'(1);
    for (i = 0; i < Parity; i++) begin
      generator = generator ^ scaled((generator << SymbolBits) | ParityBits'(1), root);
      root      = times(root, alpha);
    end
    row = generator;
    for (i = Symbols - 1; i >= 0; i--) begin
      parities[i*ParityBits+:ParityBits] = row;
      row = (row >> SymbolBits) ^ scaled(generator, row[SymbolBits-1:0]);
    end
  endfunction

  function automatic logic [WordBits-1:0] column_of(input logic [Symbols*ParityBits-1:0] rows, input int column);
    int i;
    for (i = 0; i < Symbols; i++) column_of[i*SymbolBits+:SymbolBits] = rows[(i*Parity+column)*SymbolBits+:SymbolBits];
  endfunction
  // verilator coverage_on

  localparam logic [Symbols*ParityBits-1:0] Parities = parities(SymbolBits'(2));

  logic [ParityBits-1:0] remainder_q, carried, divided;
  logic [CountWidth-1:0] missing;
  logic [WordBits-1:0] aligned;

  for (genvar i = 0; i < Parity; i++) begin : gen_parity
    gf_dot_product #(
        .Terms(Symbols), .SymbolBits(SymbolBits), .Field(Field), .Factors(column_of(Parities, i))
    ) u_parity (
        .symbols_i(aligned), .sum_o(divided[i*SymbolBits+:SymbolBits])
    );
  end

  // That network serves every count. The remainder is folded into the valid symbols, and those move to the
  // end of the word, since leading zeros change nothing. What the word leaves of the remainder moves down.
  assign carried  = first_i ? '0 : remainder_q;
  assign missing  = CountWidth'(Symbols) - count_i;
  assign aligned  = (symbols_i ^ WordBits'(carried)) << (SymbolBits * missing);
  assign parity_o = remainder_q;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) remainder_q <= '0;
    else remainder_q <= divided ^ (carried >> (SymbolBits * count_i));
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

      empty_message : cover (first_i && count_i == '0 && parity_o != '0);
      back_to_back_messages : cover (first_i && count_i != '0 && $past(rst_ni && count_i != '0));
      full_word_after_a_short_one : cover (!first_i && missing == '0 && $past(count_i == CountWidth'(1)));
      codeword_leaves_no_remainder : cover (parity_o == '0 && $past(rst_ni && !first_i && parity_o != '0));
    end
  end
`endif

endmodule

`default_nettype wire
