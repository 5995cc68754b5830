"""halocline-import: what it refuses, the files that it leaves, and that its decks run."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from import_cases import EVERYTHING, RUN, call, changed, imported, main, np, world, xr

ndimage = pytest.importorskip("scipy.ndimage")

WORLD = world()
REGIONAL = WORLD.isel(x=slice(25, 50))
FERRET = Path("/usr/share/ferret-vis/data")
needs_ferret = pytest.mark.skipif(not FERRET.is_dir(), reason="ferret-datasets is not installed")


def curvilinear(data):
    lat, lon = (one.variable for one in xr.broadcast(data.y, data.x))
    return data.drop_vars(["x", "y"]).assign_coords(lon=lon, lat=lat)


def marked(name, marker):
    return changed(WORLD, name, WORLD[name].where(WORLD.elevation < 0).fillna(marker).values)


# Each case has the data, more options, and words of the message.
REFUSED = [
    (WORLD.assign(theta=WORLD.temp), [], "each of temp, theta"),
    (WORLD.rename(salt="b"), [], "none of its fields is known as salinity"),
    (curvilinear(WORLD), [], "curvilinear"),
    (changed(WORLD, "x", standard_name="grid_longitude", units="degrees"), [], "rotated"),
    (WORLD.isel(y=[0, 1, 2, 27, 28, 29]), [], "y jumps"),
    (WORLD.assign(temp=WORLD.temp.expand_dims(member=2)), [], "dimension member"),
    (WORLD.isel(z=[0]), [], "only one level"),
    (changed(WORLD, "z", [0, 0.1, 0.5, 1], units="1"), [], "depths are not known"),
    (changed(WORLD, "z", positive="up"), [], "above the sea surface"),
    (WORLD.rename(elevation="depth"), [], "mostly negative; give --depth-kind"),
    (REGIONAL.rename(elevation="bathymetry"), [], "nothing says whether"),
    (REGIONAL, ["--region", 0, 360, -60, 60], "Give a --region inside"),
    (changed(WORLD, "elevation", -WORLD.elevation.values), [], "most of the Earth is land"),
    (changed(REGIONAL, "elevation", 100), [], "no sea"),
    (marked("elevation", -9999), [], "-9999 seems to mark"),
    (marked("temp", -999), [], "the value -999 degC"),
    (marked("salt", 0), [], "0 seems to mark land"),
    (changed(WORLD, "temp", units="K"), [], "correct its `units`"),
    (changed(WORLD, "temp", np.nan), [], "no data for 100%"),
    (changed(WORLD, "salt", 0.035, units="1"), [], "mass fraction"),
    (changed(WORLD, "u10", units=None), [], "m/s or N/m2"),
    (WORLD, ["--wind", "FILE:v10,u10"], "the order is FILE:U,V"),
    (WORLD.rename(u10="wspd"), ["--wind", "FILE:wspd,v10"], "no direction"),
    (WORLD, ["--wind", "FILE:u10"], "takes FILE or FILE:U,V"),
    (WORLD, ["--depth", "FILE:nothing"], "it has elevation, temp"),
    (WORLD, ["--depth", "FILE.absent"], "no such file"),
    (WORLD, ["--depth", __file__], "cannot be read as netCDF"),
    (WORLD, ["--resolution", "1/0"], "not a number"),
    (WORLD, ["--resolution", "nan"], "not from 0.001 to 30"),
    (WORLD, ["--resolution", "0.001"], "at most 100,000,000"),
    (WORLD, ["--region", 0, 360, -90, 90], "-89 <= SOUTH"),
    (WORLD, ["--levels", "1," * 256 + "1"], "at most 256"),
    (WORLD, ["--min-depth", 4000], "below the levels"),
    (WORLD, ["-o", "FILE.absent/ocean"], "no folder"),
    (WORLD, ["-o", "FILE\n[time]"], "a deck cannot name"),
]


@pytest.mark.parametrize("data, options, words", REFUSED, ids=[case[2] for case in REFUSED])
def test_a_refusal_names_its_cause_and_harms_no_file(tmp_path, capsys, data, options, words):
    earlier = [tmp_path / "ocean.h5", tmp_path / "ocean.ini"]
    for path in earlier:
        path.write_text("earlier")
    assert call(tmp_path, data, *EVERYTHING, *options) == 2
    assert words in capsys.readouterr().err
    assert [path.read_text() for path in earlier] == ["earlier"] * 2
    assert len(os.listdir(tmp_path)) == 3


def test_a_source_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "ocean.h5").symlink_to("source.nc")
    assert call(tmp_path, WORLD) == 2
    assert "would overwrite the source" in capsys.readouterr().err


def test_a_classic_file_that_was_cut_short_is_refused(tmp_path, capsys):
    WORLD.to_netcdf(tmp_path / "source.nc", format="NETCDF3_CLASSIC")
    os.truncate(tmp_path / "source.nc", 100_000)
    assert call(tmp_path, None) == 2
    assert "shorter than its header" in capsys.readouterr().err


def test_an_option_settles_what_the_metadata_do_not(tmp_path, capsys):
    data = REGIONAL.rename(elevation="bathymetry")
    depth = imported(tmp_path, data, "--depth-kind", "elevation").depth
    assert "because --depth-kind says so" in capsys.readouterr().out
    xr.testing.assert_equal(depth, imported(tmp_path, REGIONAL).depth)


def test_missing_libraries_are_named(tmp_path):
    words = ["--depth", "a", "--resolution", "2", "-o", "b"]
    command = [sys.executable, "-S", "-B", RUN / "halocline-import", *words]
    result = subprocess.run(command, env={"HALOCLINE_IMPORT_RETRIED": "1"}, capture_output=True)
    assert result.returncode == 3 and b"Install xarray" in result.stderr


def test_a_failed_write_leaves_no_file(tmp_path):
    WORLD.to_netcdf(tmp_path / "source.nc")
    command = [sys.executable, "-B", RUN / "halocline-import", "--depth", "source.nc"]
    result = subprocess.run(
        [*command, "--resolution", "2", "-o", "ocean"],
        cwd=tmp_path,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert result.returncode == 3 and b"ocean was not written" in result.stderr
    assert os.listdir(tmp_path) == ["source.nc"]


def run_deck(halocline, deck, **how):
    result = halocline("run", deck, "time.steps=3", expect=0, **how)
    lines = (result.stdout + result.stderr).lower().splitlines()
    # A test machine may have fewer cores than ranks.
    assert [line for line in lines if "warning" in line and "core" not in line] == []
    return result.report


@pytest.mark.parametrize(
    "options",
    [[], [*EVERYTHING, "--resolution", "1/12", "--region", -1, 1, 87, 89, "--levels", "1,9,90"]],
    ids=["depth alone", "fine and polar"],
)
def test_a_deck_runs_whatever_its_paths(halocline, tmp_path, options):
    folder = tmp_path / 'a "b" #c;d: é'
    folder.mkdir()
    (folder / "x\n[y]").symlink_to("source.nc")
    data = changed(WORLD, "elevation", WORLD.elevation.values - 2000)
    data = data.fillna({"temp": 2, "salt": 35, "u10": 5, "v10": 5})
    assert call(folder, data, "--depth", folder / "x\n[y]", *options) == 0
    run_deck(halocline, folder / "ocean.ini")


@needs_ferret
def test_ferret_s_ocean_runs_alike_on_one_rank_and_five(halocline, tmp_path):
    levitus = FERRET / "levitus_climatology.cdf"
    words = ["--depth", FERRET / "etopo20.cdf", "--temperature", levitus, "--salinity", levitus]
    words += ["--wind", FERRET / "coads_climatology.cdf", "--resolution", 4, "-o", tmp_path / "sea"]
    assert main([str(word) for word in words]) == 0
    one, five = (run_deck(halocline, "sea.ini", ranks=ranks) for ranks in (1, 5))
    assert one["digest"] == five["digest"]


@needs_ferret
@pytest.mark.parametrize("source", ["etopo20.cdf", "etopo60.cdf:ROSE"])
@pytest.mark.parametrize("resolution", [4, 2, 1])
def test_panama_is_closed_and_drake_passage_open(tmp_path, source, resolution):
    options = "--depth", FERRET / source, "--resolution", resolution
    depth = imported(tmp_path, None, *options, "--region", 260, 328, -72, 24).depth

    def joined(south, north, deeper_than, *places):
        part = depth.sel(lat=slice(south, north))
        basins = part.copy(data=ndimage.label(part > deeper_than)[0])
        one, other = (basins.sel(lon=lon, lat=lat, method="nearest") for lon, lat in places)
        assert one > 0 and other > 0
        return one == other

    assert not joined(-10, 24, 0, (265, 3), (286, 15))
    assert joined(-72, -50, 2000, (275, -60), (322, -57))
