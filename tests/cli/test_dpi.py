"""The model as a reference behind DPI-C: the example, and the C functions on their own."""

import ctypes
import subprocess

import pytest

from own_rtl import build_project

OK, BAD_CALL, FAILED = 0, 2, 4


class Link:
    def __init__(self, installed, *shape):
        self.library = ctypes.CDLL(installed / "lib" / "libflitwise_dpi.so")
        self.library.flitwise_link_new.restype = ctypes.c_void_p
        self.library.flitwise_link_message.restype = self.library.flitwise_link_rule.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p(self.library.flitwise_link_new(*(shape or (2, 16, 128)), 1))

    def __getattr__(self, name):
        return lambda *arguments: getattr(self.library, f"flitwise_link_{name}")(self.handle, *arguments)

    def configure(self, **settings):
        return max(self.set(name.encode(), ctypes.c_double(value)) for name, value in settings.items())


def test_the_example_passes_and_catches_the_early_credit(installed, tmp_path):
    build = build_project(installed / "share/flitwise/examples/dpi_link", tmp_path, installed)
    done = subprocess.run(["ctest", "--output-on-failure"], cwd=build, capture_output=True, text=True)
    assert "0 tests failed out of 2" in done.stdout


def test_the_library_brings_no_simulator_of_its_own(installed):
    needs = subprocess.run(["ldd", installed / "lib/libflitwise_dpi.so"], capture_output=True,
                           text=True).stdout
    assert "libstdc++" in needs and "systemc" not in needs


def test_a_broken_rule_is_named_and_stays(installed):
    link = Link(installed)
    assert link.end_cycle(0, 0, 0) == OK
    link.take(1)
    assert [link.end_cycle(0, 0, 0), link.end_cycle(0, 0, 0), link.verdict()] == [FAILED] * 3
    assert link.rule() == b"takes_only_an_offer" and b"seed 1, cycle 1" in link.message()


def test_a_design_that_has_done_nothing_does_not_pass(installed):
    link = Link(installed)
    assert (link.end_cycle(0, 0, 0), link.count(b"cycles"), link.count(b"nothing")) == (OK, 1, -1)
    assert link.verdict() == FAILED and b"not tested" in link.message()


@pytest.mark.parametrize("shape, settings, named", [
    ((17, 16, 128), {"load": 1}, "1 to 16 channels"),
    ((), {"eror_rate": 0.1}, "error_rate"),
    ((), {"error_rate": 2}, "a chance from 0 to 1"),
    ((), {"delay": 2.5}, "a whole number"),
    ((), {"sequence_mask": 15}, "under half"),
    ((), {"frame_capacity": 60000}, "max_bytes must be"),
])
def test_bad_settings_are_refused_by_name(shape, settings, named, installed):
    link = Link(installed, *shape)
    link.configure(**settings)
    assert link.end_cycle(0, 0, 0) == BAD_CALL and named in link.message().decode()


def test_only_chances_change_without_a_reset(installed):
    link = Link(installed)
    link.end_cycle(0, 0, 0)
    link.reset()
    assert (link.configure(delay=40), link.end_cycle(0, 0, 0), link.configure(load=1)) == (OK, OK, OK)
    assert link.configure(delay=50) == BAD_CALL


def test_a_training_may_be_asked_for_before_the_settings(installed):
    link = Link(installed)
    link.retrain()
    assert link.configure(sequence_mask=255) == OK
