"""Averages the sea floor onto the grid."""

from __future__ import annotations

import numpy as np

from .coasts import Coasts
from .grid import TIE_FRACTION, TIE_METRES, Axis, Grid
from .metadata import attribute
from .remap import Remap, nearest
from .source import Source

BAND_POINTS = 2**21  # The source is read in bands of about this size, as it may be huge.
SHOAL = 20  # m
COARSE = 0.75  # degrees; ETOPO has lost the Isthmus of Panama at 2 degrees, and nearly so at 1


def sample(source: Source) -> np.ndarray:
    """The known values on some rows from all over the source."""
    rows = np.unique(np.linspace(0, len(source.lat.points) - 1, 60).astype(int))
    columns = np.arange(len(source.lon.points))
    values = np.concatenate([source.read_mean(row, columns) for row in rows[:, None]])
    for marker in -9999, -999, 999, 9999:
        if np.mean(values == marker) > 0.02:
            raise source.refusal(f"{marker} seems to mark missing values; make it the `_FillValue`")
    if "units" not in source.variable.attrs and not (abs(values) > 12).any():
        raise source.refusal("it has no units, and its values could be in km; give it `units`")
    return values[~np.isnan(values)]


def floor_kind(source: Source, values: np.ndarray) -> tuple[str, str]:
    """Returns "elevation" or "depth", and the reason."""
    positive = attribute(source.variable, "positive")
    standard_name = attribute(source.variable, "standard_name")
    up, down = source.says("elev|relief|altitude|height|^rose$"), source.says("depth")
    if "depth" in standard_name or "height" in standard_name or "altitude" in standard_name:
        up, down = "depth" not in standard_name, "depth" in standard_name
        if positive == ("down" if up else "up"):
            raise source.refusal("its `positive` contradicts its standard name; give --depth-kind")
    below, above = np.sum(values < -TIE_METRES), np.sum(values > TIE_METRES)
    whole_earth = source.lon.periodic and np.ptp(source.lat.points) > 120

    if positive in ("up", "down"):
        return "elevation" if positive == "up" else "depth", f'it has positive = "{positive}"'
    if up and not down:
        if whole_earth and above > 1.5 * below:
            raise source.refusal("as an elevation, most of the Earth is land; give --depth-kind")
        return "elevation", "its names say so"
    if down and not up:
        if below <= above:
            return "depth", "its names say so"
        raise source.refusal("it is called a depth, but is mostly negative; give --depth-kind")
    kind = "elevation" if below > above else "depth"
    if min(below, above) == 0:
        return kind, "its values have one sign"
    if whole_earth and max(below, above) > 1.5 * min(below, above):
        return kind, "most of the Earth is sea"
    raise source.refusal("nothing says whether it is an elevation or a depth; give --depth-kind")


def open_sea(source: Source, sign: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Whether water can pass these points of the source.

    A source is itself a mean. A shoal that is one point wide, with land on both sides, is most
    likely a mean of land and sea, so it counts as land.
    """
    steps = np.array([[-1], [0], [1]])
    nx, ny = len(source.lon.points), len(source.lat.points)
    i = (columns + steps) % nx if source.lon.periodic else np.clip(columns + steps, 0, nx - 1)
    j = np.clip(rows + steps, 0, ny - 1)
    depth = sign * source.read_mean(np.unique(j), np.unique(i))
    sea, deep = depth > TIE_METRES, depth > SHOAL - TIE_METRES
    west, x, east = np.searchsorted(np.unique(i), i)
    south, y, north = np.searchsorted(np.unique(j), j)
    wide = (sea[y][:, west] | sea[y][:, east]) & (sea[south] | sea[north])[:, x]
    return deep[y][:, x] | (sea[y][:, x] & wide)


def average_floor(source: Source, sign: int, grid: Grid) -> tuple[np.ndarray, Coasts]:
    """The mean depth of the sea in each cell, or 0 if half of the cell is land."""
    # The coasts are traced on a subgrid that is as fine as the source, so that it misses no land.
    parts_x, parts_y = (
        int(np.ceil(target.step / np.diff(axis.points).min() - TIE_FRACTION))
        for target, axis in [(grid.lon, source.lon), (grid.lat, source.lat)]
    )
    columns = nearest(source.lon, grid.lon.split(parts_x), longitude=True)
    depth, coasts = np.zeros(grid.shape), Coasts(grid)
    band_rows = max(1, BAND_POINTS // (parts_y * max(len(columns), len(source.lon.points))))
    for j in range(0, grid.lat.count, band_rows):
        count = min(band_rows, grid.lat.count - j)
        band = Axis(grid.lat.start + j * grid.lat.step, grid.lat.step, count)
        remap = Remap(source, grid.lon, band)
        fine = sign * source.read_mean(remap.rows, remap.columns)
        fine[fine < TIE_METRES] = np.nan  # The height of the land must not lift the sea floor.
        depth[j : j + count] = np.nan_to_num(remap(fine, least_share=0.5 + TIE_FRACTION))

        rows = nearest(source.lat, band.split(parts_y), longitude=False)
        sea = open_sea(source, sign, rows, columns)
        coasts.add_band(j, sea.reshape(count, parts_y, grid.lon.count, parts_x))
    return depth, coasts


def make_floor(source: Source, kind: str | None, grid: Grid, min_depth: float) -> np.ndarray:
    """Returns the depth (ny, nx) in m, which is 0 on land."""
    values = sample(source)
    kind, reason = (kind, "--depth-kind says so") if kind else floor_kind(source, values)
    source.notes.append(f"taken as {kind}, because {reason}; missing values are land")
    depth, coasts = average_floor(source, -1 if kind == "elevation" else 1, grid)

    deepest = grid.bottoms[-1]
    shallow, deep = (depth > 0) & (depth < min_depth - TIE_METRES), depth > deepest + TIE_METRES
    depth = np.where(depth > 0, np.clip(depth, min_depth, deepest), 0)
    # A cell is wet if its centre lies above the floor. In a tie it is clearly made dry.
    for centre in grid.centres:
        depth[abs(depth - centre) < TIE_METRES] = centre - TIE_METRES
    depth[depth < grid.centres[0]] = 0
    barriers = coasts.restore_barriers(depth)
    source.notes += [
        f"deepened {shallow.sum()} columns to {min_depth:g} m; cut {deep.sum()} to {deepest:g} m",
        f"made {barriers} columns land, to keep barriers that are thinner than a cell",
    ]
    if (spacing := np.diff(source.lat.points).min()) > COARSE:
        source.notes.append(
            f"its points are {spacing:.3g} degrees apart, so it may itself lack a barrier such as "
            "Panama; if so, use a finer source or --land"
        )
    return depth
