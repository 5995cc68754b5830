"""What test_release.py runs, and what it notes of each run. data/release/record.py shares them."""

import json
import shutil
from pathlib import Path

STORED = Path(__file__).parents[1] / "data/release"
PRECISIONS = ("double", "single")


def stored(name, precision):
    """Reads a stored table, in which {"double": a, "single": b} stands for a or b."""

    def choose(table):
        return table[precision] if tuple(table) == PRECISIONS else table

    return json.loads((STORED / f"{name}.json").read_text(encoding="utf-8"), object_hook=choose)


# Keys

DECKS = ["channel", "gyre", "lock-exchange", "seamount", "global", "verify", "diagnose"]
DECKS += ["bench-eddies", "bench-coast", "bench-solver", "bench-network"]


def keys_of(halocline):
    """Maps each key to its default and to what it takes."""
    lines = halocline("keys", "--markdown", expect=0).stdout.splitlines()
    rows = [[cell.strip(" `") for cell in line.split("|")] for line in lines if line[:3] == "| `"]
    return {row[1]: row[2:4] for row in rows}


def settings_of(halocline, deck):
    return halocline("plan", deck, "--ranks=1", expect=0).report["settings"]


# Reports

RUN = "run verify grid.nx=16 grid.ny=12 grid.nz=3 time.steps=12"
FILES = "output.file=out.h5 checkpoint.file=saved.h5"
IMPLICIT = "free_surface.solver=implicit"
EMULATED = "device.backend=emulated"
BENCH = "bench.size=tiny bench.rounds=2"
DIAGNOSE = "diagnose diagnose.budget=0.1 diagnose.sysfs=none time.steps=2"
DIAGNOSE += " diagnose.slowdown=1e6 diagnose.link_slowdown=1e6"
# Whether the placement probe finds a suspect depends on the cores that the test is given.
PROBES = "diagnose.only=ranks,links,gpu_aware,overlap,registration,collectives"

# Name: ranks, exit status (None for any verdict), and arguments.
REPORTS = {
    "run": (1, 0, f"{RUN} {FILES}"),
    "run on two ranks": (2, 0, f"{RUN} {FILES}"),
    "run, implicit": (1, 0, f"{RUN} {IMPLICIT}"),
    "run, implicit on two ranks": (2, 0, f"{RUN} {IMPLICIT} {FILES}"),
    "run, staged": (2, 0, f"{RUN} {EMULATED} comm.gpu_aware=off {FILES}"),
    "run, direct": (2, 0, f"{RUN} {EMULATED} comm.gpu_aware=on {IMPLICIT}"),
    "run with a roofline": (1, 0, f"{RUN} report.roofline=on"),
    "run of no steps": (1, 0, f"{RUN} time.steps=0"),
    "run that leaks": (1, 1, f"{RUN} verify.inject=leak"),
    "run that blows up": (2, 1, f"{RUN} verify.inject=nan"),
    "run with wrong halos": (2, 1, f"{RUN} verify.inject=halo_swap"),
    "run that does not converge": (1, 1, f"{RUN} {IMPLICIT} free_surface.max_iterations=1"),
    "bench": (1, 0, f"bench {BENCH}"),
    "bench-coast, emulated": (2, 0, f"bench bench-coast {BENCH} {EMULATED}"),
    "bench-solver on two ranks": (2, 0, f"bench bench-solver {BENCH}"),
    "bench with a wrong bit": (2, 1, f"bench {BENCH} verify.inject=bit_flip"),
    "bench that is too slow": (1, 1, f"bench {BENCH} bench.min_score=1e29"),
    "verify": (1, 0, "verify"),
    "verify with wrong halos": (2, 1, "verify verify.inject=halo_swap"),
    "diagnose on one rank": (1, None, DIAGNOSE),
    "diagnose of placement": (2, None, f"{DIAGNOSE} diagnose.only=placement"),
    "diagnose, emulated": (2, 0, f"{DIAGNOSE} {PROBES} {EMULATED}"),
    "diagnose of slow ranks": (2, 1, f"{DIAGNOSE} diagnose.only=ranks diagnose.min_speed=1e29"),
    "diagnose of a slow link": (2, 1, f"{DIAGNOSE} diagnose.only=links diagnose.max_latency=1e-12"),
    "plan": (1, 0, "plan channel --ranks=6"),
    "plan, implicit": (1, 0, f"plan global --ranks=4 {IMPLICIT} plan.memory=1GiB"),
    "plan that does not fit": (1, 1, "plan channel --ranks=2 plan.memory=16MiB"),
}

