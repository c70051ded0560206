"""The report: one HTML file that needs no network."""

import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from .catalogue import VIEWS, charts
from .drawing import MOST_SERIES
from .files import InputError, spare_inputs, write_atomically
from .findings import comparison, finding, heading, own_designs, strain, subject, what_was_run
from .markup import chart_html, element, page_html, table_html
from .runs import Run, by_command, points_of
from .summary import summary
from .words import counted

OPEN_FINDINGS = 6  # of more points, only the few under most strain are unfolded


def notes_of(runs: list[Run]) -> dict[str, str]:
    """Each note once, with the runs that have it."""
    names: dict[str, dict[str, None]] = {}
    for run in runs:
        for note in run.notes:
            names.setdefault(note, {})[run.name] = None
    points = len({run.name for run in runs})
    return {note: "all runs" if len(its) == points else "; ".join(its) for note, its in names.items()}


def findings_html(runs: list[Run]) -> Iterator[str]:
    for its in by_command(runs).values():
        if sentences := comparison(its):
            yield f"<ul>{''.join(element('li', sentence) for sentence in sentences)}</ul>"
        points = points_of(its)
        terms = {name: element("dt", name) + element("dd", finding(seeds)) for name, seeds in points.items()}
        shown = list(points)
        if len(points) > OPEN_FINDINGS:
            shown = sorted(points, key=lambda name: strain(points[name]), reverse=True)[: OPEN_FINDINGS // 2]
        yield f"<dl>{''.join(map(terms.pop, shown))}</dl>"
        if terms:
            label = element("summary", f"The other {len(terms)} points")
            yield f"<details>{label}<dl>{''.join(terms.values())}</dl></details>"
    if failed := [
        [run.title, run.seed, run.status, "; ".join(run.problems) or run.error]
        for run in runs
        if run.status != "ok"
    ]:
        caption = f"{len(failed)} of {counted(len(runs), 'run')} did not end well"
        yield table_html(caption, ["Run", "Seed", "Status", "Cause"], failed, "failed")


def text_html(runs: list[Run], notes: dict[str, str]) -> Iterator[str]:
    groups, points = by_command(runs), points_of(runs)
    if groups:
        yield "<h2>What was run</h2>"
        yield from (element("p", what_was_run(its)) for its in groups.values())
    for system, settings in own_designs([run for run in runs if run.result]).items():
        yield f"<details>{element('summary', f'Settings of {system}')}{element('p', settings)}</details>"
    yield f'<h2>Findings</h2><div id="findings">{"".join(findings_html(runs))}</div>'
    if notes:
        yield '<h2>Notes</h2><ul id="notes">'
        for note, names in notes.items():
            yield f"<li>{element('span', note)} {element('span', f'({names})', 'aside')}</li>"
        yield "</ul>"
    if groups:
        yield "<h2>Runs side by side</h2>"
        yield from (table_html(subject(its), *summary(command, its)) for command, its in groups.items())
    if any(seeds[1:] for seeds in points.values()):
        yield element(
            "p",
            "Tables and curves give means over seeds, or for verify sums. ± and error bars are 95% "
            "confidence intervals. Limits, links and the other figures are those of one seed.",
            "aside",
        )
    if len(points) > MOST_SERIES:
        yield element("p", f"Figures that show single runs have {MOST_SERIES} of the {len(points)} points.")


def report(runs: list[Run], out: str | Path, title: str = "", metrics: Sequence[str] = ()) -> None:
    """Without a title, it is named after what was run. Also prints the notes of the runs on stderr."""
    spare_inputs([Path(out)], {source for run in runs for source in run.sources})
    try:
        title, notes, drawn = title or heading(runs), notes_of(runs), charts(runs, metrics)
        parts = [element("h1", title), *text_html(runs, notes)]
        parts += [chart_html(name, chart, title) for name, chart in drawn.items()]
    except (LookupError, TypeError, AttributeError, ValueError, ArithmeticError) as error:
        raise InputError(f"a result is damaged: {error!r}") from error
    for note, names in notes.items():
        print(f"note: {note} ({textwrap.shorten(names, 100, placeholder=' ...')})", file=sys.stderr)
    write_atomically(Path(out), page_html(title, "\n".join(parts)))
    for metric in metrics:
        if metric in drawn or not any(run.result for run in runs):
            continue
        if metric not in VIEWS:
            raise InputError(f"plot: no result has a number under '{metric}'; see the columns of results.csv")
        print(f"note: plot: no result has data for the figure '{metric}'", file=sys.stderr)
