"""Which path and which device a run takes on a GPU, and how a run on the stand-in is labelled."""

import json
import re

import pytest
from stand_in import TINY, VISIBLE, each_platform, one_line, runner


def buffers_given(run):
    """For each rank, how many device and pinned buffers MPI was given."""
    found = re.findall(r"MPI was given (\d+) device, (\d+) pinned", run.stderr)
    assert len(found) == 2
    return [(int(device) > 0, int(pinned) > 0) for device, pinned in found]


@each_platform
@pytest.mark.parametrize(
    "aware, says, path, reason",
    [
        ("auto", "yes", "direct", "MPI says that it is GPU-aware"),
        ("auto", "no", "staged", "MPI says that it is not GPU-aware"),
        ("auto", "nothing", "staged", "MPI cannot say"),
        ("on", "yes", "direct", "MPI says that it is GPU-aware"),
        ("on", "no", None, "MPI says that it cannot take device pointers. Set "),
        ("on", "nothing", "direct", "comm.gpu_aware is on, and MPI cannot say"),
        ("off", "yes", "staged", "comm.gpu_aware is off"),
        ("off", "no", "staged", "comm.gpu_aware is off"),
        ("off", "nothing", "staged", "comm.gpu_aware is off"),
    ],
)
def test_the_table_of_gpu_aware(halocline, platform, aware, says, path, reason):
    """Wherever the path is not direct, MPI would crash on a device pointer."""
    mpi = {"STAND_IN_MPI_SAYS": says, "STAND_IN_MPI_COUNTS": "on"}
    mpi["STAND_IN_MPI_TAKES"] = "device" if path == "direct" else "host"
    keys = [*TINY, f"comm.gpu_aware={aware}"]
    run = runner(halocline, platform)(*keys, ranks=2, expect=0 if path else 2, **mpi)
    assert buffers_given(run) == 2 * [(path == "direct", path == "staged")]
    if path:
        assert run.report["halo_path"] == path and reason in run.report["halo_path_reason"]
    else:
        assert one_line(run.stderr).count(reason) == 1


@pytest.mark.parametrize("method", ["persistent", "neighbor", "rma", "shared"])
@pytest.mark.parametrize("aware", ["auto", "off"])
def test_each_method_gives_mpi_what_its_path_says(halocline, method, aware):
    keys = [*TINY, f"comm.gpu_aware={aware}", f"comm.method={method}"]
    run = runner(halocline, "cuda")(*keys, ranks=2, STAND_IN_MPI_COUNTS="on")
    host_only = method == "shared" or (method == "rma" and "Open MPI" in run.report["build"]["mpi"])
    direct = aware == "auto" and not host_only
    assert run.report["halo_path"] == ("direct" if direct else "staged")
    assert buffers_given(run) == 2 * [(direct, not direct and method != "shared")]


@pytest.mark.parametrize("aware, says", [("auto", "yes"), ("on", "nothing")])
def test_an_mpi_that_crashes_on_device_pointers_is_explained(halocline, aware, says):
    mpi = {"STAND_IN_MPI_SAYS": says, "STAND_IN_MPI_TAKES": "host"}
    run = runner(halocline, "cuda")(*TINY, f"comm.gpu_aware={aware}", ranks=2, expect=None, **mpi)
    assert run.status != 0 and "crashed with SIGSEGV" in run.stderr
    assert "MPI is being handed device pointers" in run.stderr and "gpu_aware=off" in run.stderr


@each_platform
def test_a_send_that_does_not_wait_for_its_kernel_is_caught(halocline, platform):
    run = runner(halocline, platform)(*TINY, "verify.inject=skip_sync", ranks=2, expect=None)
    assert run.status == 1 and 'the check "halos" failed' in run.stderr


@each_platform
def test_ranks_spread_over_two_devices(halocline, platform):
    run = runner(halocline, platform)(*TINY, ranks=2, STAND_IN_DEVICES=2)
    assert [rank["gpu"] for rank in run.report["gpu_of_rank"]] == [0, 1]
    assert (run.report["gpus"], run.report["gpus_shared"]) == (2, False)
    assert "share" not in run.stderr


@each_platform
def test_ranks_that_are_all_on_one_device_are_reported(halocline, platform):
    run = runner(halocline, platform)(*TINY, ranks=2, STAND_IN_DEVICES=2, **{VISIBLE[platform]: 1})
    assert [rank["bus_id"] for rank in run.report["gpu_of_rank"]] == 2 * ["FFFF:01:00.0"]
    assert (run.report["gpus"], run.report["gpus_shared"]) == (1, True)
    assert "2 ranks share 1 GPU" in run.stderr


BENCH = "bench bench-eddies grid.nx=16 grid.ny=16 grid.nz=2 time.steps=2 bench.expect=new"


@pytest.mark.parametrize(
    "command",
    [
        " ".join(TINY),
        BENCH,
        "plan channel --ranks 4",
        "diagnose diagnose.only=placement",
        "verify grid.nx=16 grid.ny=16 time.steps=1 verify.inject=halo_stale",
    ],
)
def test_every_report_is_labelled_and_has_no_score(halocline, command):
    run = runner(halocline, "cuda")(*command.split(), expect=int("inject" in command))
    assert run.report["stand_in"] is True and run.report["build"]["gpu_runtime"] == "stand-in"
    assert run.report["cell_steps_per_second"] is None
    assert "STAND-IN" in run.stdout and "figure of merit" not in run.stdout


def test_it_is_never_official_and_is_neither_ranked_nor_drawn(halocline, build):
    report = runner(halocline, "hip")(*BENCH.split(), "report.roofline=on").report
    assert report["official"] is False
    assert "the GPU's runtime was a stand-in" in report["unofficial_reasons"]
    (halocline.directory / "a.json").write_text(json.dumps(report))
    assert "stand-in" in halocline("compare", "a.json", "a.json", expect=2).stderr
    pytest.importorskip("matplotlib")
    plot = build.source / "run/halocline-plot"
    assert "stand-in" in halocline("roofline", "a.json", program=plot, expect=2).stderr


def test_the_real_binary_says_that_it_is_none(halocline):
    assert halocline(*TINY, expect=0).report["stand_in"] is False
