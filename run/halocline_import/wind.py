"""The wind stress on the faces of the cells."""

from __future__ import annotations

import numpy as np

from .grid import Grid
from .metadata import EASTWARD_WIND, NORTHWARD_WIND, SPEED, attribute
from .remap import Remap, fill_surface
from .source import Mean, Source

AIR_DENSITY = 1.22  # kg/m3
DRAG_COEFFICIENT = 1.3e-3  # for the wind at 10 m


def check_components(u: Source, v: Source) -> None:
    for source, other in (u, NORTHWARD_WIND), (v, EASTWARD_WIND):
        if other.has_standard_name(source.variable) or other.has_usual_name(source.variable):
            raise source.refusal(f"it is the {other.title}; the order is FILE:U,V")
        if source.says("speed|^wspd$") and not source.says("ward|zonal|merid|component|^[uv]"):
            raise source.refusal("it is a speed with no direction; name the components as FILE:U,V")
    if u.variable.name == v.variable.name or u.unit is not v.unit:
        raise u.refusal(f"it and {v.variable.name} are not two components of one vector; name two")
    if u.unit is SPEED and set(u.variable.dims) != set(v.variable.dims):
        raise u.refusal(f"it has other dimensions than {v.variable.name}; put both on one grid")


def bulk_stress(along: Source, across: Source, remap: Remap) -> np.ndarray:
    """tau = rho_air C_d |U| U. It is not linear, so it comes before the means in time and space."""
    mean = Mean()
    for record in along.records:
        u, v = (one.read(remap.rows, remap.columns, record) for one in (along, across))
        mean.add(AIR_DENSITY * DRAG_COEFFICIENT * np.hypot(u, v) * u)
    along.notes.append(
        f"assumed the wind at 10 m; the stress of each record is {AIR_DENSITY} kg/m3 x "
        f"{DRAG_COEFFICIENT} x |U| U"
    )
    return mean.value()


def given_stress(source: Source, remap: Remap) -> np.ndarray:
    """Atmospheric models often give the stress of the sea on the air, which has the other sign."""
    positive = attribute(source.variable, "positive")
    upward = positive == "up" or source.says("upward")
    downward = positive == "down" or source.says("downward")
    if upward == downward and (upward or source.says("flux")):
        raise source.refusal('its sign is not clear; say in `positive` if it is "up" or "down"')
    source.notes.append(f"taken as the stress on the {'air, and reversed' if upward else 'sea'}")
    return (-1 if upward else 1) * source.read_mean(remap.rows, remap.columns)


def wind_stress(u: Source, v: Source, grid: Grid, wet: np.ndarray) -> list[np.ndarray]:
    """Returns taux on the west faces and tauy on the south faces, in N/m2."""
    check_components(u, v)
    stresses = []
    for along, across, remap in [
        (u, v, Remap(u, grid.lon.faces(), grid.lat)),
        (v, u, Remap(v, grid.lon, grid.lat.faces())),
    ]:
        is_speed = along.unit is SPEED
        stress = remap(
            bulk_stress(along, across, remap) if is_speed else given_stress(along, remap)
        )
        fill_surface(along, stress, wet, grid.periodic)
        stresses.append(np.where(wet, stress, 0))
    return stresses
