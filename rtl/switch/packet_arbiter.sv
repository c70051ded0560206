// A round-robin arbiter for a path that a packet holds from its head to its last flit. Packets have no gaps, so a flit
// passes in every cycle in between. The outputs are combinational.

`default_nettype none

module packet_arbiter #(
    parameter  int Width      = 2,
    localparam int IndexWidth = Width > 1 ? $clog2(Width) : 1
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,     // synchronous
    input  wire  [     Width-1:0] request_i,
    input  wire                   start_i,    // the winner's head passes; ignored without a winner, or while busy
    input  wire                   last_i,     // of the flit that passes
    output logic                  busy_o,     // with a packet whose head has passed
    output logic                  valid_o,    // it is busy, or has a winner
    output logic [IndexWidth-1:0] index_o
);

  logic has_winner;
  logic [IndexWidth-1:0] winner, holder_q;

  rr_arbiter #(
      .Width(Width)
  ) u_turns (
      .clk_i, .rst_ni, .request_i, .commit_i(start_i && !busy_o), .valid_o(has_winner), .index_o(winner)
  );

  assign valid_o = busy_o || has_winner;
  assign index_o = busy_o ? holder_q : winner;

  always_ff @(posedge clk_i) begin
    holder_q <= index_o;
    busy_o   <= rst_ni && (busy_o || (has_winner && start_i)) && !last_i;
  end

endmodule

`default_nettype wire
