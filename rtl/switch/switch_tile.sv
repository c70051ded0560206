// A tile of a tiled_switch: a row buffer for each input and channel, and a subswitch from those to the column
// channels. A flit that need not wait leaves three cycles after it came.
//
// Each free output picks a channel with credits, and then an input of that channel, both in turn. An input that is
// picked on several channels takes those in turn too, and the outputs that lose pick again in the next cycle.

`default_nettype none

module switch_tile #(
    parameter  int Ports      = 2,
    parameter  int Vcs        = 2,
    parameter  int Depth      = 16,
    parameter  int MaxFlits   = 15,
    localparam int CountWidth = $clog2(Depth) + 1,
    localparam int PlaceWidth = $clog2(Ports),
    localparam int FlitWidth  = PlaceWidth + 160
) (
    input  wire                             clk_i,
    input  wire                             rst_ni,   // synchronous
    input  wire  [           Ports*Vcs-1:0] push_i,   // by input and channel
    input  wire  [               Ports-1:0] last_i,
    input  wire  [     Ports*FlitWidth-1:0] flits_i,  // a head has its output on top
    output logic [Ports*Vcs*CountWidth-1:0] freed_o,
    output logic [           Ports*Vcs-1:0] push_o,   // by output and channel
    output logic [               Ports-1:0] last_o,
    output logic [     Ports*FlitWidth-1:0] flits_o,  // each has its input on top
    input  wire  [Ports*Vcs*CountWidth-1:0] freed_i
);

  localparam int VcWidth = Vcs > 1 ? $clog2(Vcs) : 1;

  // By input and channel: a head waits at a free input, its output, that has picked it, and it starts.
  logic [Ports*Vcs-1:0] offered, starts;
  logic [Ports*Vcs*PlaceWidth-1:0] wanted;
  // By output and channel: the channel is picked, and with it this input.
  logic [Ports*Vcs-1:0] picks, sends, rooms;
  logic [Ports*Vcs*PlaceWidth-1:0] picked;
  // By input: the flit that crosses.
  logic [Ports-1:0] lasts;
  wire [159:0] crossing[Ports];

  for (genvar i = 0; i < Ports; i++) begin : gen_input
    logic [Vcs-1:0] valid, last, is_picked, pops;
    logic [Vcs*160-1:0] data;
    logic [VcWidth-1:0] vc;
    logic busy, moves;

    for (genvar v = 0; v < Vcs; v++) begin : gen_vc
      logic [PlaceWidth-1:0] its_output;
      logic [Ports-1:0] picked_by;

      switch_buffer #(
          .Width(FlitWidth), .Depth(Depth)
      ) u_buffer (
          .clk_i, .rst_ni, .push_i(push_i[i*Vcs+v]), .last_i(last_i[i]), .data_i(flits_i[i*FlitWidth+:FlitWidth]),
          .valid_o(valid[v]), .pop_i(pops[v]), .last_o(last[v]), .data_o({its_output, data[v*160+:160]}),
          .freed_o(freed_o[(i*Vcs+v)*CountWidth+:CountWidth])
      );

      always_comb begin
        for (int o = 0; o < Ports; o++) begin
          picked_by[o] = picks[o*Vcs+v] && picked[(o*Vcs+v)*PlaceWidth+:PlaceWidth] == PlaceWidth'(i);
        end
      end

      assign wanted[(i*Vcs+v)*PlaceWidth+:PlaceWidth] = its_output;
      assign is_picked[v] = picked_by != '0;
    end

    packet_arbiter #(
        .Width(Vcs)
    ) u_read_port (
        .clk_i, .rst_ni, .request_i(is_picked), .start_i(1'b1), .last_i(last[vc]),
        .busy_o(busy), .valid_o(moves), .index_o(vc)
    );

    assign pops                = Vcs'(moves) << vc;
    assign offered[i*Vcs+:Vcs] = busy ? '0 : valid;
    assign starts[i*Vcs+:Vcs]  = pops;
    assign lasts[i]            = last[vc];
    assign crossing[i]         = data[vc*160+:160];
  end

  for (genvar o = 0; o < Ports; o++) begin : gen_output
    logic [Vcs-1:0] is_wanted, accepted;
    logic [Vcs*PlaceWidth-1:0] winners;
    logic [VcWidth-1:0] vc;
    logic [PlaceWidth-1:0] source, source_q;
    logic busy, has_pick;

    for (genvar v = 0; v < Vcs; v++) begin : gen_vc
      logic [Ports-1:0] requests, starting;
      logic [PlaceWidth-1:0] winner;

      always_comb begin
        for (int i = 0; i < Ports; i++) begin
          requests[i] = offered[i*Vcs+v] && wanted[(i*Vcs+v)*PlaceWidth+:PlaceWidth] == PlaceWidth'(o);
        end
      end

      always_comb begin
        for (int i = 0; i < Ports; i++) starting[i] = starts[i*Vcs+v];
      end

      rr_arbiter #(
          .Width(Ports)
      ) u_inputs (
          .clk_i, .rst_ni, .request_i(requests), .commit_i(accepted[v]), .valid_o(is_wanted[v]), .index_o(winner)
      );

      assign winners[v*PlaceWidth+:PlaceWidth] = winner;
      assign accepted[v] = picks[o*Vcs+v] && starting[winner];
    end

    packet_arbiter #(
        .Width(Vcs)
    ) u_channel (
        .clk_i, .rst_ni, .request_i(is_wanted & rooms[o*Vcs+:Vcs]), .start_i(accepted != '0), .last_i(lasts[source]),
        .busy_o(busy), .valid_o(has_pick), .index_o(vc)
    );

    assign picks[o*Vcs+:Vcs] = Vcs'(has_pick && !busy) << vc;
    assign sends[o*Vcs+:Vcs] = busy ? Vcs'(1) << vc : accepted;
    assign source            = busy ? source_q : winners[vc*PlaceWidth+:PlaceWidth];

    assign picked[o*Vcs*PlaceWidth+:Vcs*PlaceWidth] = winners;

    always_ff @(posedge clk_i) begin
      source_q                        <= source;
      last_o[o]                       <= lasts[source];
      flits_o[o*FlitWidth+:FlitWidth] <= {source, crossing[source]};
    end

`ifndef SYNTHESIS
    always_ff @(posedge clk_i) begin : assertions
      if (rst_ni) begin
        loses_its_input_to_another_output : cover (has_pick && !busy && accepted == '0);
        waits_for_credits : cover (!has_pick && is_wanted != '0);
      end
    end
`endif
  end

  switch_credits #(
      .Buffers(Ports * Vcs), .Depth(Depth), .MaxFlits(MaxFlits)
  ) u_credits (
      .clk_i, .rst_ni, .send_i(sends), .freed_i, .room_o(rooms)
  );

  always_ff @(posedge clk_i) push_o <= rst_ni ? sends : '0;

endmodule

`default_nettype wire
