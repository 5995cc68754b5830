"""The command line of halocline-plot."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

from halocline_libraries import require_libraries

from .reports import BadInput
from .styles import STYLES
from .summary import write_summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="halocline-plot", description="Draws Halocline's output files, reports and traces."
    )
    pictures = top.add_subparsers(dest="picture", required=True)

    def picture(name: str, about: str) -> argparse.ArgumentParser:
        one = pictures.add_parser(name, help=about, description=about)
        one.add_argument("-o", default=f"{name}.png", metavar="IMAGE", help="(%(default)s)")
        one.add_argument("--dpi", type=int, default=130, help="dots an inch (%(default)s)")
        return one

    plan = picture("map", "a field on one level")
    section = picture("section", "a field on a vertical plane")
    for one in plan, section:
        one.add_argument("file", help="an output file")
        one.add_argument("field", nargs="?", default="temperature", help=", ".join(STYLES))
        one.add_argument("--record", type=int, default=-1, help="from 0 (the last)")
        one.add_argument("--range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="of colours")
    plan.add_argument("--level", type=int, default=0, help="from 0 (the top)")
    line = section.add_mutually_exclusive_group()
    line.add_argument("-i", type=int, help="south to north along this column (the middle one)")
    line.add_argument("-j", type=int, help="west to east along this row")
    partition = picture("partition", "the ranks' subdomains over the sea floor")
    partition.add_argument("file", help="an output file")
    partition.add_argument("report", help="a report of the same grid")
    scaling = picture("scaling", "speed and efficiency against cores or GPUs")
    scaling.add_argument("reports", nargs="+", help="the first is the base, as in compare")
    picture("roofline", "kernels under their ceilings").add_argument("report")
    picture("timers", "the parts of a step").add_argument("report")
    links = picture("links", "the pairs of ranks that diagnose measured")
    links.add_argument("report")
    links.add_argument("figure", nargs="?", default="bandwidth", choices=["bandwidth", "latency"])
    picture("methods", "the race of the halo methods").add_argument("report")
    picture("series", "the rate of a benchmark through its run").add_argument("report")
    timeline = picture("timeline", "one step of a trace: hosts, streams and messages")
    timeline.add_argument("trace", help="what trace.file named")
    timeline.add_argument("--step", type=int, help="of the timed steps, from 0 (the middle one)")
    timeline.add_argument("--ranks", type=int, nargs="+", metavar="RANK", help="(the first four)")
    timeline.add_argument(
        "--range", type=float, nargs=2, metavar=("LOW", "HIGH"), help="in ms (the whole step)"
    )
    about = "one HTML page on an audit, for a committee"
    summary = pictures.add_parser("summary", help=about, description=about)
    summary.add_argument("report", help="a report of halocline audit")
    summary.add_argument("-o", default="summary.html", metavar="PAGE", help="(%(default)s)")
    return top


def draw(args: argparse.Namespace) -> Figure:
    # These are imported late, so that the summary works without h5py and Matplotlib.
    require_libraries("halocline-plot", ["h5py", "matplotlib.figure"], "h5py and Matplotlib")
    import matplotlib

    from . import charts, fields, timeline

    matplotlib.rcParams["axes.formatter.limits"] = (-3, 5)
    matplotlib.rcParams["axes.formatter.useoffset"] = False
    return {
        "map": fields.draw_map,
        "section": fields.draw_section,
        "partition": fields.draw_partition,
        "scaling": charts.draw_scaling,
        "roofline": charts.draw_roofline,
        "timers": charts.draw_timers,
        "links": charts.draw_links,
        "methods": charts.draw_methods,
        "series": charts.draw_series,
        "timeline": timeline.draw_timeline,
    }[args.picture](args)


def main(words: list[str] | None = None) -> int:
    args = parser().parse_args(words)
    try:
        if args.picture == "summary":
            write_summary(args.report, args.o)
        else:
            draw(args).savefig(args.o, dpi=args.dpi, bbox_inches="tight")
    except (BadInput, OSError, ValueError) as error:
        print(f"halocline-plot: {error}", file=sys.stderr)
        return 2
    except (LookupError, TypeError, ArithmeticError, AttributeError) as error:
        print(
            f"halocline-plot: the input lacks a value that it needs ({error!r}).", file=sys.stderr
        )
        return 2
    print(args.o)
    return 0
