"""Random small oceans give one rank's bits on any layout and back end, and across a restart.

The default draw is quick. For a longer one, or another:

    HALOCLINE_OCEANS=500 HALOCLINE_OCEANS_SEED=7 python3 -m pytest test_random_oceans.py

Ocean N of a seed is the same whatever the count.
"""

import os
import random
import shlex
import sys
from dataclasses import dataclass

import pytest
from file_cases import assert_same_bits, load, np, save
from release_cases import keys_of

# After a change to the draw, look for a seed with which the last test passes again.
DEFAULT_COUNT, DEFAULT_SEED = 18, 2
COUNT = int(os.environ.get("HALOCLINE_OCEANS", DEFAULT_COUNT))
SEED = int(os.environ.get("HALOCLINE_OCEANS_SEED", DEFAULT_SEED))

SIZES = [1, 2, 3, 7, 13, 16, 23, 37]
DEPTH = 1000
SWITCH = ["on", "off"]

# The keys that are drawn for every ocean, and those for every layout.
PHYSICS = {
    "grid.nx": SIZES,
    "grid.ny": SIZES,
    "grid.nz": [1, 2, 3, 5],
    "grid.stretch": [1, 4],
    "grid.geometry": ["cartesian", "cartesian", "sphere"],
    "time.steps": [2, 3, 5, 7],
    "physics.density": ["linear", "teos10"],
    "advection.tracers": ["centered2", "upwind3", "weno5"],
    "advection.momentum": ["none", "centered2", "upwind3", "weno5"],
    "closure.lateral": ["none", "laplacian", "biharmonic", "leith"],
    "closure.walls": ["free_slip", "no_slip"],
    "closure.vertical": ["constant", "richardson"],
    "closure.vertical_viscosity": [0, 1e-3],
    "closure.vertical_diffusivity": [0, 1e-4],
    "forcing.linear_drag": [0, 1e-3],
    "forcing.quadratic_drag": [0, 2.5e-3],
    "tracers.passive": [0, 1, 2, 3],
    "free_surface.solver": ["split", "implicit"],
    "physics.model": ["hydrostatic", "hydrostatic", "nonhydrostatic"],
}
LAYOUT = {
    "grid.active_cells": SWITCH,
    "partition.balance": SWITCH,
    "comm.overlap": SWITCH,
    "comm.buffers": ["persistent", "per_exchange"],
    "device.poison": SWITCH,
    "device.tile_x": [0, 1, 5, 16],
    "device.tile_y": [0, 1, 3, 16],
    "free_surface.exchange_every": [0, 1, 2, 5, 1000],
}
SCENES = ["rest", "channel", "gyre", "lock_exchange", "seamount", "global", "patch", "coast"]
SCENES += ["convection"]
BACK_ENDS = 3 * [{"device.backend": "cpu"}] + [
    {"device.backend": "emulated", "device.schedule": schedule, "comm.gpu_aware": direct}
    for schedule in ("lazy", "eager")
    for direct in SWITCH
]
RANKS = [1, 2, 2, 3, 4, 5, 6]


