"""The nonhydrostatic model: its solver, its conservation, w's closures, its bits and its limits."""

import re

import pytest
from file_cases import h5py, np, save

MODEL = "physics.model=nonhydrostatic"
GRAVITY = 9.81


@pytest.fixture
def run(halocline, tmp_path):
    """Runs from the fields, in cells of dx by dx by dz. Returns the report and the last state."""

    def go(dx, dz, dt, *keys, **fields):
        nz, ny, nx = fields["u"].shape
        (tmp_path / "deck.ini").write_text(
            f"[grid]\nnx={nx}\nny={ny}\nnz={nz}\ndx={dx}\ndepth={nz * dz}\n"
            f"[time]\ndt={dt}\nsteps=1\n[init]\nfile=in.h5\n[checkpoint]\nfile=out.h5\n"
        )
        save(tmp_path / "in.h5", fields)
        report = halocline("run", "deck.ini", MODEL, *keys, expect=0).report
        with h5py.File(tmp_path / "out.h5") as out:
            state = {name: out[name][0].astype(float) for name in ("u", "v", "w", "eta")}
            return report, state | {"tracers": out["tracers"][...].astype(float)}

    return go


def double_only(precision):
    if precision != "double":
        pytest.skip("this needs double precision")


def basin(nx, ny, nz):
    """The wet levels of a seamount, a cliff onto a shelf and four islands."""
    y, x = np.meshgrid((np.arange(ny) + 0.5) / ny, (np.arange(nx) + 0.5) / nx, indexing="ij")
    share = 1 - 0.8 * np.exp(-((x - 0.4) ** 2 + (y - 0.5) ** 2) / 0.15**2)
    share[x > 0.8] = 0.25
    for at_x, at_y, radius in (
        (0.15, 0.2, 0.06),
        (0.2, 0.8, 0.04),
        (0.65, 0.25, 0.08),
        (0.8, 0.7, 0.05),
    ):
        share[np.hypot(x - at_x, y - at_y) < radius] = 0
    return np.round(share * nz)


def outflow(state, dx, dz):
    """What leaves each cell of a flat sea, per unit area."""
    u, v, w = state["u"], state["v"], state["w"]
    sideways = (np.roll(u, -1, 2) - u + np.roll(v, -1, 1) - v) * dz / dx
    return sideways + w - np.concatenate([w[1:], 0 * w[:1]])


def project_noise(run, size, flatness, dt):
    """One projection of noise plus a basin-wide flow, between walls, in a sea 100 m deep."""
    nx, ny, nz = size
    dz, levels = 100 / nz, basin(*size)
    wet = np.arange(nz)[:, None, None] < levels
    random, speed = np.random.default_rng(3), 1e-6 * dz / dt
    start = {name: speed * random.uniform(-1, 1, wet.shape) * wet for name in "uvw"}
    start["u"] = (start["u"] + speed) * wet * np.roll(wet, 1, 2)
    start["v"] *= np.roll(wet, 1, 1)
    start["u"][:, :, 0] = start["v"][:, 0] = start["w"][0] = 0
    keys = "grid.periodic=none", "advection.momentum=none", "free_surface.tolerance=1e-10"
    report, end = run(flatness * dz, dz, dt, *keys, depth=levels * dz, **start)
    before, after = (np.linalg.norm(outflow(s, flatness * dz, dz)) for s in (start, end))
    return report["surface_iterations"], after / before


def step_for(courant_squared, dx):
    return dx * (courant_squared / (GRAVITY * 100)) ** 0.5


@pytest.mark.parametrize("flatness", [1, 10, 100, 1000])
@pytest.mark.parametrize("courant_squared", [0.01, 1e6])
def test_twelve_iterations_remove_the_divergence(run, precision, flatness, courant_squared):
    double_only(precision)
    dt = step_for(courant_squared, flatness * 100 / 16)
    iterations, left = project_noise(run, (64, 48, 16), flatness, dt)
    assert 1 <= iterations <= 12
    assert left < 1.01e-10


