// What an integer atomic leaves in memory, for a whole word or its lower half. All are unsigned, and addition
// wraps. It is combinational, and sits between the read and the write of the owner's pipeline: one operation
// a cycle, with no state and no stall. The clock and the reset serve only the cover points.
//
// Twin: models/blocks/atomic_alu.h

`default_nettype none

module atomic_alu #(
    parameter int Width = 64  // even
) (
    input  wire              clk_i,
    input  wire              rst_ni,     // synchronous
    input  wire  [      2:0] op_i,       // from 0: add, swap, cas, min, max, and, or, xor
    input  wire              wide_i,     // without it the upper half of each operand is ignored
    input  wire  [Width-1:0] old_i,      // from memory
    input  wire  [Width-1:0] value_i,    // from the request
    input  wire  [Width-1:0] compare_i,  // cas stores value_i if old_i equals this
    output logic [Width-1:0] result_o    // to memory; the upper half is 0 unless wide_i
);

  localparam logic [2:0] Add = 3'd0, Swap = 3'd1, Cas = 3'd2, Min = 3'd3;
  localparam logic [2:0] Max = 3'd4, And = 3'd5, Or = 3'd6, Xor = 3'd7;
  localparam int Half = Width / 2;

  logic [Width-1:0] mask, old, value;
  logic is_expected, is_lower;

  assign mask        = {{Half{wide_i}}, {Half{1'b1}}};
  assign old         = old_i & mask;
  assign value       = value_i & mask;
  assign is_expected = old == (compare_i & mask);
  assign is_lower    = value < old;

  always_comb begin
    case (op_i)
      Add:  result_o = (old + value) & mask;
      Swap: result_o = value;
      Cas:  result_o = is_expected ? value : old;
      Min:  result_o = is_lower ? value : old;
      Max:  result_o = is_lower ? old : value;
      And:  result_o = old & value;
      Or:   result_o = old | value;
      Xor:  result_o = old ^ value;
    endcase
  end

`ifndef SYNTHESIS
  logic [Width-1:0] difference;

  assign difference = old_i ^ compare_i;

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      narrow_add_wraps : cover (op_i == Add && !wide_i && result_o < old);
      wide_add_wraps : cover (op_i == Add && wide_i && result_o < old);
      carry_crosses_the_halves : cover (op_i == Add && wide_i && result_o[Half-1:0] < old[Half-1:0]);
      narrow_cas_ignores_upper_half : cover (op_i == Cas && is_expected && difference != '0);
      wide_cas_fails_on_upper_half : cover (op_i == Cas && !is_expected && difference[Half-1:0] == '0);
      order_is_unsigned : cover (op_i == Min && old[Width-1] != value[Width-1]);
    end
  end
`endif

endmodule

`default_nettype wire
