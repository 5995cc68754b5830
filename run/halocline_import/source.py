"""Finds a variable in a netCDF file, and reads parts of it in the model's order and units."""

from __future__ import annotations

import re
from pathlib import Path

import netCDF4
import numpy as np
import xarray as xr

from . import BadInput, axes
from .grid import Grid, extent
from .metadata import Quantity, Unit, attribute


def split_source(text: str) -> tuple[Path, str]:
    """Splits FILE:VARIABLE. The name of the file may have colons too."""
    file, _, names = text.rpartition(":")
    if Path(text).is_file():
        return Path(text), ""
    if not Path(file).is_file():
        raise BadInput(f"{text}: there is no such file")
    return Path(file), names


def open_dataset(path: Path) -> xr.Dataset:
    try:
        # Records are only averaged, so their dates are not decoded, and year 0 does no harm.
        dataset = xr.open_dataset(path.resolve(), engine="netcdf4", decode_times=False, cache=False)
    except (OSError, ValueError) as error:
        raise BadInput(f"{path} cannot be read as netCDF: {error}") from error
    # The netCDF library reads zeros past the end of a classic file, and reports no error.
    with path.open("rb") as file:
        classic = file.read(3) == b"CDF"
    sizes = (one.size * one.encoding["dtype"].itemsize for one in dataset.variables.values())
    if classic and path.stat().st_size < sum(sizes):
        dataset.close()
        raise BadInput(f"{path} is shorter than its header says; download it again")
    return dataset


def find_variable(dataset: xr.Dataset, name: str, quantity: Quantity) -> xr.DataArray:
    fields = [dataset[one] for one in dataset.variables if dataset[one].ndim >= 2]
    if name:
        found = [one for one in fields if one.name == name]
    else:
        fit = [one for one in fields if one.ndim >= 3 or not quantity.has_levels]
        found = [one for one in fit if quantity.has_standard_name(one)]
        found = found or [one for one in fit if quantity.has_usual_name(one)]
        # The World Ocean Atlas gives its analysis and its raw means the same standard name.
        found = [one for one in found if one.name in ("t_an", "s_an")] or found
    if len(found) == 1:
        return found[0]
    names = ", ".join(str(one.name) for one in found or fields) or "no fields"
    cause = f"none of its fields is known as {name or quantity.title}; it has {names}"
    if found:
        cause = f"each of {names} could be the {quantity.title}"
    raise BadInput(f"{cause}. Name one, as FILE:VARIABLE, or as FILE:U,V for wind")


