// The rules of credit_sender's ports. A design may take a while over an update, and may answer the offer of a fixed
// number of cycles before. It must count what was sent before that offer.

`default_nettype none

module credit_sender_contract #(
    parameter int CountWidth = 24,
    parameter int MaxLatency = 64
) (
    input wire                  clk_i,
    input wire                  rst_ni,
    input wire [CountWidth-1:0] buffer_flits_i,
    input wire [CountWidth-1:0] flits_i,
    input wire                  send_i,
    input wire                  update_i,
    input wire [CountWidth-1:0] freed_i,
    input wire                  restart_i,
    input wire [CountWidth-1:0] sent_i,
    input wire                  can_send_o,
    input wire [CountWidth-1:0] in_use_o
);

  // Totals are wide enough to be compared over any latency.
  localparam int TotalWidth = CountWidth + $clog2(MaxLatency) + 3;

  logic [TotalWidth-1:0] sent_q, freed_d, freed_q;
  logic [CountWidth-1:0] count_q, in_use, more_freed, still_held;
  logic fits, has_fitted, is_trained, is_steady;

  assign in_use     = sent_q[CountWidth-1:0] - freed_q[CountWidth-1:0];
  assign more_freed = update_i && !restart_i ? freed_i - count_q : '0;
  assign still_held = sent_i - freed_i;
  assign freed_d    = freed_q + TotalWidth'(more_freed);
  assign fits       = in_use <= buffer_flits_i && flits_i <= buffer_flits_i - in_use;

  // What was sent and offered then, against what has been freed by now.
  contract_match #(
      .Width     (TotalWidth),
      .MaxLatency(MaxLatency),
      .AtLeast   (1'b1)
  ) u_fits (
      .clk_i,
      .rst_ni,
      .expected_i(sent_q + TotalWidth'(flits_i)),
      .matters_i ({TotalWidth{1'b1}}),
      .shown_i   (freed_d + TotalWidth'(buffer_flits_i)),
      .counts_i  ({TotalWidth{can_send_o && is_trained}}),
      .holds_o   (has_fitted)
  );

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_trained (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (restart_i),
      .steady_o(is_trained)
  );

  contract_steady #(
      .Width     (2 * CountWidth),
      .MaxLatency(MaxLatency)
  ) u_steady (
      .clk_i,
      .rst_ni,
      .value_i ({buffer_flits_i, flits_i}),
      .busy_i  (send_i || update_i || restart_i),
      .steady_o(is_steady)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {sent_q, freed_q, count_q} <= '0;
    end else begin
      if (restart_i) sent_q <= freed_q + TotalWidth'(still_held);
      else if (send_i) sent_q <= sent_q + TotalWidth'(flits_i);
      if (restart_i || update_i) count_q <= freed_i;
      freed_q <= freed_d;
    end
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      allows_only_what_fits : assert (has_fitted);
      if (is_steady) begin
        allows_all_that_fits : assert (can_send_o || !fits);
        counts_the_flits_in_use : assert (in_use_o == in_use);
      end
    end
  end

endmodule

`default_nettype wire
