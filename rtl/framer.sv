// Lays packets into frames, one piece a cycle. With a capacity, frames hold that many bytes and a packet may
// span several. With none, each packet is a frame. A frame closes when it is full, or when no packet is there
// to continue it. Outputs describe this cycle's piece; nothing changes without advance_i.
//
// Twin: models/blocks/framer.h

`default_nettype none

module framer (
    input  wire         clk_i,
    input  wire         rst_ni,         // synchronous
    input  wire  [15:0] capacity_i,     // in bytes, or 0
    input  wire         advance_i,      // the piece is taken
    input  wire         start_i,        // a new packet; only unless busy_o
    input  wire  [15:0] bytes_i,        // of that packet
    output logic        busy_o,         // part of a packet waits for the next frame
    output logic        packet_ends_o,
    output logic        frame_ends_o,
    output logic [15:0] frame_bytes_o   // so far, with this piece
);

  logic [15:0] used_q, left_q;
  logic [15:0] bytes, room, piece;

  assign busy_o        = left_q != '0;
  assign bytes         = start_i ? bytes_i : left_q;
  assign room          = capacity_i == '0 ? bytes : capacity_i - used_q;
  assign piece         = bytes < room ? bytes : room;
  assign packet_ends_o = (start_i || busy_o) && piece == bytes;
  assign frame_ends_o  = piece == room || !packet_ends_o;
  assign frame_bytes_o = used_q + piece;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      used_q <= '0;
      left_q <= '0;
    end else if (advance_i) begin
      used_q <= frame_ends_o ? '0 : frame_bytes_o;
      left_q <= bytes - piece;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni && advance_i) begin
      starts_only_when_free : assert (!(start_i && busy_o));
      fits_the_frame : assert (capacity_i == '0 || frame_bytes_o <= capacity_i);
      packet_spans_frames : cover (start_i && !packet_ends_o);
      packet_fills_the_frame_exactly : cover (capacity_i != '0 && packet_ends_o && frame_ends_o);
      frame_leaves_partly_filled : cover (!start_i && !busy_o);
    end
  end
`endif

endmodule

`default_nettype wire
