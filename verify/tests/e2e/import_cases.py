"""Small data sets for the tests of halocline-import, and a way to call it in this process."""

import sys
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
xr = pytest.importorskip("xarray")
gsw = pytest.importorskip("gsw")
pytest.importorskip("netCDF4")
pytest.importorskip("scipy")

RUN = Path(__file__).resolve().parents[3] / "run"
sys.path.insert(0, str(RUN))
from halocline_import.command import main

EVERYTHING = ["--temperature", "FILE", "--salinity", "FILE", "--wind", "FILE"]
LEVELS = ["--levels", "100,200,700,2000"]  # with centres at 50, 200, 650 and 2000 m


def surface(elevation, west=0, south=0, step=1):
    """A data set of one elevation, in cells of `step` degrees."""
    ny, nx = elevation.shape
    coordinates = {
        "x": ("x", west + step * (np.arange(nx) + 0.5), {"units": "degrees_east"}),
        "y": ("y", south + step * (np.arange(ny) + 0.5), {"units": "degrees_north"}),
    }
    return xr.Dataset({"elevation": (("y", "x"), elevation, {"units": "m"})}, coordinates)


def world():
    """A planet in cells of 6 degrees, with a continent, gaps in the data, and ties."""
    data = surface(np.zeros((30, 60)), south=-90, step=6)
    data["z"] = "z", [0.0, 200, 1000, 3000], {"units": "m", "positive": "down"}
    data["time"] = "time", [1.0, 2], {"units": "days since 0000-01-01"}
    x, y, z = np.radians(data.x), np.radians(data.y), data.z
    floor = np.round(1500 + 2000 * np.sin(x + 1) * np.cos(2 * y))
    floor = floor.where((data.x < 36) | (data.x > 72), 650)  # at the centre of a level
    sea, month = floor > z, data.time
    fields = {
        "elevation": (-floor, "m"),
        "temp": ((2 + 20 * np.cos(y) * np.exp(-z / 900) + np.sin(x)).where(sea), "degC"),
        "salt": ((35 + z / 4000 + 0.3 * np.cos(x) * np.sin(y)).where(sea), "psu"),
        "u10": ((4 * month * np.cos(3 * y) + np.sin(x)).where(floor > 300), "m s**-1"),
        "v10": ((month + np.cos(x) * np.cos(y)).where(floor > 300), "m s**-1"),
    }
    for name, (values, units) in fields.items():
        data[name] = values.dims, values.values, {"units": units}
    return data.transpose("time", "z", "y", "x")


def changed(data, name, values=None, **attributes):
    """A copy in which one variable has other values or attributes. None removes an attribute."""
    old = data[name]
    attributes = {k: v for k, v in {**old.attrs, **attributes}.items() if v is not None}
    values = old.values if values is None else np.broadcast_to(values, old.shape)
    return data.assign({name: (old.dims, values, attributes)})


def call(folder, data, *options, name="ocean"):
    """Returns the exit status. FILE in an option stands for the file that holds `data`."""
    source = folder / "source.nc"
    if data is not None:
        data.to_netcdf(source, format=data.attrs.get("format", "NETCDF4"))
    words = ["--depth", "FILE", "--resolution", 12, *LEVELS, "-o", folder / name, *options]
    try:
        return main([str(word).replace("FILE", str(source)) for word in words])
    except SystemExit as stop:
        return stop.code


def imported(folder, data, *options):
    assert call(folder, data, *options) == 0
    return xr.load_dataset(folder / "ocean.h5", engine="netcdf4")
