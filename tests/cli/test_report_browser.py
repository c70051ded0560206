"""flitwise report, as a browser shows it."""

import csv
import json
import re
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

from driver import ROOT, flitwise
from sweeps import sweep

HOSTILE = "<img src=x onerror=window.ran=1><b>bold</b> & co.toml"
SYSTEM = "crossbar --set topology.gpus=4 --set topology.planes=4"
TRAFFIC = f"traffic {SYSTEM} --duration 2us"
LOADED = {"busiest_links", "stalls", "link_use"}


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for argument in [
        "--headless",
        "--no-sandbox",
        "--disable-background-networking",
        "--window-size=1000,900",
    ]:
        options.add_argument(argument)
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture(autouse=True)
def no_script_fails(browser):
    yield
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def show(browser, folder, *runs):
    """Opens the report of some command lines, and returns their results."""
    paths = [folder / f"{index}.json" for index in range(len(runs))]
    for run, path in zip(runs, paths):
        flitwise(run, "--json", path)
    flitwise("report", *paths, "--out", folder / "report.html")
    browser.get((folder / "report.html").as_uri())
    return [json.loads(path.read_text()) for path in paths]


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    return browser.execute_script(script, selector)


def figure_names(browser):
    return [each.get_attribute("id") for each in browser.find_elements("css selector", ".figure")]


def control(browser, figure, tag):
    return browser.find_element("xpath", f"//*[@id='{figure}']/../div[@class='controls']//{tag}")


def download(browser, folder, act):
    folder.mkdir()
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", dict(behavior="allow", downloadPath=str(folder)))
    act()
    (path,) = WebDriverWait(browser, 60, 0.05).until(
        lambda _: [path for path in folder.iterdir() if path.suffix in (".csv", ".png")]
    )
    return path


def numbers(browser, folder, figure):
    path = download(browser, folder / figure, lambda: control(browser, figure, "a").send_keys(Keys.ENTER))
    with path.open(newline="", encoding="utf-8") as file:
        return path.name, list(csv.DictReader(file))


def fits(browser):
    return browser.execute_script(
        """return [document.documentElement, ...document.querySelectorAll('.rows')].every(
        each => each.scrollWidth <= each.clientWidth)"""
    )


def test_every_figure_is_drawn_offline_with_units_and_text_stays_text(tmp_path, browser):
    system = tmp_path / "<" / "script>" / HOSTILE.replace("/", "")
    system.parent.mkdir(parents=True)
    system.write_text('format = 1\nbase = "crossbar"\n[topology]\ngpus = 4')
    runs = [
        ["traffic", system, "--load 0.3 --duration 4us"],
        ["traffic", system, "--load 0.6 --duration 4us --fault lane_down:gpu0.0@3us"],
        ["collective crossbar all_reduce -g 2 -e 64K"],
        ["run crossbar", ROOT / "traces/ring.goal"],
    ]
    for index, run in enumerate(runs):
        flitwise(*run, "--json", tmp_path / f"{index}.json")
    flitwise("report", *sorted(tmp_path.glob("*.json")), "--out", tmp_path / "report.html")

    browser.get((tmp_path / "report.html").as_uri())
    figures = browser.execute_script(
        """return Object.fromEntries([...document.querySelectorAll('.figure')].map(
        each => [each.id, {marks: each.querySelectorAll('.point, .js-line, .hm image').length,
                           axes: [...each.querySelectorAll('.xtitle, .ytitle, .cbtitle')].map(
                               title => title.textContent)}]))"""
    )
    assert {
        "waterfall",
        "hops",
        "load",
        "distribution",
        "busbw",
        "link_use",
        "stalls",
        "busiest_links",
        "goodput",
        "ranks",
    } <= set(figures)
    for name, figure in figures.items():
        assert figure["marks"] > 0 and any("(" in title for title in figure["axes"]), name
    assert system.stem in browser.find_element("tag name", "table").text
    assert system.stem in browser.find_element("id", "hops").get_attribute("textContent")
    assert browser.execute_script("return [window.ran, performance.getEntriesByType('resource').length]") == [
        None,
        0,
    ]


