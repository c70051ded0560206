// The packets of one virtual channel that wait for the wire. A flit can leave two cycles after it came. A packet
// counts against the limit, with all its flits, from when its head comes until its head leaves.
//
// Model: models/link/link_transmitter.h

`default_nettype none

module send_queue #(
    parameter  int Depth      = 128,  // flits; a power of two
    localparam int CountWidth = $clog2(Depth)
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,     // synchronous
    input  wire  [CountWidth-1:0] limit_i,    // at least 1, and two of the longest packets below Depth
    input  wire                   valid_i,
    input  wire                   last_i,
    input  wire  [         159:0] flit_i,
    output logic                  room_o,     // for another packet
    output logic                  valid_o,
    output logic [         159:0] flit_o,
    input  wire                   pop_i,
    input  wire                   is_head_i   // with pop_i
);

  logic [CountWidth-1:0] queued_d, queued_q, joining, leaving;
  logic in_packet_q;

  assign joining  = valid_i && !in_packet_q ? flit_i[8+:CountWidth] : '0;
  assign leaving  = pop_i && is_head_i ? flit_o[8+:CountWidth] : '0;
  assign queued_d = queued_q + joining - leaving;

  fifo #(
      .Width(160), .Depth(Depth)
  ) u_flits (
      .clk_i, .rst_ni, .push_i(valid_i), .data_i(flit_i), .valid_o, .pop_i, .data_o(flit_o)
  );

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      {queued_q, in_packet_q, room_o} <= '0;
    end else begin
      queued_q    <= queued_d;
      in_packet_q <= valid_i && !last_i;
      room_o      <= queued_d < limit_i;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      packet_comes_without_a_gap : assert (valid_i || !in_packet_q);
      packet_starts_only_with_room : assert (!valid_i || in_packet_q || room_o);

      packet_goes_on_without_room : cover (valid_i && !room_o);
      head_leaves_before_its_tail_comes : cover (pop_i && is_head_i && in_packet_q && queued_d == '0);
    end
  end
`endif

endmodule

`default_nettype wire
