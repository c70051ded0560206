// An output of a tiled_switch, with a column buffer for each row and channel. A flit that need not wait leaves three
// cycles after it came. The channels with room take turns, and within one the inputs of the first packets: a turn for
// each row would favour the senders of a row that has few.

`default_nettype none

module column_reader #(
    parameter  int Tiles      = 2,  // in a column
    parameter  int TilePorts  = 2,
    parameter  int Vcs        = 2,
    parameter  int Depth      = 4,
    localparam int CountWidth = $clog2(Depth) + 1,
    localparam int PlaceWidth = $clog2(TilePorts),
    localparam int FlitWidth  = PlaceWidth + 160
) (
    input  wire                             clk_i,
    input  wire                             rst_ni,   // synchronous
    input  wire  [           Tiles*Vcs-1:0] push_i,   // by row and channel
    input  wire  [               Tiles-1:0] last_i,
    input  wire  [     Tiles*FlitWidth-1:0] flits_i,  // each has its input's place in that row on top
    output logic [Tiles*Vcs*CountWidth-1:0] freed_o,
    output logic [                 Vcs-1:0] valid_o,  // these four as in tiled_switch
    output logic                            last_o,
    output logic [                   159:0] data_o,
    input  wire  [                 Vcs-1:0] room_i
);

  localparam int Radix = Tiles * TilePorts;
  localparam int InputWidth = $clog2(Radix);
  localparam int VcWidth = Vcs > 1 ? $clog2(Vcs) : 1;

  logic [Vcs-1:0] waiting, lasts;
  logic [Vcs*160-1:0] data;
  logic [VcWidth-1:0] vc;
  logic busy, moves;

  for (genvar v = 0; v < Vcs; v++) begin : gen_vc
    logic [Radix-1:0] requests;
    logic [InputWidth-1:0] winner;
    logic [Tiles-1:0] row_wins, rows, rows_q, its_lasts;  // `rows` has the one that is read
    logic [Tiles*160-1:0] its_data;
    logic is_served;

    for (genvar r = 0; r < Tiles; r++) begin : gen_row
      logic [PlaceWidth-1:0] place;
      logic valid;

      switch_buffer #(
          .Width(FlitWidth), .Depth(Depth)
      ) u_buffer (
          .clk_i, .rst_ni, .push_i(push_i[r*Vcs+v]), .last_i(last_i[r]), .data_i(flits_i[r*FlitWidth+:FlitWidth]),
          .valid_o(valid), .pop_i(is_served && rows[r]), .last_o(its_lasts[r]), .data_o({place, its_data[r*160+:160]}),
          .freed_o(freed_o[(r*Vcs+v)*CountWidth+:CountWidth])
      );

      assign requests[r*TilePorts+:TilePorts] = TilePorts'(valid) << place;
      assign row_wins[r] = valid && winner == InputWidth'(r * TilePorts) + InputWidth'(place);
    end

    rr_arbiter #(
        .Width(Radix)
    ) u_inputs (
        .clk_i, .rst_ni, .request_i(requests), .commit_i(is_served && !busy), .valid_o(waiting[v]), .index_o(winner)
    );

    assign is_served = moves && vc == VcWidth'(v);
    assign rows      = busy ? rows_q : row_wins;
    assign lasts[v]  = (its_lasts & rows) != '0;

    always_comb begin
      data[v*160+:160] = '0;
      for (int r = 0; r < Tiles; r++) if (rows[r]) data[v*160+:160] = its_data[r*160+:160];
    end

    always_ff @(posedge clk_i) rows_q <= rows;
  end

  packet_arbiter #(
      .Width(Vcs)
  ) u_output (
      .clk_i, .rst_ni, .request_i(waiting & room_i), .start_i(1'b1), .last_i(lasts[vc]),
      .busy_o(busy), .valid_o(moves), .index_o(vc)
  );

  always_ff @(posedge clk_i) begin
    valid_o <= Vcs'(rst_ni && moves) << vc;
    last_o  <= lasts[vc];
    data_o  <= data[vc*160+:160];
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      channel_passes_a_blocked_one : cover (moves && !busy && (waiting & ~room_i) != '0);
      packets_leave_back_to_back : cover (moves && !busy && valid_o != '0);
    end
  end
`endif

endmodule

`default_nettype wire
