"""`halocline diagnose` names what is planted, and nothing else.

The machine may be busy, so a planted fault is either exact or far beyond any noise.
"""

import os
import re

import pytest

PROBES = ["placement", "ranks", "memory", "noise", "links", "network", "overlap", "registration"]
PROBES += ["collectives", "gpu_aware"]
LENIENT = ("diagnose.slowdown=1000", "diagnose.link_slowdown=1000")
CORES = sorted(os.sched_getaffinity(0))


@pytest.fixture
def diagnose(halocline, build):
    def run(only, *args, budget=0.5, ranks=2, network=None, shell=None, **how):
        """`shell` is a command that each rank runs first, with its rank in $R."""
        words = [f"diagnose.only={only}", f"diagnose.budget={budget}", "diagnose.sysfs=none"]
        words = ["diagnose", *words, "device.backend=cpu", *args]
        if network:
            how.update(preload=["bad_network"], env={"BAD_NETWORK": network})
        if shell:
            script = halocline.directory / "launch"
            head = "#!/bin/sh\nR=$PMI_RANK$OMPI_COMM_WORLD_RANK"
            script.write_text(f'{head}\n{shell}\nexec "{build.binary}" "$@"\n')
            script.chmod(0o755)
            how["program"] = script
        return halocline(*words, ranks=ranks, **how)

    return run


def named(job):
    return {suspect["rank"]: suspect["reason"] for suspect in job.report["suspects"]}


def test_every_probe_runs_on_a_device(diagnose):
    job = diagnose("none", "device.backend=emulated", *LENIENT, ranks=3, budget=1, expect=0)
    assert {c["name"]: c["status"] for c in job.report["checks"]} == dict.fromkeys(PROBES, "pass")
    assert job.report["suspects"] == job.report["drain"] == job.report["unexplained"] == []
    probes = job.report["probes"]
    assert {(*pair["ranks"], pair["path"]) for pair in probes["links"]["pairs"]} == {
        (a, b, path) for a, b in [(0, 1), (0, 2), (1, 2)] for path in ("host", "direct")
    }
    assert len({rank["digest"] for rank in probes["ranks"]["ranks"]}) == 1
    assert probes["ranks"]["to_device"] > 0 and probes["gpu_aware"]["staged"]["bandwidth"] > 0
    assert probes["registration"]["one_hunk"]["allocations"] == 1
    assert probes["registration"]["fresh"]["allocations"] == 2 * 16  # two for each message
    assert probes["memory"]["host"]["bytes"] > 0 and probes["memory"]["device"]["bytes"] > 0
    network = probes["network"]
    assert all(network[name] > 0 for name in ("bisection_bandwidth", "all_to_all_bandwidth"))
    assert len(network["pairs"]) == 3 and len(job.stdout.splitlines()) < 90
    assert max(map(len, job.stdout.splitlines())) <= 80


def test_the_patch_gives_the_digest_of_a_run(diagnose, halocline):
    job = diagnose("none", ranks=1, expect=0)
    digest = halocline("run", "diagnose", "device.backend=cpu", expect=0).report["digest"]
    assert job.report["probes"]["ranks"]["ranks"][0]["digest"] == digest
    assert [c["name"] for c in job.report["checks"] if c["status"] == "pass"] == PROBES[:4]


@pytest.mark.parametrize("fault, ranks", [("bit_flip", 2), ("halo_stale", 3)])
def test_wrong_arithmetic_is_named(diagnose, fault, ranks):
    faulty = (f"verify.inject={fault}", "verify.inject_rank=0")
    job = diagnose("ranks", *faulty, *LENIENT, ranks=ranks, expect=1)
    assert list(named(job)) == [0] and "wrong arithmetic" in named(job)[0]
    assert job.report["verdict"] == "fail" and job.report["suspects"][0]["host"] in job.stdout
    assert job.report["drain"] == [job.report["suspects"][0]["host"]]


def test_two_ranks_that_disagree_name_nobody(diagnose):
    job = diagnose("ranks", "verify.inject=halo_stale", *LENIENT, budget=0.1, expect=1)
    assert job.report["suspects"] == job.report["drain"] == []
    assert "none is the most common" in job.report["unexplained"][0]["text"]


