"""The first seeds of the properties. scripts/properties runs many more."""

import pytest

from properties.endings import check_ending
from properties.speedups import check_speedup


@pytest.mark.parametrize("seed", range(60))
def test_every_operation_ends_and_only_lost_ones_fail(seed, tmp_path):
    assert check_ending(seed, tmp_path)["operations"] > 0


@pytest.mark.parametrize("seed", range(40))
def test_faster_hardware_is_not_slower(seed, tmp_path):
    assert check_speedup(seed, tmp_path)["runs"] == 1
