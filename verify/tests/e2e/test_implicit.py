"""The implicit free surface inside the whole model."""

import re

import pytest

IMPLICIT = "free_surface.solver=implicit"


def test_global_needs_few_iterations_at_any_resolution(halocline):
    def iterations(resolution):
        keys = f"grid.resolution={resolution} grid.nz=2 time.steps=2 free_surface.tolerance=1e-10"
        run = halocline("run", "global", IMPLICIT, *keys.split(), expect=0)
        return run.report["surface_iterations"]

    coarse = iterations(2)
    assert 0 < coarse <= 15
    assert iterations(0.5) <= coarse + 3


def test_digest_is_the_same_on_any_ranks_threads_and_device(halocline):
    def digest(*keys, **how):
        small = "grid.resolution=4", "grid.nz=4", "time.steps=4"
        return halocline("run", "global", IMPLICIT, *small, *keys, expect=0, **how).report["digest"]

    one = digest()
    assert digest(ranks=4) == one
    assert digest(ranks=7) == one
    assert digest(threads=2) == one
    assert digest("device.backend=emulated", ranks=2) == one


def test_both_solvers_give_the_same_gyre(halocline, tmp_path):
    h5py = pytest.importorskip("h5py")

    def gyre(solver):
        keys = "grid.nx=30 grid.ny=30 grid.dx=4e4 grid.dy=4e4 time.steps=1440 output.file="
        keys += f"{solver}.h5 free_surface.solver={solver}"
        halocline("run", "gyre", *keys.split(), expect=0)
        with h5py.File(tmp_path / f"{solver}.h5") as file:
            return {name: file[name][-1] for name in ("eta", "u", "v")}

    split, implicit = gyre("split"), gyre("implicit")
    for name, field in split.items():
        assert abs(implicit[name] - field).max() < 0.01 * abs(field).max(), name


def test_a_stratified_sea_over_a_seamount_stays_at_rest(halocline):
    run = halocline("run", "seamount", IMPLICIT, "time.steps=3", expect=0)
    assert run.report["surface_iterations"] == 0


def test_failing_to_converge_gives_the_residual_once(halocline):
    keys = "time.steps=3", "free_surface.max_iterations=1"
    run = halocline("run", "gyre", IMPLICIT, *keys, ranks=3, expect=1)
    (residual,) = re.findall(r"the residual is (\S+) after", run.stderr)
    assert 1e-5 < float(residual) < 1
    assert run.report["verdict"] == "fail"
