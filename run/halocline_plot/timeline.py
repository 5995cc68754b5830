"""The picture of a trace: one step of a few ranks, with rows for the host, streams and messages."""

from __future__ import annotations

import argparse
import math
from functools import lru_cache

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.textpath import TextPath

from .charts import plain
from .reports import BadInput
from .trace import HALO, HOST, MESSAGES, ROWS, Rank, Span, read_trace

COLOURS = {
    "host at work": "#fff7bc",
    "host waits": "#d9d9d9",
    "compute": "#9ecae1",
    "edges and packing": "#fdae6b",
    "copy": "#bcbddc",
    "MPI": "#a1d99b",
}
WAITS = ("halo wait", "device wait", "reductions")
PACKING = ("halo pack", "halo unpack", "halo wrap")
INK = "#222222"
FIRST_RANKS = 4
FONT_SIZE, AXIS_LENGTH = 9, 615  # in points
THIN = 0.003  # a bar or a gap that is hard to see, as a share of the time axis


def kind_of(row: str, name: str) -> str:
    if row == MESSAGES or name == "halo post":
        return "MPI"
    if row == HOST:
        return "host waits" if name in WAITS else "host at work"
    if name == "copy":
        return "copy"
    return "edges and packing" if row == HALO or name in PACKING else "compute"


def innermost(spans: list[Span]) -> list[Span]:
    """Cuts nested timers into pieces that do not overlap. Each has the name of the innermost."""
    pieces, now = [], -math.inf
    running: list[Span] = []
    in_order = sorted(spans, key=lambda span: (span.start, -span.end))
    for span in [*in_order, Span(math.inf, math.inf, "")]:
        while running and now < span.start:
            end = min(running[-1].end, span.start)
            if end > now:
                pieces.append(Span(now, end, running[-1].name))
                now = end
            if running[-1].end <= span.start:
                running.pop()
        running.append(span)
        now = span.start
    return pieces


def joined(spans: list[Span], gap: float) -> list[Span]:
    """Makes one bar of the launches of a kernel that follow each other too closely to be seen."""
    bars: list[Span] = []
    for span in sorted(spans):
        if bars and bars[-1].name == span.name and span.start - bars[-1].end < gap:
            bars[-1] = bars[-1]._replace(end=max(span.end, bars[-1].end))
        else:
            bars.append(span)
    return bars


def stacked(exchanges: list[Span]) -> list[list[Span]]:
    """Puts each exchange in the first line that is free at its start."""
    lines: list[list[Span]] = [[]]
    for span in sorted(exchanges):
        free = next((line for line in lines if not line or line[-1].end <= span.start), None)
        if free is None:
            lines.append([span])
        else:
            free.append(span)
    return lines


def lines_of(rank: Rank, zero: float, low: float, high: float) -> list[tuple[str, list[Span]]]:
    """The lines of a rank with their rows' names. Times count from `zero`, and are cut to fit."""
    lines = []
    for row in ROWS:
        spans = [
            Span(max(start - zero, low), min(end - zero, high), name)
            for start, end, name in rank.rows[row]
            if start - zero < high and end - zero > low
        ]
        if row == MESSAGES:
            lines += [(row, line) for line in stacked(spans)]
            continue
        if row == HOST:
            spans = innermost([span for span in spans if span.name != "step"])
        else:  # work has the name of the innermost timer, and only a copy has none of its own
            spans = [span._replace(name="copy") if span.name == "step" else span for span in spans]
        lines.append((row, joined(spans, THIN * (high - low))))
    return lines


@lru_cache
def room_for(name: str) -> float:
    """In points. The two dots stand for a margin."""
    return float(TextPath((0, 0), f".{plain(name)}.", size=FONT_SIZE).get_extents().width)


def draw_rank(axes: Axes, title: str, lines: list[tuple[str, list[Span]]], width: float) -> None:
    for y, (row, spans) in enumerate(lines):
        bars = [(span.start, span.end - span.start) for span in spans]
        colours = [COLOURS[kind_of(row, span.name)] for span in spans]
        # An outline would hide the colour of a thin bar.
        outlines = [
            INK if length > THIN * width else colour for (_, length), colour in zip(bars, colours)
        ]
        axes.broken_barh(bars, (y - 0.4, 0.8), facecolors=colours, edgecolors=outlines, lw=0.6)
        for start, end, name in spans:
            if (end - start) / width * AXIS_LENGTH >= room_for(name):
                axes.text(
                    (start + end) / 2, y, plain(name), ha="center", va="center", size=FONT_SIZE
                )
    axes.set_yticks(range(len(ROWS)), ROWS)
    axes.set_ylim(len(lines) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.set_title(plain(title), loc="left", fontsize=10)


def choose_ranks(trace: dict[int, Rank], args: argparse.Namespace) -> list[Rank]:
    numbers = list(dict.fromkeys(args.ranks or sorted(trace)[:FIRST_RANKS]))
    for number in numbers:
        if number not in trace:
            raise BadInput(f"there is no rank {number}: the trace has {len(trace)}, from 0 on.")
        if not trace[number].steps:
            remedy = "Raise trace.spans." if trace[number].cut_short else "Run two steps or more."
            raise BadInput(f"{args.trace} has no whole timed step of rank {number}. {remedy}")
    return [trace[number] for number in numbers]


def choose_step(ranks: list[Rank], step: int | None) -> tuple[int, float, float]:
    """The step's number, when the first of the ranks begins it, and when the last ends it."""
    count = min(len(rank.steps) for rank in ranks)
    if step is None:
        step = (count - 1) // 2  # the first and the last step differ from the others
    if not -count <= step < count:
        remedy = " Raise trace.spans for more." * any(rank.cut_short for rank in ranks)
        raise BadInput(f"--step {step} is out of range: the trace has {count}, from 0 on.{remedy}")
    spans = [rank.steps[step % count] for rank in ranks]
    return step % count, min(span.start for span in spans), max(span.end for span in spans)


def draw_timeline(args: argparse.Namespace) -> Figure:
    trace = read_trace(args.trace)
    ranks = choose_ranks(trace, args)
    step, start, end = choose_step(ranks, args.step)
    low, high = args.range or (0, end - start)
    if not -math.inf < low < high < math.inf:
        raise BadInput(f"there is no time from {low:g} to {high:g} ms. Give --range LOW HIGH.")
    lines = [lines_of(rank, start, low, high) for rank in ranks]
    heights = [len(one) for one in lines]
    size = (10, 1.1 + 0.35 * len(ranks) + 0.27 * sum(heights))
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(
        len(ranks), sharex=True, squeeze=False, gridspec_kw={"height_ratios": heights}
    )[:, 0]
    for axes, rank, its_lines in zip(panels, ranks, lines):
        draw_rank(axes, rank.title, its_lines, high - low)
    panels[-1].set(xlim=(low, high), xlabel="Time from the start of the step (ms)")
    some = f", {len(ranks)} of {len(trace):,} ranks" * (len(ranks) < len(trace))
    figure.suptitle(f"Timed step {step}{some}")
    keys = [Patch(fc=colour, ec=INK, lw=0.6, label=kind) for kind, colour in COLOURS.items()]
    figure.legend(
        handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncol=len(keys), frameon=False
    )
    return figure
