"""halocline-import: its results against theory, and the same ocean from any form of the data."""

import pytest
from import_cases import EVERYTHING, changed, gsw, imported, np, surface, world, xr

WORLD = world()


def converted(data, name, scale, units, offset=0):
    return changed(data, name, (data[name].values * scale + offset).astype("f4"), units=units)


def other_units(data):
    data = converted(converted(data, "elevation", 1e-3, "km"), "z", 1e-3, "kilometres")
    data = converted(converted(data, "temp", 1, "K", 273.15), "salt", 1e-3, "kg kg-1")
    return converted(converted(data, "u10", 100, "CM/S"), "v10", 3600 / 1852, "knots")


def as_depth(data):
    depth = -data.elevation.where(data.elevation < 0)
    return changed(data, "elevation", depth.values).rename(elevation="deptho")


def stored_as(data, name, **encoding):
    data = data.copy(deep=True)
    data[name].encoding = encoding
    return data


def by_standard_names(data):
    data = changed(data, "temp", standard_name="sea_water_temperature")
    data = changed(data, "u10", standard_name="eastward_wind")
    data = changed(data, "v10", standard_name="unknown")
    return data.rename(temp="a", u10="b").rename_dims(x="i", y="j")


FORMS = {
    "flipped": lambda d: d.isel({axis: slice(None, None, -1) for axis in "xyz"}),
    "from 180 W": lambda d: changed(d, "x", (d.x.values + 180) % 360 - 180).sortby("x"),
    "rolled": lambda d: d.roll(x=7, roll_coords=True),
    "repeated column": lambda d: changed(d.isel(x=[*range(60), 0]), "x", np.arange(3, 364, 6)),
    "transposed": lambda d: d.transpose("x", "z", "time", "y"),
    "other units": other_units,
    "depth": as_depth,
    "no name for the sign": lambda d: d.rename(elevation="bathymetry"),
    "heights": lambda d: changed(d, "z", -d.z.values, positive="up"),
    "classic": lambda d: d.assign_attrs(format="NETCDF3_CLASSIC"),
    "length one": lambda d: d.expand_dims("member"),
    "standard names": by_standard_names,
    "packed": lambda d: stored_as(
        d, "elevation", dtype="i2", scale_factor=0.2, add_offset=-1000.0, _FillValue=-32768
    ),
    "default fill": lambda d: changed(d, "temp", d.temp.fillna(9.969209968386869e36)),
    "valid range": lambda d: changed(d, "temp", d.temp.fillna(-4), valid_range=[-3.0, 40.0]),
}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("plain"), WORLD, *EVERYTHING)


@pytest.mark.parametrize("form", FORMS)
def test_the_form_of_the_data_does_not_matter(tmp_path, plain, form):
    ocean = imported(tmp_path, FORMS[form](WORLD), *EVERYTHING)
    xr.testing.assert_allclose(ocean, plain, rtol=1e-5, atol=3e-5)


def test_every_wet_cell_has_a_value_and_the_targets_are_the_top(plain):
    for name in "temperature", "salinity":
        assert (plain[name].notnull() == (plain.z < plain.depth)).all()
        np.testing.assert_array_equal(plain[f"target_{name}"], plain[name][0])


@pytest.mark.parametrize("west, east", [(-24, 36), (168, -144)])
def test_a_region_may_cross_greenwich_or_the_date_line(tmp_path, plain, west, east):
    part = WORLD.sel(x=(WORLD.x - west) % 360 < (east - west) % 360)
    for data, options in (WORLD, ["--region", west, east, -72, 72]), (part, []):
        depth = imported(tmp_path, data, *options).depth
        assert depth.lon[0] == west + 6
        np.testing.assert_allclose(depth, plain.depth.sel(lon=depth.lon.values % 360))


def test_the_floor_is_the_mean_by_area_of_the_sea(tmp_path):
    data = surface(np.zeros((48, 24)), south=24)
    data = changed(data, "elevation", -2000 * np.sin(np.radians(data.y.values))[:, None])
    data = data.copy(deep=True)
    data.elevation[:, 3] = 4000  # a ridge of land, which must not lift the floor
    depth = imported(tmp_path, data).depth
    edges = np.sin(np.radians(np.arange(24, 73, 12)))
    np.testing.assert_allclose(depth[:, 0], 1000 * (edges[1:] + edges[:-1]), rtol=1e-4)


def test_a_coarse_source_is_interpolated_linearly(tmp_path):
    data = changed(WORLD, "elevation", -3000)
    linear = 20 - data.z / 200 + data.y / 20 + data.x / 100
    data = changed(data, "temp", linear.values, long_name="Conservative Temperature")
    options = "--temperature", "FILE", "--resolution", "3/2", "--region", 30, 60, 30, 60
    ocean = imported(tmp_path, data, *options)
    assert (
        abs(ocean.temperature - (20 - ocean.z / 200 + ocean.lat / 20 + ocean.lon / 100)).max()
        < 1e-5
    )
    assert (ocean.salinity == 35).all()


