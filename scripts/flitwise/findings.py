"""What was run and what it found, in sentences. Each function takes runs of one command, with results."""

from collections import Counter

from .catalogue import loads_the_fabric, sizes_of
from .curves import Mean
from .events import events_of
from .labels import MOST_OF_A_FILE, Request
from .runs import Json, Run, by_command, points_of
from .words import capitalised, counted, in_sentence, is_number, listed, name_of, number_text, size_text
from .words import title_of_key, value_text, without_unit

SUBJECTS = {
    "latency": "latency of single operations",
    "traffic": "synthetic traffic",
    "run": "replay of a trace",
    "collective": "collective",
    "moe": "dispatch and combine of an MoE layer",
    "step": "step of a model",
    "verify": "check of RTL against its models",
}
# The columns by which points are compared, and their units.
HEADLINES = {
    "latency": {"latency_ns.mean": "ns"},
    "traffic": {"throughput.gbyte_per_s_per_gpu": "GB/s", "latency_ns.p99": "ns"},
    "run": {"time_ns": "ns"},
    "collective": {"rows.busbw_gbyte_per_s": "GB/s"},
    "moe": {"rows.time_us": "us"},
    "step": {"step.time_us": "us", "step.tokens_per_s_per_gpu": "tokens/s"},
}
# Options that say what ran, even where the user left them out.
TELLING_DEFAULTS = ("pattern", "op", "bytes", "load", "duration", "tokens", "hidden", "top-k", "routing")


def subject(runs: list[Run]) -> str:
    command = runs[0].command
    if command == "verify":
        return capitalised(SUBJECTS[command])
    configs = [run.result["config"] for run in runs]
    names = listed((its["options"]["name"] for its in configs if "name" in its.get("options", {})), 3)
    systems = listed((its["system"] for its in configs), 4)
    return capitalised(f"{SUBJECTS.get(command, command)} {names}".strip()) + f" on {systems}"


def heading(runs: list[Run]) -> str:
    groups = list(by_command(runs).values())
    return subject(groups[0]) if len(groups) == 1 else "Flitwise"


def shared(choices: list[Json]) -> Json:
    return {key: value for key, value in choices[0].items() if all(its.get(key) == value for its in choices)}


def given_settings(runs: list[Run]) -> Json:
    """Those that all of the runs were given."""
    requests = [Request.of(run.result) for run in runs]
    return shared([{key: request.setting(key) for key in request.given or ()} for request in requests])


def own_designs(runs: list[Run]) -> dict[str, str]:
    """The given settings of each system that has too many for a sentence."""
    systems: dict[str, list[Run]] = {}
    for run in runs:
        systems.setdefault(Request.of(run.result).system, []).append(run)
    settings = {system: given_settings(its) for system, its in systems.items()}
    return {system: name_of(its) for system, its in settings.items() if len(its) > MOST_OF_A_FILE}


def what_was_run(runs: list[Run]) -> str:
    def options(run: Run) -> Json:
        request = Request.of(run.result)
        defaults = {key: request.defaults[key] for key in TELLING_DEFAULTS if key in request.defaults}
        return {key: value for key, value in (defaults | request.options).items() if key != "name"}

    points = len(points_of(runs))
    count = counted(len(runs), "run") + (f" of {counted(points, 'point')}" if points < len(runs) else "")
    settings = given_settings(runs)
    common = shared(list(map(options, runs))) | (settings if len(settings) <= MOST_OF_A_FILE else {})
    text = f"{subject(runs)}: {count}" + (f", with {name_of(common)}." if common else ".")
    labels = [run.choices for run in runs]
    varied = [
        f"{key} ({listed(value_text(key, its.get(key, 'not given')) for its in labels)})"
        for key in dict.fromkeys(key for its in labels for key in its)
        if any(its.get(key) != labels[0].get(key) for its in labels)
    ]
    return text + (f" They differ in {listed(varied, 8)}." if varied else "")


def mean_of(seeds: list[Run], key: str, size: int | None = None) -> float | None:
    """Of a collective at one size, and of an MoE layer over its dispatch and combine together."""
    rows = [row for run in seeds for row in run.rows() if is_number(row.get(key))]
    if seeds[0].command == "moe" and key.startswith("rows."):
        phases = [row[key] for row in rows if row["rows.phase"] in ("dispatch", "combine")]
        return sum(phases) / len(seeds) if phases else None
    rows = [row for row in rows if size is None or row.get("rows.size_bytes") == size]
    return Mean.of(rows, key).value if rows else None


def comparison(runs: list[Run]) -> list[str]:
    """Of the points with each other."""
    points = points_of(runs)
    if len(points) < 2:
        return []
    shared_sizes = set.intersection(*(sizes_of(seeds) for seeds in points.values()))
    size = max(shared_sizes or sizes_of(runs), default=None)
    sentences = []
    for key, unit in HEADLINES.get(runs[0].command, {}).items():
        means = {name: mean for name, its in points.items() if (mean := mean_of(its, key, size)) is not None}
        if len(means) < 2:
            continue
        what = without_unit(title_of_key(key)) + (f" at {size_text(size)}" if size else "")
        least, most = (pick(means, key=means.__getitem__) for pick in (min, max))
        low, high = (f"{number_text(means[name])} {unit}" for name in (least, most))
        span = f"is {low} at each point" if low == high else f"ranges from {low} ({least}) to {high} ({most})"
        sentences.append(f"{what} {span}.")
    if runs[0].command == "traffic":
        full = [name for name, seeds in points.items() if any(run.saturated for run in seeds)]
        count = f"Saturated: {len(full)} of {len(points)} points ({listed(full, 4, '; ')})."
        sentences.append(count if full else "No point is saturated.")
    limits = [typical(seeds).result.get("bottleneck", {}).get("limit") for seeds in points.values()]
    if resources := Counter(limit["resource"] for limit in limits if limit):
        counts = (f"{resource} at {counted(count, 'point')}" for resource, count in resources.most_common())
        sentences.append(f"The limit is {listed(counts, 6, '; ')}.")
    return sentences


