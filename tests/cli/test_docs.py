"""The manual is true: its commands run, its links and paths exist, and its generated page is current."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from driver import BINARY, HANG_S, ROOT, flitwise

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = re.findall(r"^  (\w+) ", flitwise("--help").stdout.partition("Subcommands:")[2], re.MULTILINE)


def commands_of(page):
    """The lines of its sh blocks that run the program, each after the variables that were set before it.

    A comment may give the exit status.
    """
    variables = ""
    for block in re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL):
        for line in re.findall(r'^\w+="[^"]*"|.+', block.replace("\\\n", ""), re.MULTILINE):
            if re.match(r'\w+="', line):
                variables += line + "\n"
            elif re.match(r"(.*\| )?flitwise |scripts/run [a-z]", line):
                yield variables + line.replace("scripts/run ", "flitwise ")


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(commands_of(page))], ids=lambda page: page.name
)
def test_the_commands_of_a_page_run(page, tmp_path):
    shutil.copytree(ROOT / "traces", tmp_path / "traces")
    shutil.copytree(ROOT / "scripts/studies", tmp_path / "scripts/studies")
    for name, text in re.findall(
        r"^```toml\n# (\S+\.toml)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL
    ):
        (tmp_path / name).write_text(text)
    for line in commands_of(page):
        done = subprocess.run(
            line,
            shell=True,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=HANG_S,
            env=os.environ | {"PATH": f"{Path(BINARY).parent}:{os.environ['PATH']}"},
        )
        stated = re.search(r"# .*exit status (\d)", line)
        assert done.returncode == (int(stated[1]) if stated else 0), f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
            ], anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_sources_that_a_page_names_exist(page):
    paths = re.findall(r"`((?:models|rtl|scripts|testbench|tests)/[a-z_/.*-]+)[` ]", page.read_text())
    assert [path for path in paths if not any(ROOT.glob(path))] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_the_page_of_settings_is_current():
    assert (ROOT / "docs/settings.md").read_text().endswith(flitwise("settings").stdout)


def test_every_command_has_an_example_and_is_in_the_manual():
    assert {"latency", "sweep", "verify"} < set(COMMANDS)
    for command in COMMANDS:
        assert f"Example:\n  flitwise {command}" in flitwise(command, "--help").stdout
        assert f"`flitwise {command}" in (ROOT / "docs/commands.md").read_text()