# What these hold depends on the machine. The settings have a test of their own.
UNOPENED = {"environment", "advice", "probes.links.adapters", "settings"}
# Null where ranks share cores.
SOMETIMES_NULL = {"probes.ranks.ranks[].slowdown"}
# Nothing is promised of the answer of a run that failed.
ANSWERS = {"digest", "patch_digest", "patch_trail"}
# Scripts pick the entries of these lists by name.
NAMED = {"checks[]", "timers[]", "exchanges[]", "roofline.kernels[]"}
TYPES = {dict: "object", list: "array", str: "string", bool: "boolean"}
TYPES |= {int: "integer", float: "number", type(None): "null"}


def facts_of(value, path):
    """Yields "path: type" for everything in a JSON value, and "path = name" for named entries."""
    yield f"{path}: {'number' if path in SOMETIMES_NULL else TYPES[type(value)]}"
    if path in NAMED:
        whole = value.get("part_of")
        yield f"{path} = {value['name']}" + (f", part of {whole}" if whole else "")
    if isinstance(value, dict) and path not in UNOPENED:
        for name, member in value.items():
            yield from facts_of(member, f"{path}.{name}")
    if isinstance(value, list) and path not in UNOPENED:
        for member in value:
            yield from facts_of(member, f"{path}[]")


def report_facts(halocline, name):
    ranks, status, line = REPORTS[name]
    backend = [] if EMULATED in line else ["device.backend=cpu"]
    report = halocline(*line.split(), *backend, ranks=ranks, expect=status).report
    left_out = ANSWERS if status == 1 else set()
    if status is None:
        left_out = {"error", "suspects"}
    return {fact for field in report.keys() - left_out for fact in facts_of(report[field], field)}


def csv_header(halocline):
    for name in "a.json", "b.json":
        halocline("bench", *BENCH.split(), f"report.file={name}", expect=0)
    table = halocline("compare", "a.json", "b.json", "--csv", expect=0).stdout
    return table.splitlines()[0].split(",")


# Digests

SMALL = "grid.nx=19 grid.ny=13 grid.nz=4 time.steps=7"
STIRRED = f"{SMALL} init.noise=0.2 forcing.wind=0.1"
CHANNEL, SEAMOUNT, GLOBAL = (f"{deck} {STIRRED}" for deck in ("channel", "seamount", "global"))
FROM_FILE = "channel grid.nx=11 grid.ny=9 grid.nz=4 grid.depth=400 time.dt=100 time.steps=7"
FROM_FILE += " init.file=init.h5 tracers.passive=1"