def typical(seeds: list[Run]) -> Run:
    """The first seed, or the first that explains why its point is marked."""
    return next((run for run in seeds if run.saturated), seeds[0])


def strain(seeds: list[Run]) -> tuple[bool, bool, float]:
    """Orders points by whether they are saturated, whether they have a limit, and their busiest link."""
    run = typical(seeds)
    bottleneck = run.result.get("bottleneck", {})
    busiest = max((link["utilisation"] for link in bottleneck.get("busiest_links", [])), default=0)
    return run.saturated, bool(bottleneck.get("limit")), busiest


def outcome(seeds: list[Run]) -> str:
    def mean(key: str, size: int | None = None) -> str:
        value = mean_of(seeds, key, size)
        return "unknown" if value is None else number_text(value)

    run = typical(seeds)
    if run.command == "verify":
        blocks = [block for its in seeds for block in its.result["blocks"]]
        wrong = [f"{block['name']} {block['shape']}" for block in blocks if block["mismatches"]]
        cycles = counted(sum(block["cycles"] for block in blocks), "cycle")
        checked = f"{cycles} of {counted(len({block['name'] for block in blocks}), 'block')}"
        return f"In {checked}, " + (f"{listed(wrong)} had mismatches." if wrong else "there is no mismatch.")
    if not run.result["ops"]["completed"] and run.status != "ok":
        return "No operation completed."
    if run.command == "traffic":
        return (
            f"{'Saturated: it' if run.saturated else 'It'} carries {mean('throughput.accepted_load')} of the "
            f"line rate ({mean('throughput.gbyte_per_s_per_gpu')} GB/s per GPU) of "
            f"{mean('throughput.offered_load')} offered. Mean latency is {mean('latency_ns.mean')} ns, "
            f"and P99 {mean('latency_ns.p99')} ns."
        )
    if run.command == "latency":
        stages: Counter[str] = Counter()
        for row in run.result["path"]:
            stages[row["stage"].replace("_", " ")] += row["ns"]
        largest = listed(f"{stage} ({number_text(ns)} ns)" for stage, ns in stages.most_common(3))
        parts = f" Its largest parts are {largest}." if largest else ""
        return f"An operation takes {mean('latency_ns.mean')} ns.{parts}"
    if sizes := sorted(sizes_of(seeds)):
        ends = sizes[0], sizes[-1]
        times = listed(f"{mean('rows.time_us', size)} us at {size_text(size)}" for size in ends)
        return f"It takes {times}, where bus bandwidth is {mean('rows.busbw_gbyte_per_s', sizes[-1])} GB/s."
    if run.command == "step" and run.result["step"]:
        return (
            f"The step takes {mean('step.time_us')} us, or {mean('step.tokens_per_s_per_gpu')} tokens/s per "
            f"GPU. Exposed communication is {mean('step.exposed_share')} of it. Compute is a roofline."
        )
    if run.command == "moe":
        return f"Dispatch and combine take {mean('rows.time_us')} us together."
    return f"It {'completes' if run.status == 'ok' else 'ends'} after {mean('time_ns')} ns."


def limit_of(run: Run) -> list[str]:
    bottleneck = run.result.get("bottleneck", {})
    sentences = []
    if limit := bottleneck.get("limit"):
        sentences.append(capitalised(limit["text"]))
    if not loads_the_fabric(run) or run.command == "step":  # whose links were busy only with single calls
        return sentences
    if "limit" in bottleneck and not limit:
        sentences.append("No resource of the fabric limits it.")
    elif not limit and (wait := bottleneck.get("main_wait")):
        sentences.append(f"The main wait is {number_text(wait['ns'])} ns for {in_sentence(wait['cause'])}.")
    if links := bottleneck.get("busiest_links"):
        busy = listed(f"{link['from']} to {link['to']} ({link['utilisation']:.1%})" for link in links)
        sentences.append(f"The busiest {'links are' if links[1:] else 'link is'} {busy}.")
    return sentences


def faults_and_failures(run: Run) -> list[str]:
    faults, sentences = [event for event in events_of(run.result) if event.phase == "fault"], []
    if struck := [
        f"{fault.what} ({listed(fault.places, 3)}) at {number_text(fault.time_ns / 1000)} us"
        for fault in faults
    ]:
        sentences.append(f"Faults: {listed(struck, 4, '; ')}.")
    if (recovery_ns := run.result.get("recovery_ns")) is not None:
        sentences.append(f"Goodput settled {number_text(recovery_ns / 1000)} us after the first fault.")
    if failed := run.result.get("ops", {}).get("failed"):
        sentences.append(f"{counted(failed, 'operation')} failed.")
    return sentences


def finding(seeds: list[Run]) -> str:
    """Of one point."""
    return " ".join([outcome(seeds), *limit_of(typical(seeds)), *faults_and_failures(typical(seeds))])
