"""What a run reports, and how it ends."""

import os
import pty
import re
import signal
import subprocess

import pytest

SMALL = ["channel", "grid.nx=23", "grid.ny=19", "grid.nz=5"]


def statuses(report):
    return {check["name"]: check["status"] for check in report["checks"]}


def test_the_report_of_a_run(halocline, precision, tmp_path):
    result = halocline("run", *SMALL, "time.steps=25", "device.backend=cpu", ranks=2, expect=0)
    report = result.report
    expected = {"schema": 1, "verdict": "pass", "ranks": 2, "threads": 1, "backend": "cpu"}
    expected |= {"cells": 23 * 19 * 5, "steps": 25, "precision": precision}
    expected |= {"nodes": 1, "gpus": 0, "halo_path": "host"}
    assert {name: report[name] for name in expected} == expected
    assert re.fullmatch("[0-9a-f]{16}", report["digest"])
    assert report["digest"] in result.stdout
    for name in ("halos", "messages", "volume", "heat", "salt"):
        assert statuses(report)[name] == "pass"

    timers = {timer["name"]: timer for timer in report["timers"]}
    assert (timers["warm-up"]["calls"], timers["step"]["calls"]) == (1, 24)
    assert all(
        t["min"] <= t["mean"] * (1 + 1e-12) <= t["max"] * (1 + 2e-12) for t in timers.values()
    )
    assert report["seconds_per_step"] == pytest.approx(timers["step"]["max"] / 24)
    assert report["cell_steps_per_second"] * report["seconds_per_step"] == pytest.approx(
        23 * 19 * 5
    )
    assert report["arenas"]["host"]["peak"] > 0
    assert all(arena["system_allocations_in_steps"] == 0 for arena in report["arenas"].values())
    assert report["settings"]["time.dt"] == "300"

    assert max(map(len, result.stdout.splitlines())) <= 80
    assert "\r" not in result.stdout
    assert result.stderr == ""
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]


def test_without_steps_nothing_is_claimed(halocline):
    report = halocline("run", *SMALL, "time.steps=0", expect=0).report
    assert report["seconds_per_step"] is None
    assert report["cell_steps_per_second"] is None
    assert statuses(report)["heat"] == statuses(report)["messages"] == "not run"


@pytest.mark.parametrize(
    "deck", ["gyre", "lock-exchange", "seamount", "global", "convection", "billows"]
)
def test_each_deck_starts_without_a_warning(halocline, deck):
    assert halocline("run", deck, "time.steps=2", expect=0).stderr == ""


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("halo_swap", "halos"),
        ("halo_corner", "halos"),
        ("halo_stale", "halos"),
        ("local_wrap", "halos"),
        ("skip_sync", "halos"),
        ("leak", "heat"),
        ("nan", "no blow-up"),
        ("bit_flip", "injected fault"),
    ],
)
def test_a_fault_gives_no_figure_and_keeps_the_old_output(halocline, tmp_path, fault, check):
    (tmp_path / "out.h5").write_text("earlier")
    args = ["time.steps=12", f"verify.inject={fault}", "output.file=out.h5"]
    args += ["device.backend=emulated"] if fault == "skip_sync" else []
    result = halocline("run", *SMALL, *args, ranks=2, expect=1)
    assert statuses(result.report)[check] == "fail"
    assert result.report["verdict"] == "fail"
    assert result.report["cell_steps_per_second"] is None
    assert "figure of merit" not in result.stdout
    assert result.stderr.count("halocline: error") == 1
    assert (tmp_path / "out.h5").read_text() == "earlier"


def test_a_long_step_is_warned_of_with_one_that_does(halocline):
    result = halocline("run", *SMALL, "time.steps=300", "time.dt=20000", ranks=2, expect=1)
    assert re.search(r"rank \d", result.report["error"])
    safe = re.search(r"time.dt = (\S+) would do", result.stderr)[1]
    assert halocline("run", *SMALL, "time.steps=300", f"time.dt={safe}", expect=0).stderr == ""


def test_dense_water_on_light_is_warned_of(halocline):
    args = ["time.steps=0", "physics.thermal_expansion=-2e-4"]
    assert "dense water lies on light" in halocline("run", *SMALL, *args, expect=0).stderr


