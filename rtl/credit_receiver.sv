// Counts the flits that enter and leave one virtual channel's receive buffer. It never stalls. Its outputs
// follow a cycle later.
//
// Twin: models/blocks/credit_receiver.h

`default_nettype none

module credit_receiver #(
    parameter int CountWidth = 24
) (
    input  wire                   clk_i,
    input  wire                   rst_ni,          // synchronous
    input  wire  [CountWidth-1:0] buffer_flits_i,  // the size of the buffer
    input  wire  [CountWidth-1:0] arriving_i,      // flits, in this cycle
    input  wire  [CountWidth-1:0] leaving_i,
    output logic [CountWidth-1:0] freed_o,         // so far; wraps. This is what the sender is told
    output logic [CountWidth-1:0] occupancy_o,
    output logic                  broken_o         // the buffer overflowed, or gave up more than it held
);

  assign broken_o = occupancy_o > buffer_flits_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      freed_o     <= '0;
      occupancy_o <= '0;
    end else begin
      freed_o     <= freed_o + leaving_i;
      occupancy_o <= occupancy_o + arriving_i - leaving_i;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      if ($past(rst_ni)) begin
        count_wraps : cover (freed_o < $past(freed_o));
      end
      is_full : cover (occupancy_o == buffer_flits_i);
      overflows : cover (broken_o);
    end
  end
`endif

endmodule

`default_nettype wire
