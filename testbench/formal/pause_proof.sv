// A virtual channel under pause flow control, from the blocks of a port: the sender's permit, the receiver's level,
// and the timer of its controls. Each wire has Delay stages and a flit a cycle. Frames have any length, both ways,
// and the buffer drains in any way. With the least headroom that covers the pause's way, no frame is ever refused.

`default_nettype none

module pause_proof #(
    parameter int Delay    = 1,
    parameter int MaxFlits = 2
) (
    input wire       clk_i,
    input wire       rst_ni,
    input wire       offer_i,
    input wire [4:0] flits_i,
    input wire [4:0] reverse_flits_i,  // of a frame that the receiver would start on its own wire; 0 for none
    input wire [4:0] leaving_i
);

  // The frame that crosses the level, the one in the pause's way, both wires, and the last one to start.
  localparam int Headroom = 3 * (MaxFlits - 1) + 2 * Delay + 1;
  localparam int PauseFlits = 3, ResumeFlits = 1, BufferFlits = PauseFlits + Headroom;

  logic started_q = 1'b0;
  logic permit, starts, pause, news, due, is_free, sends_control, unused_paused;
  logic [4:0] left_q, length_q, reverse_left_q, ending, arriving, occupancy, unused_freed, empty_for_q;
  logic [Delay*5-1:0] frames_q;
  logic [Delay-1:0] controls_q, pauses_q;

  send_permit #(
      .CountWidth(5)
  ) u_permit (
      .clk_i, .rst_ni, .pauses_i(1'b1), .buffer_flits_i(5'(BufferFlits)), .flits_i, .permit_o(permit), .send_i(starts),
      .control_i(controls_q[Delay-1]), .restart_i(1'b0), .pause_i(pauses_q[Delay-1]), .count_i(5'b0),
      .paused_o(unused_paused)
  );

  buffer_level #(
      .CountWidth(5)
  ) u_level (
      .clk_i, .rst_ni, .pauses_i(1'b1), .buffer_flits_i(5'(BufferFlits)), .pause_flits_i(5'(PauseFlits)),
      .resume_flits_i(5'(ResumeFlits)), .arriving_i(arriving), .leaving_i,
      .occupancy_o(occupancy), .freed_o(unused_freed), .pause_o(pause), .news_o(news)
  );

  control_timer #(
      .TimerWidth(5)
  ) u_timer (
      .clk_i, .rst_ni, .interval_i(5'd4), .refresh_i('1), .news_i(news), .urgent_i(news),
      .sent_i(sends_control), .repeated_i(is_free && !due && reverse_flits_i == '0), .due_o(due)
  );

  assign starts        = offer_i && permit && left_q == '0;
  assign ending        = starts && flits_i == 5'd1 ? 5'd1 : left_q == 5'd1 ? length_q : '0;
  assign arriving      = frames_q[(Delay-1)*5+:5];
  assign is_free       = reverse_left_q == '0;
  assign sends_control = is_free && due;

  always_ff @(posedge clk_i) begin
    started_q   <= 1'b1;
    frames_q    <= (Delay * 5)'({frames_q, ending});
    controls_q  <= Delay'({controls_q, sends_control});
    pauses_q    <= Delay'({pauses_q, pause});
    empty_for_q <= occupancy != '0 ? '0 : empty_for_q + 5'(empty_for_q != '1);
    if (starts) {left_q, length_q} <= {flits_i - 1'b1, flits_i};
    else if (left_q != '0) left_q <= left_q - 1'b1;
    if (!is_free) reverse_left_q <= reverse_left_q - 1'b1;
    else if (!due && reverse_flits_i != '0) reverse_left_q <= reverse_flits_i - 1'b1;
    if (!rst_ni) {left_q, reverse_left_q, frames_q, controls_q, empty_for_q} <= '0;
  end

  always_comb begin
    assume (started_q || !rst_ni);
    assume (flits_i != '0 && flits_i <= 5'(MaxFlits) && reverse_flits_i <= 5'(MaxFlits));
    assume (leaving_i <= occupancy);
  end

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      every_frame_fits : assert (occupancy + arriving <= 5'(BufferFlits));
      pause_ends : assert (permit || empty_for_q <= 5'(MaxFlits + Delay));

      headroom_is_used_up : cover (occupancy == 5'(BufferFlits));
      sender_resumes : cover (starts && $past(rst_ni && !permit && occupancy != '0));
    end
  end

endmodule

`default_nettype wire
