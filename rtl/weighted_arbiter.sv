// Weighted round robin. A winner keeps its turn, while it goes on requesting, for as many committed grants as
// its weight. It grants in the same cycle, and changes nothing unless the grant is committed.
//
// Twin: models/blocks/weighted_arbiter.h

`default_nettype none

module weighted_arbiter #(
    parameter  int Width      = 4,
    localparam int IndexWidth = Width > 1 ? $clog2(Width) : 1
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,     // synchronous
    input  wire  [   Width*8-1:0] weights_i,  // by request, at least 1
    input  wire  [     Width-1:0] request_i,
    input  wire                   commit_i,   // the grant is taken; only if valid_o
    output logic                  valid_o,    // there is a winner
    output logic [IndexWidth-1:0] index_o     // the winner; 0 unless valid_o
);

  logic [IndexWidth-1:0] holder_q, next_in_turn;
  logic [           7:0] grants_left_q;
  logic                  keeps_turn;

  assign keeps_turn = grants_left_q != '0 && request_i[holder_q];
  assign index_o    = keeps_turn ? holder_q : next_in_turn;

  rr_arbiter #(
      .Width(Width)
  ) u_turns (
      .clk_i,
      .rst_ni,
      .request_i,
      .commit_i(commit_i && !keeps_turn),
      .valid_o,
      .index_o (next_in_turn)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      holder_q      <= '0;
      grants_left_q <= '0;
    end else if (commit_i) begin
      holder_q      <= index_o;
      grants_left_q <= (keeps_turn ? grants_left_q : weights_i[index_o*8+:8]) - 1'b1;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      winner_has_requested : assert (!valid_o || request_i[index_o]);
      keeps_its_turn_against_another : cover (commit_i && keeps_turn && next_in_turn != holder_q);
    end
  end
`endif

endmodule

`default_nettype wire
