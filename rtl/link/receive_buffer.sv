// The receive buffer of one virtual channel. Flits are written as the decoder gives them out, and are kept or undone
// with the verdict on their codeword. The packets that are whole are then offered from the second cycle on.
//
// With cut-through, a packet that reaches into the next codeword is offered as many cycles into that one as its head
// lay in its own, so that it cannot run dry. If that codeword is undone, the packet ends as poisoned, and returns no
// credits: its replay will use them. The RAM has room for one such packet, so until it has left no other goes early.
//
// Model: models/link/link_receiver.h

`default_nettype none

module receive_buffer #(
    parameter  int Depth      = 32,  // flits; a power of two
    parameter  int WordFlits  = 1,
    localparam int PlaceWidth = $clog2(Depth) + 1
) (
    input  wire                      clk_i,
    input  wire                      rst_ni,          // synchronous
    input  wire                      cut_through_i,   // only if WordFlits is 1
    input  wire  [             15:0] free_flits_i,    // beside the packets that have arrived
    input  wire                      valid_i,         // a slot of the wire, whatever it holds
    input  wire  [              4:0] index_i,         // in its codeword
    input  wire  [            159:0] slot_i,
    output logic                     fits_o,          // the frame that it starts
    input  wire                      write_i,
    input  wire                      is_head_i,
    input  wire                      ends_i,          // with write_i: the last flit, which is not a head
    input  wire                      keep_i,          // with the last slot of a codeword
    input  wire                      undo_i,          // likewise
    output logic [             15:0] arriving_o,      // flits of whole packets, with keep_i
    output logic [             15:0] leaving_o,       // those of a packet, as its last word is taken
    output logic [             15:0] rx_flits_o,      // these six as in `port`
    output logic                     rx_valid_o,
    input  wire                      rx_ready_i,
    output logic                     rx_last_o,
    output logic                     rx_poisoned_o,
    output logic [WordFlits*160-1:0] rx_data_o
);

  localparam int PoisonBit = 120;  // of a last flit

  // Places: behind the last flit written, the last whole packet, those that have arrived, and what is on offer.
  logic [PlaceWidth-1:0] tail_d, tail_q, whole_d, whole_q, arrived_q, offered_q;
  logic [PlaceWidth-1:0] end_d, end_q, held_end_q, freed_q, pending, arriving, on_offer;
  logic [5:0] word_flits, taken_d, taken_q;  // of the first packet
  logic [4:0] head_index_d, head_index_q, held_index_q;
  logic is_held_q, goes_early, went_early_q, poisons, has_poisoned_q, packet_leaves, poisoned_here;

  assign tail_d        = write_i ? tail_q + 1'b1 : tail_q;
  assign whole_d       = ends_i ? tail_q + 1'b1 : whole_q;
  assign end_d         = is_head_i ? tail_q + slot_i[8+:PlaceWidth] : end_q;
  assign head_index_d  = is_head_i ? index_i : head_index_q;
  assign goes_early    = is_held_q && valid_i && index_i + 1'b1 == held_index_q;
  assign poisons       = undo_i && went_early_q;
  assign pending       = tail_q - arrived_q;
  assign arriving      = whole_d - arrived_q;
  assign taken_d       = taken_q + word_flits;
  assign on_offer      = offered_q - freed_q;
  assign rx_flits_o    = 16'(on_offer);
  assign fits_o        = 16'(pending) + slot_i[23:8] <= free_flits_i;
  assign arriving_o    = keep_i ? 16'(arriving) : '0;
  assign packet_leaves = rx_valid_o && rx_ready_i && rx_last_o;
  assign leaving_o     = packet_leaves && !poisoned_here ? 16'(taken_d) : '0;

  packet_ram #(
      .Depth(Depth), .WordFlits(WordFlits)
  ) u_flits (
      .clk_i, .rst_ni, .write_i(write_i || poisons),
      .place_i((PlaceWidth - 1)'(poisons ? held_end_q - 1'b1 : tail_q)),
      .flit_i(poisons ? 160'd1 << PoisonBit : slot_i), .last_i(poisons || ends_i),
      .marks_i({poisons, poisons || (ends_i && slot_i[PoisonBit])}),
      .limit_i(offered_q), .valid_o(rx_valid_o), .ready_i(rx_ready_i), .word_o(rx_data_o), .last_o(rx_last_o),
      .marks_o({poisoned_here, rx_poisoned_o}), .flits_o(word_flits)
  );

  always_ff @(posedge clk_i) begin
    {end_q, head_index_q} <= {end_d, head_index_d};
    if (keep_i) {held_end_q, held_index_q} <= {end_d, head_index_d};

    if (!rst_ni) begin
      {tail_q, whole_q, arrived_q, offered_q, freed_q, taken_q, is_held_q, went_early_q, has_poisoned_q} <= '0;
    end else begin
      {tail_q, whole_q} <= {tail_d, whole_d};
      if (undo_i) {tail_q, whole_q, arrived_q} <= {3{offered_q}};
      if (keep_i) {arrived_q, offered_q} <= {2{whole_d}};
      if (goes_early) {offered_q, went_early_q} <= {held_end_q, 1'b1};
      if (keep_i || undo_i) begin
        is_held_q    <= keep_i && tail_d != whole_d && cut_through_i && !has_poisoned_q;
        went_early_q <= 1'b0;
      end
      if (rx_valid_o && rx_ready_i) taken_q <= rx_last_o ? '0 : taken_d;
      if (packet_leaves) freed_q <= freed_q + PlaceWidth'(taken_d);
      has_poisoned_q <= poisons || (has_poisoned_q && !(packet_leaves && poisoned_here));
    end
  end

`ifndef SYNTHESIS
  logic [PlaceWidth-1:0] used;

  assign used = tail_q - freed_q;

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      never_overflows : assert (used <= PlaceWidth'(Depth));
      words_wait_for_their_packet : assert (WordFlits == 1 || !cut_through_i);

      head_leaves_before_the_verdict : cover (went_early_q && rx_valid_o && rx_ready_i && freed_q == arrived_q);
      poisons_a_packet : cover (poisons);
      waits_behind_a_poisoned_one : cover (keep_i && tail_d != whole_d && cut_through_i && has_poisoned_q);
      passes_on_an_earlier_poisoning : cover (packet_leaves && rx_poisoned_o && !poisoned_here);
      undoes_whole_packets : cover (undo_i && whole_d != offered_q);
    end
  end
`endif

endmodule

`default_nettype wire
