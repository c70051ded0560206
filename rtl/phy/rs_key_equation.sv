// Finds the error locator and evaluator of a Reed-Solomon codeword over GF(2^10) from its syndromes, by the
// reformulated inversionless Berlekamp-Massey algorithm (Sarwate and Shanbhag, 2001). done_o rises Parity + 1
// cycles after start_i. The results are valid in that cycle, in which the next codeword may start.

`default_nettype none

module rs_key_equation #(
    parameter  int Parity     = 30,  // even
    localparam int Corrects   = Parity / 2,
    localparam int CountWidth = $clog2(Parity + 1)
) (
    input  wire                        clk_i,
    input  wire                        rst_ni,       // synchronous
    input  wire                        start_i,
    input  wire  [      Parity*10-1:0] syndromes_i,  // with start_i; that at alpha^0 is the lowest
    output logic                       done_o,
    // Lowest power first. The locator has the root alpha^-p for an error in the coefficient of x^p, whose value
    // is z^Parity times the evaluator over the locator's odd terms, all at that root z.
    output logic [(Corrects+1)*10-1:0] locator_o,
    output logic [    Corrects*10-1:0] evaluator_o,
    output logic [     CountWidth-1:0] errors_o      // above Corrects, the two mean nothing
);

  localparam int Cells = 3 * Corrects + 1;

  logic [Cells*10-1:0] misses_q, shorter_q, shifted, scaled, corrections;
  logic [9:0] scale_q, miss;
  logic [CountWidth-1:0] step_q;
  logic running_q, grows, is_last;

  assign miss        = misses_q[9:0];
  assign shifted     = misses_q >> 10;
  assign grows       = miss != '0 && {errors_o, 1'b0} <= {1'b0, step_q};
  assign is_last     = step_q == CountWidth'(Parity - 1);
  assign evaluator_o = misses_q[0+:Corrects*10];
  assign locator_o   = misses_q[Corrects*10+:(Corrects+1)*10];

  gf_multipliers #(.Count(Cells)) u_scaled (.a_i(shifted), .b_i({Cells{scale_q}}), .products_o(scaled));
  gf_multipliers #(.Count(Cells)) u_corrections (.a_i(shorter_q), .b_i({Cells{miss}}), .products_o(corrections));

  always_ff @(posedge clk_i) begin
    if (start_i) begin
      misses_q  <= {10'd1, {Corrects{10'd0}}, syndromes_i};
      shorter_q <= {10'd1, {Corrects{10'd0}}, syndromes_i};
      scale_q   <= 10'd1;
      step_q    <= '0;
      errors_o  <= '0;
    end else if (running_q) begin
      misses_q <= scaled ^ corrections;
      step_q   <= step_q + 1'b1;
      if (grows) begin
        shorter_q <= shifted;
        scale_q   <= miss;
        errors_o  <= step_q + 1'b1 - errors_o;
      end
    end
    running_q <= rst_ni && (start_i || (running_q && !is_last));
    done_o    <= rst_ni && running_q && is_last;
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      starts_only_when_free : assert (!(start_i && running_q));

      miss_leaves_the_length : cover (running_q && miss != '0 && !grows);
      locator_grows_by_two : cover (running_q && grows && {1'b0, step_q} > {errors_o, 1'b0});
      locator_is_too_long : cover (done_o && errors_o > CountWidth'(Corrects));
    end
  end
`endif

endmodule

`default_nettype wire