OCEANS = {
    "channel": CHANNEL,
    "gyre": "gyre grid.nx=17 grid.ny=11 time.steps=30",
    "lock exchange": "lock-exchange grid.nx=31 grid.nz=7 time.steps=20",
    "seamount": SEAMOUNT,
    "seamount at rest": f"seamount {SMALL}",
    "global": GLOBAL,
    "global by resolution": "global grid.resolution=10 grid.nz=5 time.duration=4h",
    "patch": f"bench-eddies {SMALL}",
    "coast": f"bench-coast {SMALL}",
    "fixed iterations": f"bench-solver {SMALL} grid.nx=32 grid.ny=32",
    "thirty tracers": "bench-network grid.nx=16 grid.nz=2 time.steps=4",
    "rest, stirred": f"{CHANNEL} init.scene=rest",
    "every term": f"verify {SMALL}",
    "the start": f"verify {SMALL} time.steps=0",
    "the first step": f"verify {SMALL} time.steps=1",
    "another seed": f"{CHANNEL} init.seed=123456789012",
    "centered2": f"{SEAMOUNT} advection.tracers=centered2 advection.momentum=centered2",
    "upwind3": f"{SEAMOUNT} advection.tracers=upwind3 advection.momentum=upwind3",
    "linear momentum": f"{SEAMOUNT} advection.tracers=upwind3 advection.momentum=none",
    "no lateral closure": f"{CHANNEL} closure.lateral=none closure.viscosity=0",
    "laplacian, no slip": f"{SEAMOUNT} closure.diffusivity=50 closure.walls=no_slip",
    "biharmonic, no slip": f"{CHANNEL} closure.diffusivity=1e8 closure.walls=no_slip"
    " init.land=islands",
    "leith, free slip": f"{SEAMOUNT} closure.lateral=leith closure.leith=1.7",
    "richardson": f"{CHANNEL} closure.vertical=richardson init.noise=3 closure.shear_mixing=0.02"
    " closure.convective_mixing=0.3",
    "teos10": f"{SEAMOUNT} physics.density=teos10 physics.rho0=1027",
    "other constants": f"{CHANNEL} physics.gravity=3.7 physics.thermal_expansion=1e-4"
    " physics.haline_contraction=7e-4 physics.f0=-1e-4 physics.beta=3e-11",
    "other time filters": f"{CHANNEL} time.chi=0 free_surface.filter=0.284",
    "oblong, stretched cells": f"{CHANNEL} grid.dx=7000 grid.dy=3000 grid.stretch=0.3",
    "drag and restoring": f"{CHANNEL} forcing.linear_drag=1e-3 forcing.quadratic_drag=3e-3"
    " forcing.restoring=1e-4",
    "half land, walled": f"{CHANNEL} init.land=half grid.periodic=none",
    "continent, periodic in y": f"{CHANNEL} init.land=continent grid.periodic=y tracers.passive=3",
    "one column": f"{CHANNEL} grid.nx=1 grid.ny=1 grid.periodic=xy",
    "two by two, one level": f"{CHANNEL} grid.nx=2 grid.ny=2 grid.nz=1",
    "long rows": f"{CHANNEL} grid.nx=307 grid.ny=11 grid.nz=2 tracers.passive=1",
    "implicit": f"{SEAMOUNT} {IMPLICIT}",
    "implicit, two levels": f"{CHANNEL} {IMPLICIT} free_surface.levels=2"
    " free_surface.tolerance=1e-4",
    "implicit sphere": f"{GLOBAL} {IMPLICIT} tracers.passive=2 advection.tracers=upwind3",
    "sector of a small sphere": f"{GLOBAL} grid.south=10 grid.north=55 grid.longitudes=60"
    " grid.periodic=none grid.radius=3e6 physics.rotation=5e-5 physics.density=linear",
    "biharmonic sphere": f"{GLOBAL} closure.lateral=biharmonic closure.viscosity=1e15"
    " closure.diffusivity=1e14 advection.momentum=centered2",
    "from a file": FROM_FILE,
    "from a file, implicit": f"{FROM_FILE} {IMPLICIT} grid.periodic=xy tracers.passive=2",
}


def digest_of(halocline, ocean):
    shutil.copy(STORED / "init.h5", halocline.directory)
    return halocline("run", *OCEANS[ocean].split(), expect=0).report["digest"]


# Files

HISTORIES = {
    "split": "run verify grid.nx=7 grid.ny=5 grid.nz=2 tracers.passive=2 output.every=2",
    "implicit": "run global grid.nx=8 grid.ny=5 grid.nz=2 init.noise=0.1 tracers.passive=1"
    f" {IMPLICIT} output.every=2",
}
CHECKPOINT_STEP, OUTPUT_STEP = 4, 8


def stored_file(kind, solver, precision):
    return STORED / f"{kind}-{solver}-{precision}.h5"


def write_files(halocline, solver):
    """Returns a checkpoint, and the output of the job that went on from it."""
    job = [*HISTORIES[solver].split(), "output.file=out.h5"]
    halocline(*job, f"time.steps={CHECKPOINT_STEP}", "checkpoint.file=saved.h5", expect=0)
    halocline(*job, f"time.steps={OUTPUT_STEP}", "init.restart=saved.h5", expect=0)
    return {
        "checkpoint": halocline.directory / "saved.h5",
        "output": halocline.directory / "out.h5",
    }
