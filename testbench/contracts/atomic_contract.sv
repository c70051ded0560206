// The rules of atomic_alu's ports. A design may show the result a fixed number of cycles late.

`default_nettype none

module atomic_contract #(
    parameter int Width      = 64,
    parameter int MaxLatency = 64
) (
    input wire             clk_i,
    input wire             rst_ni,
    input wire [      2:0] op_i,
    input wire             wide_i,
    input wire [Width-1:0] old_i,
    input wire [Width-1:0] value_i,
    input wire [Width-1:0] compare_i,
    input wire [Width-1:0] result_o
);

  logic [Width-1:0] result;
  logic is_right;

  function automatic logic [Width-1:0] cut(input logic [Width-1:0] word);
    cut = wide_i ? word : Width'(word[Width/2-1:0]);
  endfunction

  always_comb begin
    case (op_i)
      3'd0: result = old_i + value_i;
      3'd1: result = value_i;
      3'd2: result = cut(old_i ^ compare_i) == '0 ? value_i : old_i;
      3'd3: result = cut(old_i) <= cut(value_i) ? old_i : value_i;
      3'd4: result = cut(old_i) >= cut(value_i) ? old_i : value_i;
      3'd5: result = old_i & value_i;
      3'd6: result = old_i | value_i;
      3'd7: result = old_i ^ value_i;
    endcase
  end

  contract_match #(
      .Width     (Width),
      .MaxLatency(MaxLatency)
  ) u_result (
      .clk_i,
      .rst_ni,
      .expected_i(cut(result)),
      .matters_i ({Width{1'b1}}),
      .shown_i   (result_o),
      .counts_i  ({Width{1'b1}}),
      .holds_o   (is_right)
  );

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      gives_the_result_of_the_operation : assert (is_right);
    end
  end

endmodule

`default_nettype wire
