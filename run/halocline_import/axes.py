"""Finds the axes of a variable, and puts their points in order."""

from __future__ import annotations

import re
from dataclasses import dataclass

import gsw
import numpy as np
import xarray as xr

from . import BadInput
from .metadata import METRES, attribute, spelling

USUAL_NAMES = {
    "longitude": "lon|longitude",
    "latitude": "lat|latitude",
    "depth": "z|lev|level|depth|deptht|pres|pressure",
    "time": "t|time|time_counter|valid_time|month|season",
}
DECIBARS = {"dbar": 1, "decibar": 1, "decibars": 1, "bar": 10, "pa": 1e-4}


@dataclass
class SourceAxis:
    """Points in rising order. `index` gives the place of each along the file's `dimension`."""

    dimension: str
    index: np.ndarray
    points: np.ndarray
    periodic: bool = False

    @property
    def edges(self) -> np.ndarray:
        """Each point stands for a cell that reaches half way to its neighbours."""
        x = self.points
        before = x[-1] - 360 if self.periodic else 2 * x[0] - x[1]
        after = x[0] + 360 if self.periodic else 2 * x[-1] - x[-2]
        padded = np.concatenate([[before], x, [after]])
        return (padded[:-1] + padded[1:]) / 2


def role_of(coordinate: xr.DataArray) -> str | None:
    """Returns a key of USUAL_NAMES. CF metadata count first, and then the names."""
    units, standard_name = attribute(coordinate, "units"), attribute(coordinate, "standard_name")
    axis = attribute(coordinate, "axis")
    plain_degrees = spelling(units) == "deg"
    if standard_name.startswith(("grid_", "projection_")):
        return None
    if re.fullmatch("deg(e|east)", spelling(units)) or (axis == "x" and plain_degrees):
        return "longitude"
    if re.fullmatch("deg(n|north)", spelling(units)) or (axis == "y" and plain_degrees):
        return "latitude"
    if " since " in units or axis == "t":
        return "time"
    if axis == "z" or attribute(coordinate, "positive") in ("up", "down"):
        return "depth"
    names = standard_name, str(coordinate.name).lower(), attribute(coordinate, "long_name")
    for role, pattern in USUAL_NAMES.items():
        if any(re.fullmatch(pattern, name) for name in names):
            return role
    return None


def find_coordinates(dataset: xr.Dataset, variable: xr.DataArray) -> dict[str, xr.DataArray]:
    """Returns a coordinate for each dimension that is longer than 1, by its role."""
    found: dict[str, xr.DataArray] = {}
    unknown = []
    for dimension in (name for name, size in variable.sizes.items() if size > 1):
        # The coordinate may have another name than its dimension, as in lat(y).
        along = [dataset[name] for name in dataset.variables if dataset[name].dims == (dimension,)]
        along.sort(key=lambda one: one.name != dimension)
        for coordinate in [*along, dataset[dimension]]:
            role = role_of(coordinate)
            if role and role not in found and (role == "time" or coordinate.name in dataset):
                found[role] = coordinate
                break
        else:
            unknown.append(dimension)
    if "longitude" not in found or "latitude" not in found:
        raise BadInput(
            "it has no axes of longitude and latitude. If its grid is curvilinear, rotated or "
            "projected, remap it, as with `cdo remapbil,r360x180`. Otherwise give it coordinates "
            "with the units degrees_east and degrees_north"
        )
    if unknown:
        raise BadInput(
            f"its dimension {unknown[0]} is not known as depth or time. Give it a coordinate with "
            f"CF metadata, or choose one index, as with `ncks -d {unknown[0]},0`"
        )
    return found


def ordered(coordinate: xr.DataArray, points: np.ndarray) -> SourceAxis:
    index = np.argsort(points)
    if not (np.diff(points[index]) > 0).all():
        raise BadInput(f"{coordinate.name} has repeated or missing values; correct it")
    return SourceAxis(str(coordinate.dims[0]), index, points[index])


def degrees(coordinate: xr.DataArray, limit: float, notes: list[str]) -> np.ndarray:
    units, points = attribute(coordinate, "units"), coordinate.values.astype(float)
    if not re.fullmatch("(deg(e|east|n|north)?)?", spelling(units)):
        raise BadInput(f"{coordinate.name} is in {units!r}; convert it to degrees east or north")
    if not (abs(points) <= limit).all():
        raise BadInput(f"{coordinate.name} has values past {limit:.0f} degrees; correct it")
    if not units:
        notes.append(f"assumed that {coordinate.name}, which has no units, is in degrees")
    return points


def refuse_holes(coordinate: xr.DataArray, axis: SourceAxis) -> SourceAxis:
    steps = np.diff(axis.points)
    if (abs(np.diff(np.log(steps))) > np.log(5)).any():
        raise BadInput(f"{coordinate.name} jumps by {steps.max():g} degrees; use a whole region")
    return axis


def latitude_axis(coordinate: xr.DataArray, notes: list[str]) -> SourceAxis:
    return refuse_holes(coordinate, ordered(coordinate, degrees(coordinate, 90.01, notes)))


def longitude_axis(coordinate: xr.DataArray, notes: list[str]) -> SourceAxis:
    """Puts the points on a circle, so that the file's origin and order do not matter."""
    stored = degrees(coordinate, 1080, notes)
    index = np.argsort(stored % 360, kind="stable")
    gaps = np.diff(stored[index] % 360, append=stored[index[0]] % 360 + 360)
    distinct = gaps > 0.05 * np.median(abs(np.diff(stored)))
    if distinct.sum() < 2:
        raise BadInput(f"{coordinate.name} has only one longitude; use a source with more")
    if not distinct.all():
        notes.append(f"repeated columns left out: {np.sum(~distinct)}")
    index, gaps = index[distinct], gaps[distinct]
    periodic = gaps.max() < 1.5 * np.sort(gaps)[-2]
    if not periodic:  # A regional source starts after its widest gap.
        index = np.roll(index, -1 - gaps.argmax())
    points = np.unwrap(stored[index] % 360, period=360)
    if not periodic and points[0] > 180:
        points -= 360
    return refuse_holes(coordinate, SourceAxis(str(coordinate.dims[0]), index, points, periodic))


def depth_axis(coordinate: xr.DataArray, notes: list[str]) -> SourceAxis:
    """Gives the levels in metres below the surface."""
    name, units = coordinate.name, attribute(coordinate, "units")
    points = coordinate.values.astype(float)
    if points.max() > 0 and (points.min() < 0 or attribute(coordinate, "positive") == "up"):
        raise BadInput(f"{name} has levels above the sea surface; correct it, or its `positive`")
    points = abs(points)
    if conversion := METRES.conversion(units):
        points *= conversion[0]
    elif units in DECIBARS:
        points = -gsw.z_from_p(points * DECIBARS[units], 30)
        notes.append(f"took the pressures of {name} to depths as at 30 degrees of latitude")
    elif not units and np.ptp(points) > max(len(points), 12):  # not indices, fractions or km
        notes.append(f"assumed that {name}, which has no units, is in m")
    else:
        raise BadInput(
            f"the levels {name} have the units {units!r}, so their depths are not known; "
            "interpolate to fixed depths, and give those units such as m"
        )
    return ordered(coordinate, points)
