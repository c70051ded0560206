"""The contracts of the other blocks: designs with other timing meet them, and faulty ones do not."""

import re
import subprocess

import pytest

from driver import ROOT
from own_rtl import PROJECT, build_project, changed, verify, with_faults

RTL = ROOT / "rtl"
# By block: its module, parameters and shape, and the ports that get one more register.
DESIGNS = {
    "arbiter": ("rr_arbiter", "Width", "5", "request_i"),
    "allocator": ("islip_allocator", "Radix", "4", "request_i input_ready_i output_ready_i"),
    "queues": ("linked_queues", "Queues Depth", "3x4096",
               "push_i push_queue_i push_data_i pop_i pop_queue_i"),
    "credit_sender": ("credit_sender", "CountWidth", "24", "update_i freed_i restart_i sent_i in_use_o"),
    "credit_receiver": ("credit_receiver", "CountWidth", "24", "freed_o"),
    "replay_sender": ("replay_sender", "Frames", "16384", "ack_i expected_i nacks_i timer_tick_i"),
    "replay_receiver": ("replay_receiver", "SequenceWidth", "24", "accept_o nack_o expected_o"),
    "crc32": ("crc32", "Bytes", "5", "crc_o"),
    "rs_encoder": ("rs_encoder", "Parity Symbols", "4x2", "parity_o"),
    "rs_syndrome": ("rs_syndrome", "Parity Symbols", "4x2", "clean_o"),
    "sprayer": ("cell_sprayer", "Flows Paths", "1024x7", "path_o"),
    "resequencer": ("resequencer", "Slots SequenceWidth CountWidth", "1024x12x3",
                    "completes_o ready_o oldest_o"),
    "atomic": ("atomic_alu", "Width", "16", "result_o"),
    "switch_core": ("switch_core", "Radix Channels Depth", "3x2x4",
                    "room_i send_o send_channel_o send_tag_o send_flits_o"),
    "rs_decoder": ("rs_decoder", "Parity Symbols Length", "4x2x16", "valid_i symbols_i"),
    "transaction": ("transaction", "Tags Gpus Lines LineBytes", "2x2x4x16",
                    "done_valid_o done_id_o done_data_o"),
    "tiled_switch": ("tiled_switch", "Radix TilePorts Vcs Depth", "4x2x2x16",
                     "out_valid_o out_last_o out_data_o"),
}
# A block, the rule that is broken, and the changes that break it.
FAULTS = [
    ("arbiter", "no_request_starves", ("@-grant ^ grant@", "'0")),
    ("arbiter", "no_request_starves", ("@commit_i && valid_o@ ?", "valid_o")),
    ("arbiter", "grants_only_a_request", ("= @|request_i@;", "1")),
    ("allocator", "no_pair_starves", ("moving = @first_iteration_o & commit_i@", "'0")),
    ("allocator", "matches_only_ready_requests",
     ("= @output_ready_i[o]@ ? request_i[o*Radix+:Radix] & input_ready_i : '0;\n    assign", "1")),
    ("queues", "front_is_the_oldest_entry", ("data_q[@head@]", "head % 2048"),
     ("data_q[@entry@]", "entry % 2048")),
    ("queues", "says_when_it_is_full", ("= @used_q == CountWidth'(Depth)@", "0")),
    ("credit_sender", "allows_only_what_fits",
     ("<= @{1'b0, buffer_flits_i}@", "{1'b0, buffer_flits_i} + 1'b1")),
    ("credit_sender", "counts_the_flits_in_use", ("else if (@send_i@)", "send_i || flits_i == 1")),
    ("credit_receiver", "frees_what_has_left", ("freed_o + @leaving_i@;", "arriving_i")),
    ("replay_sender", "shows_what_it_keeps", ("? bodies_q[@next_place@]", "next_place % 2048"),
     ("bodies_q[@next_place@] <=", "next_place % 2048"), ("bodies_q[@head_q@]", "head_q % 2048")),
    ("replay_sender", "goes_back_when_told", ("(ack_i && @nacks_i != nacks_q@)", "0")),
    ("replay_sender", "times_out_only_when_due", ("ticks_left_q <= @timeout_i@", "timeout_i % 65536")),
    ("replay_receiver", "nacks_a_loss", ("corrupted_i ? @!missing_q@", "0")),
    ("replay_receiver", "accepts_just_the_next_sound_frame",
     ("expected_o <= @(expected_o + 1'b1)@", "(expected_o + 1'b1) % 4096")),
    ("crc32", "gives_the_crc_of_the_message", ("= @first_i@ ?", "first_i && count_i != 0")),
    ("sprayer", "deals_live_paths_in_turn", ("? turn_q[@flow_i@]", "flow_i % 512"),
     ("turn_q[@flow_i@] <=", "flow_i % 512")),
    ("resequencer", "only_the_last_cell_completes", ("? arrived_q[@slot@]", "slot % 512"),
     ("arrived_q[@slot@] <=", "slot % 512")),
    ("atomic", "gives_the_result_of_the_operation", ("= @value < old@", "$signed(value) < $signed(old)")),
    ("switch_core", "sends_only_into_room", (".room_i(@room_i@)", "'1")),
]
ALIASED = [number for number, fault in enumerate(FAULTS, 1)
           if "% 2048" in fault[2][1] or "% 512" in fault[2][1]]


