// Round-robin arbiter. Grants, in the same cycle, the first request at or after its pointer. The pointer
// moves to just past the winner on the next edge, and only if the owner commits the grant: under
// back-pressure the same requests give the same winner. After reset, request 0 comes first.
//
// Twin: models/blocks/rr_arbiter.h

`default_nettype none

module rr_arbiter #(
    parameter  int Width      = 4,
    localparam int IndexWidth = Width > 1 ? $clog2(Width) : 1
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,     // synchronous
    input  wire  [     Width-1:0] request_i,  // may change in any cycle, granted or not
    input  wire                   commit_i,   // the grant is taken; ignored unless valid_o
    output logic                  valid_o,    // there is a winner
    output logic [IndexWidth-1:0] index_o     // the winner; 0 unless valid_o
);

  // The pointer, as a thermometer code: the positions after the last winner.
  logic [Width-1:0] ahead_d, ahead_q;
  logic [Width-1:0] candidates, grant;

  assign candidates = |(request_i & ahead_q) ? request_i & ahead_q : request_i;
  assign grant      = candidates & -candidates;
  assign valid_o    = |request_i;
  assign ahead_d    = commit_i && valid_o ? -grant ^ grant : ahead_q;

  for (genvar b = 0; b < IndexWidth; b++) begin : gen_index
    // The positions whose index has bit b: runs of 2^b, every other one.
    localparam logic [Width-1:0] WithBit = Width'({(Width / (2 << b) + 1) {{(1 << b) {1'b1}}, {(1 << b) {1'b0}}}});

    assign index_o[b] = |(grant & WithBit);
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) ahead_q <= '0;
    else ahead_q <= ahead_d;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      grant_is_one_hot : assert (!valid_o || $onehot(grant));
      if ($past(rst_ni && !commit_i) && request_i == $past(request_i)) begin
        refusal_keeps_the_winner : assert (index_o == $past(index_o));
      end
      if ($past(rst_ni && commit_i && valid_o) && valid_o && index_o == $past(index_o)) begin
        wins_again_only_when_alone : assert ($onehot(request_i));
      end

      all_request : cover (&request_i);
      last_request_wins : cover (commit_i && grant[Width-1]);
      search_wraps_around : cover (valid_o && ahead_q != '0 && (request_i & ahead_q) == '0);
      pointer_passes_over_a_request : cover (candidates != request_i);
    end
  end
`endif

endmodule

`default_nettype wire
