"""The halo exchange inside a whole run: its paths, its faults and a rank that hangs."""

import re

import pytest

RUN = ("run", "channel", "grid.nx=17", "grid.ny=13", "grid.nz=3", "output.file=none")
FEW = "time.steps=3"
EMULATED = "device.backend=emulated"


@pytest.fixture(scope="module")
def digest(shared_halocline):
    return shared_halocline(*RUN, FEW, expect=0).report["digest"]


@pytest.mark.parametrize(
    "path, keys",
    [
        ("host", ["comm.buffers=per_exchange", "comm.simulated_latency=1e-3"]),
        ("staged", [EMULATED, "comm.gpu_aware=off", "comm.buffers=per_exchange"]),
        ("direct", [EMULATED]),
    ],
)
def test_each_path_gives_one_ranks_bits(halocline, digest, path, keys):
    keys = ["device.backend=cpu"] * (path == "host") + keys
    job = halocline(*RUN, FEW, "partition.px=2", *keys, ranks=4, expect=0)
    assert (job.report["halo_path"], job.report["digest"]) == (path, digest)


@pytest.mark.parametrize("fault", ["skip_sync", "local_wrap"])
def test_a_fault_in_the_messages_withholds_the_score(halocline, fault):
    job = halocline(*RUN, FEW, EMULATED, f"verify.inject={fault}", ranks=2, expect=1)
    assert job.report["cell_steps_per_second"] is None


@pytest.mark.parametrize("solver, status", [("implicit", 1), ("split", 0)])
def test_a_network_that_spoils_only_scatters_fails_the_halo_check(halocline, solver, status):
    keys = ["device.backend=cpu", f"free_surface.solver={solver}"]
    network = {"preload": ["bad_network"], "env": {"BAD_NETWORK": "scatter 0 1"}}
    job = halocline(*RUN, FEW, *keys, ranks=2, expect=status, **network)
    (halos,) = [check for check in job.report["checks"] if check["name"] == "halos"]
    assert halos["status"] == ("fail" if status else "pass")
    assert bool(re.match(r"rank 1 .* multigrid, field scatter of", halos["detail"])) == bool(status)


def test_a_hung_rank_is_named_with_the_exchange_and_step(halocline):
    keys = ["time.steps=50", "verify.inject=hang", "verify.inject_rank=1", "comm.timeout=2"]
    job = halocline(*RUN, *keys, ranks=3, expect=3)
    assert re.findall(r"rank (\d+) stopped answering", job.stderr) == ["1"]
    assert re.search(r"halo exchange of .*, at step [12]\.", job.stderr)
