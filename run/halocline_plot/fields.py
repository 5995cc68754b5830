"""The pictures of an output file: a map, a section, and the partition over the sea floor."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .charts import new_figure
from .output import METRES, Output, checked
from .reports import BadInput, read_report
from .styles import Style

LAND = "#b8ad98"


def paint(
    axes: Axes, x: Any, y: Any, values: Any, style: Style, limits: list[float] | None
) -> None:
    """The colours span all but the outer half percent, so that a few cells do not wash them out."""
    wet = np.ma.masked_invalid(values).compressed()
    wet = wet if wet.size else np.zeros(1)
    low, high = limits or np.percentile(wet, [0.5, 99.5])
    if style.signed and not limits:
        high = max(-low, high) or np.abs(wet).max() or 1
        low = -high
    beyond = ["neither", "min", "max", "both"][int(wet.min() < low) + 2 * int(wet.max() > high)]
    axes.set_facecolor(LAND)
    mesh = axes.pcolormesh(x, y, values, cmap=style.colours, vmin=low, vmax=high, rasterized=True)
    bar = axes.inset_axes((1.025, 0, 0.03, 1))
    axes.figure.colorbar(mesh, cax=bar, label=style.label, extend=beyond)


def paint_map(output: Output, name: str, level: int, limits: list[float] | None) -> Axes:
    style, x, y = output.style(name), output.edges("x"), output.edges("y")
    shape = np.ptp(y) / np.ptp(x)
    axes = new_figure(1 + 6 * np.clip(shape, 0.3, 1.3))[1]
    axes.set_box_aspect(np.clip(shape, 0.3, 1.3))
    values = output.level(name, level)
    paint(axes, x, y, values, style, limits)
    if name == "streamfunction" and min(values.shape) > 1 and np.ma.ptp(values) > 0:
        centres = [(edges[:-1] + edges[1:]) / 2 for edges in (x, y)]
        axes.contour(*centres, values, levels=20, colors="black", linewidths=0.4)
    axes.set(xlabel=output.axis_label("x"), ylabel=output.axis_label("y"))
    return axes


def draw_map(args: argparse.Namespace) -> Figure:
    output = Output(args.file, args.record)
    flat = not output.style(args.field).has_levels
    level = 0 if flat else checked(args.level, len(output.z), "--level")
    axes = paint_map(output, args.field, level, args.range)
    depth = 0 - output.file["z_w" if args.field == "w" else "z"][level]
    where = "" if flat else f" at {depth / METRES[output.depth_unit]:.4g} {output.depth_unit}"
    axes.set_title(f"{args.field}{where}, {output.when()}")
    return axes.figure


def draw_section(args: argparse.Namespace) -> Figure:
    output = Output(args.file, args.record)
    style = output.style(args.field)
    if not style.has_levels:
        raise BadInput(f"{args.field} has no levels. Draw a map of it.")
    ny, nx = output.depth.shape
    if args.i is not None or (args.j is None and ny > 1):
        along, across = "y", "x"
        index = checked(nx // 2 if args.i is None else args.i, nx, "-i")
    else:
        along, across, index = "x", "y", checked(args.j or 0, ny, "-j")
    levels = (output.level(args.field, k, ("u", "v", "w")) for k in range(len(output.z)))
    values = np.ma.stack([level.take(index, axis="yx".index(across)) for level in levels])
    # Plumes and billows keep their shapes. A sea far wider than deep is stretched to fill the page.
    shape = 0 if output.sphere else np.ptp(output.faces("z")) / np.ptp(output.faces(along))
    to_scale = 0.1 <= shape <= 1.3
    figure, axes = new_figure(1.2 + 6 * shape if to_scale else 4)
    if to_scale:
        axes.set_box_aspect(shape)
    paint(axes, output.edges(along), output.edges("z"), values, style, args.range)
    axes.invert_yaxis()
    position = output.edges(across)[index : index + 2].mean()
    unit = f" {output.unit}" if not output.sphere else "°E" if across == "x" else "°N"
    axes.set(xlabel=output.axis_label(along), ylabel=output.axis_label("z"))
    axes.set_title(f"{args.field} at {across} = {position:g}{unit}, {output.when()}")
    return figure


def draw_partition(args: argparse.Namespace) -> Figure:
    output = Output(args.file, 0)
    cuts = read_report(args.report, "Use one from run or plan.", "partition")["partition"]
    x, y = (np.cumsum([0, *cuts[axis]]) for axis in "xy")
    if (y[-1], x[-1]) != output.depth.shape:
        raise BadInput(f"{args.report} and {args.file} are of different grids. Use one deck.")
    axes = paint_map(output, "depth", 0, [0, 1.5 * float(output.grid["grid.depth"])])
    levels = np.searchsorted(-output.z, output.depth)
    wet = np.add.reduceat(np.add.reduceat(levels, y[:-1], axis=0), x[:-1], axis=1)
    load = wet / (wet.mean() or 1)
    x, y = output.edges("x")[x], output.edges("y")[y]
    axes.vlines(x, y[0], y[-1], colors="black", linewidth=1)
    axes.hlines(y, x[0], x[-1], colors="black", linewidth=1)
    label = {"ha": "center", "va": "center", "size": 7, "bbox": {"fc": "w", "lw": 0, "pad": 1}}
    if max(load.shape) <= 12:
        for rank, ((j, i), share) in enumerate(np.ndenumerate(load)):
            axes.text(x[i : i + 2].mean(), y[j : j + 2].mean(), f"{rank}: {share:.2f}", **label)
    size = f"{load.shape[1]} × {load.shape[0]}"
    work = f"; work, at most {cuts['work_imbalance']:.2f}" if "work_imbalance" in cuts else ""
    axes.set_title(f"{size} ranks: wet cells over their mean, at most {load.max():.2f}{work}")
    return axes.figure