# The published examples of the TEOS-10 toolbox, at 188 E, 4 N and 1000 dbar.
@pytest.mark.parametrize(
    "temperature, salinity, expected",
    [
        (("sea_water_temperature", 4.4036), ("practical", 34.5600), (4.3236, 34.7324)),
        (("sea_water_potential_temperature", 4.3245), ("absolute", 34.7324), (4.3235, 34.7324)),
    ],
)
def test_the_conversion_to_teos10(tmp_path, temperature, salinity, expected):
    data = changed(WORLD, "elevation", -3000)
    data = changed(data, "temp", temperature[1], standard_name=temperature[0])
    data = changed(data, "salt", salinity[1], long_name=f"{salinity[0]} salinity")
    options = "--resolution", 2, "--region", 187, 191, 3, 7, "--levels", -2 * gsw.z_from_p(1000, 4)
    ocean = imported(tmp_path, data, *EVERYTHING[:4], *options).sel(lon=188, lat=4)
    assert (ocean.temperature.item(), ocean.salinity.item()) == pytest.approx(expected, abs=3e-4)


def test_the_stress_is_the_mean_of_each_record_s_stress(tmp_path):
    data = changed(WORLD, "elevation", -3000)
    data = changed(data, "u10", np.reshape([3.0, -12], (2, 1, 1)))
    data = changed(data, "v10", np.reshape([4.0, 5], (2, 1, 1)))
    ocean = imported(tmp_path, data, "--wind", "FILE:u10,v10")
    np.testing.assert_allclose(ocean.taux, 1.22 * 1.3e-3 * (5 * 3 - 13 * 12) / 2, rtol=1e-6)
    np.testing.assert_allclose(ocean.tauy, 1.22 * 1.3e-3 * (5 * 4 + 13 * 5) / 2, rtol=1e-6)


def test_a_given_stress_goes_to_the_west_and_south_faces(tmp_path):
    data = changed(WORLD, "elevation", -3000)
    data = changed(data, "u10", data.x.values / 100, units="dyn/cm2")
    data = changed(data, "v10", data.y.values[:, None] / 1000, units="Pa", positive="up")
    ocean = imported(tmp_path, data, "--wind", "FILE", "--resolution", 3, "--region", 30, 42, 0, 9)
    np.testing.assert_allclose(ocean.taux[0], [0.030, 0.033, 0.036, 0.039], atol=1e-7)
    np.testing.assert_allclose(ocean.tauy[:, 0], [0, -0.003, -0.006], atol=1e-7)


@pytest.mark.parametrize(
    "slope, gap, joined",
    [(0, 100, False), (1, 100, False), (0, -10, False), (0, -500, True), (1, -500, True)],
)
def test_a_thin_barrier_stays_unless_it_has_a_strait(tmp_path, capsys, slope, gap, joined):
    elevation = np.full((24, 48), -2000.0)
    rows = np.arange(24)
    elevation[rows, 13 + slope * rows] = elevation[rows, 13 + slope * (rows + 1)] = 100
    elevation[9, 13 + slope * 9 : 14 + slope * 10] = gap
    for data in surface(elevation), surface(elevation.T):
        imported(tmp_path, data, "--resolution", 4)
        assert ("no lakes" in capsys.readouterr().out) == joined


def test_lakes_the_least_depth_and_boxes_of_land(tmp_path, capsys):
    row = [-900, 10, -5, 10, -4000, -900]  # The first and the last column are one ocean.
    data = surface(np.tile(np.repeat(row, 2), (2, 1)), south=-30, step=30)
    options = "--resolution", 30, "--min-depth", 120

    def depths(*more):
        return list(imported(tmp_path, data, *options, *more).depth.values[0, ::2].round())

    assert depths() == [900, 0, 120, 0, 3000, 900]
    assert depths("--remove-lakes") == [900, 0, 0, 0, 3000, 900]
    assert "removed 1 lakes or closed seas, of 4 columns" in capsys.readouterr().out
    assert depths("--land", -50, -49, -30, 30) == [900, 0, 120, 0, 3000, 0]


def test_gaps_are_filled_from_the_same_basin_and_stably(tmp_path):
    data = changed(WORLD, "elevation", np.where(WORLD.x == 63, 100, -3000))
    west, deep = data.x < 63, data.z > 500
    # The western basin is warm, and has no data near the wall. One column in it is cold.
    ct = xr.where(west, 20.0, 5.0).where((data.x < 40) | ~west) + 0 * data.temp.fillna(0)
    ct = ct.where(data.x != 9, xr.where(deep, np.nan, 10.0))
    data = changed(data, "temp", ct.transpose("z", "y", "x").values)
    options = "--resolution", 6, "--region", 0, 120, 0, 12, "--temperature-kind", "conservative"
    result = imported(tmp_path, data, "--temperature", "FILE", *options).temperature
    assert (result.sel(lon=57) == 20).all() and (result.sel(lon=69) == 5).all()
    assert (result.sel(lon=9) == 10).all()
