// The credits of all virtual channels of a link's sender. Each channel has a buffer of its own, and draws on a
// shared pool for whatever it has in use beyond that. fits_o is combinational; everything else counts from the
// next cycle.

`default_nettype none

module link_credits #(
    parameter int Vcs = 2
) (
    input  wire               clk_i,
    input  wire               rst_ni,          // synchronous
    input  wire  [      23:0] buffer_flits_i,  // of each channel
    input  wire  [      23:0] shared_flits_i,
    input  wire  [Vcs*16-1:0] flits_i,         // by channel: of the packet on offer
    input  wire  [   Vcs-1:0] send_i,          // it leaves; only if fits_o
    input  wire  [   Vcs-1:0] update_i,        // freed_i is that channel's
    input  wire  [   Vcs-1:0] restart_i,       // likewise, and sent_i too
    input  wire  [      23:0] freed_i,
    input  wire  [      23:0] sent_i,
    output logic [   Vcs-1:0] fits_o
);

  logic [Vcs*24-1:0] excess;  // by channel: what it has drawn from the pool
  logic [      23:0] drawn;

  always_comb begin
    drawn = '0;
    for (int vc = 0; vc < Vcs; vc++) drawn = drawn + excess[vc*24+:24];
  end

  for (genvar vc = 0; vc < Vcs; vc++) begin : gen_channel
    logic [23:0] flits, in_use, own_room;
    logic        fits_own;

    assign flits             = 24'(flits_i[vc*16+:16]);
    assign excess[vc*24+:24] = in_use > buffer_flits_i ? in_use - buffer_flits_i : '0;
    assign own_room          = buffer_flits_i + excess[vc*24+:24] - in_use;
    assign fits_o[vc]        = fits_own || drawn + flits <= shared_flits_i + own_room;

    credit_sender u_credits (
        .clk_i,
        .rst_ni,
        .buffer_flits_i,
        .flits_i   (flits),
        .send_i    (send_i[vc]),
        .update_i  (update_i[vc]),
        .freed_i,
        .restart_i (restart_i[vc]),
        .sent_i,
        .can_send_o(fits_own),
        .in_use_o  (in_use)
    );
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      sends_only_what_fits : assert ((send_i & ~fits_o) == '0);
      pool_stays_within_its_size : assert (drawn <= shared_flits_i);
      pool_is_used_up : cover (drawn != '0 && drawn == shared_flits_i);
    end
  end
`endif

endmodule

`default_nettype wire
