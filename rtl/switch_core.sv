// An input-queued crossbar with virtual output queues, virtual channels and iSLIP. It carries descriptors; the
// tag stands for the packet's bytes.
//
// A packet can be granted in the cycle of its push. Granted in cycle t, it keeps its input and its output until
// t + cycles: then its buffer is released, and both can be granted again. It is sent in cycle t, or in
// t + cycles under store-and-forward. Back-pressure is room_i, which counts only at the grant. Nothing pushes
// back on an input: its credits must keep it to Depth waiting packets.
//
// An input takes one push a cycle. To give it several in one cycle of the crossbar, raise hold_i for all but
// the last.
//
// A field of port p is at [p * width +: width] of its flat vector. Fields are ignored on an input, and are 0
// on an output, unless the port's bit of push_i, send_o or release_o is set.
//
// Twin: models/switch/crossbar_core.h

`default_nettype none

module switch_core #(
    parameter  int Radix          = 4,
    parameter  int Channels       = 2,
    parameter  int Depth          = 8,     // descriptors of each input, for all its queues together
    parameter  int TagWidth       = 16,
    parameter  int LengthWidth    = 16,
    parameter  int MaxIterations  = 4,
    parameter  bit ProofTop       = 1'b0,  // assume the input rules instead of asserting them
    localparam int PortWidth      = Radix > 1 ? $clog2(Radix) : 1,
    localparam int ChannelWidth   = Channels > 1 ? $clog2(Channels) : 1,
    localparam int IterationWidth = $clog2(MaxIterations + 1)
) (
    input  wire                           clk_i,
    input  wire                           rst_ni,                 // synchronous; drops every packet
    input  wire  [    IterationWidth-1:0] iterations_i,           // of iSLIP: 1 to MaxIterations
    input  wire                           store_and_forward_i,    // changes only while nothing crosses
    input  wire                           hold_i,                 // only pushes happen; time stands still
    // By input.
    input  wire  [             Radix-1:0] push_i,                 // a packet has arrived
    input  wire  [Radix*ChannelWidth-1:0] push_input_channel_i,   // on which it did
    input  wire  [   Radix*PortWidth-1:0] push_output_i,          // below Radix
    input  wire  [Radix*ChannelWidth-1:0] push_output_channel_i,  // below Channels
    input  wire  [    Radix*TagWidth-1:0] push_tag_i,             // only carried
    input  wire  [ Radix*LengthWidth-1:0] push_flits_i,           // only carried
    input  wire  [ Radix*LengthWidth-1:0] push_cycles_i,          // that its crossing takes: at least 1
    output logic [             Radix-1:0] release_o,              // a packet's tail has left the buffer
    output logic [Radix*ChannelWidth-1:0] release_channel_o,      // on which it arrived
    output logic [ Radix*LengthWidth-1:0] release_flits_o,        // the credits to return
    // By output.
    input  wire  [    Channels*Radix-1:0] room_i,                 // bit channel * Radix + output
    output logic [             Radix-1:0] send_o,                 // a packet goes to the link layer
    output logic [Radix*ChannelWidth-1:0] send_channel_o,         // on which it leaves
    output logic [    Radix*TagWidth-1:0] send_tag_o,             // as pushed
    output logic [ Radix*LengthWidth-1:0] send_flits_o            // as pushed
);

  localparam int WordWidth = ChannelWidth + TagWidth + LengthWidth;

  logic [Radix*Radix-1:0] request, match;  // bit output * Radix + input
  logic [Radix*Radix-1:0] path, send;      // bit input * Radix + output
  logic [Radix*WordWidth-1:0] word;        // by input: what it sends
  logic [Radix-1:0] input_ready, output_ready, full, first_iteration;

  for (genvar i = 0; i < Radix; i++) begin : gen_input
    logic [Radix-1:0] wanted, grant;

    for (genvar o = 0; o < Radix; o++) begin : gen_transpose
      assign request[o*Radix+i] = wanted[o];
      assign grant[o]           = match[o*Radix+i];
    end
    assign input_ready[i] = path[i*Radix+:Radix] == '0 && !hold_i;

    switch_input #(
        .Radix      (Radix),
        .Channels   (Channels),
        .Depth      (Depth),
        .TagWidth   (TagWidth),
        .LengthWidth(LengthWidth)
    ) u_input (
        .clk_i,
        .rst_ni,
        .store_and_forward_i,
        .hold_i,
        .push_i               (push_i[i]),
        .push_input_channel_i (push_input_channel_i[i*ChannelWidth+:ChannelWidth]),
        .push_output_i        (push_output_i[i*PortWidth+:PortWidth]),
        .push_output_channel_i(push_output_channel_i[i*ChannelWidth+:ChannelWidth]),
        .push_tag_i           (push_tag_i[i*TagWidth+:TagWidth]),
        .push_flits_i         (push_flits_i[i*LengthWidth+:LengthWidth]),
        .push_cycles_i        (push_cycles_i[i*LengthWidth+:LengthWidth]),
        .room_i,
        .release_o            (release_o[i]),
        .release_channel_o    (release_channel_o[i*ChannelWidth+:ChannelWidth]),
        .release_flits_o      (release_flits_o[i*LengthWidth+:LengthWidth]),
        .request_o            (wanted),
        .path_o               (path[i*Radix+:Radix]),
        .grant_i              (grant),
        .send_o               (send[i*Radix+:Radix]),
        .send_channel_o       (word[i*WordWidth+LengthWidth+TagWidth+:ChannelWidth]),
        .send_tag_o           (word[i*WordWidth+LengthWidth+:TagWidth]),
        .send_flits_o         (word[i*WordWidth+:LengthWidth]),
        .full_o               (full[i])
    );
  end

  always_comb begin : find_free_outputs
    output_ready = '1;
    for (int i = 0; i < Radix; i++) output_ready = output_ready & ~path[i*Radix+:Radix];
  end

  // Its only input rule is about iterations_i, which is this module's rule too.
  islip_allocator #(
      .Radix        (Radix),
      .MaxIterations(MaxIterations),
      .ProofTop     (ProofTop)
  ) u_allocator (
      .clk_i,
      .rst_ni,
      .iterations_i,
      .request_i        (request),
      .input_ready_i    (input_ready),
      .output_ready_i   (output_ready),
      .commit_i         ({Radix{1'b1}}),
      .match_o          (match),
      .first_iteration_o(first_iteration)
  );

  for (genvar o = 0; o < Radix; o++) begin : gen_output
    logic [Radix-1:0] senders;
    logic [WordWidth-1:0] selected;

    always_comb begin : select
      selected = '0;
      for (int i = 0; i < Radix; i++) begin
        senders[i] = send[i*Radix+o];
        selected   = selected | (senders[i] ? word[i*WordWidth+:WordWidth] : '0);
      end
    end

    assign send_o[o]                                    = |senders;
    assign send_channel_o[o*ChannelWidth+:ChannelWidth] = selected[LengthWidth+TagWidth+:ChannelWidth];
    assign send_tag_o[o*TagWidth+:TagWidth]             = selected[LengthWidth+:TagWidth];
    assign send_flits_o[o*LengthWidth+:LengthWidth]     = selected[0+:LengthWidth];
  end

`ifndef SYNTHESIS
  logic [Radix-1:0] malformed;  // by input
  logic [Radix-1:0] has_room, held, held_twice, sent, sent_twice;  // by output

  always_comb begin : summarise
    {held, held_twice, sent, sent_twice} = '0;
    for (int p = 0; p < Radix; p++) begin
      malformed[p] = 32'(push_output_i[p*PortWidth+:PortWidth]) >= Radix ||
          32'(push_output_channel_i[p*ChannelWidth+:ChannelWidth]) >= Channels ||
          push_cycles_i[p*LengthWidth+:LengthWidth] == '0;
      has_room[p] = room_i[32'(send_channel_o[p*ChannelWidth+:ChannelWidth])*Radix+p];
      held_twice = held_twice | (held & path[p*Radix+:Radix]);
      held = held | path[p*Radix+:Radix];
      sent_twice = sent_twice | (sent & send[p*Radix+:Radix]);
      sent = sent | send[p*Radix+:Radix];
    end
  end

  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if (ProofTop) begin
        assume ((push_i & (malformed | full)) == '0);
      end else begin
        descriptors_are_well_formed : assert ((push_i & malformed) == '0);
        credits_keep_a_free_entry : assert ((push_i & full) == '0);
      end
      one_packet_per_output : assert ((held_twice | sent_twice | (held & sent)) == '0);
      nothing_moves_during_a_hold : assert (!hold_i || (send_o == '0 && release_o == '0));
      if (store_and_forward_i) begin
        stored_packets_leave_at_release : assert (|send_o == |release_o);
      end else begin
        sends_only_into_room : assert ((send_o & ~has_room) == '0);
      end

      every_output_sends : cover (&send_o);
      every_input_releases : cover (&release_o);
      several_pushes_in_one_cycle : cover ($past(rst_ni) && ($past(hold_i ? push_i : '0) & push_i) != '0);
      stored_packet_leaves_without_room : cover (store_and_forward_i && (send_o & ~has_room) != '0);
      every_request_waits_for_a_crossing : cover (!hold_i && request != '0 && first_iteration == '0);
    end
  end
`endif

endmodule

`default_nettype wire
