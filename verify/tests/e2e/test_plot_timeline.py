"""halocline-plot timeline: the bars that a hand-made trace gives, real traces, and refusals."""

import json
import sys
from pathlib import Path

import pytest

pytest.importorskip("h5py")
colors = pytest.importorskip("matplotlib.colors")
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "run"))

from halocline_plot import command

YELLOW, GREY, BLUE = "#fff7bc", "#d9d9d9", "#9ecae1"
ORANGE, PURPLE, GREEN = "#fdae6b", "#bcbddc", "#a1d99b"
HOST, COMPUTE, HALO = range(3)
CUT = " (cut short by trace.spans)"

# A step of 10 ms, as (row, name, start, end). The tracers' messages arrive in the next step.
SPANS = [
    (HOST, "step", 0, 10),
    (HOST, "momentum", 0, 3),
    (HOST, "level 0", 4, 9),
    (HOST, "halo post", 4, 4.5),
    (HOST, "halo wait", 5, 7),
    (COMPUTE, "momentum", 0, 1),
    (COMPUTE, "momentum", 1.001, 2),
    (COMPUTE, "momentum", 2.5, 3),
    (COMPUTE, "halo pack", 3, 4),
    (HALO, "step", 7, 8),
    (HALO, "momentum", 8, 9),
]
MESSAGES = [
    ("send height and flow", 1, 3),
    ("receive height and flow", 1, 3.5),
    ("send multigrid", 4, 7),
    ("send tracers", 9, 12),
]


def events_of(rank, steps, note=""):
    """Rank r begins its first step at 100 + r ms."""

    def event(phase, name, row, **more):
        return {"ph": phase, "name": name, "pid": rank + 1, "tid": 3 * (rank + 1) + row, **more}

    events = [event("M", "process_name", HOST, args={"name": f"rank {rank} on n$1${note}"})]
    for row, name in enumerate(["host", "compute stream", "halo stream"]):
        events.append(event("M", "thread_name", row, args={"name": name}))
    events.append(event("X", "warm-up", HOST, ts=0, dur=5e4))
    for step in range(steps):
        zero = 100 + rank + 10 * step
        for row, name, start, end in SPANS:
            events.append(event("X", name, row, ts=1e3 * (zero + start), dur=1e3 * (end - start)))
        for name, *times in MESSAGES:
            number = {"local": len(events)}
            for phase, time in zip("be", times):
                events.append(event(phase, name, HOST, ts=1e3 * (zero + time), id2=number))
    return events


def trace_of(*steps, note=""):
    """Each rank has its own number of steps."""
    return {"traceEvents": [e for rank, n in enumerate(steps) for e in events_of(rank, n, note)]}


@pytest.fixture
def draw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def figure_of(trace, *words):
        if trace:
            Path("trace.json").write_text(json.dumps(trace))
        return command.draw(command.parser().parse_args(["timeline", "trace.json", *words]))

    return figure_of


def bars(axes):
    """For each line from the top, its bars as (start, end, colour)."""
    return [
        [
            (*(round(x, 6) for x in path.get_extents().intervalx), colors.to_hex(colour))
            for path, colour in zip(line.get_paths(), line.get_facecolors())
        ]
        for line in axes.collections
    ]


def labels(axes, line):
    return [text.get_text() for text in axes.texts if text.get_position()[1] == line]


def titles(figure):
    return [figure.texts[0].get_text(), *(axes.get_title("left") for axes in figure.axes)]


def test_each_row_has_its_bars(draw):
    (axes,) = draw(trace_of(3)).axes
    host, compute, halo, *messages = bars(axes)
    assert host == [(0, 3, YELLOW), (4, 4.5, GREEN), (4.5, 5, YELLOW), (5, 7, GREY), (7, 9, YELLOW)]
    assert compute == [(0, 2, BLUE), (2.5, 3, BLUE), (3, 4, ORANGE)]
    assert halo == [(7, 8, PURPLE), (8, 9, ORANGE)]
    assert messages == [[(0, 2, GREEN), (4, 7, GREEN), (9, 10, GREEN)], [(1, 3.5, GREEN)]]
    rows = [label.get_text() for label in axes.get_yticklabels()]
    assert rows == ["host", "compute stream", "halo stream", "messages"]
    assert axes.get_xlim() == (0, 10) and axes.yaxis_inverted()


def test_a_bar_is_named_if_the_name_fits(draw):
    (axes,) = draw(trace_of(3)).axes
    assert labels(axes, HOST) == ["momentum", "halo wait", "level 0"]
    assert labels(axes, HALO) == ["copy", "momentum"]
    assert labels(axes, 4) == ["height and flow"]


