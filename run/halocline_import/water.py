"""Conservative Temperature and Absolute Salinity on the model's levels, one level at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator

import gsw
import numpy as np

from .grid import TIE_METRES, Grid
from .metadata import PER_MILLE, attribute
from .remap import Remap, fill_surface, spread
from .source import Source

# The patterns that name each kind. The first kind is what instruments give, and is the default.
TEMPERATURE_KINDS = {
    "in-situ": "in.?situ",
    "potential": "potential|^(theta|thetao|ptemp|votemper)$",
    "conservative": "conservative|^(bigthetao|ct)$",
}
SALINITY_KINDS = {"practical": "practical", "absolute": "absolute|reference.salinity|^sa$"}
DEFAULT_TEMPERATURE, DEFAULT_SALINITY = 10.0, 35.0  # as in the model
INVERSION = 0.05  # kg/m3; weaker inversions are common in climatologies, and are not reported
TIE_DENSITY = 1e-4  # kg/m3; more than the round-off of single precision


def find_kind(source: Source, kinds: dict[str, str], given: str | None, option: str) -> str:
    if given:
        source.notes.append(f"taken as {given}, because {option} says so")
        return given
    texts = {name: attribute(source.variable, name) for name in ("standard_name", "long_name")}
    for where, text in {**texts, "name": str(source.variable.name).lower()}.items():
        found = [kind for kind, pattern in kinds.items() if re.search(pattern, text)]
        if len(found) > 1:
            raise source.refusal(f"its {where} says both {' and '.join(found)}; give {option}")
        if found:
            source.notes.append(f"taken as {found[0]}, because its {where} says so")
            return found[0]
    default = next(iter(kinds))
    source.notes.append(f"assumed {default}, as it names no other kind; {option} changes that")
    return default


class Tracer:
    """The source of temperature or salinity, and its kind."""

    def __init__(self, source: Source, kind: str, grid: Grid) -> None:
        self.source, self.kind, self.grid = source, kind, grid
        self.remap = Remap(source, grid.lon, grid.lat)
        self.depths = source.levels.points
        if grid.centres[0] < self.depths[0] - TIE_METRES:
            source.notes.append(f"its levels start at {self.depths[0]:g} m; that water goes on up")
        if grid.centres[-1] > self.depths[-1] + TIE_METRES:
            source.notes.append(f"its levels end at {self.depths[-1]:g} m; that water goes on down")

    def source_level(self, level: int) -> np.ndarray:
        values = self.source.read_mean(self.remap.rows, self.remap.columns, level)
        if level == 0 or self.source.unit is PER_MILLE:
            self.refuse_unmarked_land(values)
        return self.remap(values)

    def refuse_unmarked_land(self, values: np.ndarray) -> None:
        if 0.02 < np.mean(values == 0) < 1 and not np.isnan(values).any():
            raise self.source.refusal("0 seems to mark land; make it the `_FillValue`")

    def level(self, k: int, wet: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Returns level k, and where it had gaps. Under the top level, some gaps may stay NaN."""
        depth = np.clip(self.grid.centres[k], self.depths[0], self.depths[-1])
        below = int(np.searchsorted(self.depths, depth - TIE_METRES))
        values = self.source_level(below)
        if self.depths[below] > depth + TIE_METRES:
            weight = (self.depths[below] - depth) / (self.depths[below] - self.depths[below - 1])
            upper = self.source_level(below - 1)
            values += weight * (upper - values)
            if k == 0:  # In a shallow sea, the surface has no level above it to take from.
                values = np.where(np.isnan(values), upper, values)
        gaps = np.isnan(values[wet])
        if k == 0:
            fill_surface(self.source, values, wet, self.grid.periodic)
        else:
            spread(values, wet, self.grid.periodic)
        return values[wet], gaps

    def pressure(self, k: int, lat: np.ndarray) -> np.ndarray:
        """In dbar, at the depth from which level k has its values."""
        return gsw.p_from_z(-np.clip(self.grid.centres[k], self.depths[0], self.depths[-1]), lat)


def teos10_level(
    temperature: Tracer | None, salinity: Tracer | None, grid: Grid, k: int, wet: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Conservative Temperature, Absolute Salinity and the gaps, at the wet cells of level k."""
    lat = np.broadcast_to(grid.lat.centres[:, None], grid.shape)[wet]
    ct, sa = np.full(len(lat), DEFAULT_TEMPERATURE), np.full(len(lat), DEFAULT_SALINITY)
    gaps = np.zeros(len(lat), bool)
    if salinity:
        sa, gaps = salinity.level(k, wet)
        if k == 0 and sa.max() < 0.1:
            raise salinity.source.refusal("it seems to be a mass fraction; give it `units` kg/kg")
        if salinity.kind == "practical":
            lon = np.broadcast_to(grid.lon.centres % 360, grid.shape)[wet]
            # TEOS-10's atlas of the salinity anomaly ends at 86 S.
            sa = gsw.SA_from_SP(sa, salinity.pressure(k, lat), lon, np.maximum(lat, -86))
    if temperature:
        ct, temperature_gaps = temperature.level(k, wet)
        gaps |= temperature_gaps
        if temperature.kind == "in-situ":
            ct = gsw.CT_from_t(sa, ct, temperature.pressure(k, lat))
        elif temperature.kind == "potential":
            ct = gsw.CT_from_pt(sa, ct)
    return ct, sa, gaps


def water_levels(
    temperature: Tracer | None,
    salinity: Tracer | None,
    grid: Grid,
    depth: np.ndarray,
    notes: list[str],
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yields Conservative Temperature and Absolute Salinity (ny, nx) from the top; land is NaN."""
    ct_level, sa_level = np.full((2, *grid.shape), np.nan)
    cells = filled = copied = inverted = 0
    for k, centre in enumerate(grid.centres):
        wet = depth > centre
        ct, sa, gaps = teos10_level(temperature, salinity, grid, k, wet)
        if k > 0:
            ct_above, sa_above = ct_level[wet], sa_level[wet]
            pressure = gsw.p_from_z(-grid.bottoms[k - 1], 30)
            excess = gsw.rho(sa_above, ct_above, pressure) - gsw.rho(sa, ct, pressure)
            # The water above is neutrally stable here. It takes the place of a filled value that
            # is too light, and fills the hollows that no data reach from the side.
            copy = gaps & ~(excess <= TIE_DENSITY)
            ct[copy], sa[copy] = ct_above[copy], sa_above[copy]
            copied += int(copy.sum())
            inverted += int(np.sum(excess[~copy] > INVERSION))
        cells, filled = cells + len(gaps), filled + int(gaps.sum())
        ct_level[~wet] = sa_level[~wet] = np.nan
        ct_level[wet], sa_level[wet] = ct, sa
        yield ct_level, sa_level
    notes += [
        "converted to Conservative Temperature and Absolute Salinity by TEOS-10",
        f"of {cells} wet cells, {filled - copied} were filled from the side, {copied} from above",
        f"{inverted} cells are over {INVERSION} kg/m3 lighter than the cell above; they will mix",
        "the restoring targets are the top level",
    ]