def test_it_begins_with_what_was_run_the_finding_the_limit_and_the_notes(tmp_path, browser):
    far = f"{TRAFFIC} --set link.cable_m=20 --set link.reach_m=4"
    light, heavy = show(browser, tmp_path, far, f"{far} --load 0.95")
    assert texts(browser, "h1") == ["Synthetic traffic on crossbar"]
    assert texts(browser, "h2")[:3] == ["What was run", "Findings", "Notes"]
    for words in ("2 runs", "topology.gpus=4", "link.cable_m=20", "differ in load (0.5 and 0.95)"):
        assert words in texts(browser, "p")[0]
    findings = browser.find_element("id", "findings").text
    assert heavy["bottleneck"]["limit"]["text"][1:] in findings
    assert "Saturated: 1 of 2 points (crossbar, load=0.95)" in findings
    for link in light["bottleneck"]["busiest_links"] + heavy["bottleneck"]["busiest_links"]:
        assert f"{link['from']} to {link['to']} ({link['utilisation']:.1%})" in findings
    assert light["notes"]
    assert all(note in browser.find_element("id", "notes").text for note in light["notes"] + heavy["notes"])

    assert len(texts(browser, "td.saturated")) == 1
    assert texts(browser, "#load .legendtext") == ["saturated"]
    drawn = browser.execute_script("return document.getElementById('load').data.map(trace => trace.x)")
    assert drawn == [[0.5, 0.95], [0.95]]


def test_goodput_names_each_fault_its_detection_and_the_recovery_of_each_run(tmp_path, browser):
    run = f"traffic {SYSTEM} --duration 12us --load 0.3 --set link.training_ns=1000"
    run += " --set transaction.recovery=retry --fault "
    several = "link_down:gpu0.3@3us+2us --fault lane_down:gpu2.0@4us --fault switch_down:switch1@8us"
    results = show(browser, tmp_path, run + several, run + "link_down:gpu1.2@6us")
    captions = texts(browser, "#goodput .textpoint")
    assert {
        "3 us, link down: gpu0.3",
        "3.5 us, detected down: gpu0.3",
        "4 us, lane down: gpu2.0",
        "4.5 us, detected degraded: gpu2.0",
        "5 us, training: gpu0.3",
        "6 us, up again: gpu0.3",
        "8 us, switch down: switch1",
        "8.5 us, detected down: gpu0.1, gpu1.1 and 2 more",
        "6 us, link down: gpu1.2",
        "6.5 us, detected down: gpu1.2",
    } <= set(captions)
    for result, first_us in zip(results, (3, 6)):
        assert f"{first_us + result['recovery_ns'] / 1000:.4g} us, goodput settled" in captions
    assert not browser.execute_script(
        """const boxes = [...document.querySelectorAll('#goodput .textpoint')].map(
            each => each.getBoundingClientRect());
        return boxes.some(a => boxes.some(
            b => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom))"""
    )
    _, rows = numbers(browser, tmp_path, "goodput")
    listed = [(float(row["Time (us)"]), row["Link or chip"]) for row in rows]
    for change in results[0]["link_changes"] + results[1]["link_changes"]:
        assert (change["time_ns"] / 1000, change["link"]) in listed


def test_every_figure_gives_its_numbers_and_bars_carry_theirs(tmp_path, browser):
    results = show(browser, tmp_path, TRAFFIC, f"{TRAFFIC} --pattern shift")
    files = {name: numbers(browser, tmp_path, name) for name in figure_names(browser)}
    assert len({name for name, rows in files.values() if rows}) == len(files) > 8
    name, rows = files["latency_ns.p99"]
    assert name == "synthetic-traffic-on-crossbar-p99-latency.csv"
    tails = [result["latency_ns"]["p99"] for result in results]
    assert [float(row["P99 latency (ns)"]) for row in rows] == tails
    for shown, tail in zip(texts(browser, "[id='latency_ns.p99'] .bartext"), tails, strict=True):
        assert float(shown.replace(",", "")) == pytest.approx(tail, abs=0.5)
    sums = [float(text.replace(",", "")) for text in texts(browser, "#hops .annotation-text")]
    assert sums == pytest.approx([result["latency_ns"]["mean"] for result in results], rel=0.01)

    links = [link for result in results for link in result["bottleneck"]["busiest_links"]]
    assert texts(browser, "#busiest_links .legendtext") == list(links[0]["use"])
    for row, link in zip(files["busiest_links"][1], links, strict=True):
        assert row["Link"] == f"{link['from']} to {link['to']}"
        assert {use: float(row[f"{use} (%)"]) / 100 for use in link["use"]} == pytest.approx(link["use"])