@pytest.mark.parametrize("flatness", [1, 1000])
def test_a_grid_four_times_as_fine_needs_no_more(run, precision, flatness):
    double_only(precision)
    dt = step_for(1e6, flatness * 100 / 8)
    for size in (32, 24, 8), (128, 96, 32):
        iterations, _ = project_noise(run, size, flatness, dt)
        assert 1 <= iterations <= 12


def test_a_stratified_sea_over_a_seamount_stays_exactly_at_rest(halocline, tmp_path):
    keys = "grid.nx=14 grid.ny=12 grid.nz=8 grid.dx=500 grid.dy=700 grid.stretch=3 time.steps=20"
    keys += " time.dt=10 closure.lateral=none init.land=islands checkpoint.file=end.h5"
    report = halocline("run", "seamount", MODEL, *keys.split(), expect=0).report
    assert report["surface_iterations"] == 0
    with h5py.File(tmp_path / "end.h5") as end:
        assert np.ptp(end["tracers"][0, 0]) > 1
        assert [name for name in ("u", "v", "w", "eta", "pressure") if end[name][...].any()] == []


def test_a_rough_solve_conserves_volume_and_tracers(run, epsilon):
    random, shape, dz = np.random.default_rng(5), (6, 10, 14), 2
    levels = random.integers(2, 7, shape[1:]) * (random.uniform(size=shape[1:]) > 0.08)
    wet = np.arange(6)[:, None, None] < levels
    start = {name: random.integers(-64, 65, shape) / 1024 for name in "uv"}
    start["eta"] = random.integers(-64, 65, shape[1:]) / 1024 * wet[0]
    start["temperature"] = 12 + random.integers(-64, 65, shape) / 64
    keys = """time.steps=60 free_surface.tolerance=0.3 physics.f0=0.01 closure.lateral=laplacian
        closure.viscosity=0.05 closure.diffusivity=0.05 closure.vertical_viscosity=0.01
        closure.vertical_diffusivity=0.01 forcing.quadratic_drag=0.01"""
    report, end = run(4, dz, 1, *keys.split(), depth=levels * dz, **start)
    assert report["surface_iterations"] == 1

    def total(eta, c):
        return (c * wet * (dz + eta / np.maximum(levels, 1))).sum(dtype=np.longdouble)

    assert abs(end["tracers"][0] - start["temperature"])[wet].max() > 0.5
    for before, after in (1, 1), (start["temperature"], end["tracers"][0]):
        assert abs(total(end["eta"][0], after) / total(start["eta"], before) - 1) < 4 * epsilon
    assert (end["tracers"][1][wet] == 35).all()


# A pressure has no curl. So from u = 0 in a slice, the curl after a step shows what the other terms
# did to w alone.
DX, DZ, DT, NX, NZ = 4.0, 2.0, 1.0, 12, 5
W = np.random.default_rng(7).integers(-64, 65, (NZ, 1, NX)) / 2**16


def assert_w_became(run, precision, expected, *keys, **fields):
    _, end = run(DX, DZ, DT, "advection.momentum=none", *keys, u=0 * W, w=W, **fields)
    curl = (end["w"] - np.roll(end["w"], 1, 2))[1:] / DX + np.diff(end["u"], axis=0) / DZ
    due = (expected - np.roll(expected, 1, 2))[1:] / DX
    change = abs(expected - W).max() / DX
    assert change > 0.01 * abs(W).max() / DX
    assert abs(curl - due)[..., 1:].max() < (1e-12 if precision == "double" else 1e-4) * change


def diffused(q, nu=1):
    """d/dx (nu dq/dx), with nu on west faces."""
    flux = nu * (q - np.roll(q, 1, 2)) / DX
    return (np.roll(flux, -1, 2) - flux) / DX


def test_biharmonic_friction_of_w(run, precision):
    keys = "closure.lateral=biharmonic", "closure.viscosity=4"
    assert_w_became(run, precision, W - DT * 4 * diffused(diffused(W)), *keys)


def test_no_slip_walls_hold_w_back(run, precision):
    keys = "closure.lateral=laplacian closure.viscosity=1 closure.walls=no_slip grid.periodic=y"
    mirrored = np.concatenate([-W[..., :1], W, -W[..., -1:]], 2)
    assert_w_became(run, precision, W + DT * diffused(mirrored)[..., 1:-1], *keys.split())


