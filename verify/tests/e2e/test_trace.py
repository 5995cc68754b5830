"""The timeline of trace.file."""

import json
from collections import Counter, defaultdict

import pytest

RUN = ["run", "channel", "grid.nx=40", "grid.ny=80", "grid.nz=3", "trace.file=trace.json"]


def read(halocline):
    return json.loads((halocline.directory / "trace.json").read_text())


def assert_nested(slices):
    """Perfetto drops a slice that straddles the end of another in its row."""
    ends = []
    for event in sorted(slices, key=lambda e: (e["ts"], -e["dur"])):
        start, end = event["ts"], event["ts"] + event["dur"]
        assert 0 <= start <= end
        ends = [later for later in ends if later > start + 1e-3]
        assert not ends or end <= ends[-1] + 1e-3
        ends.append(end)


@pytest.mark.parametrize("backend", ["cpu", "emulated"])
def test_each_rank_has_its_streams_and_messages(halocline, backend):
    halocline(*RUN, "time.steps=4", f"device.backend={backend}", ranks=2, expect=0)
    events = read(halocline)["traceEvents"]
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    rows = defaultdict(list)
    for event in events:
        if event["ph"] == "X":
            rows[event["pid"] - 1, names[event["pid"], event["tid"]]].append(event)
    for rank in (0, 1):
        seen = {row: Counter(e["name"] for e in rows[rank, row]) for row in set(names.values())}
        assert seen["host"]["step"] == 3  # the first is the warm-up
        assert seen["compute stream"]["momentum"] >= 3
        assert seen["halo stream"]["halo pack"] >= 9
    for slices in rows.values():
        assert_nested(slices)

    begun = {(e["pid"], e["id2"]["local"]): e for e in events if e["ph"] == "b"}
    ended = {(e["pid"], e["id2"]["local"]): e for e in events if e["ph"] == "e"}
    assert begun.keys() == ended.keys()
    messages = {"send": defaultdict(list), "receive": defaultdict(list)}
    for key, event in begun.items():
        kind, exchange = event["name"].split(" ", 1)
        ranks = (event["pid"] - 1, event["args"]["peer"])[:: 1 if kind == "send" else -1]
        time = event["ts"] if kind == "send" else ended[key]["ts"]
        messages[kind][exchange, ranks, event["args"]["bytes"]].append(time)
    assert sum(map(len, messages["send"].values())) >= 2 * 9
    assert messages["send"].keys() == messages["receive"].keys()
    for route, sent in messages["send"].items():
        assert len(sent) == len(messages["receive"][route])
        pairs = zip(sorted(sent), sorted(messages["receive"][route]))
        assert all(left <= arrived for left, arrived in pairs)


def test_the_step_timer_covers_the_work_that_steps_queue(halocline):
    keys = ["time.steps=4", "verify.every=1", "device.backend=emulated"]
    halocline(*RUN, *keys, ranks=2, expect=0)
    events = [event for event in read(halocline)["traceEvents"] if event["pid"] == 1]
    row = {e["args"]["name"]: e["tid"] for e in events if e["name"] == "thread_name"}
    spans = [(e["tid"], e["name"], e["ts"], e["ts"] + e["dur"]) for e in events if e["ph"] == "X"]
    steps = [span[2:] for span in spans if span[:2] == (row["host"], "step")]
    for tid, name, start, end in spans:
        if tid == row["compute stream"]:
            assert any(first <= start and end <= last for first, last in steps), name
        if tid == row["halo stream"]:
            assert end <= steps[-1][1], name


def test_a_long_run_is_cut_short_and_says_so(halocline):
    halocline(*RUN, "time.steps=30", "trace.spans=100", ranks=2, expect=0)
    trace = read(halocline)
    assert sum(event["ph"] in "Xb" for event in trace["traceEvents"]) == 100
    assert trace["otherData"]["dropped_spans"] > 100
    assert "cut short" in trace["traceEvents"][0]["args"]["name"]


def test_a_failed_check_still_leaves_the_trace(halocline):
    halocline(*RUN, "time.steps=4", "verify.inject=leak", expect=1)
    assert any(event["name"] == "step" for event in read(halocline)["traceEvents"])


def test_an_unwritable_trace_is_refused_before_any_work(halocline):
    run = halocline(*RUN[:-1], "trace.file=missing/trace.json", expect=2)
    assert "trace.file" in run.stderr


def test_a_benchmark_times_all_the_packing_of_a_step(halocline):
    """The lazy device packs only when it is waited for, so work that a step leaves shows later."""
    keys = ["bench.size=tiny", "bench.rounds=1", "device.backend=emulated", "device.schedule=lazy"]
    halocline("bench", *keys, "trace.file=trace.json", ranks=2, expect=0)
    events = [e for e in read(halocline)["traceEvents"] if e["ph"] == "X" and e["pid"] == 1]
    steps = [e for e in events if e["name"] == "step"]
    packs = [e["ts"] for e in events if e["name"] == "halo pack" and e["tid"] != steps[0]["tid"]]
    counts = [sum(s["ts"] <= at <= s["ts"] + s["dur"] for at in packs) for s in steps]
    each = len(packs) // 10  # a step's last packing begins the next step, but the last has none
    assert counts == [each - 1, *[each] * 8, each + 1] and sum(counts) == len(packs)


@pytest.mark.parametrize("backend", ["cpu", "emulated"])
def test_no_halo_of_a_benchmark_travels_between_its_timed_steps(halocline, backend):
    keys = ["bench.size=tiny", "bench.rounds=1", f"device.backend={backend}", "trace.file=t.json"]
    halocline("bench", "bench-network", *keys, ranks=2, expect=0)
    events = json.loads((halocline.directory / "t.json").read_text())["traceEvents"]
    events = [event for event in events if event["pid"] == 1]
    host = next(e["tid"] for e in events if e.get("args", {}).get("name") == "host")
    steps = [event for event in events if event["name"] == "step" and event["tid"] == host]
    assert len(steps) > 2
    for step in steps:
        end = step["ts"] + step["dur"] + 0.01  # microseconds, for the rounding
        posted, ended = (sum(e["ph"] == kind and e["ts"] <= end for e in events) for kind in "be")
        assert posted == ended > 0
