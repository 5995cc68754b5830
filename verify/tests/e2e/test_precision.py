"""What holds in either precision, and is quick enough to try in both."""

import pytest


@pytest.mark.parametrize(
    "problem", ["bench-eddies", "bench-coast", "bench-solver", "bench-pressure"]
)
def test_the_reference_holds_on_three_ranks(halocline, precision, problem):
    keys = ["bench.size=tiny", "bench.rounds=1", "bench.copies=1x1", "device.backend=cpu"]
    report = halocline("bench", problem, *keys, ranks=3, expect=0).report
    assert report["precision"] == precision
    assert {check["name"]: check["status"] for check in report["checks"]}["reference"] == "pass"


def test_a_step_of_25_kelvin_runs_and_conserves(halocline):
    report = halocline("run", "lock-exchange", "time.steps=50", expect=0).report
    assert {check["name"]: check["status"] for check in report["checks"]}["heat"] == "pass"
