"""One answer: the digest does not depend on how the work is shared out or where it runs."""

import pytest


def case(deck, *changes):
    keys = {"grid.nx": 37, "grid.ny": 23, "grid.nz": 5, "time.steps": 6, "init.noise": 0.1}
    keys |= {"forcing.wind": 0.1} | ({"init.land": "islands"} if deck != "global" else {})
    return ["run", deck, *(f"{key}={value}" for key, value in keys.items()), *changes]


def digest(halocline, args, **how):
    return halocline(*args, expect=0, **how).report["digest"]


@pytest.fixture(scope="module")
def reference(shared_halocline):
    return digest(shared_halocline, case("seamount"))


@pytest.mark.parametrize(
    ("ranks", "threads", "changes"),
    [
        (2, 1, "partition.px=2"),
        (2, 1, "partition.py=2 comm.overlap=off"),
        (4, 1, "partition.balance=off"),
        (7, 1, ""),
        (9, 1, "partition.px=3 partition.py=3"),
        (6, 1, "partition.x=3,25,9 partition.y=19,4"),
        (1, 2, ""),
        (2, 2, "device.tile_x=5 device.tile_y=3"),
        (1, 1, "grid.active_cells=off"),
        (2, 1, "device.poison=on comm.buffers=per_exchange"),
        (2, 1, "free_surface.exchange_every=1"),
        (2, 1, "free_surface.exchange_every=7 verify.every=1"),
        (2, 1, "free_surface.exchange_every=1000"),
        (1, 1, "device.backend=emulated"),
        (4, 1, "device.backend=emulated comm.gpu_aware=off"),
        (4, 1, "device.backend=emulated comm.gpu_aware=on device.schedule=eager"),
        (9, 1, "device.backend=emulated comm.gpu_aware=on"),
        (9, 1, "device.backend=emulated comm.gpu_aware=off device.schedule=eager"),
    ],
)
def test_sharing_out(halocline, reference, ranks, threads, changes):
    args = case("seamount", *changes.split())
    waiting = {"OMP_WAIT_POLICY": "passive"}  # spinning threads starve each other on two cores
    assert digest(halocline, args, ranks=ranks, threads=threads, env=waiting) == reference


@pytest.mark.parametrize("change", ["init.seed=1", "time.steps=5", "closure.walls=no_slip"])
def test_another_problem_has_another_digest(halocline, reference, change):
    assert digest(halocline, case("seamount", change)) != reference


# Between them these turn on every option of the physics.
@pytest.mark.parametrize(
    "problem",
    [
        "global tracers.passive=3 advection.momentum=centered2",
        "global free_surface.solver=implicit advection.tracers=upwind3",
        "channel grid.periodic=xy closure.diffusivity=1e8 closure.walls=no_slip",
        "channel advection.tracers=centered2 advection.momentum=upwind3 closure.lateral=none",
        "gyre closure.lateral=laplacian closure.diffusivity=100 free_surface.solver=implicit",
    ],
)
def test_physics_options(halocline, problem):
    args = case(*problem.split())
    alone = digest(halocline, args)
    assert digest(halocline, [*args, "device.poison=on"], ranks=7) == alone
    assert digest(halocline, [*args, "device.backend=emulated"], ranks=4) == alone


# Subdomains are wide enough to overlap the solver's exchanges, and have odd cuts.
NONHYDROSTATIC = case(
    "seamount",
    *"""physics.model=nonhydrostatic grid.nx=67 grid.ny=35 grid.dx=1000 grid.dy=800 grid.stretch=2
    grid.periodic=x time.dt=30 time.steps=2 closure.lateral=leith closure.viscosity=1
    closure.diffusivity=1 closure.vertical=richardson forcing.heat_flux=-500
    free_surface.theta=0.6 free_surface.tolerance=1e-3""".split(),
)
EMULATED = "device.backend=emulated"


@pytest.fixture(scope="module")
def nonhydrostatic(shared_halocline):
    return digest(shared_halocline, NONHYDROSTATIC)


@pytest.mark.parametrize(
    ("ranks", "threads", "changes"),
    [
        (4, 1, "partition.px=2 device.poison=on"),
        (7, 1, "grid.active_cells=off"),
        (2, 2, "comm.overlap=off device.tile_x=5"),
        (4, 1, f"partition.x=33,34 partition.y=17,18 {EMULATED} comm.gpu_aware=off"),
        (4, 1, f"partition.x=32,35 partition.y=16,19 {EMULATED} device.schedule=eager"),
        (4, 1, "partition.px=2 comm.method=persistent"),
        (4, 1, "partition.px=2 comm.method=neighbor"),
        (2, 1, f"comm.method=rma {EMULATED}"),
        (4, 1, "partition.px=2 comm.method=shared"),
    ],
)
def test_the_nonhydrostatic_model(halocline, nonhydrostatic, ranks, threads, changes):
    how = {"ranks": ranks, "threads": threads, "env": {"OMP_WAIT_POLICY": "passive"}}
    assert digest(halocline, [*NONHYDROSTATIC, *changes.split()], **how) == nonhydrostatic


def test_the_nonhydrostatic_model_across_a_restart(halocline, nonhydrostatic):
    digest(halocline, [*NONHYDROSTATIC, "time.steps=1", "checkpoint.file=saved.h5"], ranks=2)
    assert digest(halocline, [*NONHYDROSTATIC, "init.restart=saved.h5"]) == nonhydrostatic


# The CPU drops the masks far from land, cuts long rows into runs, and advances tracers in pairs.
@pytest.mark.parametrize("scheme", ["centered2", "upwind3", "weno5"])
def test_long_rows_of_open_sea(halocline, scheme):
    keys = ["grid.nx=300", "grid.ny=40", "init.land=none", "tracers.passive=1", "time.steps=3"]
    args = case("channel", *keys, f"advection.tracers={scheme}", f"advection.momentum={scheme}")
    plain = digest(halocline, [*args, "device.backend=emulated"])
    assert digest(halocline, [*args, "device.poison=on"]) == plain
    assert digest(halocline, [*args, "partition.px=2"], ranks=2) == plain


@pytest.mark.parametrize("size", ["grid.nx=1", "grid.ny=1", "grid.nx=2 grid.nz=1", "grid.ny=2"])
def test_thin_grids(halocline, size):
    args = case("channel", "grid.periodic=xy", "init.land=none", *size.split())
    assert digest(halocline, [*args, "device.poison=on"], ranks=3) == digest(halocline, args)


def test_a_rank_that_is_all_land(halocline):
    args = case("channel", "init.land=half")
    report = halocline(*args, "partition.y=14,9", ranks=2, expect=0).report
    assert report["partition"]["imbalance"] == 2
    assert report["digest"] == digest(halocline, [*args, "grid.active_cells=off"])