def with_registers(text, module, late):
    """A wrapper that puts a register on those ports, unless 128 is added to the number of the fault."""
    header = re.search(rf"^module {module} .*?^\);$", text, re.DOTALL | re.MULTILINE)[0]
    parameters = ", ".join(f".{name}({name})" for name in re.findall(r"parameter +\w+ +(\w+)", header))
    body = '  int chosen[1];\n  initial $readmemh("fault.hex", chosen);\n'
    body += "  wire is_late = chosen[0] < 128;\n"
    for port in late:
        source, sink = (port, f"{port}_inner") if port.endswith("_i") else (f"{port}_inner", port)
        body += f"""  logic [$bits({port})-1:0] {port}_inner, {port}_q;
          always_ff @(posedge clk_i) {port}_q <= rst_ni ? {source} : '0;
          assign {sink} = is_late ? {port}_q : {source};\n"""
    ports = "".join(f".{port}({port}_inner), " for port in late)
    instance = f"  {module} #({parameters}) u_block ({ports}.*);"
    return f"{header.replace(module, 'late', 1)}\n{body}{instance}\nendmodule\n"


@pytest.fixture(scope="module")
def library(tmp_path_factory, installed):
    source = tmp_path_factory.mktemp("contracts")
    project = PROJECT + f"file(GLOB folders {RTL}/*/)\n"
    for block, (module, parameters, shape, late) in DESIGNS.items():
        text = next(RTL.rglob(f"{module}.sv")).read_text()
        if block == "switch_core":
            text = changed(text, ".room_i,", ".room_i(room_i),")
        faults = {number: fault[2:] for number, fault in enumerate(FAULTS, 1) if fault[0] == block}
        faulty = with_faults(text, faults).replace("fault = chosen[0]", "fault = chosen[0] % 128")
        (source / f"{block}.sv").write_text(faulty + with_registers(text, module, late.split()))
        project += f"""flitwise_add_rtl(late BLOCK {block} TOP late SOURCES {block}.sv PARAMETERS {parameters}
          SHAPES {shape} INCLUDE_DIRS {RTL} ${{folders}} VERILATOR_ARGS -DSYNTHESIS -Wno-fatal -Wno-lint)\n"""
    (source / "CMakeLists.txt").write_text(project)
    return build_project(source, source / "build", installed) / "late.rtl.so"


@pytest.mark.parametrize("block", DESIGNS)
def test_more_registers_meet_the_contract_and_fail_in_lockstep(block, library, tmp_path):
    verify(tmp_path, library, block, "--compare contract")
    verify(tmp_path, library, block, "--seeds 1", status=4)


@pytest.mark.parametrize("number", range(1, len(FAULTS) + 1))
def test_a_fault_breaks_its_rule(number, library, tmp_path):
    block, rule = FAULTS[number - 1][:2]
    row, = verify(tmp_path, library, block, "--compare contract --seeds 1", fault=number, status=4)
    assert row["first_mismatch"]["rule"] == rule


@pytest.mark.parametrize("number", ALIASED)
def test_lockstep_finds_a_ram_with_half_its_entries(number, library, tmp_path):
    block = FAULTS[number - 1][0]
    verify(tmp_path, library, block, "--seeds 1", fault=128)
    verify(tmp_path, library, block, "--seeds 1", fault=128 + number, status=4)


def test_a_contract_binds_into_a_design(installed, tmp_path):
    (tmp_path / "binding.sv").write_text(
        "bind rr_arbiter arbiter_contract #(.Width(Width)) u_contract (.*);\n")
    subprocess.run(["verilator", "--xml-only", "--assert", "-y", installed / "share/flitwise/contracts",
                    "--top-module", "rr_arbiter", RTL / "rr_arbiter.sv", "binding.sv",
                    installed / "share/flitwise/contracts/arbiter_contract.sv"], cwd=tmp_path, check=True)
    assert "no_request_starves" in (tmp_path / "obj_dir/Vrr_arbiter.xml").read_text()