def test_menus_work_by_keyboard_and_pictures_are_named_after_the_choice(tmp_path, browser):
    show(browser, tmp_path, "latency crossbar", "latency crossbar --op store")
    before = texts(browser, "#waterfall .bartext")
    control(browser, "waterfall", "a").send_keys(Keys.SHIFT, Keys.TAB)
    ActionChains(browser).send_keys(Keys.ARROW_DOWN).perform()
    WebDriverWait(browser, 60, 0.05).until(lambda _: texts(browser, "#waterfall .bartext") != before)
    assert "op=store" in texts(browser, "#waterfall .gtitle")[0]
    by_key = ActionChains(browser).send_keys(Keys.TAB, Keys.TAB, Keys.ENTER).perform
    camera = "document.querySelector('#waterfall .modebar-btn').click()"
    for folder, act in [("key", by_key), ("camera", lambda: browser.execute_script(camera))]:
        picture = download(browser, tmp_path / folder, act)
        assert picture.name.endswith("-latency-stage-by-stage-crossbar-op-store.png")
        assert picture.read_bytes().startswith(b"\x89PNG")


def test_long_labels_leave_plots_their_size_and_stay_whole_and_harmless_in_csv(tmp_path, browser):
    study = 'command = "traffic"\nsystem = "crossbar"\nseeds = 2\n[options]\nduration = "1us"\n'
    study += "topology.gpus = 4\n[vary]\nload = [0.2, 0.95]\n"
    sizes = []
    for label in ("a", "=1+1 " + "of many words " * 12 + "x" * 90):
        sweep(tmp_path, study + f'[[case]]\nlabel = "{label}"\n[[case]]\nlabel = "b"\nop = "load"')
        browser.get((tmp_path / "out/report.html").as_uri())
        assert fits(browser)
        sizes.append(
            browser.execute_script(
                """const area = id => document.querySelector(`#${id} .nsewdrag`).getBoundingClientRect();
                return [area('load').width, area('load').height, area('goodput').width, area('hops').width]"""
            )
        )
    assert sizes[1] == pytest.approx(sizes[0], rel=0.05)
    assert numbers(browser, tmp_path, "load")[1][0]["Series"] == f"'{label}"


@pytest.mark.parametrize(
    "run, figures, column, finding",
    [
        ("latency crossbar", {"waterfall"}, "Mean latency (ns)", "An operation takes"),
        (
            TRAFFIC,
            LOADED | {"goodput", "waterfall", "distribution"},
            "Accepted load (share of line rate)",
            "of the line rate",
        ),
        (
            "collective crossbar all_reduce -g 2 -b 512 -e 64K",
            LOADED | {"rows.time_us", "busbw"},
            "Bus bandwidth (GB/s)",
            "us at 64 KiB",
        ),
        (
            "moe crossbar -g 8 --tokens 2 --hidden 256",
            LOADED | {"rows.time_us", "goodput"},
            "Time in the fabric (us)",
            "Dispatch and combine take",
        ),
        ("verify --block crc32 --shape 8 --seeds 1 --cycles 100", set(), "Mismatches", "In 100 cycles of"),
    ],
    ids=["latency", "traffic", "collective", "moe", "verify"],
)
def test_a_command_has_its_own_figures_and_columns_in_words(run, figures, column, finding, tmp_path, browser):
    show(browser, tmp_path, run)
    assert set(figure_names(browser)) == figures
    assert finding in browser.find_element("id", "findings").text
    columns = texts(browser, "th")
    assert column in columns and fits(browser)
    assert any("load" in title for title in columns) == run.startswith("traffic")
    assert any("latency" in title for title in columns) == run.startswith(("traffic", "latency"))
    titles = texts(browser, "th, .xtitle, .ytitle, .gtitle")
    assert [title for title in titles if re.search(r"_|[a-z]\.[a-z]", title)] == []
    if "busbw" in figures:
        sizes = ["512 B", *(f"{2**power} KiB" for power in range(7))]
        assert texts(browser, "#busbw .xtick") == texts(browser, "td:nth-child(2)") == sizes
