"""The command line of halocline-import."""

from __future__ import annotations

import argparse
import sys

from halocline_libraries import require_libraries

from . import BadInput

DEFAULT_LEVELS = "50,70,100,140,190,240,290,340,390,440,490,540,590,640,690"


def number(text: str, least: float, most: float) -> float:
    """Reads a number, or a fraction such as 1/12."""
    numerator, slash, denominator = text.partition("/")
    try:
        value = float(numerator) / (float(denominator) if slash else 1)
    except (ValueError, ZeroDivisionError):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number") from None
    if not least <= value <= most:
        raise argparse.ArgumentTypeError(f"{text} is not from {least:g} to {most:g}")
    return value


def thicknesses(text: str) -> list[float]:
    words = text.split(",")
    if len(words) > 256:
        raise argparse.ArgumentTypeError(f"{len(words)} levels are too many; give at most 256")
    levels = [number(word, 0.5, 12000) for word in words]
    if sum(levels) > 12000:
        raise argparse.ArgumentTypeError(
            f"the levels reach {sum(levels):g} m, past the limit of 12000 m; "
            "give their thicknesses, and not their depths"
        )
    return levels


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="halocline-import",
        description="Turns public data sets into an initial file and a deck that runs.",
        epilog="A SOURCE is a netCDF file, as FILE or FILE:VARIABLE; for wind, FILE or FILE:U,V.",
    )
    top.add_argument("-o", required=True, metavar="NAME", help="writes NAME.h5 and NAME.ini")

    add = top.add_argument_group("sources").add_argument
    add("--depth", required=True, metavar="SOURCE", help="elevation, or depth of the sea floor")
    add("--temperature", metavar="SOURCE", help="temperature on depth levels (10 degC)")
    add("--salinity", metavar="SOURCE", help="salinity on depth levels (35 g/kg)")
    add("--wind", metavar="SOURCE", help="wind at 10 m, or wind stress (none)")

    add = top.add_argument_group("the grid").add_argument
    add(
        "--resolution",
        required=True,
        type=lambda text: number(text, 0.001, 30),
        metavar="DEG",
        help="the size of a cell, such as 2 or 1/12",
    )
    box: dict = {
        "nargs": 4,
        "type": lambda text: number(text, -360, 720),
        "metavar": ("WEST", "EAST", "SOUTH", "NORTH"),
    }
    add("--region", help="in degrees (all that --depth covers, from 72 S to 72 N)", **box)
    add(
        "--levels",
        type=thicknesses,
        default=DEFAULT_LEVELS,
        metavar="DZ,DZ,...",
        help="thicknesses in m from the top (15 levels, from 50 m to 690 m)",
    )
    add(
        "--min-depth",
        type=lambda text: number(text, 0, 12000),
        metavar="M",
        help="a shallower sea is deepened to this (the top level's thickness)",
    )
    add("--land", action="append", default=[], help="makes a box land; may be repeated", **box)
    add("--remove-lakes", action="store_true", help="keep only the largest body of water")

    add = top.add_argument_group("what a source holds, in place of its metadata").add_argument
    add("--depth-kind", choices=["elevation", "depth"])
    add("--temperature-kind", choices=["in-situ", "potential", "conservative"])
    add("--salinity-kind", choices=["practical", "absolute"])
    return top


def main(words: list[str] | None = None) -> int:
    args = parser().parse_args(words)
    # The libraries are imported late, so that --help and a bad option need none of them.
    modules = ["xarray", "netCDF4", "scipy", "gsw"]
    require_libraries("halocline-import", modules, "xarray, netCDF4, SciPy and gsw")
    from .ocean import import_ocean

    try:
        summary = import_ocean(args)
    except BadInput as error:
        print(f"halocline-import: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("halocline-import: stopped by a signal", file=sys.stderr)
        return 3
    except (OSError, RuntimeError, MemoryError) as error:
        # The netCDF library reports a failed write as a RuntimeError, with no cause.
        advice = "Check the permissions, the disk's space and the memory"
        print(f"halocline-import: {args.o} was not written: {error}. {advice}", file=sys.stderr)
        return 3
    try:
        print(summary, flush=True)
    except OSError as error:
        print(f"halocline-import: the files are written, but no summary: {error}", file=sys.stderr)
        return 3
    return 0
