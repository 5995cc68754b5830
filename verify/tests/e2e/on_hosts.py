"""A suite on several hosts. `run/tests methods` makes them for this."""

import os
import runpy
import subprocess

import pytest

if "HALOCLINE_HOSTS" not in os.environ:
    pytest.skip("needs the hosts of `run/tests methods`", allow_module_level=True)

TENDER = """\
[tender]
official = off
nodes = 2
[bench-network]
size = tiny
seed = 5
duration = 0
[bench-eddies]
size = tiny
duration = 0
"""


@pytest.fixture
def in_blocks(halocline):
    """Four ranks, of which the first two share a host, as launchers place them by default."""
    if "MPICH" not in halocline("--version").stdout:
        pytest.skip("the host file is for MPICH")
    (halocline.directory / "hosts").write_text("node1:2\nnode2:2\n")
    return {"ranks": 4, "env": {"HYDRA_HOST_FILE": "hosts"}}


def test_only_bench_network_deals_its_ranks_over_the_nodes(halocline, in_blocks):
    (halocline.directory / "t.ini").write_text(TENDER)
    keys = ["report.file=a.json", "comm.timeout=5"]  # over TCP, MPI_Finalize may wait that long
    suite = halocline("suite", "t.ini", *keys, expect=0, **in_blocks).report
    network, eddies = suite["problems"]
    assert [rank["host"] for rank in network["binding"]] == ["node1", "node1", "node2", "node2"]
    assert network["bytes_off_node"] == network["bytes_sent"] > 0
    assert 0 < eddies["bytes_off_node"] < eddies["bytes_sent"]
    halocline("audit", "t.ini", "a.json", expect=0, env={"UCX_NET_DEVICES": None, "UCX_TLS": None})


def test_a_dealt_rank_is_named_as_the_launcher_numbers_it(halocline, in_blocks):
    keys = ["bench.size=tiny", "bench.rounds=1", "verify.inject=local_wrap", "verify.inject_rank=1"]
    report = halocline("bench", "bench-network", *keys, expect=1, **in_blocks).report
    assert [(suspect["rank"], suspect["host"]) for suspect in report["suspects"]] == [(1, "node1")]
    assert "rank 1 on host node1" in report["error"]


def test_run_estimates_waits_for_the_final_report(build, tmp_path):
    """It makes two hosts of its own, and `diagnose` first writes an interim report there."""
    if "MPICH" not in subprocess.check_output([build.binary, "--version"], text=True):
        pytest.skip("the script is for MPICH")
    script = runpy.run_path(str(build.source / "run/estimates"))
    assert script["Machine"](build.folder, tmp_path).latency() > 0
