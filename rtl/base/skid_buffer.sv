// A stage of a stream whose valid, ready and data all come from registers. It passes a word in every cycle,
// with a latency of one, and holds a second word for the cycle in which back-pressure begins.

`default_nettype none

module skid_buffer #(
    parameter int Width = 8
) (
    input  wire              clk_i,
    input  wire              rst_ni,       // synchronous
    input  wire              in_valid_i,
    output logic             in_ready_o,
    input  wire  [Width-1:0] in_data_i,
    output logic             out_valid_o,
    input  wire              out_ready_i,
    output logic [Width-1:0] out_data_o
);

  logic [Width-1:0] spare_q;  // holds a word unless in_ready_o
  logic advances;

  assign advances = !out_valid_o || out_ready_i;

  always_ff @(posedge clk_i) begin
    if (in_ready_o) spare_q <= in_data_i;
    if (advances) out_data_o <= in_ready_o ? in_data_i : spare_q;
    if (!rst_ni) begin
      in_ready_o  <= 1'b1;
      out_valid_o <= 1'b0;
    end else begin
      in_ready_o <= advances || (in_ready_o && !in_valid_i);
      if (advances) out_valid_o <= in_valid_i || !in_ready_o;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni && $past(rst_ni)) begin
      if ($past(out_valid_o && !out_ready_i)) begin
        holds_until_taken : assert (out_valid_o && out_data_o == $past(out_data_o));
      end
      spare_only_behind_a_word : assert (in_ready_o || out_valid_o);

      spare_word_moves_up : cover (!in_ready_o && out_ready_i);
    end
  end
`endif

endmodule

`default_nettype wire
