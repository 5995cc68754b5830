"""The emulated device against the CPU, the arenas in a whole run, and the missing GPU."""

import re

import pytest

# Wide enough for 3 x 3 ranks to have interiors as well as edge strips.
GRID = ["grid.nx=211", "grid.ny=61", "grid.nz=3", "grid.periodic=xy", "init.land=islands"]
SMALL = ["channel", "grid.nx=37", "grid.ny=41", "grid.nz=3", "time.steps=3"]
EMULATED = ["device.backend=emulated", "device.poison=on"]
CASES = {
    "split": ["channel", *GRID, "time.steps=3", "free_surface.exchange_every=5"],
    "implicit": [*SMALL, "init.land=islands", "free_surface.solver=implicit"],
    "global": ["global", "grid.resolution=5", "grid.nz=3", "time.steps=3", "tracers.passive=2"],
}


@pytest.fixture(scope="module")
def cpu_digest(shared_halocline):
    runs = {
        name: shared_halocline("run", *keys, "device.backend=cpu", expect=0)
        for name, keys in CASES.items()
    }
    return {name: run.report["digest"] for name, run in runs.items()}


def path_keys(path):
    return [*EMULATED, "comm.gpu_aware=" + {"staged": "off", "direct": "on"}[path]]


@pytest.mark.parametrize("schedule", ["lazy", "eager"])
@pytest.mark.parametrize("path", ["staged", "direct"])
@pytest.mark.parametrize("side", [1, 2, 3])
def test_emulated_device_gives_the_cpu_digest(halocline, cpu_digest, side, path, schedule):
    keys = [*path_keys(path), f"device.schedule={schedule}", f"partition.px={side}"]
    report = halocline("run", *CASES["split"], *keys, ranks=side * side, expect=0).report
    assert (report["backend"], report["halo_path"]) == ("emulated", path)
    assert report["digest"] == cpu_digest["split"]


@pytest.mark.parametrize(
    ("case", "ranks", "path", "key"),
    [
        ("split", 2, "direct", "partition.px=1"),  # wraps round in x, and sends in y
        ("split", 2, "staged", "comm.overlap=off"),
        ("split", 2, "staged", "comm.buffers=per_exchange"),
        ("split", 2, "direct", "comm.buffers=per_exchange"),
        ("implicit", 4, "staged", "partition.px=2"),
        ("implicit", 2, "direct", "partition.px=1"),
        ("global", 2, "direct", "partition.px=1"),
    ],
)
def test_other_orders_of_work_give_it_too(halocline, cpu_digest, case, ranks, path, key):
    report = halocline("run", *CASES[case], *path_keys(path), key, ranks=ranks, expect=0).report
    assert report["digest"] == cpu_digest[case]


@pytest.mark.parametrize("path", ["staged", "direct"])
def test_a_send_that_does_not_wait_for_packing_fails(halocline, path):
    run = halocline("run", *SMALL, *path_keys(path), "verify.inject=skip_sync", ranks=2, expect=1)
    assert run.report["cell_steps_per_second"] is None
    assert any("halo" in c["name"] and c["status"] == "fail" for c in run.report["checks"])


def test_without_a_gpu_auto_is_the_cpu_and_gpu_is_refused_once(halocline):
    automatic = halocline("run", *SMALL, expect=0).report
    if automatic["backend"] == "gpu":
        pytest.skip("this machine has a GPU")
    assert automatic["backend"] == "cpu"
    refused = halocline("run", *SMALL, "device.backend=gpu", ranks=2, expect=3)
    assert refused.stderr.count("device.backend = gpu, but") == 1


@pytest.mark.parametrize("solver", ["split", "implicit"])
@pytest.mark.parametrize("backend", [["device.backend=cpu"], path_keys("staged")])
def test_more_steps_take_no_more_allocations(halocline, build, backend, solver):
    if build.sanitized:
        pytest.skip("the sanitizer has its own malloc")
    keys = [*SMALL[:-1], *backend, f"free_surface.solver={solver}", "report.every=1000"]
    counts = []
    for steps in (2, 9):
        run = halocline(
            "run", *keys, f"time.steps={steps}", ranks=2, preload=["count_allocations"], expect=0
        )
        counts.append(sorted(map(int, re.findall(r"allocations: (\d+)", run.stderr))))
    assert len(counts[0]) == 2
    assert counts[0][0] > 0
    assert counts[0] == counts[1]


def test_arena_keys_change_the_allocations_and_not_the_answer(halocline):
    def run(*keys):
        return halocline("run", *SMALL, *path_keys("staged"), *keys, ranks=2, expect=0).report

    usual = run()
    piecemeal = run("arena.device_initial=0", "arena.device_hunk=0")
    wasteful = run("comm.buffers=per_exchange", "arena.comm_release=0", "arena.pinned_release=0")
    assert usual["digest"] == piecemeal["digest"] == wasteful["digest"]
    assert usual["arenas"]["device"]["peak"] >= 10 * 4 * 37 * 20 * 3
    assert usual["arenas"]["device"]["system_allocations"] == 1
    assert usual["arenas"]["comm"]["system_allocations"] == 1
    assert piecemeal["arenas"]["device"]["system_allocations"] >= 10
    for name in ("comm", "pinned"):
        assert wasteful["arenas"][name]["system_allocations"] >= 3


def test_an_initial_hunk_that_cannot_be_had_names_its_key(halocline):
    run = halocline("run", *SMALL, *EMULATED, "arena.device_initial=1e15", expect=3)
    assert "arena.device_initial" in run.stderr


def test_out_of_memory_says_how_many_ranks_would_fit(halocline, build):
    if build.sanitized:
        pytest.skip("the sanitizer needs an unlimited address space")
    large = ["channel", "grid.nx=1024", "grid.ny=1024", "grid.nz=32", "device.backend=cpu"]
    limited = ['ulimit -v 1000000 && exec "$@"', "sh", build.binary, "run", *large]
    run = halocline("-c", *limited, program="sh", expect=3)
    assert "out of memory in the host arena" in run.stderr
    assert re.search(r"request for \d+ bytes", run.stderr)
    # Ten fields of 2^25 reals, in less than 1 GB a rank.
    least = 10 * 2**25 * (8 if build.precision == "double" else 4) / 1.024e9
    assert least <= int(re.search(r"about (\d+) ranks", run.stderr)[1]) <= 4 * least
