// The rules of rs_encoder's ports, over its default field. A design may show the parity a fixed number of cycles late.

`default_nettype none

module rs_encoder_contract #(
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
    input wire [ Parity*10-1:0] parity_o
);

  logic [Parity*10-1:0] parity;
  logic is_right;

  contract_polynomial #(
      .Parity (Parity),
      .Symbols(Symbols),
      .Divides(1'b1)
  ) u_polynomial (
      .clk_i,
      .rst_ni,
      .first_i,
      .count_i,
      .symbols_i,
      .result_o(parity)
  );

  contract_match #(
      .Width     (Parity * 10),
      .MaxLatency(MaxLatency)
  ) u_parity (
      .clk_i,
      .rst_ni,
      .expected_i(parity),
      .matters_i ({(Parity * 10){1'b1}}),
      .shown_i   (parity_o),
      .counts_i  ({(Parity * 10){1'b1}}),
      .holds_o   (is_right)
  );

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      gives_the_parity_of_the_message : assert (is_right);
    end
  end

endmodule

`default_nettype wire
