"""Faults of real TCP links among three hosts. `run/tests methods` makes the hosts for this."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

import pytest

if "HALOCLINE_HOSTS" not in os.environ:
    pytest.skip("needs the hosts of `run/tests methods`", allow_module_level=True)

KEYS = ["device.backend=cpu", "comm.timeout=5", "report.file=r.json"]
DIAGNOSE = ["diagnose", "diagnose.budget=1", "diagnose.drain_file=drain", *KEYS]
ON_NODE2 = "ip netns exec node2"
LOSS = "chain c { type filter hook input priority 0; numgen random mod 100 < 3 drop; }"

# What starts each fault, and what ends it.
SLOW = ("tc qdisc add dev port2 root tbf rate 20mbit burst 32kb latency 200ms",)
SLOW += ("tc qdisc del dev port2 root",)
LOSSY = (f"{ON_NODE2} nft 'table ip t {{ {LOSS}; }}'", f"{ON_NODE2} nft flush ruleset")
# The launcher's own link stays, as it does on a cluster with a second network.
CUT = (
    f"{ON_NODE2} ip route add blackhole 10.77.0.0/30",
    f"{ON_NODE2} ip route flush type blackhole",
)


@contextmanager
def fault(commands):
    subprocess.run(commands[0], shell=True, check=True)
    try:
        yield
    finally:
        subprocess.run(commands[1], shell=True, check=True)


def finish(halocline, job):
    result = halocline.finish(job)
    result.report = json.loads((halocline.directory / "r.json").read_text())
    return result


@pytest.mark.parametrize("commands, probe, each", [(SLOW, "links", 2), (LOSSY, "network", 1)])
def test_only_the_guilty_host_is_drained(halocline, commands, probe, each):
    """With two ranks each, the middle host has most of the pairs between hosts."""
    (halocline.directory / "hosts").write_text("".join(f"node{n}:{each}\n" for n in (1, 2, 3)))
    how = {"ranks": 3 * each, "env": {"HYDRA_HOST_FILE": "hosts"}}
    with fault(commands):
        report = halocline(*DIAGNOSE, f"diagnose.only={probe}", **how).report
    assert report["drain"] == ["node2"]
    assert {suspect["host"] for suspect in report["suspects"]} == {"node2"}
    assert (halocline.directory / "drain").read_text() == "node2\n"


def test_a_host_that_is_cut_off_does_not_accuse_its_neighbour(halocline):
    keys = ["diagnose.only=ranks", "diagnose.budget=30", "comm.timeout=2"]
    job = halocline.start(*DIAGNOSE, *keys, ranks=3)
    assert any("Probe" in line for line in job.stdout)
    with fault(CUT):
        result = finish(halocline, job)
    assert re.findall(r"rank (\d+) stopped answering", result.stderr) == ["1"]
    assert result.report["drain"] == ["node2"] and "rank 1 stopped" in result.report["error"]


def test_a_link_that_slows_in_a_burn_in_shows_and_is_no_slow_host(halocline):
    job = halocline.start("bench", "bench.size=tiny", "bench.duration=9", *KEYS, ranks=3)
    rows = (line for line in job.stdout if "times typical" in line)
    slowed_at = float([next(rows), next(rows)][1].split()[0])
    with fault(SLOW):
        assert any("the rate fell" in line for line in job.stdout)
        report = finish(halocline, job).report
    fall = min(report["rate_changes"], key=lambda change: change["after"] / change["before"])
    assert fall["after"] < fall["before"] / 3 and fall["seconds"] == pytest.approx(slowed_at, abs=1)
    assert report["verdict"] == "pass" and report["slow_hosts"] == []