def test_the_limit_that_follows_the_noise_finds_a_slow_rank(diagnose, tmp_path):
    keys = ["verify.inject=slow_rank", "verify.slowdown=6", "diagnose.drain_file=drain"]
    job = diagnose("ranks", *keys, expect=1)
    assert list(named(job)) == [1] and "64 x 48 x 12 cells" in named(job)[1]
    assert 1 < job.report["probes"]["ranks"]["detectable_slowdown"] < 6
    assert (tmp_path / "drain").read_text() == job.report["hosts"][1] + "\n"


@pytest.mark.parametrize("backend, space", [("cpu", "host"), ("emulated", "device")])
def test_a_stuck_bit_is_named_with_its_address(diagnose, backend, space):
    keys = ["verify.inject=stuck_bit", "verify.seed=7", "diagnose.fill=0.001"]
    job = diagnose("memory", *keys, f"device.backend={backend}", expect=1)
    memory = job.report["probes"]["memory"][space]
    stuck = memory["ranks"][1]["injected"]
    assert list(named(job)) == [1] and len(job.report["drain"]) == 1
    assert f"{space} memory: bit {stuck['bit']} at address {stuck['address']}" in named(job)[1]
    assert memory["share"] == pytest.approx(0.001, rel=0.01)


@pytest.mark.skipif(len(CORES) < 2, reason="the ranks would share a core")
def test_noise_is_measured_once_on_every_core(diagnose):
    job = diagnose("noise", *LENIENT, budget=0.1, shell=f"taskset -pc 0-{CORES[-1]} $$ >/dev/null")
    cores = job.report["probes"]["noise"]["cores"]
    assert sorted(core["core"] for core in cores) == CORES
    assert all(0 < core["median"] <= core["tail"] <= core["longest"] for core in cores)


def test_jitter_is_named_and_drains_nobody(diagnose, tmp_path):
    """On a shared core only a thread's own time counts, so no other program hides the stalls."""
    (tmp_path / "drain").write_text("yesterday\n")
    keys = ["verify.inject=jitter", "diagnose.drain_file=drain"]
    job = diagnose("noise", *keys, shell=f"taskset -pc {CORES[0]} $$ >/dev/null", expect=1)
    assert list(named(job)) == [1] and "is disturbed" in named(job)[1]
    assert (tmp_path / "drain").read_text() == ""


def test_all_pairs_are_measured_on_request(diagnose):
    job = diagnose("links", "diagnose.pairs=all", *LENIENT, ranks=7, budget=0.1, expect=0)
    pairs = sorted(pair["ranks"] for pair in job.report["probes"]["links"]["pairs"])
    assert pairs == [[a, b] for a in range(7) for b in range(a + 1, 7)]


def test_a_slow_rank_is_named(diagnose):
    """Rank 1 alone has tiles of one cell, which give the same bits very slowly."""
    tiles = '[ $R = 1 ] && set -- "$@" device.tile_x=1 device.tile_y=1'
    job = diagnose("ranks", "diagnose.slowdown=4", "grid.nx=48", "grid.ny=48", shell=tiles)
    slow = [
        suspect["rank"]
        for suspect in job.report["suspects"]
        if any(finding["reason"].startswith("slow") for finding in suspect["findings"])
    ]
    assert slow == [1]


@pytest.mark.skipif(len(CORES) < 2, reason="no core could idle")
def test_two_ranks_on_one_core_are_named(diagnose):
    job = diagnose("placement", shell=f"taskset -pc {CORES[0]} $$ >/dev/null", expect=1)
    assert list(named(job)) == [0, 1] and "shares cores" in named(job)[0]


@pytest.mark.skipif(len(CORES) < 2, reason="one core is a binding")
def test_unbound_ranks_get_only_advice(diagnose):
    job = diagnose("placement", shell=f"taskset -pc 0-{CORES[-1]} $$ >/dev/null", expect=0)
    assert "2 of 2 ranks are unbound" in job.report["advice"][0]["text"]


