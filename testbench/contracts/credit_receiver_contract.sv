// The rules of credit_receiver's ports. A design may report what it has freed in batches. Its other outputs may each
// follow a fixed number of cycles late.

`default_nettype none

module credit_receiver_contract #(
    parameter int CountWidth = 24,
    parameter int MaxLatency = 64
) (
    input wire                  clk_i,
    input wire                  rst_ni,
    input wire [CountWidth-1:0] buffer_flits_i,
    input wire [CountWidth-1:0] arriving_i,
    input wire [CountWidth-1:0] leaving_i,
    input wire [CountWidth-1:0] freed_o,
    input wire [CountWidth-1:0] occupancy_o,
    input wire                  broken_o
);

  logic [CountWidth-1:0] arrived_q, left_q, held;
  logic freed_is_right, occupancy_is_right, broken_is_right;

  assign held = arrived_q - left_q;

  contract_match #(
      .Width     (CountWidth),
      .MaxLatency(MaxLatency),
      .Fixed     (1'b0)
  ) u_freed (
      .clk_i,
      .rst_ni,
      .expected_i(left_q),
      .matters_i ({CountWidth{1'b1}}),
      .shown_i   (freed_o),
      .counts_i  ({CountWidth{1'b1}}),
      .holds_o   (freed_is_right)
  );

  contract_match #(
      .Width     (CountWidth),
      .MaxLatency(MaxLatency)
  ) u_occupancy (
      .clk_i,
      .rst_ni,
      .expected_i(held),
      .matters_i ({CountWidth{1'b1}}),
      .shown_i   (occupancy_o),
      .counts_i  ({CountWidth{1'b1}}),
      .holds_o   (occupancy_is_right)
  );

  contract_match #(
      .Width     (1),
      .MaxLatency(MaxLatency)
  ) u_broken (
      .clk_i,
      .rst_ni,
      .expected_i(held > buffer_flits_i),
      .matters_i (1'b1),
      .shown_i   (broken_o),
      .counts_i  (1'b1),
      .holds_o   (broken_is_right)
  );

  always_ff @(posedge clk_i) begin
    arrived_q <= rst_ni ? arrived_q + arriving_i : '0;
    left_q    <= rst_ni ? left_q + leaving_i : '0;
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      frees_what_has_left : assert (freed_is_right);
      counts_what_it_holds : assert (occupancy_is_right);
      flags_an_overflow : assert (broken_is_right);
    end
  end

endmodule

`default_nettype wire
