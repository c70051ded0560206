"""The HTML of a report's parts. Every text that comes in is escaped here."""

import base64
import json
from collections.abc import Sequence
from html import escape, unescape

import plotly.graph_objects as go

from .drawing import Chart
from .runs import csv_of
from .words import file_stem

STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; color: #222; max-width: 1150px; margin: 0 auto; padding: 0 1em }
h1, p, li, dt, dd, caption, td:first-child, .failed td { overflow-wrap: anywhere }
h2 { margin: 1.1em 0 .3em } p, ul, dl { margin: .4em 0 } dt { font-weight: 600 } dd { margin: 0 0 .5em 1.5em }
.aside { color: #555; font-size: 13px } summary { cursor: pointer }
.rows { overflow: auto; max-height: 40em; margin-bottom: 1em }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding: .3em 0 }
th, td { padding: .3em .5em; border-bottom: 1px solid #ddd; text-align: right }
th { position: sticky; top: 0; background: #fff; vertical-align: bottom }
th:first-child, td:first-child, .failed td, .failed th { text-align: left } td:first-child { min-width: 10em }
td small { display: block }
.failed td, .saturated { color: #a00 } .failed td { min-width: 5em }
section { border-top: 1px solid #ddd; margin-top: 1em }
.controls { display: flex; flex-wrap: wrap; gap: .5em 1em; align-items: center; margin-top: .5em;
  font-size: 13px }
.controls a { margin-left: auto } .controls select { max-width: min(50em, 80vw) }
"""
# Plotly's own menus and buttons take no keys, so the page has its own.
SCRIPT = """
function draw(plot, figure, stem, choices) {
  const image = {filename: stem, width: null, height: null};
  const config = () => ({responsive: true, displaylogo: false, toImageButtonOptions: {...image}});
  const menu = plot.parentNode.querySelector('select'), button = plot.parentNode.querySelector('button');
  if (menu) image.filename = `${stem}-${choices[0].stem}`;
  Plotly.newPlot(plot, figure.data, figure.layout, config());
  button?.addEventListener('click', () => Plotly.downloadImage(plot, {...image}));
  menu?.addEventListener('change', () => {
    const choice = choices[menu.selectedIndex];
    image.filename = `${stem}-${choice.stem}`;
    Plotly.update(plot, ...choice.args);
    Plotly.react(plot, plot.data, plot.layout, config());
  });
}
"""


def page_html(title: str, body: str) -> str:
    from plotly.offline import get_plotlyjs  # slow to load, and not needed to refuse bad input

    return (
        f'<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<link rel="icon" href="data:,">\n<style>{STYLE}</style>\n<script>{get_plotlyjs()}</script>'
        f"<script>{SCRIPT}</script></head><body>\n{body}\n</body></html>\n"
    )


def element(tag: str, text: object, kind: str = "") -> str:
    opening = f'{tag} class="{kind}"' if kind else tag
    return f"<{opening}>{escape(str(text))}</{tag}>"


def table_html(caption: str, head: Sequence[str], rows: Sequence[Sequence[object]], kind: str = "") -> str:
    def cell(value: object) -> str:
        mean, sign, spread = str(value).partition(" ± ")
        opening = '<td class="saturated">' if str(value).endswith(", saturated") else "<td>"
        return opening + escape(mean) + (element("small", sign + spread) if sign else "") + "</td>"

    lines = ["".join(element("th", title) for title in head), *("".join(map(cell, row)) for row in rows)]
    body = element("caption", caption) + "".join(f"<tr>{line}</tr>\n" for line in lines)
    return f'<div class="rows {kind}" tabindex="0"><table>{body}</table></div>'


def menu_of(figure: go.Figure) -> list[go.layout.updatemenu.Button]:
    return [button for menu in figure.layout.updatemenus for button in menu.buttons]


def figure_html(name: str, figure: go.Figure, stem: str = "figure") -> str:
    content = json.loads(figure.to_json())
    content["layout"].pop("updatemenus", None)
    choices = [dict(stem=file_stem(unescape(button.label)), args=button.args) for button in menu_of(figure)]
    arguments = json.dumps([content, stem, choices], separators=(",", ":")).replace("<", "\\u003c")
    return (
        f'<div class="figure" id="{escape(name)}"></div>'
        f"<script>draw(document.currentScript.previousSibling, ...{arguments})</script>"
    )


def chart_html(name: str, chart: Chart, report_title: str) -> str:
    """The figure under its menu and its downloads, which are named after the report and the figure."""
    title = unescape(chart.figure.layout.title.text.partition("<br>")[0])
    stem = "-".join(filter(None, map(file_stem, (report_title, title))))
    options = "".join(element("option", unescape(button.label)) for button in menu_of(chart.figure))
    menu = f'<label>Run <select autocomplete="off">{options}</select></label>' if options else ""
    numbers = base64.b64encode(csv_of(chart.numbers).encode(errors="replace")).decode()
    return (
        f'<section aria-label="{escape(title)}"><div class="controls">{menu}'
        f'<a download="{escape(stem)}.csv" href="data:text/csv;base64,{numbers}">Download CSV</a>'
        f'<button type="button">Download PNG</button></div>{figure_html(name, chart.figure, stem)}</section>'
    )
