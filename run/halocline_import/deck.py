"""Chooses a stable time step and viscosity, and writes the text of the deck."""

from __future__ import annotations

import math
import textwrap
from pathlib import Path

from . import BadInput
from .grid import EARTH_RADIUS, Grid

ROTATION = 7.292115e-5  # 1/s
QUADRATIC_DRAG = 2.5e-3
WAVE_SPEED = 4.0  # m/s, of the fastest internal waves
CURRENT = 1.0  # m/s, of a fast current on the floor

TEMPLATE = """\
# A real ocean, made by halocline-import. For a year of it:
#   halocline run THIS_DECK time.duration=1yr output.file=year.h5
#
{notes}

[grid]                          # The initial file fits only this grid.
geometry = sphere
west = {grid.lon.start:.15g}
longitudes = {width:.15g}
south = {grid.lat.start:.15g}
north = {grid.lat.end:.15g}
nx = {grid.lon.count}
ny = {grid.lat.count}
periodic = {periodic}
# Thicknesses from the top, in m.
levels = {levels}

[time]
# Within the limits of rotation, and of waves and currents in the smallest cell.
dt = {dt:g}
duration = 10 days

[physics]
density = teos10                # Conservative Temperature and Absolute Salinity
rho0 = 1026

[closure]
lateral = leith
leith = 1
# In m2/s. It makes a western boundary layer about one cell wide, as far as that is stable.
viscosity = {viscosity:.3g}
diffusivity = {diffusivity:.3g}
walls = no_slip
vertical = richardson
vertical_viscosity = 1e-4
vertical_diffusivity = 3e-5
shear_mixing = 5e-3
convective_mixing = 1           # mixes dense water that lies on light water

[forcing]                       # Any wind stress and restoring targets are in the initial file.
quadratic_drag = {drag:g}
restoring = 2e-5                # m/s: 50 m in a month

[free_surface]
solver = split                  # or implicit

[init]
# If the file moves, change this line, or add init.file=PATH to the command.
file = {file}
"""


def quoted(path: Path) -> str:
    """A deck has no escapes, so the quotes must be of a kind that the path does not have."""
    text = str(path)
    marks = [mark for mark in "\"'" if mark not in text]
    if not marks or not text.isprintable() or len(text.encode()) > 1023:
        raise BadInput(
            f"a deck cannot name {text!r}; choose a path of at most 1023 bytes, with no control "
            "characters, and with at most one kind of quote"
        )
    return marks[0] + text + marks[0]


def stable_settings(grid: Grid) -> dict[str, float]:
    """Keeps well inside the limits on the time step in docs/numerics.md."""
    south, north = grid.lat.start, grid.lat.end
    dy, equator_dx = (EARTH_RADIUS * math.radians(axis.step) for axis in (grid.lat, grid.lon))
    least_dx = equator_dx * math.cos(math.radians(max(-south, north)))
    inverse_spacing_squared = 1 / least_dx**2 + 1 / dy**2
    dt = min(
        2400,  # f dt is then at most 0.35
        1200 * min(grid.lon.step, grid.lat.step),  # currents, as for grid.resolution
        0.2 / (WAVE_SPEED * math.sqrt(inverse_spacing_squared)),
        0.25 * grid.thicknesses.min() / (QUADRATIC_DRAG * CURRENT),
    )
    # A day is then a whole number of steps.
    dt = max((n for n in range(1, int(dt + 1e-6) + 1) if 86400 % n == 0), default=dt)

    most = 0.08 / (dt * inverse_spacing_squared)
    munk = ROTATION / EARTH_RADIUS * equator_dx**3  # beta dx^3 / 2
    diffusivity = 250 * grid.lon.step
    return {"dt": dt, "viscosity": min(munk, most), "diffusivity": min(diffusivity, most)}


def deck_text(grid: Grid, initial_file: Path, summary: str) -> str:
    return TEMPLATE.format(
        notes=textwrap.indent(summary, "# "),
        grid=grid,
        width=grid.lon.end - grid.lon.start,
        periodic="x" if grid.periodic else "none",
        levels=",".join(f"{dz:.15g}" for dz in grid.thicknesses),
        drag=QUADRATIC_DRAG,
        file=quoted(initial_file),
        **stable_settings(grid),
    )
