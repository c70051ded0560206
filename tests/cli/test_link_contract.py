"""The link's contract, on a design that is not the reference, and on faults planted in it."""

import shutil

import pytest

from driver import ROOT
from own_rtl import PROJECT, build_project, verify, with_faults

EXAMPLE = ROOT / "testbench" / "examples" / "dpi_link"
SMALL, LARGE = "2x16x128", "2x16384x32768"

# Each has the rules of which it must break one, and its changes.
SENDER = {
    "ignores NACKs": ("obeys_a_nack", ("@control_valid_q && control_q[31:24] != nacks_q@", "0")),
    "has 12 bits of sequence": ("numbers_frames_in_order replays_in_order_from_the_oldest",
                                ("{@cursor_q[23:0]@ & sequence_mask_i", "cursor_q[23:0] & 24'hfff")),
    "has 16 bits of sequence": ("numbers_frames_in_order",
                                ("& @sequence_mask_i@, stored", "sequence_mask_i & 24'hffff")),
    "sends a wrong length": ("counts_the_bytes_of_a_frame", ("{closes, @used_q + piece@,", "piece")),
    "checks half of a control's CRC": (
        "replays_only_with_cause sends_what_it_took keeps_to_its_replay_frames",
        ("@raw_crc_q == ~control_remainder@", "raw_crc_q[15:0] == ~control_remainder[15:0]")),
    "sends beyond its credits": ("sends_only_with_credits",
                                 ("drawn <= @int'(shared_flits_i)@", "int'(shared_flits_i) + 1")),
    "leaves a credit unused": ("sends_what_it_can",
                               ("- @int'(buffer_flits_i)@;", "int'(buffer_flits_i) - 1")),
    "keeps a frame too many": ("keeps_to_its_replay_frames",
                               ("oldest < @32'(replay_frames_i)@", "32'(replay_frames_i) + 1")),
    "never times out": ("replays_after_a_timeout", ("ticks_q + @32'(timer_tick_i)@", "0")),
    "has a timer of 16 bits": ("times_out_only_when_due", (
        "timeout_o <= @ticks_q == replay_timeout_i@", "ticks_q[15:0] == replay_timeout_i[15:0]")),
    "restarts its timer on any control": ("replays_after_a_timeout",
                                          ("if (@progress != '0@", "control_valid_q")),
    "reserves no beats for a frame": ("replays_what_it_sent sends_what_it_took counts_the_bytes_of_a_frame",
                                      ("<= @Beats - FrameBeats@)", "Beats - FrameBeats + 1")),
    "has a pool of 16 bits": ("sends_what_it_can",
                              ("&& @drawn@ <=", "drawn == 0 ? 0 : drawn + (int'(shared_flits_i) & ~65535)")),
    "replays only the last frame": ("replays_in_order_from_the_oldest", (
        "cursor_q <= @acked_q@;", "cursor_q > acked_q ? cursor_q - 1 : acked_q")),
    "sets a padding bit": ("pads_with_zeros", ("stored[84:69], @3'b0@", "{2'b0, stored[85] && cursor_q[5]}")),
    "forgets the peer's count in training": ("sends_only_with_credits sends_what_it_can",
                                             ("{@retrain_sent_i@, retrain_freed_i}", "retrain_freed_i")),
    "starves a channel": ("serves_every_channel", ("{turn_q, packet_q} <= {@winner@", "0")),
    "has 2,048 entries of replay RAM": (
        "replays_what_it_sent", ("beats_q[@write_q[Address-1:0]@]", "write_q[Address-1:0] % 2048"),
        ("beats_q[@read[Address-1:0]@]", "read[Address-1:0] % 2048")),
}
RECEIVER = {
    "frees credits before its client": ("credits_follow_the_clients_frees",
                                        ("freed_q[vc] + @leaving@", "arriving")),
    "never sends a NACK": ("nacks_a_loss", ("nacks_q <= @nacks_q + 1'b1@", "nacks_q")),
    "NACKs no gap": ("nacks_a_loss", ("ends && !accepts && @!has_nacked_q@", "!has_nacked_q && !is_sound")),
    "checks half of the CRC": ("flags_a_bad_crc acknowledges_only_sound_frames delivers_once_and_in_order",
                               ("@crc_q == ~remainder@", "crc_q[15:0] == ~remainder[15:0]")),
    "accepts despite one bit of the CRC": ("acknowledges_only_sound_frames delivers_once_and_in_order",
                                           ("ends && @is_sound@ &&", "crc_q[30:0] == ~remainder[30:0]")),
    "compares 12 bits of sequence": ("acknowledges_in_time delivers_in_time nacks_only_what_it_refused",
                                     ("== @expected_q@;", "expected_q & 24'hfff")),
    "accepts a frame out of order": ("delivers_once_and_in_order acknowledges_only_sound_frames",
                                     ("&& @beat_q[111:88]@ ==",
                                      "beat_q[111:88] == expected_q + 24'd1 ? expected_q : beat_q[111:88]")),
    "leaks a credit": ("returns_credits_in_time",
                       ("? @24'(release_flits_i)@",
                        "24'(release_flits_i) - 24'(freed_q[vc][7:0] == 77 && release_flits_i != 0)")),
    "keeps its number in training": ("acknowledges_only_sound_frames",
                                     ("expected_q <= @'0@;", "rst_ni ? expected_q : '0")),
    "hides a bad frame": ("flags_a_bad_crc", ("ends && @!is_sound@;", "!is_sound && !has_nacked_q")),
    "counts packets in place of flits": ("flags_an_overflow flags_only_an_overflow", (
        "rst_ni ? @held_q[vc] + arriving - leaving@", "held_q[vc] + 24'(arriving != 0) - 24'(leaving != 0)")),
    "keeps its CRC in training": ("flags_only_a_bad_crc",
                                  ("<= {@32'hffffffff@, checked_q}", "rst_ni ? remainder_q : '1")),
    "hides an overflow": ("flags_an_overflow", ("@drawn > int'(shared_flits_i)@", "0")),
    "changes a packet": ("delivers_once_and_in_order",
                         ("<= @beat_q[67:0]@", "beat_q[67:0] & ~(68'b1 << 31)")),
}
FAULTS = {name: (number, fault[0].split()) for number,
          (name, fault) in enumerate((SENDER | RECEIVER).items(), 1)}


