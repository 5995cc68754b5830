"""The steps of an import, from the sources to NAME.h5 and NAME.ini."""

from __future__ import annotations

import os
import shlex
import tempfile
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

import netCDF4
import numpy as np

from . import BadInput, metadata, water
from .coasts import treat_lakes
from .deck import deck_text, quoted
from .floor import make_floor
from .grid import Grid, cells_in, default_region, make_grid
from .initial_file import add_coordinates, add_field
from .source import Source, open_dataset, split_source
from .wind import wind_stress

QUANTITIES = {
    "depth": {"depth": metadata.FLOOR},
    "temperature": {"temperature": metadata.TEMPERATURE},
    "salinity": {"salinity": metadata.SALINITY},
    "wind": {"taux": metadata.EASTWARD_WIND, "tauy": metadata.NORTHWARD_WIND},
}
DEFAULTS = {
    "temperature": f"assumed {water.DEFAULT_TEMPERATURE:g} degC everywhere",
    "salinity": f"assumed {water.DEFAULT_SALINITY:g} g/kg everywhere",
    "wind": "assumed calm",
}


def output_paths(name: str) -> list[Path]:
    if os.path.basename(name) in ("", ".", ".."):
        raise BadInput(f"-o {name!r} names no file; give a name such as ocean")
    paths = [Path(os.path.realpath(name + ending)) for ending in (".h5", ".ini")]
    quoted(paths[0])
    for path in paths:
        if not path.parent.is_dir():
            raise BadInput(f"there is no folder {path.parent}; make it, or change -o")
        if path.exists() and not path.is_file():
            raise BadInput(f"{path} is not a plain file; change -o")
    return paths


def draft_of(path: Path, stack: ExitStack) -> Path:
    """A temporary name beside the path. It is deleted when the stack closes."""
    folder = tempfile.TemporaryDirectory(prefix="halocline-import-", dir=path.parent)
    return Path(stack.enter_context(folder)) / "draft"


def open_sources(args: Namespace, outputs: list[Path], stack: ExitStack) -> dict[str, Source]:
    """Returns a source for each field that the options give."""
    # A band of rows cuts through a row of compressed chunks. They should be unpacked only once.
    netCDF4.set_chunk_cache(128 * 2**20)
    sources = {}
    for option, fields in QUANTITIES.items():
        if getattr(args, option) is None:
            continue
        path, named = split_source(getattr(args, option))
        if any(output.exists() and output.samefile(path) for output in outputs):
            raise BadInput(f"-o {args.o} would overwrite the source {path}; choose another name")
        names = named.split(",") if named else [""] * len(fields)
        if len(names) != len(fields):
            form = "FILE:U,V" if option == "wind" else "FILE:VARIABLE"
            raise BadInput(f"--{option} takes FILE or {form}, but was given the names {named}")
        dataset = stack.enter_context(open_dataset(path))
        for (field, quantity), name in zip(fields.items(), names):
            sources[field] = Source(path, dataset, name, quantity)
    return sources


def sea_floor(args: Namespace, source: Source, grid: Grid) -> np.ndarray:
    min_depth = grid.thicknesses[0] if args.min_depth is None else args.min_depth
    if min_depth > grid.bottoms[-1]:
        raise BadInput(f"--min-depth is below the levels, which end at {grid.bottoms[-1]:g} m")
    boxes = [cells_in(box, grid) for box in args.land]
    depth = make_floor(source, args.depth_kind, grid, min_depth)
    for box in boxes:
        source.notes.append(f"--land made {np.count_nonzero(depth[box])} columns land")
        depth[box] = 0
    if not depth.any():
        raise source.refusal("there is no sea on the grid; check --region and --depth-kind")
    source.notes.append(treat_lakes(depth, grid, args.remove_lakes))
    source.notes.append(f"{np.mean(depth > 0):.1%} of the columns are sea")
    return depth


def write_water(
    file: netCDF4.Dataset,
    args: Namespace,
    sources: dict[str, Source],
    grid: Grid,
    depth: np.ndarray,
) -> list[str]:
    """Writes temperature, salinity and their targets. Returns notes on what was done."""

    def tracer(name: str, kinds: dict[str, str], given: str | None) -> water.Tracer | None:
        if name not in sources:
            return None
        kind = water.find_kind(sources[name], kinds, given, f"--{name}-kind")
        return water.Tracer(sources[name], kind, grid)

    temperature = tracer("temperature", water.TEMPERATURE_KINDS, args.temperature_kind)
    salinity = tracer("salinity", water.SALINITY_KINDS, args.salinity_kind)
    fields = [add_field(file, "temperature"), add_field(file, "salinity")]
    notes: list[str] = []
    for k, level in enumerate(water.water_levels(temperature, salinity, grid, depth, notes)):
        for field, values in zip(fields, level):
            field[k] = values
            if k == 0:
                add_field(file, f"target_{field.name}")[:] = values
    return notes


def write_fields(
    file: netCDF4.Dataset, args: Namespace, sources: dict[str, Source], grid: Grid
) -> str:
    """Fills the initial file. Returns the summary of what was assumed and done."""
    depth = sea_floor(args, sources["depth"], grid)
    add_coordinates(file, grid)
    add_field(file, "depth")[:] = depth

    if "taux" in sources:
        taux, tauy = wind_stress(sources["taux"], sources["tauy"], grid, depth > 0)
        add_field(file, "taux")[:], add_field(file, "tauy")[:] = taux, tauy
    water_notes = []
    if "temperature" in sources or "salinity" in sources:
        water_notes = write_water(file, args, sources, grid, depth)

    sections = {"grid": [str(grid)]}
    sections |= {name: [f"from {one.label}", *one.notes] for name, one in sources.items()}
    sections |= {name: [note] for name, note in DEFAULTS.items() if getattr(args, name) is None}
    return summarise({**sections, "water": water_notes})


def summarise(sections: dict[str, list[str]]) -> str:
    lines = []
    for title, notes in sections.items():
        for n, note in enumerate(notes):
            # A line break in a file's name would otherwise end a comment of the deck.
            text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in note)
            lines.append(f"{title if n == 0 else '':13}{text}")
    return "\n".join(lines)


def import_ocean(args: Namespace) -> str:
    """Writes both files, and returns what to tell the user."""
    initial_file, deck = outputs = output_paths(args.o)
    with ExitStack() as stack:
        sources = open_sources(args, outputs, stack)
        floor = sources["depth"]
        region = args.region or default_region(floor.lon.edges, floor.lat.edges, args.resolution)
        grid = make_grid(region, args.resolution, args.levels)
        for source in sources.values():
            source.require_cover(grid)

        # Earlier files are replaced only when both new ones are complete.
        file_draft, deck_draft = (draft_of(path, stack) for path in outputs)
        with netCDF4.Dataset(file_draft, "w", format="NETCDF4") as file:
            summary = file.comment = write_fields(file, args, sources, grid)
        deck_draft.write_text(deck_text(grid, initial_file, summary), encoding="utf-8")
        file_draft.replace(initial_file)
        deck_draft.replace(deck)
    return f"{summary}\nWrote {initial_file}. To run it:\n  halocline run {shlex.quote(str(deck))}"
