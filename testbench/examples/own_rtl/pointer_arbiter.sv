// A round-robin arbiter with the ports and the behaviour of rr_arbiter, and a binary pointer inside.

`default_nettype none

module pointer_arbiter #(
    parameter  int Width      = 4,  // a power of two
    localparam int IndexWidth = $clog2(Width)
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,
    input  wire  [     Width-1:0] request_i,
    input  wire                   commit_i,
    output logic                  valid_o,
    output logic [IndexWidth-1:0] index_o
);

  logic [IndexWidth-1:0] first_q;

  assign valid_o = |request_i;

  always_comb begin
    index_o = '0;
    for (int i = Width - 1; i >= 0; i--) begin
      if (request_i[first_q+IndexWidth'(i)]) index_o = first_q + IndexWidth'(i);
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) first_q <= '0;
    else if (commit_i && valid_o) first_q <= index_o + 1'b1;
  end

endmodule

`default_nettype wire
