// A memory with one write port and one read port, and the one place to put a vendor's macro. A read takes a
// cycle, and its data stay until the next read. If both ports name one address in a cycle, the read gets the
// old word, or with WriteFirst the new one. Nothing is reset.

`default_nettype none

module sync_ram #(
    parameter  int Width        = 8,
    parameter  int Depth        = 4,
    parameter  bit WriteFirst   = 1'b0,
    localparam int AddressWidth = Depth > 1 ? $clog2(Depth) : 1
) (
    input  wire                     clk_i,
    input  wire                     write_i,
    input  wire  [AddressWidth-1:0] write_address_i,
    input  wire  [       Width-1:0] write_data_i,
    input  wire                     read_i,
    input  wire  [AddressWidth-1:0] read_address_i,
    output logic [       Width-1:0] read_data_o
);

  logic [Width-1:0] words_q[Depth];
  logic passes;

  assign passes = WriteFirst && write_i && write_address_i == read_address_i;

  always_ff @(posedge clk_i) begin
    if (write_i) words_q[write_address_i] <= write_data_i;
    if (read_i) read_data_o <= passes ? write_data_i : words_q[read_address_i];
  end

endmodule

`default_nettype wire
