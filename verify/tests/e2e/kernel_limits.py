"""What the GPU kernels may need and do, by run/kernel-counts on a CUDA or a HIP build."""

import json
import subprocess
import sys

import pytest

each_main_kernel = pytest.mark.parametrize("kernel", ["hc_momentum", "hc_tracers"])


def kernel_counts(build, *words, expect=0):
    command = [sys.executable, "-B", build.source / "run/kernel-counts", *map(str, words)]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == expect, run.stderr
    return run


@pytest.fixture(scope="module")
def counts(build):
    return json.loads(kernel_counts(build, build.folder, "--json").stdout)


@pytest.fixture
def cuda(build):
    if build.gpu != "cuda":
        pytest.skip("this is for the CUDA build")


@pytest.fixture
def hip(build):
    if build.gpu != "hip":
        pytest.skip("this is for the HIP build")


@each_main_kernel
def test_the_count_needs_no_guess(cuda, counts, kernel):
    assert counts[kernel]["caveats"] == []
    assert counts[kernel]["tile"][2] == 32
    assert counts[kernel]["fp64"] > 300  # six faces by weno5 take this many


@each_main_kernel
def test_instructions_for_a_cell(cuda, counts, kernel):
    assert counts[kernel]["all"] <= 1250


@each_main_kernel
def test_barriers_for_a_level(cuda, counts, kernel):
    assert counts[kernel]["barriers"] <= 4


def test_three_blocks_of_the_substep_fit_a_multiprocessor(cuda, counts):
    assert counts["hc_substep"]["resident_blocks"] >= 3


@each_main_kernel
def test_two_blocks_fit_the_shared_memory_of_a_compute_unit(hip, counts, kernel):
    assert 0 < counts[kernel]["shared_bytes"] <= 32 * 1024


def test_no_sum_has_a_compare_and_swap_loop(cuda, counts):
    assert {"hc_cg_apply", "hc_integrate_tracer"} <= counts.keys()
    assert [name for name, row in counts.items() if row["compare_and_swap"]] == []


def test_no_kernel_spills(counts):
    assert len(counts) > 30 and all(row["registers"] > 0 for row in counts.values())
    assert [name for name, row in counts.items() if row["spilt_bytes"]] == []


def test_keys_change_what_is_counted(cuda, build, counts):
    assert "all" not in counts["hc_cg_apply"]
    words = ["--kernel", "hc_cg_apply", "--breakdown", "free_surface.solver=implicit", "grid.nz=2"]
    printed = kernel_counts(build, build.folder, *words).stdout
    assert "hc_cg_apply on " in printed and "DFMA=" in printed and "hc_momentum" not in printed
    assert max(map(len, printed.splitlines())) <= 100


def test_mistakes_are_explained(build, tmp_path):
    assert "no compiled GPU kernel" in kernel_counts(build, tmp_path, expect=1).stderr
    assert "hc_none" in kernel_counts(build, build.folder, "--kernel=hc_none", expect=1).stderr
    assert "KEY=VALUE" in kernel_counts(build, build.folder, "gyre", expect=2).stderr
    if build.gpu == "cuda":
        words = [build.folder, "--kernel=hc_update_eta"]
        assert "grid.nq" in kernel_counts(build, *words, "grid.nq=1", expect=1).stderr
        missing = kernel_counts(build, *words, "--recorder", tmp_path / "none", expect=1)
        assert "Build the target record_launches" in missing.stderr
