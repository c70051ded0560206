// Finds the frames, controls and training slots among the slots of a phy_receiver, checks their CRCs, and gives a
// verdict on each codeword. A codeword is sound if the decoder did not fail, and all that ends in it is well formed and
// has the right CRC. After one that is not, the lead of the next says where to go on. The latency is one cycle.
//
// Model: models/phy/frame_check.h

`default_nettype none

module slot_parser #(
    parameter int Vcs      = 2,
    parameter int MaxFlits = 4   // of a frame; at most 32
) (
    input  wire          clk_i,
    input  wire          rst_ni,         // synchronous
    input  wire          valid_i,        // these five as from phy_receiver
    input  wire  [  4:0] index_i,
    input  wire  [159:0] slot_i,
    input  wire  [  4:0] lead_i,
    input  wire          failed_i,
    output logic         valid_o,
    output logic [  4:0] index_o,
    output logic [159:0] slot_o,
    output logic         is_head_o,      // these three only with valid_o
    output logic         is_control_o,
    output logic         is_training_o,
    output logic         is_last_o,      // with valid_o: of a frame, or a slot on its own
    output logic         verdict_o,      // with the last slot of a codeword
    output logic         is_sound_o      // with verdict_o
);

  localparam logic [7:0] Frame = 8'd1, Control = 8'd2, Training = 8'd3;
  localparam logic [31:0] Residue = 32'h2144df1c;

  logic [4:0] left, left_q;  // slots of a frame that has begun
  logic [15:0] length;
  logic [31:0] crc;
  logic is_lost_q, resumes, skips, skips_q, starts, is_head, is_control, is_training, is_last;
  logic is_checked_q, is_wrong_q, was_sound_q;

  assign resumes     = index_i == '0 && (verdict_o ? !is_sound_o : is_lost_q);
  assign left        = resumes ? lead_i : left_q;
  assign starts      = left == '0;
  assign skips       = !starts && (resumes || skips_q);
  assign length      = slot_i[23:8];
  assign is_head     = starts && slot_i[7:0] == Frame && length >= 16'd2 && length <= 16'(MaxFlits) &&
                       slot_i[55:48] < 8'(Vcs);
  assign is_control  = starts && slot_i[7:0] == Control;
  assign is_training = starts && slot_i[7:0] == Training;
  assign is_last     = starts ? !is_head : left == 5'd1;
  assign is_sound_o  = was_sound_q && !is_wrong_q && (!is_checked_q || crc == Residue);

  crc32 #(
      .Bytes(20)
  ) u_crc (
      .clk_i, .rst_ni, .first_i(valid_i && starts), .count_i(valid_i ? 5'd20 : 5'd0), .data_i(slot_i), .crc_o(crc)
  );

  always_ff @(posedge clk_i) begin
    if (valid_i) begin
      left_q  <= is_last ? '0 : starts ? length[4:0] - 1'b1 : left - 1'b1;
      skips_q <= skips;
    end
    {index_o, slot_o, is_last_o} <= {index_i, slot_i, is_last};
    is_checked_q <= is_last && !skips;
    is_wrong_q   <= (starts && !is_head && !is_control && !is_training) || (index_i == '1 && failed_i);
    was_sound_q  <= index_i == '0 || is_sound_o;

    if (!rst_ni) begin
      {valid_o, is_head_o, is_control_o, is_training_o, verdict_o} <= '0;
      is_lost_q <= 1'b1;
    end else begin
      {valid_o, is_head_o, is_control_o, is_training_o} <= valid_i ? {1'b1, is_head, is_control, is_training} : '0;
      verdict_o <= valid_i && index_i == '1;
      if (verdict_o) is_lost_q <= !is_sound_o;
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) begin : assertions
    if (rst_ni) begin
      resumes_inside_a_frame : cover (valid_i && resumes && skips);
      resumes_after_a_gap : cover (valid_i && resumes && !verdict_o && $past(rst_ni && !valid_i));
      only_the_decoder_objects : cover (verdict_o && $past(failed_i) && was_sound_q && crc == Residue);
      only_a_crc_objects : cover (verdict_o && !$past(failed_i) && was_sound_q && !is_wrong_q && !is_sound_o);
    end
  end
`endif

endmodule

`default_nettype wire
