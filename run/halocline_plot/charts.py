"""The pictures of reports: scaling, the roofline, timers, links, halo methods and series."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .reports import BadInput, read_report
from .scaling import Curve, read_curves


def new_figure(height: float = 5) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(8, height), layout="constrained")
    return figure, figure.subplots()


def plot_curve(speed: Axes, efficiency: Axes, curve: Curve) -> None:
    base, units = curve.base, [run.units for run in curve.runs]
    # A line between two runs on equal units would show a trend where there is none.
    style = "o-" if len(set(units)) == len(units) else "o"
    label = plain(curve.label)
    (line,) = speed.loglog(units, [run.rate for run in curve.runs], style, label=label)
    ratios = [run.efficiency(base) for run in curve.runs]
    percent = [100 * ratio for ratio in ratios if ratio is not None]
    if not percent:
        return
    ends = np.array([min(units[0], base.units), max(units[-1], base.units)])
    speed.loglog(ends, base.rate * ends / base.units, ":", color="grey", zorder=1)
    efficiency.plot(units, percent, style, color=line.get_color(), label=label)
    for run, point in zip(curve.runs, zip(units, percent)):
        if run is not base:
            place: Any = {"xytext": (0, 6), "textcoords": "offset points", "ha": "center"}
            efficiency.annotate(f"{point[1]:.0f}%", point, fontsize=8, **place)


def draw_scaling(args: argparse.Namespace) -> Figure:
    curves = read_curves(args.reports)
    figure = Figure(figsize=(9, 4 + 0.18 * len(curves)), layout="constrained")
    speed, efficiency = figure.subplots(1, 2, sharex=True)
    for curve in curves:
        plot_curve(speed, efficiency, curve)
    runs = [run for curve in curves for run in curve.runs]
    counts = sorted({run.units for run in runs})
    speed.set_xticks(counts, [f"{count:,}" for count in counts])
    speed.set_xticks([], minor=True)
    speed.margins(x=0.08)
    efficiency.margins(x=0.08)
    units = " or ".join(sorted({"GPUs" if run.on_gpus else "Ranks × threads" for run in runs}))
    speed.set(xlabel=units, ylabel="Cell-steps a second", title="Speed (dotted: ideal)")
    speed.legend(fontsize=8, loc="upper left", bbox_to_anchor=(0, -0.17), frameon=False)
    several = len({curve.base for curve in curves}) > 1
    title = f"Against the first report{' of each problem' * several}"
    efficiency.axhline(100, linestyle=":", color="grey", zorder=1)
    efficiency.set(xlabel=units, ylabel="Efficiency (%)", title=title)
    efficiency.set_ylim(bottom=0, top=1.1 * efficiency.get_ylim()[1])
    return figure


def draw_roofline(args: argparse.Namespace) -> Figure:
    report = read_report(args.report, "Run with report.roofline=on.", "roofline")
    roofline = report["roofline"]
    triad, peak = roofline["triad_bytes_per_second"] / 1e9, roofline["flops_per_second"] / 1e9
    kernels = [k for k in roofline["kernels"] if k["flops"] and k["bytes"] and k["seconds"]]
    figure, axes = new_figure()
    intensities = [kernel["flops"] / kernel["bytes"] for kernel in kernels]
    for n, (kernel, intensity) in enumerate(zip(kernels, intensities)):
        rate = kernel["flops"] / kernel["seconds"] / 1e9
        share = rate / min(peak, triad * intensity)
        label = f"{kernel['name']}: {share:.0%} of its ceiling"
        axes.loglog(intensity, rate, "os^"[n // 10 % 3], label=label)  # there are ten colours
    ridge = peak / triad
    x = np.array([min([ridge, *intensities]) / 3, ridge, max([ridge, *intensities]) * 3])
    axes.loglog(x, np.minimum(peak, triad * x), "k")
    axes.set(xlabel="Arithmetic intensity (FLOP/B)", ylabel="GFLOP/s")
    axes.set_title(f"{report['backend']}: triad {triad:.4g} GB/s, FMA {peak:.4g} GFLOP/s")
    axes.legend(loc="lower right", fontsize=8)
    return figure


def draw_timers(args: argparse.Namespace) -> Figure:
    report = read_report(args.report, "Use one from run or bench.", "timers")
    step = next((timer for timer in report["timers"] if timer["name"] == "step"), None)
    if not step:
        raise BadInput(f"{args.report} has no timed step. Run two steps or more.")
    parts = [timer for timer in report["timers"] if timer["part_of"] == "step"]
    low, mean, high = (
        np.array([1e3 * part[key] / step["calls"] for part in parts])
        for key in ("min", "mean", "max")
    )
    whole = 1e3 * step["mean"] / step["calls"]
    figure, axes = new_figure(1.2 + 0.25 * len(parts))
    spread = np.maximum([mean - low, high - mean], 0)  # a mean may round to beyond its extremes
    bars = axes.barh([part["name"] for part in parts], mean, xerr=spread, color="lightsteelblue")
    axes.bar_label(bars, [f"{value / whole:.0%}" for value in mean], padding=3)
    axes.margins(x=0.1, y=0.02)
    axes.invert_yaxis()
    axes.set(xlabel="Time in a step (ms)", title=f"{report['backend']}: a step of {whole:.3g} ms")
    return figure


def plain(text: str) -> str:
    """Matplotlib would read a formula in a name with dollar signs."""
    return text.replace("$", r"\$")


def label_hosts(axes: Axes, report: dict[str, Any], ranks: int) -> None:
    """Names each run of ranks on one host. Of many it names those to drain, and some others."""
    placed = report["probes"].get("placement", {}).get("ranks") or []
    hosts = (report.get("hosts") or [rank["host"] for rank in placed])[:ranks]
    starts = [n for n, host in enumerate(hosts) if n == 0 or host != hosts[n - 1]]
    runs = [((a + b - 1) / 2, hosts[a]) for a, b in zip(starts, [*starts[1:], len(hosts)])]
    drain = set(report.get("drain") or [])
    names: dict[float, str] = {}
    for middle, host in sorted(runs, key=lambda run: run[1] not in drain):
        if all(abs(middle - taken) >= ranks / 40 for taken in names):
            names[middle] = host
    if not names:
        return
    for side, turn in (axes.secondary_xaxis("top"), 90), (axes.secondary_yaxis("right"), 0):
        labels = [plain(host) for host in names.values()]
        side.set_ticks(list(names), labels, rotation=turn, fontsize=8)
        for label, host in zip(side.get_xticklabels() or side.get_yticklabels(), names.values()):
            label.set_color("red" if host in drain else "black")


def draw_links(args: argparse.Namespace) -> Figure:
    report = read_report(args.report, "Use one from diagnose.", "probes")
    links = report["probes"].get("links", {})
    if not links.get("pairs"):
        raise BadInput(f"{args.report} has no links. Run that probe, on two ranks or more.")
    path = links["pairs"][-1]["path"]  # the one that halos take
    pairs = [pair for pair in links["pairs"] if pair["path"] == path]
    ranks = 1 + max(pair["ranks"][1] for pair in pairs)
    group = -(-ranks // 128)  # ranks to a square, which shows the worst of its pairs
    worst: Any = np.fmin if args.figure == "bandwidth" else np.fmax
    scale, label, colours = {
        "bandwidth": (1e-9, "Bandwidth (GB/s)", "viridis"),
        "latency": (1e6, "Latency (µs)", "viridis_r"),
    }[args.figure]
    side = -(-ranks // group)
    matrix = np.full((side, side), np.nan)
    for pair in pairs:
        a, b = (rank // group for rank in pair["ranks"])
        matrix[a, b] = matrix[b, a] = worst(matrix[a, b], scale * pair[args.figure])
    figure, axes = new_figure(6.5)
    end = side * group - 0.5
    image = axes.imshow(matrix, cmap=colours, vmin=0, extent=(-0.5, end, end, -0.5))
    figure.colorbar(image, label=label)
    tails = report["probes"].get("network", {}).get("pairs") or []
    slow = np.array(sorted({(*one["ranks"],) for one in pairs + tails if one["slow"]}))
    slow = slow.reshape(-1, 2)
    axes.plot(slow.ravel(), slow[:, ::-1].ravel(), "rx")
    axes.locator_params(integer=True)
    axes.set(xlabel="Rank", ylabel="Rank", title=f"Links, {path} path: {len(slow)} slow (crossed)")
    label_hosts(axes, report, ranks)
    return figure


def draw_methods(args: argparse.Namespace) -> Figure:
    report = read_report(args.report, "Use one from diagnose.", "probes")
    races = report["probes"].get("methods", {}).get("races")
    if not races:
        raise BadInput(
            f"{args.report} has no race. Run diagnose.only=methods on two ranks or more."
        )
    figure = Figure(figsize=(9, 1.6 + 0.35 * len(races[0]["times"])), layout="constrained")
    for axes, race in zip(figure.subplots(1, len(races), sharey=True, squeeze=False)[0], races):
        times = race["times"]
        median = 1e6 * np.array([time["seconds"] for time in times])
        low, high = 1e6 * np.array([time["quartiles"] for time in times]).T
        names = [f"{time['method']}, {time['path']}" for time in times]
        colours = np.where(median == median.min(), "tab:green", "lightsteelblue")
        bars = axes.barh(names, median, xerr=(median - low, high - median), color=colours)
        axes.bar_label(bars, [f"{value:,.0f}" for value in median], padding=3)
        axes.margins(x=0.15)
        cells = " × ".join(map(str, race["subdomain"]))
        axes.set(xlabel="Time (µs)", title=f"{cells} cells a rank, {race['bytes'] / 1e3:,.0f} kB")
    axes.invert_yaxis()
    where = f"{report['ranks']} ranks, {report['nodes']} node{'s' * (report['nodes'] != 1)}"
    link = ", simulated link" if report.get("simulated_link") else ""
    figure.suptitle(f"A step's halo exchanges: {report['backend']}, {where}{link}")
    return figure


def draw_series(args: argparse.Namespace) -> Figure:
    report = read_report(args.report, "Use one from bench.", "series")
    ends = np.array([0, *(point["seconds"] for point in report["series"])])
    unit, name = (3600, "h") if ends[-1] > 7200 else (60, "min") if ends[-1] > 600 else (1, "s")
    figure, axes = new_figure(4.5)
    rates = [point["cell_steps_per_second"] for point in report["series"]]
    axes.stairs(rates, ends / unit, baseline=None, linewidth=1.5)
    for change in report.get("rate_changes") or []:
        time = change["seconds"] / unit
        axes.axvline(time, color="tab:red", linestyle=":")
        words = f" {change['after'] / change['before'] - 1:+.0%} at {time:.3g} {name}"
        place: Any = {"rotation": 90, "va": "top", "transform": axes.get_xaxis_transform()}
        axes.text(time, 0.98, "\n" + words, color="tab:red", fontsize=8, **place)
    slow = [f"{one['host']} (×{one['slowdown']:.2f})" for one in report.get("slow_hosts") or []]
    hosts = ", ".join(slow[:4]) + " and more" * (len(slow) > 4) or "none"
    state = "still running" if report.get("interim") else f"verdict {report['verdict']}"
    title = f"{report['problem']} on {report['ranks']} ranks, {state}\nSlow hosts: {hosts}"
    axes.set(xlabel=f"Time ({name})", ylabel="Cell-steps a second", title=plain(title))
    axes.set(xlim=(0, ends[-1] / unit), ylim=(0, 1.4 * max(rates)))
    return figure