class Source:
    """One variable on longitudes and latitudes. `notes` says what was assumed about it."""

    def __init__(self, path: Path, dataset: xr.Dataset, name: str, quantity: Quantity) -> None:
        self.label = str(path)
        self.notes: list[str] = []
        try:
            self.variable = find_variable(dataset, name, quantity)
            self.label += f":{self.variable.name}"
            other = attribute(self.variable, "standard_name")
            if other and not quantity.has_standard_name(self.variable):
                self.notes.append(f"assumed to be {quantity.title}, though it is called {other}")
            self.find_axes(dataset, quantity)
            self.unit, self.scale, self.offset = self.find_unit(quantity)
        except BadInput as error:
            raise self.refusal(str(error)) from None

    def refusal(self, message: str) -> BadInput:
        return BadInput(f"{self.label}: {message}")

    def says(self, pattern: str) -> bool:
        """Whether the variable's name, long name or standard name has these words."""
        names = [attribute(self.variable, name) for name in ("standard_name", "long_name")]
        return any(re.search(pattern, name) for name in [*names, str(self.variable.name).lower()])

    def find_axes(self, dataset: xr.Dataset, quantity: Quantity) -> None:
        found = axes.find_coordinates(dataset, self.variable)
        self.lon = axes.longitude_axis(found["longitude"], self.notes)
        self.lat = axes.latitude_axis(found["latitude"], self.notes)
        if quantity.has_levels:
            if "depth" not in found:
                raise BadInput("it has only one level; use a source that reaches into the deep sea")
            self.levels = axes.depth_axis(found["depth"], self.notes)
        elif "depth" in found:
            levels = found["depth"].dims[0]
            raise BadInput(f"it has several levels; choose one, as with `ncks -d {levels},0`")
        if self.variable.size == 0:
            raise BadInput("it has no records; use a complete file")
        if single := [str(name) for name, size in self.variable.sizes.items() if size == 1]:
            self.notes.append(f"took the only index of {' and '.join(single)}")
        self.variable = self.variable.squeeze()
        self.records: list[dict] = [{}]
        if "time" in found:
            self.records = [{found["time"].dims[0]: n} for n in range(found["time"].size)]
            self.notes.append(f"averaged {len(self.records)} records in time, with equal weights")

    def find_unit(self, quantity: Quantity) -> tuple[Unit, float, float]:
        units = str(self.variable.attrs.get("units", "")).strip()
        if not units and len(quantity.units) == 1:
            self.notes.append(f"assumed {quantity.units[0].name}, as it has no units")
            return quantity.units[0], 1, 0
        for unit in quantity.units:
            if conversion := unit.conversion(units):
                if conversion != (1, 0):
                    self.notes.append(f"converted from {units} to {unit.name}")
                return unit, *conversion
        known = " or ".join(unit.name for unit in quantity.units)
        raise BadInput(
            f"the units {units!r} are not known for {quantity.title}; "
            f"name another variable, or give this one `units` such as {known}"
        )

    def require_cover(self, grid: Grid) -> None:
        """The region may pass the outer points by a whole spacing, but no more."""
        x, y = self.lon.points, self.lat.points
        west, east = 2 * x[0] - x[1], 2 * x[-1] - x[-2]
        start = west + (grid.lon.start - west) % 360
        covers_x = self.lon.periodic or start + grid.lon.end - grid.lon.start <= east
        if not (
            covers_x and 2 * y[0] - y[1] <= grid.lat.start and grid.lat.end <= 2 * y[-1] - y[-2]
        ):
            raise self.refusal(
                f"it covers {extent(x[0], x[-1], 'E')} and {extent(y[0], y[-1], 'N')}, but the "
                f"grid has {grid}. Give a --region inside the source"
            )

    def read(self, rows: np.ndarray, columns: np.ndarray, where: dict) -> np.ndarray:
        """Returns (rows, columns) at one record and level. Missing values are NaN."""
        j, i = self.lat.index[rows], self.lon.index[columns]
        box = {
            self.lat.dimension: slice(j.min(), j.max() + 1),
            self.lon.dimension: slice(i.min(), i.max() + 1),
        }
        try:
            block = self.variable.variable.isel({**where, **box}).load().transpose(*box).values
            values = block[np.ix_(j - j.min(), i - i.min())].astype(float)
        except (OSError, RuntimeError, ValueError, TypeError) as error:
            raise self.refusal(f"its values cannot be read ({error}); replace the file") from error
        values[self.invalid(values)] = np.nan
        values *= self.scale
        values += self.offset
        wrong = (values < self.unit.least) | (values > self.unit.most)
        if wrong.any():
            raise self.refusal(
                f"it has the value {values[wrong][0]:g} {self.unit.name}, which is not from "
                f"{self.unit.least:g} to {self.unit.most:g}; correct its `units` or `_FillValue`"
            )
        return values

    def read_mean(self, rows: np.ndarray, columns: np.ndarray, level: int = -1) -> np.ndarray:
        """The mean in time, on one of the levels if the variable has them."""
        where = {self.levels.dimension: self.levels.index[level]} if level >= 0 else {}
        mean = Mean()
        for record in self.records:
            mean.add(self.read(rows, columns, {**where, **record}))
        return mean.value()

    def invalid(self, values: np.ndarray) -> np.ndarray:
        """The missing values that xarray leaves: netCDF's default, and those out of valid_range."""
        attributes, encoding = self.variable.attrs, self.variable.encoding
        scale, offset = encoding.get("scale_factor", 1), encoding.get("add_offset", 0)
        stored_type = encoding["dtype"]
        integers = stored_type.kind in "iu"
        stored = (values - offset) / scale
        invalid = abs(stored) > 1e19
        if integers:
            stored = stored.round()
            if "_FillValue" not in encoding and stored_type.itemsize > 1:
                invalid |= stored == netCDF4.default_fillvals[stored_type.str[1:]]
        limits = [attributes.get("valid_min"), attributes.get("valid_max")]
        for limit, side in zip(attributes.get("valid_range", limits), [-1, 1]):
            if isinstance(limit, np.number):
                # On packed integers, a floating-point limit is one of the unpacked values.
                unpacked = integers and isinstance(limit, np.floating)
                invalid |= side * ((values if unpacked else stored) - limit) > 0
        return invalid


class Mean:
    """The mean of arrays that come one at a time. At each point it leaves out the NaNs."""

    def __init__(self) -> None:
        self.total = self.count = np.zeros(())

    def add(self, values: np.ndarray) -> None:
        known = ~np.isnan(values)
        self.total = self.total + np.where(known, values, 0)
        self.count = self.count + known

    def value(self) -> np.ndarray:
        return self.total / np.where(self.count > 0, self.count, np.nan)
