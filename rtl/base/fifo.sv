// A queue in a sync_ram, whose output register shows the oldest word. A word can be taken two cycles after it was
// pushed, and one can be pushed and one taken in every cycle. There is no back-pressure: the owner's credits keep it
// from overflowing.

`default_nettype none

module fifo #(
    parameter int Width = 8,
    parameter int Depth = 4   // a power of two
) (
    input  wire              clk_i,
    input  wire              rst_ni,   // synchronous
    input  wire              push_i,
    input  wire  [Width-1:0] data_i,
    output logic             valid_o,
    input  wire              pop_i,    // only with valid_o
    output logic [Width-1:0] data_o
);

  localparam int AddressWidth = $clog2(Depth);

  logic [AddressWidth-1:0] head_q, tail_q;  // the output register has the word before the head
  logic advances, reads;

  assign advances = !valid_o || pop_i;
  assign reads    = advances && head_q != tail_q;

  sync_ram #(
      .Width(Width), .Depth(Depth)
  ) u_words (
      .clk_i,
      .write_i(push_i), .write_address_i(tail_q), .write_data_i(data_i),
      .read_i(reads), .read_address_i(head_q), .read_data_o(data_o)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {head_q, tail_q, valid_o} <= '0;
    end else begin
      if (push_i) tail_q <= tail_q + 1'b1;
      if (reads) head_q <= head_q + 1'b1;
      if (advances) valid_o <= reads;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      push_finds_room : assert (!push_i || reads || tail_q + 1'b1 != head_q);
      pop_finds_a_word : assert (!pop_i || valid_o);

      is_full : cover (valid_o && tail_q + 1'b1 == head_q);
    end
  end
`endif

endmodule

`default_nettype wire
