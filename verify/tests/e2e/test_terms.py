"""Each closure and forcing term alone, for one step, against its formula."""

import pytest

np = pytest.importorskip("numpy")
h5py = pytest.importorskip("h5py")

DX, DZ, DT = 1000.0, 10.0, 50.0


@pytest.fixture
def step(halocline, tmp_path):
    """Runs one step from the given fields, with only the terms that the keys name."""

    def run(shape, *keys, **fields):
        nz, ny, nx = shape
        (tmp_path / "deck.ini").write_text(
            f"[grid]\nnx={nx}\nny={ny}\nnz={nz}\ndx={DX}\ndy={DX}\ndepth={nz * DZ}\n"
            f"[time]\ndt={DT}\nsteps=1\n[advection]\nmomentum=none\n"
            "[init]\nfile=in.h5\n[output]\nfile=out.h5\n"
        )
        with h5py.File(tmp_path / "in.h5", "w") as start:
            for name, values in fields.items():
                start[name] = np.broadcast_to(values, shape[1:] if "tau" in name else shape)
        halocline("run", "deck.ini", *keys, expect=0)
        with h5py.File(tmp_path / "out.h5") as out:
            names = ("u", "v", "temperature")
            return {name: out[name][1].astype(float) - out[name][0] for name in names}

    return run


def wave(cells):
    """One wavelength along y, and the discrete Laplacian's eigenvalue for it."""
    phase = 2 * np.pi * (np.arange(cells) + 0.5) / cells
    return np.sin(phase)[:, None], (2 * np.sin(np.pi / cells) / DX) ** 2


@pytest.mark.parametrize(
    ("closure", "nu", "power"), [("laplacian", 500, 1), ("biharmonic", 1e8, 2)]
)
def test_a_wave_decays_at_the_closures_rate(step, epsilon, closure, nu, power):
    shape, k2 = wave(12)
    keys = [
        f"closure.lateral={closure}",
        f"closure.viscosity={nu}",
        f"closure.diffusivity={nu / 2}",
    ]
    change = step((1, 12, 4), *keys, "physics.thermal_expansion=0", u=shape, temperature=shape)
    assert np.abs(change["u"] + DT * nu * k2**power * shape).max() < 16 * epsilon
    assert np.abs(change["temperature"] + DT * nu / 2 * k2**power * shape).max() < 16 * epsilon


@pytest.mark.parametrize(("walls", "grip"), [("free_slip", 0), ("no_slip", 2)])
def test_only_a_no_slip_wall_slows_a_uniform_flow(step, epsilon, walls, grip):
    keys = ["closure.lateral=laplacian", "closure.viscosity=500", f"closure.walls={walls}"]
    change = step((1, 5, 4), *keys, "grid.periodic=x", u=1.0)["u"][0, :, 0]
    assert np.abs(change + grip * DT * 500 / DX**2 * np.array([1, 0, 0, 0, 1])).max() < 16 * epsilon


@pytest.mark.parametrize("along", ["u", "v"])
def test_leith_viscosity_follows_the_gradient_of_vorticity(step, epsilon, along):
    shape, k2 = wave(16)
    jet, constant = 3 * shape[:, 0], 1.5
    # The vorticity is -du/dy, so the size of its gradient is k^2 |u|.
    viscosity = (constant * DX / np.pi) ** 3 * k2 * np.abs(jet)
    stress = (viscosity + np.roll(viscosity, 1)) / 2 * (jet - np.roll(jet, 1)) / DX
    expected = DT * (np.roll(stress, -1) - stress) / DX
    keys = ["closure.lateral=leith", f"closure.leith={constant}"]
    if along == "u":
        change = step((1, 16, 3), *keys, u=jet[:, None])["u"][0, :, 1]
    else:
        change = step((1, 3, 16), *keys, v=jet)["v"][0, 1, :]
    assert np.abs(expected).max() > 1e-3
    assert np.abs(change - expected).max() < 48 * epsilon


def mixed(values, kappa):
    """The change that backward Euler makes, with `kappa` between the levels."""
    difference = np.diff(np.eye(len(values)), axis=0)
    operator = difference.T @ np.diag(kappa) @ difference * DT / DZ**2
    return np.linalg.solve(np.eye(len(values)) + operator, values) - values


def test_richardson_mixing_and_convection(step, epsilon):
    temperature = np.array([1.0, 0.75, 0.5, 0.625, 0.0])  # one pair is upside down
    u = np.array([0.5, 0.25, 0.125, 0.0, 0.0625])
    richardson = 9.81 * 2e-4 * -np.diff(temperature) * DZ / np.diff(u) ** 2
    share = 1 / (1 + 5 * np.maximum(richardson, 0))
    keys = [
        "closure.vertical=richardson",
        "closure.shear_mixing=0.5",
        "closure.convective_mixing=2",
    ]
    keys += ["closure.vertical_viscosity=0.01", "closure.vertical_diffusivity=0.001"]
    change = step((5, 1, 1), *keys, u=u[:, None, None], temperature=temperature[:, None, None])
    kappa = 0.001 + 0.5 * share**3 + 2 * (richardson < 0)
    assert np.abs(change["u"].ravel() - mixed(u, 0.01 + 0.5 * share**2)).max() < 64 * epsilon
    assert np.abs(change["temperature"].ravel() - mixed(temperature, kappa)).max() < 64 * epsilon


def test_wind_acts_on_the_top_level_and_drag_on_the_lowest(step, epsilon):
    keys = ["forcing.linear_drag=1e-3", "forcing.quadratic_drag=0.01"]
    change = step((3, 2, 2), *keys, u=0.3, v=-0.4, taux=2.0, tauy=1.0)
    rate = 1e-3 + 0.01 * 0.5
    for name, velocity, stress in (("u", 0.3, 2.0), ("v", -0.4, 1.0)):
        expected = DT / DZ * np.array([stress / 1000, 0, -rate * velocity])
        assert np.abs(change[name][:, 0, 0] - expected).max() < 16 * epsilon


def test_w_comes_from_continuity(step, tmp_path, epsilon):
    u = np.sin(np.arange(3 * 8).reshape(3, 1, 8)) / 10
    step((3, 1, 8), u=u)
    with h5py.File(tmp_path / "out.h5") as out:
        w = out["w"][0]
    divergence = (np.roll(u, -1, axis=2) - u) / DX
    assert np.abs(w + DZ * np.cumsum(divergence[::-1], axis=0)[::-1]).max() < epsilon
