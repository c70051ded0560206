// The rules of rr_arbiter's ports. A design may grant in any order that starves nobody, may answer the requests of a
// fixed number of cycles before, and may pause between grants.

`default_nettype none

module arbiter_contract #(
    parameter  int Width      = 4,
    parameter  int MaxLatency = 64,
    localparam int IndexWidth = Width > 1 ? $clog2(Width) : 1
) (
    input wire                  clk_i,
    input wire                  rst_ni,
    input wire [     Width-1:0] request_i,
    input wire                  commit_i,
    input wire                  valid_o,
    input wire [IndexWidth-1:0] index_o
);

  // Two rounds, and each grant may be repeated while its commit is under way.
  localparam int MostWait = (MaxLatency + 2) * Width;
  localparam int WaitWidth = $clog2(MostWait + 2);

  logic [Width-1:0] grant, starves;
  logic [Width*WaitWidth-1:0] waited_q;  // by request: commits of other winners while it was held
  logic was_requested, is_ignored;

  assign grant = valid_o ? Width'(1) << index_o : '0;

  contract_match #(
      .Width     (Width),
      .MaxLatency(MaxLatency)
  ) u_requested (
      .clk_i,
      .rst_ni,
      .expected_i(request_i),
      .matters_i ({Width{1'b1}}),
      .shown_i   ({Width{1'b1}}),
      .counts_i  (grant),
      .holds_o   (was_requested)
  );

  contract_steady #(
      .Width     (Width),
      .MaxLatency(MaxLatency)
  ) u_ignored (
      .clk_i,
      .rst_ni,
      .value_i (request_i),
      .busy_i  (valid_o),
      .steady_o(is_ignored)
  );

  for (genvar r = 0; r < Width; r++) begin : gen_request
    assign starves[r] = 32'(waited_q[r*WaitWidth+:WaitWidth]) > MostWait;

    always_ff @(posedge clk_i) begin
      if (!rst_ni || !request_i[r] || (grant[r] && commit_i)) waited_q[r*WaitWidth+:WaitWidth] <= '0;
      else if (valid_o && commit_i) waited_q[r*WaitWidth+:WaitWidth] <= waited_q[r*WaitWidth+:WaitWidth] + 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      grants_only_a_request : assert (was_requested && valid_o == (grant != '0));
      answers_held_requests : assert (!is_ignored || request_i == '0);
      no_request_starves : assert (starves == '0);
    end
  end

endmodule

`default_nettype wire
