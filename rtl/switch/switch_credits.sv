// The sender's view of some switch_buffers. It needs room for the longest packet, so that short ones cannot starve a
// long one, and is charged for the flits that it sends. room_o is combinational.

`default_nettype none

module switch_credits #(
    parameter  int Buffers    = 2,
    parameter  int Depth      = 4,
    parameter  int MaxFlits   = 2,
    localparam int CountWidth = $clog2(Depth) + 1
) (
    input  wire                           clk_i,
    input  wire                           rst_ni,   // synchronous
    input  wire  [           Buffers-1:0] send_i,   // a flit
    input  wire  [Buffers*CountWidth-1:0] freed_i,
    output logic [           Buffers-1:0] room_o
);

  for (genvar b = 0; b < Buffers; b++) begin : gen_buffer
    logic [CountWidth-1:0] unused_in_use;

    credit_sender #(
        .CountWidth(CountWidth)
    ) u_credits (
        .clk_i, .rst_ni, .buffer_flits_i(CountWidth'(Depth - MaxFlits + 1)), .flits_i(CountWidth'(1)),
        .send_i(send_i[b]), .update_i(1'b1), .freed_i(freed_i[b*CountWidth+:CountWidth]),
        .restart_i(1'b0), .sent_i(CountWidth'(0)), .can_send_o(room_o[b]), .in_use_o(unused_in_use)
    );
  end

endmodule

`default_nettype wire
