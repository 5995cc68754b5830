"""A long `halocline bench` shows its course, and leaves a report however it ends."""

import json
import os
import signal

import pytest

TINY = ["bench", "bench.size=tiny", "device.backend=cpu"]


def test_a_killed_run_leaves_its_series_and_its_slow_host(halocline):
    keys = [
        "bench.duration=24",
        "verify.inject=slow_rank",
        "verify.slowdown=8",
        "report.file=r.json",
    ]
    job = halocline.start(*TINY, *keys, ranks=2)
    row = next(line for line in job.stdout if "times typical" in line)
    os.killpg(job.pid, signal.SIGKILL)
    halocline.finish(job)
    report = json.loads((halocline.directory / "r.json").read_text())
    assert report["interim"] and not report["official"] and report["verdict"] == "fail"
    assert report["cell_steps_per_second"] is None
    (slow,) = report["slow_hosts"]
    assert slow["rank"] == 1 and slow["slowdown"] > 3 and f"{slow['host']}, rank 1" in row


def test_the_series_is_bounded_and_covers_the_run(halocline):
    report = halocline(*TINY, "bench.duration=3.5", expect=0).report
    times = [point["seconds"] for point in report["series"]]
    assert not report["interim"] and report["slow_hosts"] == []
    assert times == sorted(set(times)) and 1 < len(times) <= 128
    assert times[-1] == pytest.approx(report["duration"], rel=0.1)
    rates = [point["cell_steps_per_second"] for point in report["series"]]
    assert min(rates) <= report["cell_steps_per_second"] <= max(rates)


def test_a_log_gets_only_the_last_report(halocline):
    command = (
        f"{halocline.build.binary} {' '.join(TINY)} bench.duration=2.2 report.file=/dev/stdout"
    )
    halocline("-c", f"{command} >>log", program="sh", expect=0)
    assert (halocline.directory / "log").read_text().count('"schema"') == 1


@pytest.mark.parametrize("problem", ["bench-coast", "bench-pressure"])
def test_fresh_noise_is_the_same_in_every_copy_and_on_any_ranks(halocline, problem):
    keys = ["bench", problem, "bench.size=tiny", "bench.copies=2x1", "bench.rounds=2"]
    plain = halocline(*keys, expect=0).report
    keys.append("bench.fresh_noise=on")
    fresh = halocline(*keys, "device.backend=cpu", expect=0).report
    split = halocline(*keys, "device.backend=emulated", ranks=3, expect=0).report
    assert fresh["digest"] == split["digest"] != plain["digest"]
    assert fresh["patch_digest"] == plain["patch_digest"]
    passed = {check["name"] for check in fresh["checks"] if check["status"] == "pass"}
    assert {"reference", "agreement", "trail"} <= passed
    assert any("fresh noise" in reason for reason in fresh["unofficial_reasons"])


def test_fresh_noise_needs_two_copies(halocline):
    assert "bench.copies=2x1" in halocline(*TINY, "bench.fresh_noise=on", expect=2).stderr
