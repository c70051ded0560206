// The rules of linked_queues's ports. A design may store its entries in any way. An output may follow a fixed number
// of cycles late. A push may take a while to show, if the front does not: the owner pops what that shows.

`default_nettype none

module queues_contract #(
    parameter  int Queues     = 4,
    parameter  int Depth      = 8,
    parameter  int Width      = 16,
    parameter  int MaxLatency = 64,
    parameter  bit ProofTop   = 1'b0,  // assume the input rules instead of asserting them
    localparam int QueueWidth = Queues > 1 ? $clog2(Queues) : 1
) (
    input wire                  clk_i,
    input wire                  rst_ni,
    input wire                  push_i,
    input wire [QueueWidth-1:0] push_queue_i,
    input wire [     Width-1:0] push_data_i,
    input wire                  pop_i,
    input wire [QueueWidth-1:0] pop_queue_i,
    input wire                  front_valid_o,
    input wire [     Width-1:0] front_data_o,
    input wire [    Queues-1:0] occupied_o,
    input wire                  full_o
);

  // Each queue is a ring that could hold all entries. A count has one bit more than a place in it.
  localparam int PlaceWidth = Depth > 1 ? $clog2(Depth) : 1;
  localparam int CountWidth = PlaceWidth + 1;

  logic [Width-1:0] data_q[1<<(QueueWidth+PlaceWidth)];
  logic [Queues*CountWidth-1:0] pushed_q, popped_q;
  logic [CountWidth-1:0] used_q, tail, head;
  logic [Queues-1:0] occupied;
  logic [Width-1:0] front;
  logic has_front, is_full, front_is_right, was_occupied, full_is_shown, is_steady, inputs_legal;

  assign tail = pushed_q[push_queue_i*CountWidth+:CountWidth];
  assign head = popped_q[pop_queue_i*CountWidth+:CountWidth];
  assign front = data_q[{pop_queue_i, head[PlaceWidth-1:0]}];
  assign has_front = occupied[pop_queue_i];
  assign is_full = used_q == CountWidth'(Depth);
  assign inputs_legal = 32'(pop_queue_i) < Queues && (!pop_i || has_front) &&
      (!push_i || (32'(push_queue_i) < Queues && (pop_i || !is_full)));

  always_comb begin
    for (int q = 0; q < Queues; q++) begin
      occupied[q] = pushed_q[q*CountWidth+:CountWidth] != popped_q[q*CountWidth+:CountWidth];
    end
  end

  contract_match #(
      .Width     (Width + 1),
      .MaxLatency(MaxLatency)
  ) u_front (
      .clk_i,
      .rst_ni,
      .expected_i({has_front, front}),
      .matters_i ({(Width + 1){1'b1}}),
      .shown_i   ({1'b1, front_data_o}),
      .counts_i  ({(Width + 1) {front_valid_o}}),
      .holds_o   (front_is_right)
  );

  contract_match #(
      .Width     (1),
      .MaxLatency(MaxLatency)
  ) u_full (
      .clk_i,
      .rst_ni,
      .expected_i(1'b1),
      .matters_i (is_full),
      .shown_i   (full_o),
      .counts_i  (1'b1),
      .holds_o   (full_is_shown)
  );

  contract_match #(
      .Width     (Queues),
      .MaxLatency(MaxLatency)
  ) u_occupied (
      .clk_i,
      .rst_ni,
      .expected_i(occupied),
      .matters_i ({Queues{1'b1}}),
      .shown_i   ({Queues{1'b1}}),
      .counts_i  (occupied_o),
      .holds_o   (was_occupied)
  );

  contract_steady #(
      .Width     (QueueWidth),
      .MaxLatency(MaxLatency)
  ) u_steady (
      .clk_i,
      .rst_ni,
      .value_i (pop_queue_i),
      .busy_i  (push_i || pop_i),
      .steady_o(is_steady)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      pushed_q <= '0;
      popped_q <= '0;
      used_q   <= '0;
    end else begin
      if (push_i) data_q[{push_queue_i, tail[PlaceWidth-1:0]}] <= push_data_i;
      if (push_i) pushed_q[push_queue_i*CountWidth+:CountWidth] <= tail + 1'b1;
      if (pop_i) popped_q[pop_queue_i*CountWidth+:CountWidth] <= head + 1'b1;
      used_q <= used_q + CountWidth'(push_i) - CountWidth'(pop_i);
    end
  end

  always_ff @(posedge clk_i) begin : rules
    if (rst_ni) begin
      if (ProofTop) begin
        assume (inputs_legal);
      end else begin
        owner_keeps_within_the_queues : assert (inputs_legal);
      end
      front_is_the_oldest_entry : assert (front_is_right);
      shows_no_empty_queue_as_occupied : assert (was_occupied);
      says_when_it_is_full : assert (full_is_shown);
      if (is_steady) begin
        shows_the_front : assert (front_valid_o == has_front);
        shows_the_occupied_queues : assert (occupied_o == occupied);
        takes_all_its_entries : assert (!full_o || is_full);
      end
    end
  end

endmodule

`default_nettype wire