def test_a_range_cuts_the_bars_and_makes_room_for_names(draw):
    (axes,) = draw(trace_of(3), "--range", "4.25", "6").axes
    assert bars(axes)[HOST] == [(4.25, 4.5, GREEN), (4.5, 5, YELLOW), (5, 6, GREY)]
    assert labels(axes, HOST) == ["halo post", "level 0", "halo wait"]
    assert axes.get_xlim() == (4.25, 6)


def test_the_default_is_the_middle_step_of_four_ranks_on_one_clock(draw):
    figure = draw(trace_of(*[5] * 100))
    ranks = [rf"rank {rank} on n\$1\$" for rank in range(4)]
    assert titles(figure) == ["Timed step 2, 4 of 100 ranks", *ranks]
    assert figure.axes[0].get_xlim() == (0, 13)
    assert (3, 5, BLUE) in bars(figure.axes[3])[COMPUTE]


def test_the_step_and_the_ranks_can_be_chosen(draw):
    figure = draw(trace_of(*[3] * 6), "--step", "0", "--ranks", "5", "3", "5")
    assert [title.partition(" on ")[0] for title in titles(figure)[1:]] == ["rank 5", "rank 3"]
    assert [bars(axes)[HOST][0] for axes in figure.axes] == [(2, 5, YELLOW), (0, 3, YELLOW)]


def test_a_trace_that_is_cut_short_has_the_steps_that_all_its_ranks_have(draw):
    trace = trace_of(4, 2, note=CUT)
    step, first, _ = titles(draw(trace, "--step", "-1"))
    assert step == "Timed step 1" and first.endswith(CUT)
    assert titles(draw(trace, "--step", "-1", "--ranks", "0"))[0] == "Timed step 3, 1 of 2 ranks"


@pytest.mark.parametrize(
    "keys, copies",
    [
        ("device.backend=cpu comm.overlap=off", False),
        ("device.backend=emulated comm.gpu_aware=off free_surface.solver=implicit", True),
    ],
)
def test_a_real_trace_is_drawn(halocline, draw, keys, copies):
    grid = ["grid.nx=24", "grid.ny=48", "grid.nz=2", "time.steps=4"]
    halocline("run", "channel", *grid, *keys.split(), "trace.file=trace.json", ranks=2, expect=0)
    figure = draw(None)
    assert titles(figure)[0] == "Timed step 1" and len(figure.axes) == 2
    for axes in figure.axes:
        host, compute, halo, *messages = ({bar[2] for bar in line} for line in bars(axes))
        assert host == {YELLOW, GREY, GREEN} and BLUE in compute and ORANGE in halo
        assert (PURPLE in halo) == copies
        assert messages in ([{GREEN}], [{GREEN}] * 2)  # at most two exchanges travel together
    assert command.main(["timeline", "trace.json", "--dpi", "30"]) == 0
    assert Path("timeline.png").read_bytes().startswith(b"\x89PNG")


WHOLE = json.dumps(trace_of(2))
REFUSALS = [
    (None, "", "is not a whole trace"),
    (WHOLE[:500], "", "is not a whole trace"),
    ('{"command": "run"}', "", "is not a trace. Name what trace.file named"),
    ("[]", "", "is not a trace"),
    ('{"traceEvents": []}', "", "damaged (it has no ranks)"),
    ('{"traceEvents": [7]}', "", "damaged"),
    (WHOLE.replace('"dur"', '"length"'), "", "damaged (an event lacks or misuses 'dur')"),
    (WHOLE.replace("50000.0", "-1"), "", "damaged (a span goes from 0 to -1)"),
    (WHOLE.replace("50000.0", "NaN"), "", "damaged"),
    (WHOLE.replace("50000.0", '"long"'), "", "damaged"),
    (WHOLE.replace('"ph": "e"', '"ph": "n"'), "", "damaged (a message has no end)"),
    (json.dumps(trace_of(0)), "", "no whole timed step of rank 0. Run two steps or more"),
    (json.dumps(trace_of(1, 0, note=CUT)), "", "of rank 1. Raise trace.spans"),
    (json.dumps(trace_of(3, 2, note=CUT)), "--step 2", "has 2, from 0 on. Raise trace.spans"),
    (WHOLE, "--step -3", "--step -3 is out of range: the trace has 2"),
    (WHOLE, "--ranks 0 1", "there is no rank 1: the trace has 1"),
    (WHOLE, "--range 2 2", "there is no time from 2 to 2 ms"),
    (WHOLE, "--range 0 inf", "there is no time from 0 to inf ms"),
]


@pytest.mark.parametrize("text, words, message", REFUSALS, ids=range(len(REFUSALS)))
def test_bad_input_is_refused(tmp_path, capsys, text, words, message):
    trace, image = tmp_path / "trace.json", tmp_path / "out.png"
    if text:
        trace.write_text(text)
    assert command.main(["timeline", str(trace), "-o", str(image), *words.split()]) == 2
    assert message in capsys.readouterr().err and not image.exists()
