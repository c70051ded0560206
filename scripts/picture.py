"""The pictures of the manual: figures, turned into PNG files by Chromium."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import plotly.graph_objects as go

from flitwise import figures, sweep
from flitwise.files import replace_file
from flitwise.markup import figure_html, page_html
from flitwise.study import read_study

ROOT = Path(__file__).resolve().parents[1]
PICTURES = ROOT / "docs" / "pictures"
WIDTH = 1000


def save_picture(figure: go.Figure, path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        page, shot = Path(folder) / "figure.html", Path(folder) / "figure.png"
        body = figure_html("figure", figure) + "<style>.modebar { display: none }</style>"
        page.write_text(page_html(path.stem, body), encoding="utf-8")
        sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []  # Chromium has none for root
        subprocess.run(
            [
                "chromium",
                "--headless",
                *sandbox,
                "--hide-scrollbars",
                "--disable-background-networking",
                f"--user-data-dir={folder}",
                f"--window-size={WIDTH},{figure.layout.height}",
                f"--screenshot={shot}",
                page.as_uri(),
            ],
            check=True,
            capture_output=True,
        )
        replace_file(path, shot.read_bytes())


def draw_studies(build: Path, names: list[str]) -> None:
    """A study's picture is the first figure of its report."""
    for name in names or sorted(path.stem for path in (ROOT / "scripts" / "studies").glob("*.toml")):
        study = ROOT / "scripts" / "studies" / f"{name}.toml"
        print(f"== {name}", file=sys.stderr)
        runs = sweep(study, build / "studies" / name, program=build / "bin" / "flitwise")
        save_picture(next(iter(figures(runs, read_study(study).plotted).values())), PICTURES / f"{name}.png")


if __name__ == "__main__":
    draw_studies(Path(sys.argv[1]), sys.argv[2:])
