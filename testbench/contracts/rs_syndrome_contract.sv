// The rules of rs_syndrome's ports, over its default field. Each output may follow a fixed number of cycles late.

`default_nettype none

module rs_syndrome_contract #(
    parameter  int Parity     = 30,
    parameter  int Symbols    = 16,
    parameter  int MaxLatency = 64,
    localparam int CountWidth = $clog2(Symbols + 1)
) (
    input wire                  clk_i,
    input wire                  rst_ni,
    input wire                  first_i,
    input wire [CountWidth-1:0] count_i,
    input wire [Symbols*10-1:0] symbols_i,
    input wire [ Parity*10-1:0] syndromes_o,
    input wire                  clean_o
);

  logic [Parity*10-1:0] syndromes;
  logic syndromes_are_right, verdict_is_right;

  contract_polynomial #(
      .Parity (Parity),
      .Symbols(Symbols),
      .Divides(1'b0)
  ) u_polynomial (
      .clk_i,
      .rst_ni,
      .first_i,
      .count_i,
      .symbols_i,
      .result_o(syndromes)
  );

  contract_match #(
      .Width     (Parity * 10),
      .MaxLatency(MaxLatency)
  ) u_syndromes (
      .clk_i,
      .rst_ni,
      .expected_i(syndromes),
      .matters_i ({(Parity * 10){1'b1}}),
      .shown_i   (syndromes_o),
      .counts_i  ({(Parity * 10){1'b1}}),
      .holds_o   (syndromes_are_right)
  );

  contract_match #(
      .Width     (1),
      .MaxLatency(MaxLatency)
  ) u_verdict (
      .clk_i,
      .rst_ni,
      .expected_i(syndromes == '0),
      .matters_i (1'b1),
      .shown_i   (clean_o),
      .counts_i  (1'b1),
      .holds_o   (verdict_is_right)
  );

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      gives_the_syndromes_of_the_word : assert (syndromes_are_right);
      only_a_codeword_is_clean : assert (verdict_is_right);
    end
  end

endmodule

`default_nettype wire