def test_a_solver_that_does_not_converge_fails(halocline):
    args = ["time.steps=3", "free_surface.solver=implicit", "free_surface.max_iterations=1"]
    result = halocline("run", *SMALL, *args, expect=1)
    assert statuses(result.report)["solver"] == "fail"
    assert "residual" in result.stderr


def test_pretended_hardware_is_labelled(halocline):
    args = ["time.steps=1", "device.backend=emulated", "comm.simulated_latency=1us"]
    result = halocline("run", *SMALL, *args, ranks=2, expect=0)
    assert "a checking tool" in result.stdout
    assert "simulated" in result.stdout
    assert (result.report["backend"], result.report["gpus"]) == ("emulated", 0)
    assert result.report["simulated_link"]


def test_a_restart_says_when_the_step_changes(halocline):
    halocline("run", *SMALL, "time.steps=4", "checkpoint.file=c.h5", expect=0)
    result = halocline("run", *SMALL, "time.steps=6", "time.dt=100", "init.restart=c.h5", expect=0)
    assert "300 s to 100 s" in result.stderr
    assert result.report["model_time"] == 4 * 300 + 2 * 100
    assert "past" in halocline("run", *SMALL, "time.steps=3", "init.restart=c.h5", expect=2).stderr


def test_a_restart_stops_at_the_model_time_asked_for(halocline):
    halocline("run", *SMALL, "time.duration=1h", "checkpoint.file=c.h5", expect=0)
    resume = ["run", *SMALL, "init.restart=c.h5"]
    report = halocline(*resume, "time.dt=600", "time.duration=2h", expect=0).report
    assert (report["model_time"], report["steps"]) == (7200, 12 + 6)
    assert (
        "past time.duration"
        in halocline(*resume, "time.dt=60", "time.duration=1800", expect=2).stderr
    )


def test_a_restart_names_each_key_that_changes(halocline):
    first = ["closure.viscosity=500", "time.chi=0.2", "init.seed=3"]
    halocline("run", *SMALL, *first, "time.steps=2", "checkpoint.file=c.h5", expect=0)
    resume = ["run", *SMALL, "time.steps=3", "init.restart=c.h5"]
    assert halocline(*resume, *first, expect=0).stderr == ""
    job = halocline(*resume, "forcing.wind=0.7", expect=0)
    said, settings = job.stderr, job.report["settings"]
    assert settings["init.seed"] == "3" and settings["forcing.wind"] != "0.7"
    assert re.findall(r"warning: (\S+)", said) == [
        "time.chi",
        "closure.viscosity",
        "forcing.wind",
    ]
    assert "500" in said and "no effect" in said


def stop_with(halocline, number, *args, ranks):
    process = halocline.start("run", *SMALL, "time.steps=100000", *args, ranks=ranks)
    assert any("time left" in line for line in iter(process.stdout.readline, ""))
    process.send_signal(number)
    return halocline.finish(process)


@pytest.mark.parametrize(("number", "ranks"), [(signal.SIGTERM, 1), (signal.SIGUSR1, 2)])
def test_a_signal_ends_in_a_checkpoint(halocline, number, ranks):
    stopped = stop_with(halocline, number, "checkpoint.file=c.h5", ranks=ranks)
    assert stopped.status == 0, stopped.stderr
    step = int(re.search(r"signal at step (\d+)", stopped.stdout)[1])
    args = ["run", *SMALL, f"time.steps={step + 3}"]
    resumed = halocline(*args, "init.restart=c.h5", expect=0).report
    assert resumed["first_step"] == step
    assert resumed["digest"] == halocline(*args, expect=0).report["digest"]


def test_a_signal_without_a_checkpoint_is_a_failure(halocline):
    stopped = stop_with(halocline, signal.SIGTERM, ranks=1)
    assert stopped.status == 3
    assert "checkpoint.file" in stopped.stderr


def test_a_terminal_gets_one_updating_line(build):
    ours, theirs = pty.openpty()
    command = [build.binary, "run", *SMALL, "time.steps=20"]
    environment = {**os.environ, **build.environment, "OMP_NUM_THREADS": "1"}
    subprocess.run(command, stdout=theirs, env=environment, check=True, timeout=120)
    text = ""
    while "verdict" not in text:
        text += os.read(ours, 4096).decode()
    os.close(ours)
    os.close(theirs)
    line = text.partition("time left\r\n")[2].partition("\r\n")[0]
    assert [row.split()[0] for row in line.split("\r") if row] == ["0", "10", "20"]