@pytest.fixture(scope="module")
def library(tmp_path_factory, installed):
    source = shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("link") / "source")
    for file, faults in ((source / "piped_sender.sv", SENDER), (source / "piped_receiver.sv", RECEIVER)):
        file.write_text(with_faults(file.read_text(), {FAULTS[name][0]: faults[name][1:] for name in faults}))
    (source / "CMakeLists.txt").write_text(
        f"""{PROJECT}flitwise_add_rtl(piped BLOCK link TOP piped_link SOURCES piped_link.sv
          PARAMETERS Vcs Frames Beats SHAPES {SMALL} {LARGE} VERILATOR_ARGS -Wno-WIDTH)""")
    return build_project(source, source / "build", installed) / "piped.rtl.so"


def test_a_link_with_another_pipeline_meets_the_contract_and_hits_every_cover_point(library, tmp_path):
    rows = verify(tmp_path, library, "link", "--compare contract --seeds 2")
    assert [row["shape"] for row in rows] == [SMALL, LARGE]
    assert all(len(row["cover"]) > 15 and min(row["cover"].values()) >= 2 for row in rows)
    verify(tmp_path, library, "link", "--seeds 1", status=4)


@pytest.mark.parametrize("name", FAULTS)
def test_one_seed_finds_a_fault_and_names_the_rule(name, library, tmp_path):
    number, rules = FAULTS[name]
    row, = verify(tmp_path, library, "link_peer", "--seeds 1 --shape", LARGE if "RAM" in name else SMALL,
                  fault=number, status=4)
    failure = row["first_mismatch"]
    assert failure["rule"] in rules
    assert f"cycle {failure['cycle']}: breaks {failure['rule']}: " in failure["message"]
    assert (tmp_path / failure["waves"]).exists()
