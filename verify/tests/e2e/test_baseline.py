"""A diagnosis against an earlier one: diagnose.baseline, and `compare`."""

import copy
import csv
import json

import pytest

QUICK = ["diagnose", "diagnose.only=placement,ranks", "diagnose.budget=0.1", "device.backend=cpu"]
QUICK += ["diagnose.sysfs=none", "grid.nz=2", "time.steps=2"]


@pytest.fixture(scope="module")
def healthy(shared_halocline):
    return shared_halocline(*QUICK, expect=0).report


def save(halocline, name, report):
    (halocline.directory / name).write_text(json.dumps(report))
    return name


def as_released(report):
    """The first release named the hosts only in the probe placement."""
    return {name: value for name, value in report.items() if name not in ("hosts", "drain")}


@pytest.mark.parametrize("form", [dict, as_released])
def test_a_lone_host_is_held_to_its_own_past(halocline, healthy, form):
    keys = [*QUICK, f"diagnose.baseline={save(halocline, 'old.json', form(healthy))}"]
    report = halocline(*keys, "verify.inject=slow_rank", "verify.slowdown=20", expect=1).report
    assert [finding["probe"] for finding in report["suspects"][0]["findings"]][0] == "baseline"
    assert report["drain"] == healthy["hosts"]
    assert report["probes"]["baseline"]["hosts"][0]["slowdowns"]["cell_steps_per_second"] > 4


def test_a_host_that_has_become_faster_passes(halocline, healthy):
    old = copy.deepcopy(healthy)
    for field in "cell_steps_per_second", "memory_bandwidth":
        old["probes"]["ranks"]["ranks"][0][field] /= 100
    job = halocline(*QUICK, f"diagnose.baseline={save(halocline, 'old.json', old)}", expect=0)
    assert job.report["checks"][-1]["name"] == "baseline"
    assert job.report["checks"][-1]["status"] == "pass"


def test_a_baseline_of_other_hosts_compares_nothing(halocline, healthy):
    name = save(halocline, "old.json", healthy | {"hosts": ["elsewhere"]})
    report = halocline(*QUICK, f"diagnose.baseline={name}", expect=0).report
    assert report["checks"][-1]["status"] == "not run"
    assert report["probes"]["baseline"]["left_out"] == healthy["hosts"]


@pytest.mark.parametrize(
    "change, keys, cause",
    [
        ({"command": "bench"}, [], "not a report of diagnose"),
        ({"hosts": None, "probes": {}}, [], "does not name its hosts"),
        ({"interim": True}, [], "did not finish"),
        ({}, ["grid.nx=32"], "grid.nx was 64, and is now 32"),
        ({}, ["diagnose.drain_file=old.json"], "the same file"),
        ({}, ["diagnose.baseline=missing.json"], "cannot read the report missing.json"),
    ],
)
def test_a_wrong_baseline_is_refused(halocline, healthy, change, keys, cause):
    name = save(halocline, "old.json", healthy | change)
    job = halocline(*QUICK, f"diagnose.baseline={name}", *keys, expect=2)
    assert cause in job.stderr and job.report is None
    assert json.loads((halocline.directory / name).read_text()) == healthy | change


def cluster(hosts, slow=None, kernel="6.1"):
    """Each host does 8e6 cell-steps a second, and 1 MB in 1 ms. The slow one is half as fast."""
    factors = [2 if host == slow else 1 for host in hosts]
    pairs = [
        {"ranks": [a, b], "path": "host", "off_node": True}
        | {"seconds": [2e-6, 1e-3 * max(factors[a], factors[b])]}
        for b in range(len(hosts))
        for a in range(b)
    ]
    ranks = [{"rank": n, "cell_steps_per_second": 8e6 / f} for n, f in enumerate(factors)]
    placed = [{"host": host, "versions": {"kernel": kernel}} for host in hosts]
    probes = {"placement": {"ranks": placed}, "ranks": {"ranks": ranks}}
    probes["links"] = {"sizes": [8, 1e6], "pairs": pairs}
    return {"schema": 1, "command": "diagnose", "probes": probes, "drain": [slow] * bool(slow)}


def test_compare_shows_what_changed(halocline):
    old = save(halocline, "old.json", cluster(["a", "=b", "c", "d"]))
    new = save(halocline, "new.json", cluster(["c", "=b", "a", "e"], slow="=b", kernel="6.2"))
    lines = [" ".join(line.split()) for line in halocline("compare", old, new).stdout.splitlines()]
    assert sorted(lines[1:]) == [
        "bandwidth =b: 1 -> 0.5 GB/s, 2.00 times slower",
        "figures 2 of 9 have changed by over 10%",
        "hosts gone d",
        "new hosts e",
        "now drain =b",
        "patch =b: 8 -> 4 M cell-steps/s, 2.00 times slower",
        "software kernel: 6.1 -> 6.2, on 3 host(s) such as c",
    ]
    rows = list(csv.DictReader(halocline("compare", old, new, "--csv").stdout.splitlines()))
    worse = [(row["host"], row["figure"]) for row in rows if float(row["slowdown"]) != 1]
    assert len(rows) == 9 and worse == [("'=b", "cell_steps_per_second"), ("'=b", "bandwidth")]
    assert "=b is 50% slower" in halocline("compare", old, new, "--max-regression=49").stderr
    halocline("compare", old, new, "--max-regression=51", expect=0)
    other = save(halocline, "other.json", cluster(["x", "y"]))
    assert (
        "nothing to judge"
        in halocline("compare", old, other, "--max-regression=5", expect=2).stderr
    )


def test_time_that_another_program_took_is_no_change(halocline):
    busy = cluster(["a", "b"], slow="b")
    busy["probes"]["ranks"]["ranks"][1]["on_core"] = 0.5
    busy["probes"]["links"]["pairs"][0]["undisturbed_share"] = [1, 0.5]
    names = save(halocline, "old.json", cluster(["a", "b"])), save(halocline, "busy.json", busy)
    halocline("compare", *names, "--max-regression=1", expect=0)
