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

  logic [CountWidth-1:0] in_use_q, freed_q;
  logic fits, has_fitted, is_trained, is_steady;

  assign fits = in_use_q <= buffer_flits_i && flits_i <= buffer_flits_i - in_use_q;

  contract_match #(
      .Width     (1),
      .MaxLatency(MaxLatency)
  ) u_fits (
      .clk_i,
      .rst_ni,
      .forget_i  (update_i),
      .expected_i(fits),
      .matters_i (1'b1),
      .shown_i   (1'b1),
      .counts_i  (can_send_o && is_trained),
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
      in_use_q <= '0;
      freed_q  <= '0;
    end else begin
      if (restart_i) in_use_q <= sent_i - freed_i;
      else in_use_q <= in_use_q + (send_i ? flits_i : '0) - (update_i ? freed_i - freed_q : '0);
      if (restart_i || update_i) freed_q <= freed_i;
    end
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      allows_only_what_fits : assert (has_fitted);
      if (is_steady) begin
        allows_all_that_fits : assert (can_send_o || !fits);
        counts_the_flits_in_use : assert (in_use_o == in_use_q);
      end
    end
  end

endmodule

`default_nettype wire
