"""The Debian package, unpacked far from the checkout."""

import os
import subprocess
from pathlib import Path

import pytest

from driver import BINARY, ROOT, flitwise
from sweeps import QUICK


def run(*words, **keywords):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True, **keywords).stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    run("cpack", "-B", folder, cwd=Path(BINARY).parents[1])
    (archive,) = folder.glob("*.deb")
    run("dpkg-deb", "--extract", archive, folder / "root")
    return archive, folder / "root/usr"


def test_it_names_its_dependencies_and_nothing_of_the_checkout(package):
    archive, prefix = package
    depends = run("dpkg-deb", "--field", archive, "Depends")
    assert all(
        name in depends for name in ["libsystemc", "libcsv", "libpugixml", "zlib1g", "python3-distributed"]
    )
    assert {path.stem for path in (prefix / "include").rglob("*.h")} == {
        "platform", "types", "settings", "policy", "component", "phy", "link", "transaction", "switch", "gpu",
        "dpi"}
    for path in filter(Path.is_file, prefix.rglob("*")):
        assert path.resolve().is_relative_to(prefix)
        assert path.suffix not in (".cmake", ".py") or str(ROOT) not in path.read_text(), path
    assert str(ROOT) not in run(
        "readelf", "--dynamic", prefix / "bin/flitwise", prefix / "lib/libflitwise.so"
    )


def test_its_commands_work_from_another_folder(package, tmp_path):
    program = package[1] / "bin/flitwise"
    (tmp_path / "study.toml").write_text(QUICK)
    run(program, "latency", "hgx-h100", "--json", "a.json", cwd=tmp_path)
    run(
        program,
        "run",
        "hgx-h100",
        package[1] / "share/flitwise/traces/ping_pong.csv",
        "--json",
        "b.json",
        cwd=tmp_path,
    )
    run(program, "sweep", "study.toml", "--out", "out", cwd=tmp_path)
    run(program, "report", "a.json", "b.json", "out", "--out", "all.html", cwd=tmp_path)
    assert "Latency against load" in (tmp_path / "all.html").read_text()


def test_another_project_links_the_library(package, tmp_path):
    prefix = package[1]
    run(
        "cmake", "-S", prefix / "share/flitwise/examples/tlm", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}"
    )
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "tlm_example") == run(Path(BINARY).with_name("tlm_example"))


@pytest.mark.parametrize("name", ["link_pair", "one_switch", "own_policy"])
def test_an_example_is_short_and_passes_its_own_tests(package, tmp_path, name):
    source = package[1] / "share/flitwise/examples" / name
    assert sum(len(path.read_text().splitlines()) for path in source.iterdir()) < 150
    run("cmake", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={package[1]}")
    run("cmake", "--build", tmp_path)
    run("ctest", "--test-dir", tmp_path, "--no-tests=error")


def test_the_released_example_still_builds_and_runs(package, tmp_path):
    source = ROOT / "tests/released/examples/tlm"
    run("cmake", "-S", source, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={package[1]}")
    run("cmake", "--build", tmp_path)
    assert "the counter holds 200\n" in run(tmp_path / "tlm_example")


def test_an_interpreter_that_cannot_run_is_named():
    done = flitwise(
        "report x.json --out /dev/null", status=2, env=os.environ | {"FLITWISE_PYTHON": "no-such-python"}
    )
    assert "no-such-python" in done.stderr
