// Counts the cells of numbered packets, which arrive in any order, and offers whole packets in order. The
// owner keeps the payloads, in a buffer that it addresses by the low bits of a packet's number.
//
// It takes a cell and a pop in every cycle and never stalls: the owner lets no cell come that is Slots or
// more packets ahead of the oldest. A packet is ready in the cycle after its last cell at the earliest, and
// stays so until it is popped. After reset the oldest is packet 0.
//
// Twin: models/blocks/resequencer.h

`default_nettype none

module resequencer #(
    parameter int Slots         = 4,    // a power of two, from 2
    parameter int SequenceWidth = 3,    // numbers wrap; at least $clog2(Slots)
    parameter int CountWidth    = 2,    // of a packet's cells
    parameter bit ProofTop      = 1'b0  // assume the input rules instead of asserting them
) (
    input  wire                      clk_i,
    input  wire                      rst_ni,       // synchronous
    input  wire                      cell_i,       // without it sequence_i and cells_i are ignored
    input  wire  [SequenceWidth-1:0] sequence_i,   // of the cell's packet, which is not yet whole
    input  wire  [   CountWidth-1:0] cells_i,      // that this packet has in all, from 1
    input  wire                      pop_i,        // the oldest leaves; unless ready, it is given up
    output logic                     completes_o,  // the cell is its packet's last to arrive
    output logic                     ready_o,      // the oldest packet is whole
    output logic [SequenceWidth-1:0] oldest_o      // its number
);

  localparam int SlotWidth = $clog2(Slots);

  // The counts are a RAM without reset. An entry counts only once its packet has started.
  logic [CountWidth-1:0] arrived_q[Slots];
  logic [Slots-1:0] started_q, whole_q;
  logic [SequenceWidth-1:0] oldest_q;

  logic [SlotWidth-1:0] slot, oldest_slot;
  logic [CountWidth-1:0] arrived, with_this;

  assign slot        = sequence_i[SlotWidth-1:0];
  assign oldest_slot = oldest_q[SlotWidth-1:0];
  assign arrived     = started_q[slot] ? arrived_q[slot] : '0;
  assign with_this   = arrived + 1'b1;
  assign completes_o = cell_i && with_this == cells_i;
  assign ready_o     = whole_q[oldest_slot];
  assign oldest_o    = oldest_q;

  always_ff @(posedge clk_i) begin
    if (cell_i) arrived_q[slot] <= with_this;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      started_q <= Slots'(0);
      whole_q   <= Slots'(0);
      oldest_q  <= '0;
    end else begin
      if (cell_i) started_q[slot] <= 1'b1;
      if (completes_o) whole_q[slot] <= 1'b1;
      // A cell that comes as its packet is given up goes with it.
      if (pop_i) begin
        started_q[oldest_slot] <= 1'b0;
        whole_q[oldest_slot]   <= 1'b0;
        oldest_q               <= oldest_q + 1'b1;
      end
    end
  end

`ifndef SYNTHESIS
  logic [SequenceWidth-1:0] age;
  logic has_room, is_missing, completes_oldest;

  assign age              = sequence_i - oldest_o;
  assign has_room         = age >> SlotWidth == '0;
  assign is_missing       = !whole_q[slot] && arrived < cells_i;
  assign completes_oldest = completes_o && age == '0;

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (ProofTop) begin
        assume (!cell_i || (has_room && is_missing));
      end else begin
        cell_is_within_the_window : assert (!cell_i || has_room);
        cell_was_missing : assert (!cell_i || is_missing);
      end

      later_packet_completes_first : cover (completes_o && age != '0 && !ready_o);
      cell_at_the_end_of_the_window : cover (cell_i && age == SequenceWidth'(Slots - 1));
      all_slots_are_whole : cover (&whole_q);
      longest_packet_completes : cover (completes_o && &cells_i);
      packets_leave_back_to_back : cover (pop_i && ready_o && $past(rst_ni && pop_i && ready_o));
      partial_packet_is_given_up : cover (pop_i && !ready_o && started_q[oldest_slot]);
      last_cell_comes_too_late : cover (pop_i && completes_oldest);
      numbers_wrap : cover (pop_i && &oldest_o);
    end
  end
`endif

endmodule

`default_nettype wire
