"""`flitwise size`, and what `describe` says of the same needs."""

import pytest

from driver import accepted_load, derived, flitwise, simulate

SMALL = {"topology.gpus": 4, "link.medium": "lpo"}
TRAFFIC = "--pattern shift --load 1 --duration 4us"
AMPLE = {"link.buffer_flits": 8192, "link.replay_frames": 256, "transaction.tags": 16384}
NEEDS = {"link.buffer_flits": "tier1.line_rate_buffer_flits", "transaction.tags": "line_rate_tags",
         "link.replay_frames": "tier1.line_rate_replay_frames"}


@pytest.mark.parametrize("key", AMPLE)
def test_the_answer_reaches_the_rate_and_one_less_does_not(key):
    answers = []
    for cable_m in (1, 20, 60):
        settings = SMALL | AMPLE | {"link.cable_m": cable_m}
        result = simulate("size ualink-72 --setting", key, TRAFFIC, settings)
        (row,) = result["rows"]
        at, below = (accepted_load("ualink-72", TRAFFIC, settings | {key: row["least"] - less})
                     for less in (0, 1))
        assert below < 0.99 * result["ample_load"] <= at == pytest.approx(row["accepted_load"])
        assert row["derived"] == derived("ualink-72", settings)[NEEDS[key]] == pytest.approx(row["least"],
                                                                                             rel=0.15)
        answers.append(row["least"])
    assert answers[0] < answers[1] < answers[2]


def test_several_settings_are_searched_with_progress():
    done = flitwise("size ualink-72 --setting link.buffer_flits link.replay_frames --reach 0.5", TRAFFIC,
                    SMALL)
    assert "50% of the rate" in done.stdout and "run 3: link.buffer_flits=" in done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines()[-2:]] == ["link.buffer_flits",
                                                                           "link.replay_frames"]


@pytest.mark.parametrize("options, message", [
    ("", "name a --setting"), ("--setting link.bufer_flits", "link.buffer_flits"),
    ("--setting routing.spread", "not a size"), ("--setting link.cable_m", "not a size"),
    ("--setting topology.gpus", "sweep it"),
    ("--setting transaction.tags --reach 2", "--reach")])
def test_refusals(options, message):
    assert message in flitwise("size crossbar", options, status=2).stderr


@pytest.mark.parametrize("system, settings, what", [
    ("sue-64", {"link.buffer_flits": 2500}, "buffers"),
    ("ualink-72", {"link.buffer_flits": 100}, "buffers"), ("ualink-72", {"transaction.tags": 100}, "tags"),
    ("ualink-72", {"link.replay_frames": 4}, "replay buffers"),
    ("fat-tree-1024", {"topology.spines": 8}, "uplinks")])
def test_describe_says_what_falls_short(system, settings, what):
    def shortfalls(changes):
        return [note for note in simulate("describe", system, changes)["notes"]
                if f"the {what} fall short" in note]
    assert shortfalls(settings) and not shortfalls({})
