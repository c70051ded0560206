// FIFO queues as linked lists through one shared buffer. In each cycle there may be one push and one pop, of
// any queues. The front of a queue shows in the cycle in which it is selected, from the cycle after its push.
// There is no back-pressure: the owner's credits keep the buffer from overflowing. A push beside a pop takes
// the entry that the pop frees, so it is legal even when full, and each memory needs one write port.
//
// No memory is reset. Entries are handed out in order until the free list has some.
//
// Twin: models/blocks/linked_queues.h

`default_nettype none

module linked_queues #(
    parameter  int Queues     = 4,
    parameter  int Depth      = 8,     // entries, for all queues together
    parameter  int Width      = 16,
    parameter  bit ProofTop   = 1'b0,  // assume the input rules instead of asserting them
    localparam int QueueWidth = Queues > 1 ? $clog2(Queues) : 1
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,         // synchronous; empties every queue
    input  wire                   push_i,         // if full_o, only beside a pop
    input  wire  [QueueWidth-1:0] push_queue_i,   // below Queues; ignored unless push_i
    input  wire  [     Width-1:0] push_data_i,    // ignored unless push_i
    input  wire                   pop_i,          // only if front_valid_o
    input  wire  [QueueWidth-1:0] pop_queue_i,    // below Queues; selects the front, popped or not
    output logic                  front_valid_o,  // that queue holds an entry
    output logic [     Width-1:0] front_data_o,   // its oldest; 0 unless front_valid_o
    output logic [    Queues-1:0] occupied_o,     // by queue: it holds an entry
    output logic                  full_o          // every entry is in use
);

  localparam int EntryWidth = Depth > 1 ? $clog2(Depth) : 1;
  localparam int CountWidth = $clog2(Depth + 1);

  logic [     Width-1:0] data_q[Depth];
  logic [EntryWidth-1:0] next_q[Depth];  // in its queue, or in the free list
  logic [EntryWidth-1:0] head_q[Queues], tail_q[Queues];
  logic [    Queues-1:0] occupied_d, occupied_q;
  logic [EntryWidth-1:0] free_q;     // the top of the free list, which holds touched_q - used_q entries
  logic [CountWidth-1:0] used_q;
  logic [CountWidth-1:0] touched_q;  // entries from here on have not been used since reset

  logic [EntryWidth-1:0] head, tail, entry;
  logic pops_last, appends, recycles;

  assign head      = head_q[pop_queue_i];
  assign tail      = tail_q[push_queue_i];
  assign pops_last = pop_i && head == tail_q[pop_queue_i];
  assign appends   = occupied_q[push_queue_i] && !(pops_last && pop_queue_i == push_queue_i);
  assign recycles  = used_q != touched_q;
  assign entry     = pop_i ? head : recycles ? free_q : EntryWidth'(touched_q);

  assign front_valid_o = occupied_q[pop_queue_i];
  assign front_data_o  = front_valid_o ? data_q[head] : '0;
  assign occupied_o    = occupied_q;
  assign full_o        = used_q == CountWidth'(Depth);

  always_comb begin
    occupied_d = occupied_q;
    if (pops_last) occupied_d[pop_queue_i] = 1'b0;
    if (push_i) occupied_d[push_queue_i] = 1'b1;
  end

  always_ff @(posedge clk_i) begin : link
    if (pop_i) head_q[pop_queue_i] <= next_q[head];
    if (push_i) begin
      data_q[entry]        <= push_data_i;
      tail_q[push_queue_i] <= entry;
      if (appends) next_q[tail] <= entry;
      else head_q[push_queue_i] <= entry;
      if (!pop_i) free_q <= next_q[entry];
    end else if (pop_i) begin
      next_q[head] <= free_q;
      free_q       <= head;
    end
  end

  always_ff @(posedge clk_i) begin : count
    if (!rst_ni) begin
      occupied_q <= '0;
      used_q     <= '0;
      touched_q  <= '0;
    end else begin
      occupied_q <= occupied_d;
      if (push_i && !pop_i) begin
        used_q <= used_q + 1'b1;
        if (!recycles) touched_q <= touched_q + 1'b1;
      end
      if (pop_i && !push_i) used_q <= used_q - 1'b1;
    end
  end

`ifndef SYNTHESIS
  logic queues_legal, push_legal, pop_legal, same_queue;

  assign queues_legal = 32'(pop_queue_i) < Queues && (!push_i || 32'(push_queue_i) < Queues);
  assign push_legal   = !push_i || !full_o || pop_i;
  assign pop_legal    = !pop_i || front_valid_o;
  assign same_queue   = push_i && pop_i && push_queue_i == pop_queue_i;

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (ProofTop) begin
        assume (queues_legal && push_legal && pop_legal);
      end else begin
        queues_in_range : assert (queues_legal);
        push_finds_an_entry : assert (push_legal);
        pop_finds_a_front : assert (pop_legal);
      end
      entries_are_conserved : assert (used_q <= touched_q && $signed(32'(touched_q)) <= Depth);
      empty_when_no_entry_is_used : assert ((occupied_o == '0) == (used_q == '0));

      push_and_pop_when_full : cover (full_o && push_i);
      push_replaces_the_only_entry : cover (same_queue && pops_last);
      push_and_pop_of_a_longer_queue : cover (same_queue && !pops_last);
      one_queue_fills_the_buffer : cover (full_o && $onehot(occupied_o));
      push_from_the_free_list : cover (push_i && !pop_i && recycles);
      drained_after_full : cover (used_q == '0 && 32'(touched_q) == Depth);
    end else if ($past(rst_ni)) begin
      reset_while_occupied : cover (occupied_o != '0);
    end
  end
`endif

endmodule

`default_nettype wire
