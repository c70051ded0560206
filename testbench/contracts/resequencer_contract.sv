// The rules of resequencer's ports. A design may take a while to offer a whole packet, and an output may follow a
// fixed number of cycles late.

`default_nettype none

module resequencer_contract #(
    parameter int Slots         = 4,
    parameter int SequenceWidth = 3,
    parameter int CountWidth    = 2,
    parameter int MaxLatency    = 64,
    parameter bit ProofTop      = 1'b0  // assume the input rules instead of asserting them
) (
    input wire                     clk_i,
    input wire                     rst_ni,
    input wire                     cell_i,
    input wire [SequenceWidth-1:0] sequence_i,
    input wire [   CountWidth-1:0] cells_i,
    input wire                     pop_i,
    input wire                     completes_o,
    input wire                     ready_o,
    input wire [SequenceWidth-1:0] oldest_o
);

  localparam int SlotWidth = $clog2(Slots);

  // By slot.
  logic [CountWidth-1:0] cells_q[Slots], missing_q[Slots];
  logic [Slots-1:0] started_q;

  logic [SequenceWidth-1:0] oldest_q, age;
  logic [SlotWidth-1:0] slot, oldest_slot;
  logic [CountWidth-1:0] missing;
  logic is_whole, completion_is_right, was_whole, oldest_is_right, is_steady, cell_legal;

  assign age = sequence_i - oldest_q;
  assign slot = sequence_i[SlotWidth-1:0];
  assign oldest_slot = oldest_q[SlotWidth-1:0];
  assign missing = started_q[slot] ? missing_q[slot] : cells_i;
  assign is_whole = started_q[oldest_slot] && missing_q[oldest_slot] == '0;
  assign cell_legal = age >> SlotWidth == '0 && missing != '0 && (!started_q[slot] || cells_i == cells_q[slot]);

  contract_match #(
      .Width     (1),
      .MaxLatency(MaxLatency)
  ) u_completion (
      .clk_i,
      .rst_ni,
      .expected_i(cell_i && missing == CountWidth'(1)),
      .matters_i (1'b1),
      .shown_i   (completes_o),
      .counts_i  (1'b1),
      .holds_o   (completion_is_right)
  );

  contract_match #(
      .Width     (1),
      .MaxLatency(MaxLatency)
  ) u_whole (
      .clk_i,
      .rst_ni,
      .expected_i(is_whole),
      .matters_i (1'b1),
      .shown_i   (1'b1),
      .counts_i  (ready_o),
      .holds_o   (was_whole)
  );

  contract_match #(
      .Width     (SequenceWidth),
      .MaxLatency(MaxLatency),
      .Fixed     (1'b0)
  ) u_oldest (
      .clk_i,
      .rst_ni,
      .expected_i(oldest_q),
      .matters_i ({SequenceWidth{1'b1}}),
      .shown_i   (oldest_o),
      .counts_i  ({SequenceWidth{1'b1}}),
      .holds_o   (oldest_is_right)
  );

  contract_steady #(
      .MaxLatency(MaxLatency)
  ) u_steady (
      .clk_i,
      .rst_ni,
      .value_i (1'b0),
      .busy_i  (pop_i || !is_whole),
      .steady_o(is_steady)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      started_q <= Slots'(0);
      oldest_q  <= '0;
    end else begin
      if (cell_i) begin
        started_q[slot] <= 1'b1;
        cells_q[slot]   <= cells_i;
        missing_q[slot] <= missing - 1'b1;
      end
      if (pop_i) begin
        started_q[oldest_slot] <= 1'b0;
        oldest_q               <= oldest_q + 1'b1;
      end
    end
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      if (ProofTop) begin
        assume (!cell_i || cell_legal);
      end else begin
        owner_sends_only_missing_cells : assert (!cell_i || cell_legal);
      end
      only_the_last_cell_completes : assert (completion_is_right);
      offers_only_a_whole_packet : assert (was_whole);
      offers_a_whole_packet : assert (!is_steady || ready_o);
      leaves_in_order : assert (oldest_is_right);
    end
  end

endmodule

`default_nettype wire
