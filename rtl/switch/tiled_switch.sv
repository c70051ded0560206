// A high-radix switch as a grid of tiles, with virtual cut-through. A packet takes its input's row bus to the tile in
// its output's column, crosses that, and takes a column channel to its output. Each of the three steps carries a flit
// in every cycle, and only registers drive the wires between them. A head that need not wait leaves 8 cycles after
// it came.
//
// A packet is 2 to MaxFlits flits, as in `port`, and bytes 7 and 8 name its output. It keeps its virtual channel, and
// its place among the packets with the same input, output and channel. The switch reads nothing else of it.
//
// Model: models/switch/tiled_core.h

`default_nettype none

module tiled_switch #(
    parameter int Radix     = 4,   // a multiple of TilePorts
    parameter int TilePorts = 2,   // at least 2
    parameter int Vcs       = 2,
    parameter int Depth     = 16,  // flits of each row and column buffer; a power of two, and at least MaxFlits
    parameter int MaxFlits  = 15
) (
    input  wire                      clk_i,
    input  wire                      rst_ni,       // synchronous
    // By input and channel. Once a packet's head is on offer, so is each further flit when the one before is taken.
    input  wire  [    Radix*Vcs-1:0] in_valid_i,
    output logic [    Radix*Vcs-1:0] in_ready_o,
    input  wire  [    Radix*Vcs-1:0] in_last_i,
    input  wire  [Radix*Vcs*160-1:0] in_data_i,
    // By output and channel. A packet starts in the cycle after one with room, and has no gap.
    output logic [    Radix*Vcs-1:0] out_valid_o,
    input  wire  [    Radix*Vcs-1:0] out_room_i,
    // By output.
    output logic [        Radix-1:0] out_last_o,
    output logic [    Radix*160-1:0] out_data_o
);

  localparam int Tiles = Radix / TilePorts;  // in a row, and in a column
  localparam int FlitWidth = $clog2(TilePorts) + 160;
  localparam int FreedWidth = Vcs * ($clog2(Depth) + 1);

  // By port, and then by the tile of its row or column.
  wire [Tiles*Vcs-1:0] row_pushes[Radix], column_pushes[Radix];
  wire [Tiles*FreedWidth-1:0] row_freed[Radix], column_freed[Radix];
  wire [Radix-1:0] row_lasts;
  wire [Tiles-1:0] column_lasts[Radix];
  wire [FlitWidth-1:0] row_flits[Radix];
  wire [Tiles*FlitWidth-1:0] column_flits[Radix];

  for (genvar p = 0; p < Radix; p++) begin : gen_port
    row_driver #(
        .Tiles(Tiles), .TilePorts(TilePorts), .Vcs(Vcs), .Depth(Depth), .MaxFlits(MaxFlits)
    ) u_input (
        .clk_i, .rst_ni,
        .valid_i(in_valid_i[p*Vcs+:Vcs]), .ready_o(in_ready_o[p*Vcs+:Vcs]), .last_i(in_last_i[p*Vcs+:Vcs]),
        .data_i(in_data_i[p*Vcs*160+:Vcs*160]),
        .push_o(row_pushes[p]), .last_o(row_lasts[p]), .flit_o(row_flits[p]), .freed_i(row_freed[p])
    );

    column_reader #(
        .Tiles(Tiles), .TilePorts(TilePorts), .Vcs(Vcs), .Depth(Depth)
    ) u_output (
        .clk_i, .rst_ni,
        .push_i(column_pushes[p]), .last_i(column_lasts[p]), .flits_i(column_flits[p]), .freed_o(column_freed[p]),
        .valid_o(out_valid_o[p*Vcs+:Vcs]), .last_o(out_last_o[p]), .data_o(out_data_o[p*160+:160]),
        .room_i(out_room_i[p*Vcs+:Vcs])
    );
  end

  for (genvar r = 0; r < Tiles; r++) begin : gen_row
    for (genvar c = 0; c < Tiles; c++) begin : gen_column
      logic [TilePorts*Vcs-1:0] in_pushes, out_pushes;
      logic [TilePorts*FlitWidth-1:0] in_flits, out_flits;
      logic [TilePorts*FreedWidth-1:0] in_freed, out_freed;
      logic [TilePorts-1:0] out_lasts;

      for (genvar i = 0; i < TilePorts; i++) begin : gen_place
        localparam int In = r * TilePorts + i, Out = c * TilePorts + i;

        assign in_pushes[i*Vcs+:Vcs]                     = row_pushes[In][c*Vcs+:Vcs];
        assign in_flits[i*FlitWidth+:FlitWidth]          = row_flits[In];
        assign row_freed[In][c*FreedWidth+:FreedWidth]   = in_freed[i*FreedWidth+:FreedWidth];
        assign column_pushes[Out][r*Vcs+:Vcs]            = out_pushes[i*Vcs+:Vcs];
        assign column_lasts[Out][r]                      = out_lasts[i];
        assign column_flits[Out][r*FlitWidth+:FlitWidth] = out_flits[i*FlitWidth+:FlitWidth];
        assign out_freed[i*FreedWidth+:FreedWidth]       = column_freed[Out][r*FreedWidth+:FreedWidth];
      end

      switch_tile #(
          .Ports(TilePorts), .Vcs(Vcs), .Depth(Depth), .MaxFlits(MaxFlits)
      ) u_tile (
          .clk_i, .rst_ni,
          .push_i(in_pushes), .last_i(row_lasts[r*TilePorts+:TilePorts]), .flits_i(in_flits), .freed_o(in_freed),
          .push_o(out_pushes), .last_o(out_lasts), .flits_o(out_flits), .freed_i(out_freed)
      );
    end
  end

endmodule

`default_nettype wire