@pytest.mark.parametrize(
    "network, suspects, words",
    [
        ("slow 1 3", [1, 3], "slow link to rank 3"),
        ("slow 2 -1", [2], "most links of this rank"),
        ("corrupt 3 0", [0], "from rank 3 arrived corrupted"),
        ("corrupt 3 -1", [3], "to rank 2 arrived corrupted"),
    ],
)
def test_a_bad_link_is_told_from_a_bad_rank(diagnose, network, suspects, words):
    job = diagnose("links", "diagnose.link_slowdown=4", ranks=4, budget=3, network=network)
    assert job.status == 1 and list(named(job)) == suspects
    assert words in named(job)[suspects[0]]


def test_a_link_that_is_too_slow_for_a_probe_cannot_hide_its_corruption(diagnose):
    slow = "comm.simulated_latency=0.05"
    assert "too slow" in diagnose("registration", slow).report["probes"]["registration"]["not_run"]
    job = diagnose("registration", slow, network="corrupt 1 0", expect=1)
    assert list(named(job)) == [0] and "from rank 1 arrived corrupted" in named(job)[0]


def test_a_node_that_corrupts_its_messages_counts_against_no_receiver(halocline):
    if "MPICH" not in halocline("--version").stdout:
        pytest.skip("only MPICH can be told to take each rank for a node")
    keys = ["diagnose.only=network", "diagnose.budget=0.1", "device.backend=cpu", *LENIENT]
    env = {"BAD_NETWORK": "corrupt 2 -1", "MPIR_CVAR_NOLOCAL": 1}
    job = halocline("diagnose", *keys, ranks=4, preload=["bad_network"], env=env, expect=1)
    assert list(named(job)) == [2] and len(job.report["drain"]) == 1


@pytest.mark.parametrize(
    "probe, floor",
    [
        ("links", "max_latency=1e-12"),
        ("links", "min_bandwidth=1e15"),
        ("ranks", "min_speed=1e15"),
        ("ranks", "min_memory_bandwidth=1e15"),
    ],
)
def test_floors_catch_a_machine_that_is_slow_everywhere(diagnose, probe, floor):
    job = diagnose(probe, f"diagnose.{floor}", *LENIENT, budget=0.1, expect=1)
    assert list(named(job)) == [0, 1] and floor.partition("=")[0] in named(job)[1]


def test_a_narrow_adapter_is_named(diagnose, tmp_path):
    device = tmp_path / "sys/class/net/hsn0/device"
    device.mkdir(parents=True)
    for name, text in ("current_link_width", "8"), ("max_link_width", "16"), ("../operstate", "up"):
        (device / name).write_text(text)
    job = diagnose("links", "diagnose.sysfs=sys", ranks=1, expect=1)
    assert "hsn0 has PCIe x8" in named(job)[0]


def test_a_simulated_link_hides_only_when_polled(diagnose):
    job = diagnose("overlap", "comm.simulated_latency=0.2", expect=0)
    overlap = job.report["probes"]["overlap"]
    assert overlap["seconds"] >= 0.2 and overlap["hidden_polled"] > overlap["hidden"]


def test_a_crash_on_a_device_pointer_names_the_setting(diagnose):
    job = diagnose("gpu_aware", "device.backend=emulated", network="crash 1 0")
    assert job.status != 0 and "rank 1 crashed" in job.stderr
    assert "comm.gpu_aware=off" in job.stderr


def test_a_hung_rank_is_named(diagnose):
    job = diagnose("ranks", "verify.inject=hang", "comm.timeout=2", expect=3)
    assert re.findall(r"rank (\d+) stopped answering", job.stderr) == ["1"]
    assert list(named(job)) == [1] and job.report["verdict"] == "fail"
    assert "rank 1 stopped answering" in job.report["error"] and not job.report.get("interim")


def test_an_unknown_probe_is_refused(diagnose):
    job = diagnose("links,link", expect=2)
    assert job.stderr.count('"link"') == 1 and job.stdout == "" and job.report is None
