"""The layout of the initial file: netCDF-4 with CF metadata."""

from __future__ import annotations

import netCDF4
import numpy as np

from .grid import Grid

# The dimensions, units and standard name of each field.
FIELDS = {
    "depth": ("lat lon", "m", "sea_floor_depth_below_geoid"),
    "temperature": ("z lat lon", "degC", "sea_water_conservative_temperature"),
    "salinity": ("z lat lon", "g kg-1", "sea_water_absolute_salinity"),
    "target_temperature": ("lat lon", "degC", None),
    "target_salinity": ("lat lon", "g kg-1", None),
    "taux": ("lat lon_u", "N m-2", "surface_downward_eastward_stress"),
    "tauy": ("lat_v lon", "N m-2", "surface_downward_northward_stress"),
}


def add_coordinates(file: netCDF4.Dataset, grid: Grid) -> None:
    longitude = {"standard_name": "longitude", "units": "degrees_east", "axis": "X"}
    latitude = {"standard_name": "latitude", "units": "degrees_north", "axis": "Y"}
    depth = {"standard_name": "depth", "units": "m", "axis": "Z", "positive": "down"}
    file.Conventions = "CF-1.8"
    file.title = "An initial state for Halocline, made by halocline-import"
    for name, points, attributes in [
        ("lon", grid.lon.centres, longitude),
        ("lat", grid.lat.centres, latitude),
        ("z", grid.centres, depth),
        ("lon_u", grid.lon.faces().centres, longitude),
        ("lat_v", grid.lat.faces().centres, latitude),
    ]:
        file.createDimension(name, len(points))
        file.createVariable(name, "f8", [name]).setncatts(attributes)
        file[name][:] = points


def add_field(file: netCDF4.Dataset, name: str) -> netCDF4.Variable:
    dimensions, units, standard_name = FIELDS[name]
    # The depth decides which cells are wet, so it must not be rounded.
    precision = "f8" if name == "depth" else "f4"
    field = file.createVariable(name, precision, dimensions.split(), fill_value=np.nan)
    field.setncatts({"units": units, "long_name": name.replace("_", " ")})
    if standard_name:
        field.standard_name = standard_name
    return field
