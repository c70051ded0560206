// An input of a tiled_switch. It routes each packet, and puts it on its row bus once the buffer in its output's column
// has room. The channels take turns. A flit is on the bus two cycles after it came.

`default_nettype none

module row_driver #(
    parameter  int Tiles      = 2,  // in a row
    parameter  int TilePorts  = 2,
    parameter  int Vcs        = 2,
    parameter  int Depth      = 16,
    parameter  int MaxFlits   = 15,
    localparam int CountWidth = $clog2(Depth) + 1,
    localparam int PlaceWidth = $clog2(TilePorts)
) (
    input  wire                             clk_i,
    input  wire                             rst_ni,   // synchronous
    input  wire  [                 Vcs-1:0] valid_i,  // these four as in tiled_switch
    output logic [                 Vcs-1:0] ready_o,
    input  wire  [                 Vcs-1:0] last_i,
    input  wire  [             Vcs*160-1:0] data_i,
    output logic [           Tiles*Vcs-1:0] push_o,   // by column and channel
    output logic                            last_o,
    output logic [        PlaceWidth+159:0] flit_o,   // a head has its output's place in that column on top
    input  wire  [Tiles*Vcs*CountWidth-1:0] freed_i
);

  localparam int VcWidth = Vcs > 1 ? $clog2(Vcs) : 1;
  localparam int ColumnWidth = Tiles > 1 ? $clog2(Tiles) : 1;
  localparam int FlitWidth = PlaceWidth + 160;

  logic [Vcs-1:0] valid, last, has_room;
  logic [Vcs*ColumnWidth-1:0] columns;
  logic [Vcs*FlitWidth-1:0] flits;
  logic [Tiles*Vcs-1:0] rooms, sends;
  logic [ColumnWidth-1:0] column, column_q;
  logic [VcWidth-1:0] vc;
  logic busy, moves;

  for (genvar v = 0; v < Vcs; v++) begin : gen_vc
    logic [15:0] dst;
    logic [ColumnWidth-1:0] its_column;
    logic [PlaceWidth-1:0] place;
    logic [Tiles-1:0] its_rooms;

    assign dst = data_i[v*160+56+:16];

    // A head that is cut through may be wrong. One that names no output takes the first, and ends as poisoned.
    always_comb begin
      {its_column, place} = '0;
      for (int c = 0; c < Tiles; c++) begin
        its_rooms[c] = rooms[c*Vcs+v];
        if (dst - 16'(c * TilePorts) < 16'(TilePorts)) begin
          its_column = ColumnWidth'(c);
          place      = PlaceWidth'(dst - 16'(c * TilePorts));
        end
      end
    end

    skid_buffer #(
        .Width(1 + ColumnWidth + FlitWidth)
    ) u_routed (
        .clk_i, .rst_ni,
        .in_valid_i(valid_i[v]), .in_ready_o(ready_o[v]),
        .in_data_i({last_i[v], its_column, place, data_i[v*160+:160]}),
        .out_valid_o(valid[v]), .out_ready_i(moves && vc == VcWidth'(v)),
        .out_data_o({last[v], columns[v*ColumnWidth+:ColumnWidth], flits[v*FlitWidth+:FlitWidth]})
    );

    assign has_room[v] = its_rooms[columns[v*ColumnWidth+:ColumnWidth]];

    for (genvar c = 0; c < Tiles; c++) begin : gen_column
      assign sends[c*Vcs+v] = moves && vc == VcWidth'(v) && column == ColumnWidth'(c);
    end
  end

  packet_arbiter #(
      .Width(Vcs)
  ) u_bus (
      .clk_i, .rst_ni, .request_i(valid & has_room), .start_i(1'b1), .last_i(last[vc]),
      .busy_o(busy), .valid_o(moves), .index_o(vc)
  );

  switch_credits #(
      .Buffers(Tiles * Vcs), .Depth(Depth), .MaxFlits(MaxFlits)
  ) u_credits (
      .clk_i, .rst_ni, .send_i(sends), .freed_i, .room_o(rooms)
  );

  assign column = busy ? column_q : columns[vc*ColumnWidth+:ColumnWidth];

  always_ff @(posedge clk_i) begin
    column_q <= column;
    push_o   <= rst_ni ? sends : '0;
    last_o   <= last[vc];
    flit_o   <= flits[vc*FlitWidth+:FlitWidth];
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      packet_comes_without_a_gap : assert (!moves || valid[vc]);

      channel_passes_a_blocked_one : cover (moves && !busy && (valid & ~has_room) != '0);
    end
  end
`endif

endmodule

`default_nettype wire
