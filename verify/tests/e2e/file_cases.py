"""A small ocean in which every field varies, and helpers for the tests of its files."""

import pytest

h5py = pytest.importorskip("h5py")
np = pytest.importorskip("numpy")

NX, NY, NZ, DT, DEPTH = 17, 13, 4, 100, 400

DECK = f"""
[grid]
nx = {NX}
ny = {NY}
nz = {NZ}
dx = 5000
dy = 4000
depth = {DEPTH}
periodic = x
[time]
dt = {DT}
steps = 0
[physics]
f0 = 1e-4
[closure]
lateral = laplacian
viscosity = 50
vertical_diffusivity = 1e-4
[tracers]
passive = 1
"""


def state(nx=NX, ny=NY):
    """Values that single precision holds exactly, with land, shelves and negative zeros."""
    random = np.random.default_rng(1)

    def noise(size, *shape):
        return size * random.integers(-64, 65, (*shape, ny, nx)) / 64

    depth = 100.0 * random.integers(2, NZ + 1, (ny, nx))
    depth[3:6, 4:9] = 0
    fields = {
        "depth": depth,
        "eta": noise(1 / 32),
        "u": noise(1 / 16, NZ),
        "v": noise(1 / 16, NZ),
        "temperature": 16 - 2 * np.arange(NZ)[:, None, None] + noise(1 / 4, NZ),
        "salinity": 35 + noise(1 / 32, NZ),
        "passive_1": noise(1, NZ),
        "taux": noise(1 / 8),
        "tauy": noise(1 / 8),
    }
    for name in "eta", "u", "v", "passive_1":
        fields[name][..., ::3, ::2] = -0.0
    return fields


def wet(depth, name):
    """The mask of a field's wet points. x is periodic, and y ends in walls."""
    if name in ("u", "taux"):
        depth = np.minimum(depth, np.roll(depth, 1, axis=1))
    if name in ("v", "tauy"):
        depth = np.minimum(depth, np.vstack([0 * depth[:1], depth[:-1]]))
    if name in ("depth", "eta", "taux", "tauy", "heat_flux"):
        return depth > 0
    return (np.arange(NZ)[:, None, None] + 0.5) * DEPTH / NZ < depth


def save(path, fields):
    with h5py.File(path, "w") as file:
        for name, values in fields.items():
            file[name] = values


def load(path):
    with h5py.File(path) as file:
        return {name: file[name][...] for name in file}


def attributes(path):
    """All but those that tie datasets to dimensions, which are addresses in the file."""
    with h5py.File(path) as file:
        return {
            (owner, name): value
            for owner in ["/", *file]
            for name, value in file[owner].attrs.items()
            if not name.endswith("_LIST")
        }


def assert_same_bits(a, b):
    assert a.keys() == b.keys()
    for name in a:
        assert a[name].shape == b[name].shape, name
        assert a[name].tobytes() == b[name].tobytes(), name


def prepare(runner):
    """Puts deck.ini and init.h5 in the runner's folder, and returns a function that runs them."""
    (runner.directory / "deck.ini").write_text(DECK)
    save(runner.directory / "init.h5", state())

    def run(*keys, expect=0, **how):
        named = any(key.startswith(("init.file", "init.restart")) for key in keys)
        start = [] if named else ["init.file=init.h5"]
        return runner("run", "deck.ini", *start, *keys, expect=expect, **how)

    return run


def assert_said_once(result, *phrases):
    text = " ".join(result.stderr.split())
    for phrase in phrases:
        assert text.count(phrase) == 1, text
    assert "HDF5-DIAG" not in text
