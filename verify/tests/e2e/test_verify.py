"""The verify command: it passes on a healthy machine, and every injected fault fails it."""

import re

import pytest

ORDERS = {
    "inertia-gravity wave": 2,
    "Rossby adjustment": 2,
    "internal wave": 2,
    "Ekman layer": 2,
    "Stommel gyre": 2,
    "solid-body flow": 2,
    "centered2 advection": 2,
    "upwind3 advection": 3,
    "weno5 advection": 5,
    "deep seiche": 2,
    "Taylor-Green decay": 2,
    "Taylor-Green drift": 2,
}


def named(result, status):
    return {check["name"] for check in result.report["checks"] if check["status"] == status}


def test_the_whole_stage_passes(halocline, tmp_path):
    result = halocline("verify", "device.backend=cpu", ranks=3, expect=0, timeout=300)
    checks = {check["name"]: check for check in result.report["checks"]}
    assert result.report["verdict"] == "pass"
    assert named(result, "not run") == {"GPU against CPU"}
    for name, order in ORDERS.items():
        assert checks[f"{name} order"]["value"] == pytest.approx(order, abs=0.25)
    for name in ("rest over a seamount", "uniform tracer, stirred"):
        assert checks[name]["value"] == 0
    for name in ("nonhydrostatic rest", "nonhydrostatic tracer", "nonhydrostatic run"):
        assert checks[name]["value"] == 0
    assert checks["deep seiche"]["value"] < 1e-3
    assert checks["internal wave, k = m"]["value"] < 2e-3
    cuts = re.findall(r"on (\d) x (\d)", checks["nonhydrostatic bits"]["detail"])
    assert [int(px) * int(py) for px, py in cuts] == [3, 2]
    assert len([name for name in checks if name.startswith("self-test")]) == 9
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert [path.name for path in tmp_path.iterdir()] == ["report.json"]

    run = halocline("run", "verify", expect=0)
    assert run.report["digest"] == result.report["digest"]


@pytest.mark.parametrize(
    ("fault", "catcher", "keys"),
    [
        ("halo_swap", "halos", []),
        ("halo_corner", "halos", []),
        ("halo_stale", "halos of every type", []),
        ("local_wrap", "halos", []),
        ("skip_sync", "halos", ["device.backend=emulated"]),
        ("leak", "heat", []),
        ("nan", "no blow-up", []),
        ("bit_flip", "another partition", ["verify.inject_rank=0"]),
        ("bit_flip", "emulated against CPU", ["device.backend=emulated"]),
        ("leak", "heat", ["physics.model=nonhydrostatic", "forcing.heat_flux=-800"]),
    ],
)
def test_a_fault_fails_the_stage(halocline, fault, catcher, keys):
    result = halocline("verify", f"verify.inject={fault}", "time.steps=3", *keys, ranks=2, expect=1)
    assert catcher in named(result, "fail")
    assert result.report["verdict"] == "fail"
    assert result.report["cell_steps_per_second"] is None
    assert result.stderr.count("error") == 1


def test_a_fault_that_cannot_act_does_not_pass(halocline):
    """It also shows what one rank of the emulated device can compare."""
    keys = ["verify.inject=local_wrap", "device.backend=emulated", "time.steps=4"]
    result = halocline("verify", *keys, expect=1)
    assert named(result, "fail") == {"injected fault"}
    assert named(result, "not run") == {"another partition"}
    assert {"emulated against CPU", "other tiles and overlap", "restart"} <= named(result, "pass")


def test_a_nonhydrostatic_deck_takes_every_trial(halocline):
    """A slow rank changes no result, but it spares this test the known answers."""
    keys = ["grid.nx=19", "grid.ny=13", "grid.nz=5", "time.steps=4", "device.backend=emulated"]
    result = halocline("verify", "convection", *keys, "verify.inject=slow_rank", ranks=2, expect=1)
    assert named(result, "fail") == {"injected fault"}
    trials = {"another partition", "other tiles and overlap", "emulated against CPU", "restart"}
    assert trials | {"halos", "volume", "heat", "solver"} <= named(result, "pass")


def test_a_deck_too_small_for_the_job_runs_on_some_ranks(halocline):
    keys = ["grid.nx=7", "grid.ny=5", "time.steps=2", "verify.inject=nan"]
    result = halocline("verify", *keys, ranks=5, expect=1)
    assert result.report["partition"]["px"] == 2
    assert re.search(r"rank\s+1\s", result.stderr)


def test_an_impossible_partition_is_refused(halocline):
    result = halocline("verify", "partition.px=3", ranks=2, expect=2)
    assert "partition" in result.stderr
