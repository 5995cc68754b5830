"""Checkpoints: the same bits after a restart, and nothing lost to signals, kills or a full disk."""

import random
import shutil
import signal
import time
from pathlib import Path

import pytest
from file_cases import (
    DT,
    assert_said_once,
    assert_same_bits,
    attributes,
    h5py,
    load,
    np,
    prepare,
)

OUTPUT = ["output.file=out.h5", "output.every=1"]
SAVE, RESUME = "checkpoint.file=saved.h5", "init.restart=saved.h5"
STORED = Path(__file__).parents[1] / "data"


@pytest.fixture
def run(halocline):
    return prepare(halocline)


@pytest.fixture(scope="module")
def earlier(shared_halocline):
    """A folder with checkpoints at steps 7 and 20, and output that reaches steps 10 and 20."""
    run = prepare(shared_halocline)
    run("time.steps=7", "checkpoint.file=7.h5")
    run("time.steps=10", "output.file=to-10.h5", "output.every=1")
    run("time.steps=20", "output.file=to-20.h5", "output.every=1", "checkpoint.file=20.h5")
    return shared_halocline.directory


@pytest.fixture
def saved(earlier, tmp_path):
    """The checkpoint of step 7, beside output that reaches step 10."""
    shutil.copy(earlier / "to-10.h5", tmp_path / "out.h5")
    return Path(shutil.copy(earlier / "7.h5", tmp_path / "saved.h5"))


def step_of(checkpoint):
    return int(attributes(checkpoint)["/", "step"])


def start_endless(halocline, *keys, ranks=1):
    """Returns once the run has written a checkpoint."""
    keys = ["init.file=init.h5", "time.steps=100000", SAVE, *keys]
    process = halocline.start("run", "deck.ini", *keys, ranks=ranks)
    deadline = time.monotonic() + 60
    while not (halocline.directory / "saved.h5").exists():
        if process.poll() is not None or time.monotonic() > deadline:
            pytest.fail(f"no checkpoint: {halocline.finish(process, timeout=1)}")
        time.sleep(0.005)
    return process


@pytest.mark.parametrize(
    "backend, how",
    [
        ("cpu", {"ranks": 2}),
        ("cpu", {"threads": 2, "env": {"OMP_WAIT_POLICY": "passive"}}),
        ("emulated", {}),
    ],
)
def test_7_and_13_steps_are_20_with_no_record_lost_or_doubled(run, earlier, saved, backend, how):
    run(RESUME, SAVE, "time.steps=20", *OUTPUT, f"device.backend={backend}", **how)
    assert_same_bits(load(saved), load(earlier / "20.h5"))
    assert_same_bits(load(saved.parent / "out.h5"), load(earlier / "to-20.h5"))
    assert not list(saved.parent.glob("*.h5.*"))


def test_negative_zeros_pass_through_a_checkpoint(run, tmp_path):
    run(SAVE)
    run(RESUME, "checkpoint.file=again.h5")
    first = load(tmp_path / "saved.h5")
    assert any(np.signbit(values[values == 0]).any() for values in first.values())
    assert_same_bits(first, load(tmp_path / "again.h5"))


@pytest.mark.parametrize("solver", ["split", "implicit"])
def test_11_steps_on_four_ranks_and_19_on_three_are_30(halocline, solver):
    case = ["run", "global", "grid.resolution=10", "grid.nz=5", "tracers.passive=2"]
    case.append(f"free_surface.solver={solver}")
    whole = halocline(*case, "time.steps=30", expect=0)
    halocline(*case, "time.steps=11", SAVE, ranks=4, expect=0)
    rest = halocline(*case, "time.steps=30", RESUME, ranks=3, expect=0)
    assert rest.report["digest"] == whole.report["digest"]


def test_a_short_restart_keeps_the_later_records(run, earlier, saved):
    run(RESUME, "time.steps=8", *OUTPUT)
    assert_same_bits(load(saved.parent / "out.h5"), load(earlier / "to-10.h5"))


def test_another_time_step_is_told_of_and_time_stays_right(run, earlier, saved):
    result = run(RESUME, "time.steps=9", f"time.dt={DT / 2}", *OUTPUT)
    assert "time.dt" in result.stdout + result.stderr
    times = load(saved.parent / "out.h5")["time"] / DT
    assert list(times) == [0, 1, 2, 3, 4, 5, 6, 7, 7.5, 8]
    assert_said_once(result, "out.h5.earlier-1")
    assert (saved.parent / "out.h5.earlier-1").read_bytes() == (earlier / "to-10.h5").read_bytes()


