// Reed-Solomon decoder over GF(2^10); by default that of RS(544,514). It corrects up to Parity / 2 symbols of a
// codeword. With more it fails, unless they have brought it that close to another codeword.
//
// It takes a beat in every cycle, codeword after codeword, and like the wire behind it knows no back-pressure.
// Input may pause anywhere. A codeword's first beat leaves Parity + 10 cycles after its last one came, and the
// others follow without a gap. Symbols are corrected on the way out, so those of a codeword that fails mean nothing.
//
// Model: models/blocks/rs_decoder.h

`default_nettype none

module rs_decoder #(
    parameter  int Parity     = 30,   // even
    parameter  int Symbols    = 17,   // of a beat
    parameter  int Length     = 544,  // whole beats, and more of those than Parity
    localparam int BeatBits   = Symbols * 10,
    localparam int CountWidth = $clog2(Parity + 1)
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,      // synchronous; the next beat starts a codeword
    input  wire                   valid_i,
    input  wire  [  BeatBits-1:0] symbols_i,   // the first symbol is the lowest, and the highest power
    output logic                  valid_o,
    output logic [  BeatBits-1:0] symbols_o,
    output logic                  last_o,      // of a codeword; only with valid_o
    output logic                  failed_o,    // with last_o
    output logic [CountWidth-1:0] corrected_o  // symbols; with last_o, unless it failed
);

  localparam int Corrects = Parity / 2;
  localparam int Beats = Length / Symbols;
  localparam int BeatWidth = $clog2(Beats);
  localparam int SearchCycles = 7;  // of rs_error_values
  localparam int PlaceWidth = $clog2(Beats + Parity + SearchCycles + 3);
  localparam int SymbolsWidth = $clog2(Symbols + 1);
  localparam int RootsWidth = $clog2(Length + 1);

  logic [BeatWidth-1:0] in_beat_q, out_beat_q;
  logic [PlaceWidth-1:0] tail_q, head_q;
  logic [SearchCycles-3:0] searching_q;
  logic is_whole_q, solved, reading_q, correcting_q, correcting_last_q, in_last, out_last;
  logic [Parity*10-1:0] syndromes;
  logic [(Corrects+1)*10-1:0] locator;
  logic [Corrects*10-1:0] evaluator;
  logic [CountWidth-1:0] errors, solved_errors_q, errors_q;
  logic [Symbols-1:0] roots;
  logic [RootsWidth-1:0] roots_q, roots_here, roots_so_far;
  logic [BeatBits-1:0] received, error_values;
  logic unused_clean;

  assign in_last  = in_beat_q == BeatWidth'(Beats - 1);
  assign out_last = out_beat_q == BeatWidth'(Beats - 1);

  rs_syndrome #(
      .Parity(Parity), .Symbols(Symbols)
  ) u_syndromes (
      .clk_i, .rst_ni, .symbols_i,
      .first_i(in_beat_q == '0),
      .count_i(valid_i ? SymbolsWidth'(Symbols) : SymbolsWidth'(0)),
      .syndromes_o(syndromes),
      .clean_o(unused_clean)
  );

  rs_key_equation #(
      .Parity(Parity)
  ) u_key_equation (
      .clk_i, .rst_ni,
      .start_i(is_whole_q), .syndromes_i(syndromes),
      .done_o(solved), .locator_o(locator), .evaluator_o(evaluator), .errors_o(errors)
  );

  rs_error_values #(
      .Parity(Parity), .Symbols(Symbols), .Length(Length)
  ) u_error_values (
      .clk_i,
      .load_i(solved), .locator_i(locator), .evaluator_i(evaluator),
      .roots_o(roots), .errors_o(error_values)
  );

  sync_ram #(
      .Width(BeatBits), .Depth(1 << PlaceWidth)
  ) u_received (
      .clk_i,
      .write_i(valid_i), .write_address_i(tail_q), .write_data_i(symbols_i),
      .read_i(reading_q), .read_address_i(head_q), .read_data_o(received)
  );

  always_comb begin
    roots_here = '0;
    for (int i = 0; i < Symbols; i++) roots_here = roots_here + RootsWidth'(roots[i]);
  end

  assign roots_so_far = roots_q + roots_here;

  always_ff @(posedge clk_i) begin
    // The next codeword may be solved before this one has left.
    if (solved) solved_errors_q <= errors;
    if (reading_q && out_beat_q == '0) errors_q <= solved_errors_q;
    roots_q     <= correcting_q && !correcting_last_q ? roots_so_far : '0;
    symbols_o   <= received ^ error_values;
    // Roots that are missing, repeated, or beyond the end of a shortened code betray too many errors.
    failed_o    <= errors_q > CountWidth'(Corrects) || roots_so_far != RootsWidth'(errors_q);
    corrected_o <= errors_q;

    if (!rst_ni) begin
      {in_beat_q, out_beat_q, tail_q, head_q, searching_q} <= '0;
      {is_whole_q, reading_q, correcting_q, correcting_last_q, valid_o, last_o} <= '0;
    end else begin
      if (valid_i) begin
        in_beat_q <= in_last ? '0 : in_beat_q + 1'b1;
        tail_q    <= tail_q + 1'b1;
      end
      if (reading_q) begin
        out_beat_q <= out_last ? '0 : out_beat_q + 1'b1;
        head_q     <= head_q + 1'b1;
      end
      is_whole_q        <= valid_i && in_last;
      searching_q       <= {searching_q[SearchCycles-4:0], solved};
      reading_q         <= searching_q[SearchCycles-3] || (reading_q && !out_last);
      correcting_q      <= reading_q;
      correcting_last_q <= out_last;
      valid_o           <= correcting_q;
      last_o            <= correcting_last_q;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      shape_is_legal : assert (Parity % 2 == 0 && Length % Symbols == 0 && Beats > Parity && Beats >= SearchCycles);
      last_is_valid : assert (!last_o || valid_o);
      if ($past(rst_ni && valid_o && !last_o)) begin
        leaves_without_a_gap : assert (valid_o);
      end

      codeword_is_clean : cover (last_o && !failed_o && corrected_o == '0);
      corrects_the_most : cover (last_o && !failed_o && corrected_o == CountWidth'(Corrects));
      fails_for_want_of_roots : cover (last_o && failed_o && corrected_o <= CountWidth'(Corrects));
      codewords_leave_back_to_back : cover (valid_o && $past(rst_ni && last_o));
      input_pauses_in_a_codeword : cover (!valid_i && in_beat_q != '0);
    end
  end
`endif

endmodule

`default_nettype wire
