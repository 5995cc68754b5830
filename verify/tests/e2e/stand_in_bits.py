"""The GPU's runtime calls, launcher and kernel vocabulary give the CPU's bits."""

import pytest
from stand_in import each_platform, runner

# Full tiles of open sea and of coast, and part tiles to the east and north.
SIZE = ["grid.nx=70", "grid.ny=27", "grid.nz=3", "time.steps=2", "init.noise=0.1"]
PROBLEMS = {
    "split": "channel tracers.passive=1 time.dt=100",
    "implicit": "global free_surface.solver=implicit free_surface.fixed_iterations=2",
    "low order": "channel advection.tracers=centered2 advection.momentum=upwind3 "
    "closure.diffusivity=1e8 time.dt=100",
    "no advection": "gyre advection.momentum=none advection.tracers=upwind3 tracers.passive=3 "
    "closure.vertical_diffusivity=1e-3",
    "nonhydrostatic": "channel physics.model=nonhydrostatic time.dt=100 forcing.heat_flux=-100 "
    "init.land=islands free_surface.fixed_iterations=1 free_surface.levels=2",
}


def args_of(problem):
    return ["run", *PROBLEMS[problem].split(), *SIZE]


@pytest.fixture(scope="module")
def cpu(shared_halocline):
    return {
        name: shared_halocline(*args_of(name), "device.backend=cpu", expect=0).report
        for name in PROBLEMS
    }


@each_platform
@pytest.mark.parametrize("problem", PROBLEMS)
def test_one_rank(halocline, cpu, platform, problem):
    report = runner(halocline, platform)(*args_of(problem), "device.backend=gpu").report
    assert (report["backend"], report["build"]["gpu"]) == ("gpu", platform)
    assert report["digest"] == cpu[problem]["digest"]
    assert report["checks"] == cpu[problem]["checks"]


@each_platform
@pytest.mark.parametrize("problem", ["split", "implicit"])
@pytest.mark.parametrize("path, aware", [("staged", "off"), ("direct", "on")])
@pytest.mark.parametrize("ranks, schedule", [(1, "eager"), (4, "lazy"), (4, "eager")])
def test_each_path(halocline, cpu, platform, problem, path, aware, ranks, schedule):
    keys = ["device.backend=gpu", f"comm.gpu_aware={aware}", f"partition.px={min(ranks, 2)}"]
    run = runner(halocline, platform)
    report = run(*args_of(problem), *keys, ranks=ranks, STAND_IN_SCHEDULE=schedule).report
    assert (report["backend"], report["halo_path"], report["ranks"]) == ("gpu", path, ranks)
    assert report["digest"] == cpu[problem]["digest"]


@pytest.mark.parametrize("aware, schedule", [("off", "lazy"), ("on", "eager")])
def test_the_solvers_overlapped_exchanges(halocline, cpu, aware, schedule):
    keys = ["device.backend=gpu", f"comm.gpu_aware={aware}", "partition.px=2"]
    run = runner(halocline, "cuda")
    report = run(*args_of("nonhydrostatic"), *keys, ranks=2, STAND_IN_SCHEDULE=schedule).report
    assert report["digest"] == cpu["nonhydrostatic"]["digest"]
