// A ring of flits that is read from the front, up to a limit, a word at a time. A word is the next WordFlits flits, or
// as many as are left of their packet, and zeros. There is a bank for each, so a word may start anywhere. It is
// valid a cycle after the limit has passed it, and one can be taken in every cycle.

`default_nettype none

module packet_ram #(
    parameter  int Depth      = 32,  // flits; a power of two, from 32
    parameter  int WordFlits  = 1,  // likewise, and smaller
    localparam int PlaceWidth = $clog2(Depth) + 1
) (
    input  wire                      clk_i,
    input  wire                      rst_ni,   // synchronous
    input  wire                      write_i,
    input  wire  [   PlaceWidth-2:0] place_i,
    input  wire  [            159:0] flit_i,
    input  wire                      last_i,   // of its packet
    input  wire  [              1:0] marks_i,  // the owner's
    input  wire  [   PlaceWidth-1:0] limit_i,  // places count twice round the ring; with words, at a packet's end
    output logic                     valid_o,
    input  wire                      ready_i,
    output logic [WordFlits*160-1:0] word_o,   // the first flit is the lowest
    output logic                     last_o,
    output logic [              1:0] marks_o,  // of any of its flits
    output logic [              5:0] flits_o   // that it has
);

  localparam int Rows = Depth / WordFlits;
  localparam int BankShift = $clog2(WordFlits);

  logic [PlaceWidth-1:0] front_d, front_q;
  logic [WordFlits-1:0] ends, in_word, is_its_last, high_marks, low_marks;

  assign in_word     = ends ^ (ends - 1'b1);
  assign is_its_last = in_word & ~(in_word >> 1);
  assign last_o      = ends != '0;
  assign marks_o     = {(high_marks & in_word) != '0, (low_marks & in_word) != '0};
  assign front_d     = valid_o && ready_i ? front_q + PlaceWidth'(flits_o) : front_q;

  always_comb begin
    flits_o = '0;
    for (int i = 0; i < WordFlits; i++) flits_o = flits_o | (is_its_last[i] ? 6'(i + 1) : '0);
  end

  // Step 0 is the banks, and each later one rotates them by a bit of the front's place.
  for (genvar step = 0; step <= BankShift; step++) begin : gen_step
    for (genvar i = 0; i < WordFlits; i++) begin : gen_flit
      logic [162:0] entry;

      if (step == 0) begin : gen_bank
        sync_ram #(
            .Width(163), .Depth(Rows)
        ) u_bank (
            .clk_i, .write_i(write_i && 32'(place_i) % WordFlits == i),
            .write_address_i(place_i[PlaceWidth-2:BankShift]), .write_data_i({last_i, marks_i, flit_i}),
            .read_i(1'b1), .read_address_i($clog2(Rows)'((front_d + PlaceWidth'(WordFlits - 1 - i)) >> BankShift)),
            .read_data_o(entry)
        );
      end else begin : gen_rotation
        localparam int Other = (i + (1 << (step - 1))) % WordFlits;

        assign entry = front_q[step-1] ? gen_step[step-1].gen_flit[Other].entry : gen_step[step-1].gen_flit[i].entry;
      end

      if (step == BankShift) begin : gen_word
        assign {ends[i], high_marks[i], low_marks[i]} = entry[162:160];

        always_comb word_o[i*160+:160] = in_word[i] ? entry[159:0] : '0;
      end
    end
  end

  always_ff @(posedge clk_i) begin
    front_q <= rst_ni ? front_d : '0;
    valid_o <= rst_ni && front_d != limit_i;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      word_ends_within_the_limit : assert (!valid_o || PlaceWidth'(flits_o) <= limit_i - front_q);

      word_wraps_round_the_ring : cover (front_d[PlaceWidth-1] != front_q[PlaceWidth-1]);
    end
  end
`endif

endmodule

`default_nettype wire
