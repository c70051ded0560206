// Cuts a packet into the flits that `port` takes: its header, its payload, and zeros up to 40 bytes plus the payload
// in whole flits. The first flit leaves a cycle after there are a packet and room. The packet is taken with its last.
//
// Model: models/protocol/frame_bytes.h

`default_nettype none

module packet_serializer #(
    parameter  int LineBytes  = 16,  // the longest payload
    localparam int BytesWidth = $clog2(LineBytes) + 1
) (
    input  wire                    clk_i,
    input  wire                    rst_ni,     // synchronous
    input  wire                    valid_i,    // all inputs hold until the packet is taken
    output logic                   ready_o,
    input  wire  [          199:0] header_i,   // from the channel to the address
    input  wire  [ BytesWidth-1:0] bytes_i,    // of the payload
    input  wire  [8*LineBytes-1:0] payload_i,  // ignored beyond those
    input  wire                    room_i,
    output logic                   valid_o,
    output logic                   last_o,
    output logic [          159:0] flit_o
);

  localparam int MaxFlits = 2 + (LineBytes + 19) / 20;
  localparam int HeaderBytes = 31;
  localparam int IndexWidth = $clog2(MaxFlits + 1);

  logic [IndexWidth-1:0] index_q, flits;
  logic [MaxFlits*160-1:0] packet;
  logic [159:0] flit;
  logic [15:0] left;  // bytes from this flit's start to the payload's end; may be negative
  logic sends, is_last;

  always_comb begin
    flits = IndexWidth'(2);
    for (int i = 0; i < MaxFlits - 2; i++) if (bytes_i > BytesWidth'(20 * i)) flits = IndexWidth'(i + 3);
  end

  assign packet  = (MaxFlits * 160)'({payload_i, header_i, 24'b0, 16'(flits), 8'b0});
  assign flit    = packet[index_q*160+:160];
  assign left    = 16'(HeaderBytes) + 16'(bytes_i) - 16'(index_q) * 16'd20;
  assign sends   = index_q != '0 || (valid_i && room_i);
  assign is_last = index_q + 1'b1 == flits;
  assign ready_o = is_last;

  always_ff @(posedge clk_i) begin
    for (int i = 0; i < 20; i++) flit_o[i*8+:8] <= $signed(left) > $signed(16'(i)) ? flit[i*8+:8] : '0;
    last_o  <= is_last;
    valid_o <= rst_ni && sends;
    if (!rst_ni || is_last) index_q <= '0;
    else if (sends) index_q <= index_q + 1'b1;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      packet_holds_until_taken : assert (valid_i || index_q == '0);

      waits_for_room : cover (valid_i && !sends);
      sends_the_longest : cover (is_last && flits == IndexWidth'(MaxFlits));
    end
  end
`endif

endmodule

`default_nettype wire
