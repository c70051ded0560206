// The rules of islip_allocator's ports. A design may find its matching in any way that starves no pair, and may
// answer the requests of a fixed number of cycles before.

`default_nettype none

module allocator_contract #(
    parameter  int Radix      = 4,
    parameter  int MaxLatency = 64,
    localparam int Pairs      = Radix * Radix
) (
    input wire             clk_i,
    input wire             rst_ni,
    input wire [Pairs-1:0] request_i,
    input wire [Radix-1:0] input_ready_i,
    input wire [Radix-1:0] output_ready_i,
    input wire [Radix-1:0] commit_i,
    input wire [Pairs-1:0] match_o,
    input wire [Radix-1:0] first_iteration_o
);

  // iSLIP needs up to Pairs cycles.
  localparam int MostWait = 2 * Pairs + MaxLatency;

  logic [Pairs-1:0] eligible, lone;
  logic [Pairs-1:0] held_q, served_q;  // what is eligible, and what of it has been matched since it last changed
  logic [Radix-1:0] wanting, wanting_twice, matched, matched_twice;  // by input
  logic was_eligible, output_is_shared, is_steady, is_overdue;

  always_comb begin : summarise
    logic [Radix-1:0] asked, row;

    {wanting, wanting_twice, matched, matched_twice, output_is_shared} = '0;
    for (int o = 0; o < Radix; o++) begin
      asked                    = output_ready_i[o] ? request_i[o*Radix+:Radix] & input_ready_i : '0;
      row                      = match_o[o*Radix+:Radix];
      eligible[o*Radix+:Radix] = asked;
      wanting_twice            = wanting_twice | (wanting & asked);
      wanting                  = wanting | asked;
      matched_twice            = matched_twice | (matched & row);
      matched                  = matched | row;
      output_is_shared         = output_is_shared || row != (row & -row);
    end
    for (int o = 0; o < Radix; o++) begin
      asked                = eligible[o*Radix+:Radix];
      lone[o*Radix+:Radix] = asked == (asked & -asked) ? asked & ~wanting_twice : '0;
    end
  end

  contract_match #(
      .Width     (Pairs),
      .MaxLatency(MaxLatency)
  ) u_eligible (
      .clk_i,
      .rst_ni,
      .expected_i(eligible),
      .matters_i ({Pairs{1'b1}}),
      .shown_i   ({Pairs{1'b1}}),
      .counts_i  (match_o),
      .holds_o   (was_eligible)
  );

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_steady (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (eligible != held_q),
      .steady_o(is_steady)
  );

  contract_steady #(
      .MaxLatency(MostWait)
  ) u_overdue (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (eligible != held_q || !(&commit_i)),
      .steady_o(is_overdue)
  );

  always_ff @(posedge clk_i) begin
    held_q   <= eligible;
    served_q <= rst_ni && eligible == held_q ? served_q | match_o : match_o;
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      matches_only_ready_requests : assert (was_eligible);
      one_output_per_input : assert (matched_twice == '0);
      one_input_per_output : assert (!output_is_shared);
      first_iteration_is_matched : assert ((first_iteration_o & ~matched) == '0);
      if (is_steady) begin
        answers_held_requests : assert (wanting == '0 || (served_q & eligible) != '0);
        matches_a_pair_without_rivals : assert ((lone & ~served_q) == '0);
      end
      if (is_overdue) begin
        no_pair_starves : assert ((eligible & ~served_q) == '0);
      end
    end
  end

endmodule

`default_nettype wire