class Dealer(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.packs = {}

    def deal(self, name, choices):
        """Deals from a shuffled pack, so that every choice comes up before any comes again."""
        if not self.packs.get(name):
            self.packs[name] = self.sample(choices, len(choices))
        return self.packs[name].pop()

    def deal_all(self, table):
        return {key: self.deal(key, choices) for key, choices in table.items()}


@dataclass
class Layout:
    ranks: int
    threads: int
    keys: dict


@dataclass
class Ocean:
    keys: dict
    land: float  # the share of dry columns, if it starts from a file
    pause: int  # the step of the checkpoint
    layouts: list  # for the whole run, up to the checkpoint, and on from it


def draw_physics(dealer):
    keys = dealer.deal_all(PHYSICS)
    keys |= {"grid.depth": DEPTH, "time.dt": 100, "init.seed": dealer.randrange(10**6)}
    if keys["physics.model"] == "nonhydrostatic":
        keys |= {"grid.geometry": "cartesian", "free_surface.solver": "implicit"}
        keys["free_surface.theta"] = dealer.deal("theta", [0.55, 1])
        keys["free_surface.tolerance"] = dealer.deal("tolerance", [0.1, 1e-4])
    if keys["grid.geometry"] == "sphere":
        # Cells of half a degree, so that a surface wave takes several substeps to a step.
        south = dealer.randint(-70, 50)
        keys |= {"grid.south": south, "grid.north": south + keys["grid.ny"] / 2}
        keys |= {"grid.longitudes": keys["grid.nx"] / 2, "time.dt": 600}
        keys["grid.periodic"] = dealer.deal("ends of a sphere", ["none", "x"])
    else:
        keys |= {"grid.dx": dealer.choice([4000, 7000]), "grid.dy": 5000}
        keys |= {"physics.f0": dealer.choice([0, 1e-4, -1e-4]), "physics.beta": 2e-11}
        keys["grid.periodic"] = dealer.deal("ends of a plane", ["none", "x", "y", "xy"])
    if keys["closure.lateral"] != "none":
        viscosity = 1e9 if keys["closure.lateral"] == "biharmonic" else 100
        keys["closure.viscosity"] = viscosity
        keys["closure.diffusivity"] = viscosity * dealer.deal("diffusivity", [0, 0.5, 0.5])
    if dealer.deal("from a file", [True, False]):
        return keys | {"init.file": "init.h5"}
    keys |= {"init.scene": dealer.deal("scene", SCENES), "init.noise": 0.2, "forcing.wind": 0.1}
    keys["forcing.heat_flux"] = dealer.deal("heat flux", [0, -200])
    keys["forcing.restoring"] = dealer.deal("restoring", [0, 2e-5])
    if min(keys["grid.nx"], keys["grid.ny"]) > 2:
        keys["init.land"] = dealer.deal("land", ["none", "half", "continent", "islands"])
    return keys


def draw_widths(dealer, cells, parts, least):
    spare = max(0, cells - parts * least)
    cuts = [0, *sorted(dealer.randint(0, spare) for _ in range(parts - 1)), spare]
    return ",".join(str(min(cells, least) + cuts[n + 1] - cuts[n]) for n in range(parts))


def draw_layout(dealer, physics):
    keys = dealer.deal_all(LAYOUT) | dealer.deal("back end", BACK_ENDS)
    nx, ny = physics["grid.nx"], physics["grid.ny"]
    halo = 3 if "weno5" in (physics["advection.tracers"], physics["advection.momentum"]) else 2

    # No subdomain of a cut axis may be narrower than the halo, so a small ocean gets fewer ranks.
    most = dealer.deal("ranks", RANKS)
    cuts = [
        (x, y) for x in range(1, max(1, nx // halo) + 1) for y in range(1, max(1, ny // halo) + 1)
    ]
    ranks = max(x * y for x, y in cuts if x * y <= most)
    px, py = dealer.choice([(x, y) for x, y in cuts if x * y == ranks])
    how = dealer.deal("partition", ["auto", "counts", "widths"])
    if how == "counts":
        keys |= {"partition.px": px, "partition.py": py}
    if how == "widths":
        keys["partition.x"] = draw_widths(dealer, nx, px, halo)
        keys["partition.y"] = draw_widths(dealer, ny, py, halo)
    return Layout(ranks, dealer.deal("threads", [1, 1, 2, 3]), keys)


def draw_oceans(count, seed):
    dealer, oceans = Dealer(seed), []
    for _ in range(count):
        keys = draw_physics(dealer)
        land = dealer.deal("speckles", [0.1, 0.3, 0.6]) if "init.file" in keys else 0
        pause = dealer.randrange(keys["time.steps"])
        oceans.append(Ocean(keys, land, pause, [draw_layout(dealer, keys) for _ in range(3)]))
    return oceans


def speckled_state(ocean):
    """A rough floor with land strewn over it, under water in which every field varies."""
    source = random.Random(ocean.keys["init.seed"])
    nz, ny, nx = (ocean.keys[f"grid.n{axis}"] for axis in "zyx")

    def uniform(low, high, levels=()):
        shape = (*levels, ny, nx)
        return np.reshape([source.uniform(low, high) for _ in range(np.prod(shape))], shape)

    depth = np.minimum(DEPTH, uniform(0.2 * DEPTH, 1.5 * DEPTH)) * (uniform(0, 1) > ocean.land)
    depth[source.randrange(ny), source.randrange(nx)] = DEPTH
    fields = {"depth": depth, "eta": uniform(-0.05, 0.05)}
    fields |= {name: uniform(-0.1, 0.1) for name in ("taux", "tauy")}
    fields |= {name: uniform(-0.1, 0.1, [nz]) for name in ("u", "v")}
    fields["temperature"] = uniform(15, 16.5, [nz]) - np.arange(nz)[:, None, None]
    fields["heat_flux"] = uniform(-200, 200)
    fields["salinity"] = uniform(34.9, 35.1, [nz])
    for n in range(ocean.keys["tracers.passive"]):
        fields[f"passive_{n + 1}"] = uniform(0, 1, [nz])
    return fields


OCEANS = draw_oceans(COUNT, SEED)


@pytest.mark.parametrize("number", range(COUNT))
def test_one_ranks_bits(halocline, build, tmp_path, number):
    ocean = OCEANS[number]
    (tmp_path / "empty.ini").write_text("# Every key is an argument.\n")
    if "init.file" in ocean.keys:
        save(tmp_path / "init.h5", speckled_state(ocean))

    # pytest shows what a test printed if it fails.
    draw = f"HALOCLINE_OCEANS={number + 1} HALOCLINE_OCEANS_SEED={SEED}"
    test = shlex.quote(f"{__file__}::test_one_ranks_bits[{number}]")
    print("To repeat the test:")
    print(f"{draw} HALOCLINE_BUILD={build.folder} {sys.executable} -m pytest {test}")
    print(f"To repeat its runs:\ncd {tmp_path} && rm -f parts.h5")

    plain = Layout(1, 1, {"device.backend": "cpu"})

    def run(layout, *more):
        keys = ocean.keys | layout.keys
        args = ["run", "empty.ini", *(f"{key}={value}" for key, value in keys.items()), *more]
        launcher = [*build.mpiexec, str(layout.ranks)] if layout.ranks > 1 else []
        print(
            f"OMP_NUM_THREADS={layout.threads}", shlex.join([*launcher, str(build.binary), *args])
        )
        waiting = {"OMP_WAIT_POLICY": "passive"}  # spinning threads starve each other on two cores
        result = halocline(*args, ranks=layout.ranks, threads=layout.threads, env=waiting)
        if layout is plain and "every cell is land" in result.stderr:
            pytest.skip("this scene has no sea on so small a grid")
        assert result.status == 0, result.stdout + result.stderr
        return result.report["digest"]

    whole, before, after = ocean.layouts
    alone = run(plain, "output.file=one.h5", "output.every=1")
    assert run(whole) == alone
    output = ["output.file=parts.h5", "output.every=1"]
    run(before, *output, f"time.steps={ocean.pause}", "checkpoint.file=saved.h5")
    assert run(after, *output, "init.restart=saved.h5") == alone
    assert_same_bits(load(tmp_path / "parts.h5"), load(tmp_path / "one.h5"))


def test_the_default_draw_covers_every_choice(halocline):
    oceans = draw_oceans(DEFAULT_COUNT, DEFAULT_SEED)
    layouts = [layout for ocean in oceans for layout in ocean.layouts]
    shared = [layout for layout in layouts if layout.ranks > 1]
    drawn = [
        ocean.keys | layout.keys for ocean in oceans for layout in ocean.layouts if layout in shared
    ]

    def seen(key):
        return {keys[key] for keys in drawn if key in keys}

    # Each choice must be run on several ranks.
    for key, choices in (PHYSICS | LAYOUT).items():
        assert seen(key) == set(choices), key
    for back_end in BACK_ENDS:
        assert any(back_end.items() <= keys.items() for keys in drawn), back_end
    assert {layout.ranks for layout in layouts} == set(RANKS)
    assert {layout.threads for layout in shared} == {1, 2, 3}
    assert seen("init.file") and seen("partition.px")
    for key in "partition.x", "partition.y":
        assert any(len(set(widths.split(","))) > 1 for widths in seen(key)), key

    # The binary lists the choices, so that a new scheme or scene cannot be forgotten here.
    takes = {key: set(row[1].split(", ")) for key, row in keys_of(halocline).items()}
    named = [key for key, choices in (PHYSICS | LAYOUT).items() if isinstance(choices[0], str)]
    for key in *named, "grid.periodic", "init.scene", "init.land", "device.schedule":
        assert seen(key) == takes[key], key
