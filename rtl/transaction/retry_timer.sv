// Reports as lost each tag whose last request is between one and two periods old, whether or not it is outstanding. It
// visits a tag in every cycle, and then rests for the period. lost_valid_o is combinational.
//
// Model: models/transaction/retry_table.h

`default_nettype none

module retry_timer #(
    parameter  int Tags     = 4,
    localparam int TagWidth = $clog2(Tags)
) (
    input  wire                 clk_i,
    input  wire                 rst_ni,        // synchronous
    input  wire  [        23:0] period_i,      // in cycles; 0 for never
    input  wire                 sent_i,        // a request, or its repeat
    input  wire  [TagWidth-1:0] sent_tag_i,
    output logic                lost_valid_o,
    input  wire                 lost_ready_i,
    output logic [TagWidth-1:0] lost_tag_o
);

  logic [Tags-1:0] young_q;  // sent since the last visit
  logic [23:0] rested_q;
  logic visits, moves_on, is_last;

  assign visits       = period_i != '0 && rested_q == period_i;
  assign lost_valid_o = visits && !young_q[lost_tag_o];
  assign moves_on     = visits && lost_ready_i;
  assign is_last      = lost_tag_o == TagWidth'(Tags - 1);

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {young_q, rested_q, lost_tag_o} <= '0;
    end else begin
      young_q <= (young_q & ~(Tags'(moves_on) << lost_tag_o)) | Tags'(sent_i) << sent_tag_i;
      if (moves_on) lost_tag_o <= is_last ? '0 : lost_tag_o + 1'b1;
      if (moves_on && is_last) rested_q <= '0;
      else if (!visits) rested_q <= rested_q + 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      spares_a_young_request : cover (moves_on && !lost_valid_o);
      waits_for_the_initiator : cover (lost_valid_o && !lost_ready_i);
    end
  end
`endif

endmodule

`default_nettype wire
