"""Subdomains that follow the sea floor, and a plan that foresees them."""

import pytest

WORLD = ["global", "grid.resolution=3", "init.land=half", "time.steps=0"]
HALF_LAND = ["channel", "init.land=half", "grid.nx=32", "grid.ny=64", "grid.nz=8", "time.steps=0"]


def cuts(report):
    return [report["partition"][name] for name in ("px", "py", "x", "y")]


@pytest.fixture(scope="module")
def files(shared_halocline):
    shared_halocline("run", *WORLD, "output.file=start.h5", "checkpoint.file=saved.h5", expect=0)
    return shared_halocline.directory


@pytest.mark.parametrize(
    ("ranks", "keys"),
    [
        (4, "device.backend=cpu init.file={}/start.h5"),
        (3, "device.backend=cpu init.restart={}/saved.h5"),
        (2, "device.backend=emulated"),
    ],
)
def test_the_plan_has_the_cuts_and_the_memory_of_the_run(halocline, files, ranks, keys):
    job = [*WORLD, *keys.format(files).split()]
    plan = halocline("plan", *job, "--ranks", ranks, expect=0).report
    even = halocline("plan", *job, "--ranks", ranks, "partition.balance=off", expect=0).report
    run = halocline("run", *job, ranks=ranks, expect=0).report
    assert cuts(plan) == cuts(run) != cuts(even)
    assert run["partition"]["work_saved"] > 0
    assert run["partition"]["work_imbalance"] < run["partition"]["even_work_imbalance"]
    if run["backend"] == "cpu":
        workspace = 3 * 296 * 15 * (8 if run["build"]["precision"] == "double" else 4)
        taken = run["arenas"]["host"]["peak"] - workspace, run["arenas"]["comm"]["peak"]
        planned = plan["memory_per_rank"]["fields"], plan["memory_per_rank"]["buffers"]
        assert planned == pytest.approx(taken, rel=0.01)


@pytest.mark.parametrize("key", ["init.file", "init.restart"])
@pytest.mark.parametrize("ranks", [1, 4])
def test_the_plan_refuses_a_missing_file_or_another_grid(halocline, files, key, ranks):
    plan = ["plan", *WORLD, "--ranks", ranks]
    assert "gone.h5 cannot be read" in halocline(*plan, f"{key}=gone.h5", expect=2).stderr
    path = files / ("start.h5" if key == "init.file" else "saved.h5")
    assert path.name in halocline(*plan, f"{key}={path}", "grid.nx=50", expect=2).stderr


def test_land_is_cheap_but_not_free(halocline):
    job = [*HALF_LAND, "partition.py=2", "device.backend=cpu"]
    partition = halocline("run", *job, ranks=2, expect=0).report["partition"]
    south = partition["y"][0]
    assert 16 < south < 24  # 16 rows would share out the wet cells
    assert (partition["imbalance"], partition["even_imbalance"]) == (south / 16, 2)
    assert partition["work_imbalance"] < 1.1 < partition["even_work_imbalance"] < 2


def test_cuts_stay_even_if_moved_ones_would_not_fit_the_memory(halocline):
    job = [*HALF_LAND, "partition.py=2", "device.backend=cpu"]
    even = halocline("plan", *job, "--ranks=2", "partition.balance=off", expect=0).report
    job.append(f"plan.memory={even['memory_per_rank']['total']}")
    assert cuts(halocline("plan", *job, "--ranks=2", expect=0).report) == cuts(even)
    assert cuts(halocline("run", *job, ranks=2, expect=0).report) == cuts(even)


def test_a_benchmark_keeps_one_copy_on_each_rank(halocline):
    report = halocline("plan", "bench-coast", "bench.size=tiny", "--ranks=12", expect=0).report
    assert len(set(report["partition"]["x"])) == len(set(report["partition"]["y"])) == 1
