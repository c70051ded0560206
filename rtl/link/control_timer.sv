// Says when a control is to go before any further frame: an interval after the first news that it will carry, or at
// once for a NACK or a pause. A control can be lost, and idle slots repeat it; a wire that has had none of those
// for refresh_i cycles gets another control. News count from the next cycle.
//
// Model: models/link/control_sender.h

`default_nettype none

module control_timer #(
    parameter int TimerWidth = 16
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,      // synchronous; a control is then due
    input  wire  [TimerWidth-1:0] interval_i,
    input  wire  [TimerWidth-1:0] refresh_i,   // at least 1
    input  wire                   news_i,
    input  wire                   urgent_i,    // news that do not wait
    input  wire                   sent_i,      // the control that was due
    input  wire                   repeated_i,  // an idle slot
    output logic                  due_o
);

  logic owed_q, still_owed, hurries;
  logic [TimerWidth-1:0] wait_q, silence_q;

  assign due_o      = owed_q && wait_q == '0;
  assign still_owed = owed_q && !sent_i;
  assign hurries    = !rst_ni || urgent_i || (silence_q == refresh_i && !sent_i && !repeated_i);

  always_ff @(posedge clk_i) begin
    owed_q    <= hurries || news_i || still_owed;
    silence_q <= hurries || sent_i || repeated_i ? '0 : silence_q + 1'b1;
    if (hurries) wait_q <= '0;
    else if (!still_owed) wait_q <= interval_i;
    else if (wait_q != '0) wait_q <= wait_q - 1'b1;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      sends_only_what_is_due : assert (!sent_i || due_o);

      news_are_merged : cover (news_i && still_owed && !due_o);
      news_just_miss_a_control : cover (news_i && sent_i);
      urgent_news_cut_the_wait_short : cover (urgent_i && still_owed && !due_o);
      busy_wire_is_refreshed : cover (hurries && !urgent_i && !owed_q);
    end
  end
`endif

endmodule

`default_nettype wire