def test_leith_friction_of_w(run, precision):
    v = np.random.default_rng(8).integers(-64, 65, W.shape) / 64
    nu = (DX / np.pi) ** 3 * abs(diffused(v))  # the vorticity is dv/dx
    assert nu.max() < 0.1 / (DT * 2 / DX**2)  # the cap
    expected = W + DT * diffused(W, (nu + np.roll(nu, 1, 2)) / 2)
    assert_w_became(run, precision, expected, "closure.lateral=leith", v=v)


def test_the_richardson_closure_mixes_w(run, precision):
    on_faces = np.array([0, *[0.5] * (NZ - 1), 0])  # where Ri = 0, between wet cells
    coupling = DT * (0.25 + (on_faces[:-1] + on_faces[1:]) / 2) / DZ
    shear = np.eye(NZ) - np.eye(NZ, k=1)  # through each cell, with w = 0 on the floor
    thickness = np.diag([DZ / 2, *[DZ] * (NZ - 1)])
    matrix = thickness + shear.T @ np.diag(coupling) @ shear
    expected = np.linalg.solve(matrix, thickness @ W[:, 0])[:, None]
    keys = "closure.vertical=richardson closure.shear_mixing=0.5 closure.vertical_viscosity=0.25"
    assert_w_became(run, precision, expected, *keys.split())


def test_failing_to_converge_gives_the_residual(halocline):
    keys = "grid.nx=32", "grid.ny=32", "grid.nz=8", "free_surface.max_iterations=1"
    failed = halocline("run", "convection", *keys, "time.steps=3", ranks=2, expect=1)
    assert "the pressure solver did not converge in step 1" in failed.stderr
    assert f"step 1:\n{'':14}the residual is " in failed.stdout  # indented under its check
    (residual,) = re.findall(r"the residual is (\S+) after", failed.stderr)
    assert 1e-4 < float(residual) < 1


def test_an_unstable_step_is_not_blamed_on_the_solver(halocline):
    keys = "grid.nx=24", "grid.ny=24", "grid.nz=20", "time.dt=400"
    said = " ".join(halocline("run", "convection", *keys, expect=1).stderr.split())
    assert "shorter time.dt" in said and "max_iterations" not in said


def test_a_row_of_progress_counts_w(halocline, tmp_path):
    w = np.zeros((4, 3, 5))
    w[2, 1, 3] = -0.5
    save(tmp_path / "in.h5", {"w": w})
    keys = "grid.nx=5 grid.ny=3 grid.nz=4 grid.depth=40 time.dt=2 time.steps=0 init.file=in.h5"
    printed = halocline("run", "convection", *keys.split(), expect=0).stdout
    cfl, energy = re.search(r"0 s +(\S+) +(\S+) +-", printed).groups()
    assert (float(cfl), float(energy)) == pytest.approx((2 * 0.5 / 10, 0.5**2 / 2 / w.size), 1e-5)


def test_a_slice_does_not_feel_its_thickness(halocline):
    def digest(dy):
        keys = "grid.nx=40 grid.nz=10 time.steps=3 free_surface.fixed_iterations=2"
        return halocline("run", "billows", *keys.split(), f"grid.dy={dy}", expect=0).report[
            "digest"
        ]

    assert digest(2.0**-16) == digest(2.0**-6)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (f"global {MODEL}", "needs grid.geometry = cartesian"),
        ("convection free_surface.solver=split", "has no substeps"),
        ("convection free_surface.theta=0.4", "free_surface.theta"),
        ("gyre free_surface.theta=0.6", "has no effect with physics.model = hydrostatic"),
    ],
)
def test_what_cannot_work_is_refused(halocline, line, reason):
    assert reason in " ".join(halocline("run", *line.split(), expect=2).stderr.split())


def test_single_precision_refuses_flat_cells(halocline, precision):
    def attempt(dx):  # the levels are 1 m thick
        return halocline("run", "lock-exchange", MODEL, f"grid.dx={dx}", "time.steps=0")

    assert attempt(100).status == 0
    flat = attempt(101)
    assert flat.status == (2 if precision == "single" else 0)
    assert ("101 times as wide" in " ".join(flat.stderr.split())) == (precision == "single")
