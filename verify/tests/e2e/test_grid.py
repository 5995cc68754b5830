"""A list of levels, a western longitude, and the speed in years a day."""

import pytest
from file_cases import load, np

WORLD = ["run", "global", "grid.resolution=10", "time.steps=3"]
LEVELS = "grid.levels=50,70.5,1000"


def test_listed_levels_give_the_ocean_of_the_formula(halocline):
    # Level k is 1 + (stretch - 1) (k / (nz - 1))^2 units thick.
    formula = halocline(*WORLD, "grid.nz=3", "grid.depth=4096", "grid.stretch=5", expect=0).report
    listed = halocline(*WORLD, "grid.levels=512,1024,2560", expect=0).report
    assert listed["digest"] == formula["digest"]


def test_the_output_has_the_levels_and_longitudes(halocline, tmp_path):
    moved = halocline(*WORLD, LEVELS, "grid.west=-170", "output.file=out.h5", expect=0).report
    out = load(tmp_path / "out.h5")
    assert list(out["z_w"]) == [0, -50, -120.5]
    assert list(out["z"]) == [-25, -85.25, -620.5]
    assert np.array_equal(out["x_u"], np.arange(-170, 190, 10))
    assert moved["digest"] == halocline(*WORLD, LEVELS, expect=0).report["digest"]

    start = [*WORLD, LEVELS, "init.file=out.h5", "init.scene=rest", "forcing.wind=0"]
    assert "Set grid.west=-170" in halocline(*start, expect=0).stderr
    assert "longitudes" not in halocline(*start, "grid.west=-170", expect=0).stderr


def test_a_restart_needs_the_same_levels_and_longitudes(halocline):
    thick = [10 + k / 7 for k in range(256)]  # the longest list, with all their digits
    job = [*WORLD, "grid.west=20", "grid.levels=" + ",".join(map(repr, thick))]
    whole = halocline(*job, expect=0).report
    halocline(*job, "time.steps=1", "checkpoint.file=saved.h5", expect=0)
    job.append("init.restart=saved.h5")
    assert halocline(*job, expect=0).report["digest"] == whole["digest"]
    assert "grid.west = 20" in halocline(*job, "grid.west=0", expect=2).stderr
    thick[-2:] = thick[-1], thick[-2]
    swapped = "grid.levels=" + ",".join(map(repr, thick))
    assert "was written with grid." in halocline(*job, swapped, expect=2).stderr


def plan_with(halocline, levels, *keys, expect):
    deck = f"[grid]\nnx = 8\nny = 8\ndx = 9 km\nlevels = {levels}\n[time]\ndt = 1\nsteps = 1\n"
    (halocline.directory / "a.ini").write_text(deck)
    return halocline("plan", "a.ini", "--ranks=1", *keys, expect=expect)


@pytest.mark.parametrize(
    "levels",
    ["50,70.5,1e3", "50 70.5 1000", "[ 50., 70.5, 1000., ]", "50 m, 70.5m, 1 km ; from the top"],
)
def test_levels_as_people_type_them(halocline, levels):
    settings = plan_with(halocline, levels, "grid.nz=3", expect=0).report["settings"]
    assert (settings["grid.levels"], settings["grid.depth"]) == ("50,70.5,1000", "1120.5")


@pytest.mark.parametrize(
    ("levels", "key", "said"),
    [
        ("50, 70,5, 1000", "", "a comma may be a part of a number"),
        ("500, 1,500", "", "a comma may be a part of a number"),
        ("50; 70; 100", "", "put commas between"),
        ("50,0", "", "it takes"),
        ("50,-70", "", "it takes"),
        (",".join(["1"] * 257), "", "at most 256"),
        ("1e6,1", "", "adds up to"),
        ("50,70", "grid.nz=3", "contradicts grid.levels"),
        ("50,70", "grid.depth=100", "contradicts grid.levels"),
        ("50,70", "grid.stretch=2", "contradicts grid.levels"),
        ("50,70", "grid.levels=none", "does not set grid.nz"),
        ("50,70", "grid.west=20", "grid.west has no effect"),
    ],
    ids=lambda text: text[:20],
)
def test_doubtful_levels_are_refused(halocline, levels, key, said):
    assert said in " ".join(plan_with(halocline, levels, *key.split(), expect=2).stderr.split())


def test_a_run_gives_its_years_a_day(halocline):
    result = halocline(*WORLD, "time.dt=1800", expect=0)
    years = 86400 / result.report["seconds_per_step"] * 1800 / (365 * 86400)
    assert result.report["simulated_years_per_day"] == pytest.approx(years)
    assert f"{years:.4g} simulated years a day" in result.stdout
    assert halocline(*WORLD, "time.steps=0", expect=0).report["simulated_years_per_day"] is None
