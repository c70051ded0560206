// What one virtual channel's receive buffer holds, and what its sender is to be told: the flits that it has freed, or
// whether to pause. news_o is combinational, and the other outputs follow a cycle later.
//
// Model: models/link/link_flow_control.h

`default_nettype none

module buffer_level #(
    parameter int CountWidth = 16
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,          // synchronous
    input  wire                   pauses_i,        // in place of credits
    input  wire  [CountWidth-1:0] buffer_flits_i,
    input  wire  [CountWidth-1:0] pause_flits_i,   // from this level on, the sender is paused
    input  wire  [CountWidth-1:0] resume_flits_i,  // and until it is down to this, which is lower
    input  wire  [CountWidth-1:0] arriving_i,      // flits
    input  wire  [CountWidth-1:0] leaving_i,
    output logic [CountWidth-1:0] occupancy_o,
    output logic [CountWidth-1:0] freed_o,         // so far; wraps
    output logic                  pause_o,
    output logic                  news_o           // what the sender is to be told changes on the next edge
);

  logic [CountWidth-1:0] peak;
  logic unused_broken, starts, pausing, stops;

  credit_receiver #(
      .CountWidth(CountWidth)
  ) u_counts (
      .clk_i, .rst_ni, .buffer_flits_i, .arriving_i, .leaving_i, .freed_o, .occupancy_o, .broken_o(unused_broken)
  );

  assign peak    = occupancy_o + arriving_i;
  assign starts  = pauses_i && !pause_o && peak >= pause_flits_i;
  assign pausing = pause_o || starts;
  assign stops   = pausing && peak - leaving_i <= resume_flits_i;
  assign news_o  = pauses_i ? starts || stops : leaving_i != '0;

  always_ff @(posedge clk_i) pause_o <= rst_ni && pausing && !stops;

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      never_overflows : assert (!unused_broken);

      pauses_at_the_level : cover (starts && peak == pause_flits_i);
      resumes_at_the_level : cover (stops && peak - leaving_i == resume_flits_i);
    end
  end
`endif

endmodule

`default_nettype wire