def test_a_restart_leaves_a_foreign_output_file_alone(run, saved):
    before = (saved.parent / "init.h5").read_bytes()
    assert_said_once(run(RESUME, "time.steps=8", "output.file=init.h5", expect=2), "output file")
    assert (saved.parent / "init.h5").read_bytes() == before


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_ends_the_run_with_a_checkpoint(halocline, run, tmp_path, number):
    process = start_endless(halocline, "checkpoint.every=5", "output.file=out.h5")
    process.send_signal(number)
    assert halocline.finish(process).status == 0
    step = step_of(tmp_path / "saved.h5")
    assert load(tmp_path / "out.h5")["step"][-1] == step < 100000
    end = f"time.steps={step + 2}"
    assert run(RESUME, end).report["digest"] == run(end).report["digest"]


@pytest.mark.parametrize("seed", range(3))
def test_a_killed_run_restarts_with_all_its_records(halocline, run, tmp_path, seed):
    process = start_endless(halocline, "checkpoint.every=1", *OUTPUT)
    time.sleep(random.Random(seed).uniform(0, 0.1))
    process.kill()
    halocline.finish(process)
    end = f"time.steps={step_of(tmp_path / 'saved.h5') + 2}"
    resumed = run(RESUME, end, *OUTPUT)
    whole = run(end, "output.file=whole.h5", "output.every=1")
    assert resumed.report["digest"] == whole.report["digest"]
    assert_same_bits(load(tmp_path / "out.h5"), load(tmp_path / "whole.h5"))
    assert not list(tmp_path.glob("out.h5.*"))


@pytest.mark.parametrize("mode", ["full", "fails"])
def test_a_full_disk_keeps_the_previous_checkpoint(run, saved, mode):
    before = saved.read_bytes()
    disk = {"BAD_DISK": mode, "BAD_DISK_NAME": "saved.h5", "BAD_DISK_BYTES": len(before) // 2}
    result = run(RESUME, SAVE, "time.steps=8", ranks=2, env=disk, preload=["bad_disk"], expect=3)
    assert "saved.h5" in result.stderr and "HDF5-DIAG" not in result.stderr
    assert saved.read_bytes() == before


def last_bit(name):
    def change(file):
        values = file[name][...]
        values.flat[-1] = np.nextafter(values.flat[-1], values.dtype.type(np.inf))
        file[name][...] = values

    return change


@pytest.mark.parametrize(
    "change, cause",
    [
        (last_bit("u"), "checksum"),
        (last_bit("depth"), "checksum"),
        (lambda file: file["v"].write_direct(file["v"][...][:, ::-1].copy()), "checksum"),
        (lambda file: file.attrs.modify("step", 6), "checksum"),
        (lambda file: file.attrs.modify("time", 1.0), "checksum"),
        (lambda file: file.pop("eta"), "eta cannot be read"),
        (lambda file: file.attrs.modify("format_version", 2), "format version 2"),
    ],
)
def test_a_changed_checkpoint_is_refused(run, saved, change, cause):
    with h5py.File(saved, "r+") as file:
        change(file)
    assert_said_once(run(RESUME, "time.steps=8", expect=2), cause)


def test_a_truncated_checkpoint_is_refused(run, saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    assert_said_once(run(RESUME, "time.steps=8", ranks=2, expect=2), "truncated")


@pytest.mark.parametrize(
    "key, cause",
    [
        ("grid.nx=18", "grid.nx = 17, but this run has grid.nx = 18"),
        ("grid.dy=4001", "grid.dy = 4000"),
        ("tracers.passive=0", "tracers.passive = 1"),
        ("init.restart=out.h5", "not a Halocline checkpoint"),
    ],
)
def test_a_checkpoint_of_something_else_is_refused(run, saved, key, cause):
    keys = [key] if key.startswith("init") else [RESUME, key]
    assert_said_once(run(*keys, "time.steps=8", expect=2), cause)


# The files in data/ are a promise to users: add to them for a new format, and never rewrite them.
STORED_GRID = ["grid.nx=5", "grid.ny=4", "grid.nz=2"]


def test_files_of_format_1_still_restart(run, tmp_path, precision):
    checkpoint, output = (STORED / f"{kind}-1-{precision}.h5" for kind in ("checkpoint", "output"))
    shutil.copy(output, tmp_path / "out.h5")
    shutil.copy(checkpoint, tmp_path / "saved.h5")
    run(*STORED_GRID, RESUME, "time.steps=3", "output.file=new.h5")
    run(*STORED_GRID, RESUME, "time.steps=5", "output.file=out.h5")
    old, new, both = load(output), load(tmp_path / "new.h5"), load(tmp_path / "out.h5")
    assert list(both["step"]) == [0, 3, 5]
    for name in "eta", "u", "v", "temperature", "salinity", "passive_1":
        assert np.array_equal(new[name][-1], old[name][-1]), name
        assert np.array_equal(both[name][:2], old[name]), name


def test_the_other_precision_is_refused(run, tmp_path, precision):
    other = "single" if precision == "double" else "double"
    shutil.copy(STORED / f"checkpoint-1-{other}.h5", tmp_path / "saved.h5")
    assert_said_once(run(*STORED_GRID, RESUME, "time.steps=5", expect=2), f"precision = {other}")
