// One input of switch_core: a queue of descriptors for each virtual channel and output, the choice of a channel
// for the output that was granted, and the timer of the packet that is crossing. A descriptor pushed into an
// empty queue requests at once, and bypasses the queue if it wins. A queue without room does not request, and
// holds up no other.
//
// Twin: CrossbarCore::Input in models/switch/crossbar_core.h

`default_nettype none

module switch_input #(
    parameter  int Radix        = 4,
    parameter  int Channels     = 2,
    parameter  int Depth        = 8,
    parameter  int TagWidth     = 16,
    parameter  int LengthWidth  = 16,
    localparam int PortWidth    = Radix > 1 ? $clog2(Radix) : 1,
    localparam int ChannelWidth = Channels > 1 ? $clog2(Channels) : 1
) (
    input  wire                       clk_i,
    input  wire                       rst_ni,                 // synchronous
    // As in switch_core, for this input.
    input  wire                       store_and_forward_i,
    input  wire                       hold_i,
    input  wire                       push_i,
    input  wire  [  ChannelWidth-1:0] push_input_channel_i,
    input  wire  [     PortWidth-1:0] push_output_i,
    input  wire  [  ChannelWidth-1:0] push_output_channel_i,
    input  wire  [      TagWidth-1:0] push_tag_i,
    input  wire  [   LengthWidth-1:0] push_flits_i,
    input  wire  [   LengthWidth-1:0] push_cycles_i,
    input  wire  [Channels*Radix-1:0] room_i,
    output logic                      release_o,
    output logic [  ChannelWidth-1:0] release_channel_o,
    output logic [   LengthWidth-1:0] release_flits_o,
    // To and from the allocator, by output.
    output logic [         Radix-1:0] request_o,              // a packet waits on a channel with room
    output logic [         Radix-1:0] path_o,                 // a crossing keeps it beyond this cycle
    input  wire  [         Radix-1:0] grant_i,                // one of request_o, only while path_o is 0
    // To the crossbar.
    output logic [         Radix-1:0] send_o,                 // by output: a packet leaves there
    output logic [  ChannelWidth-1:0] send_channel_o,         // undefined unless send_o
    output logic [      TagWidth-1:0] send_tag_o,             // likewise
    output logic [   LengthWidth-1:0] send_flits_o,           // likewise
    output logic                      full_o                  // no entry is free for a push
);

  localparam int Queues = Channels * Radix;
  localparam int QueueWidth = Queues > 1 ? $clog2(Queues) : 1;
  localparam int DescriptorWidth = ChannelWidth + TagWidth + 2 * LengthWidth;

  logic [Queues-1:0] occupied, waiting, eligible;
  logic [QueueWidth-1:0] push_queue, pop_queue;
  logic [Channels-1:0] channel_request;
  logic [DescriptorWidth-1:0] pushed, front;
  logic granted, front_valid, bypasses;

  // The packet that is granted in this cycle, and the one that is crossing.
  logic [PortWidth-1:0] granted_output;
  logic [Radix-1:0] path_q;
  logic [ChannelWidth-1:0] input_channel, input_channel_q, output_channel, output_channel_q;
  logic [TagWidth-1:0] tag, tag_q;
  logic [LengthWidth-1:0] flits, flits_q, cycles;
  logic [LengthWidth-1:0] remaining_q;  // 1 in the cycle in which the crossing ends

  function automatic logic [QueueWidth-1:0] queue_of(input logic [ChannelWidth-1:0] channel,
                                                     input logic [PortWidth-1:0] port);
    queue_of = QueueWidth'(channel) * QueueWidth'(Radix) + QueueWidth'(port);
  endfunction

  assign pushed     = {push_input_channel_i, push_tag_i, push_flits_i, push_cycles_i};
  assign push_queue = queue_of(push_output_channel_i, push_output_i);
  assign waiting    = push_i ? occupied | Queues'(1) << push_queue : occupied;
  assign eligible   = waiting & room_i;

  always_comb begin : request
    request_o = '0;
    for (int c = 0; c < Channels; c++) request_o = request_o | eligible[c*Radix+:Radix];
  end

  always_comb begin : decode_grant
    granted_output = '0;
    for (int o = 0; o < Radix; o++) granted_output = granted_output | (grant_i[o] ? PortWidth'(o) : '0);
  end

  for (genvar c = 0; c < Channels; c++) begin : gen_channel
    assign channel_request[c] = |(eligible[c*Radix+:Radix] & grant_i);
  end

  rr_arbiter #(
      .Width(Channels)
  ) u_channel_arbiter (
      .clk_i,
      .rst_ni,
      .request_i(channel_request),
      .commit_i (1'b1),
      .valid_o  (granted),
      .index_o  (output_channel)
  );

  assign pop_queue = queue_of(output_channel, granted_output);
  assign bypasses  = granted && !front_valid;

  linked_queues #(
      .Queues(Queues),
      .Depth (Depth),
      .Width (DescriptorWidth)
  ) u_queues (
      .clk_i,
      .rst_ni,
      .push_i       (push_i && !bypasses),
      .push_queue_i (push_queue),
      .push_data_i  (pushed),
      .pop_i        (granted && front_valid),
      .pop_queue_i  (pop_queue),
      .front_valid_o(front_valid),
      .front_data_o (front),
      .occupied_o   (occupied),
      .full_o
  );

  assign {input_channel, tag, flits, cycles} = front_valid ? front : pushed;

  always_ff @(posedge clk_i) begin : time_crossing
    if (!rst_ni) remaining_q <= '0;
    else if (granted) remaining_q <= cycles;
    else if (!hold_i && remaining_q != '0) remaining_q <= remaining_q - 1'b1;
  end

  always_ff @(posedge clk_i) begin : keep_descriptor
    if (granted) begin
      path_q           <= grant_i;
      input_channel_q  <= input_channel;
      output_channel_q <= output_channel;
      tag_q            <= tag;
      flits_q          <= flits;
    end
  end

  assign path_o            = remaining_q > LengthWidth'(1) ? path_q : '0;
  assign release_o         = remaining_q == LengthWidth'(1) && !hold_i;
  assign release_channel_o = release_o ? input_channel_q : '0;
  assign release_flits_o   = release_o ? flits_q : '0;

  assign send_o         = !store_and_forward_i ? grant_i : release_o ? path_q : '0;
  assign send_channel_o = store_and_forward_i ? output_channel_q : output_channel;
  assign send_tag_o     = store_and_forward_i ? tag_q : tag;
  assign send_flits_o   = store_and_forward_i ? flits_q : flits;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      every_grant_finds_a_packet : assert (granted == (grant_i != '0));
      one_crossing_at_a_time : assert (!granted || (path_o == '0 && $onehot(grant_i)));
      only_the_pushed_packet_bypasses : assert (!bypasses || (push_i && push_queue == pop_queue));

      packet_bypasses_its_queue : cover (bypasses);
      push_behind_the_granted_packet : cover (granted && front_valid && push_i && push_queue == pop_queue);
      channels_compete : cover (granted && !$onehot(channel_request));
      channel_passes_a_blocked_one : cover ((waiting & ~room_i & {Channels{grant_i}}) != '0);
      crossings_back_to_back : cover (release_o && granted);
      hold_delays_a_release : cover (hold_i && remaining_q == LengthWidth'(1));
      buffer_is_full : cover (full_o);
    end else if ($past(rst_ni)) begin
      reset_while_crossing : cover (path_o != '0);
    end
  end
`endif

endmodule

`default_nettype wire
