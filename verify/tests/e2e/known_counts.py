"""The walk of run/kernel-counts, on small kernels whose counts follow from their source."""

import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(ROOT / "run"))
from kernel_counts import objects, sass, tables, walk
from kernel_counts.launches import Launch
from kernel_counts.memory import Snapshot
from kernel_counts.tools import CountError

DATA = 0x7F00_FFFF_FF00  # its elements lie on both sides of a carry into the high word


@pytest.fixture(scope="module")
def kernels(build, tmp_path_factory):
    cache = (build.folder / "CMakeCache.txt").read_text()
    nvcc = re.search(r"^CMAKE_CUDA_COMPILER:\w+=(.*)", cache, re.MULTILINE)[1]
    path = tmp_path_factory.mktemp("kernels") / "known_counts.o"
    source = ROOT / "verify/tests/data/known_counts.cu"
    subprocess.run([nvcc, "-arch=sm_90", "-c", source, "-o", path], check=True)
    return {kernel.name: kernel for kernel in objects.read_cuda(path)}


def count(kernel, n, nx=32, ny=1, levels=1):
    """With 32 cells, the figures for a cell are those of the block's warps. data[k] is k."""
    memory = Snapshot({DATA: struct.pack("<128d", *range(128))})
    launch = Launch([struct.pack("<Q", DATA), struct.pack("<i", n)], memory, nx, ny, levels)
    return {**tables.resources(kernel), **tables.figures(kernel, launch, walk.walk(kernel, launch))}


def test_figures_are_for_a_cell_of_a_level(kernels):
    row = count(kernels["levels"], 7, nx=32, ny=2, levels=7)
    assert (row["threads"], row["shared_bytes"], row["spilt_bytes"]) == (96, 96 * 8, 0)
    assert row["barriers"] == 2
    assert row["fp64"] == pytest.approx(5 * 96 / 64)
    assert [part["times"] for part in row["intervals"].values()] == [7, 7, 1]
    assert sum(part["all"] for part in row["intervals"].values()) == pytest.approx(row["all"])
    assert not row["compare_and_swap"] and not row["caveats"]


def test_lanes_that_part_are_all_counted_and_meet_again(kernels):
    row = count(kernels["roles"], 10)
    assert [row["opcodes"][name] for name in ("DADD", "DMUL", "DFMA")] == [2 * 10 + 3, 20, 30]
    assert row["opcodes"]["BAR"] == 3 and not row["caveats"]


def slowest_lanes(additions):
    return sum(max(map(additions, range(first, first + 32))) for first in (0, 32, 64))


@pytest.mark.parametrize(
    "name, n, additions",
    [
        ("integer_division", 7, slowest_lanes(lambda thread: thread // 7 + thread % 7)),
        ("integer_division", 34, slowest_lanes(lambda thread: thread // 34 + thread % 34)),
        ("wide_division", 5, slowest_lanes(lambda thread: thread // 5)),
        ("through_memory", 41, 3 * 41),
        ("through_the_stack", 11, 11 + 12 + 13),
        ("vote", 5, len(range(0, 96, 5)) + 1 + 2 * 2),
        ("shuffle", 0, sum(range(96))),
        ("reduce", 40, sum(range(96)) + 40 + 8 - 24),
        ("many_cases", 2, 3 * 4),
        ("many_cases", 8, 3 * 16),
    ],
)
def test_loops_run_as_often_as_the_source_says(kernels, name, n, additions):
    row = count(kernels[name], n)
    assert (row["opcodes"]["DADD"], row["caveats"]) == (additions, [])


def test_straight_code_counts_once_for_each_warp_without_the_slow_path_of_a_division(kernels):
    code = kernels["real_division"].code
    branch = next(n for n, i in enumerate(code) if i.opcode == "BRA")
    end = next(n for n, i in enumerate(code) if i.opcode == "EXIT")
    row = count(kernels["real_division"], 3)
    assert row["all"] == 3 * (branch + 1 + end + 1 - code[branch].target)
    assert "CALL" not in row["opcodes"] and not row["caveats"]


def test_memory_that_a_thread_keeps_is_reported(kernels):
    assert kernels["through_the_stack"].spilt_bytes == 64 * 4


@pytest.mark.parametrize(
    "name, cause",
    [
        ("compare_and_swap", "compare-and-swap"),
        ("branch_on_data", "floating-point"),
        ("branch_on_unknown_instruction", "unmodelled IDP"),
    ],
)
def test_a_guess_is_never_silent(kernels, name, cause):
    row = count(kernels[name], 3)
    assert cause in " ".join(row["caveats"])
    assert row["compare_and_swap"] == (name == "compare_and_swap")


def test_an_endless_loop_is_an_error(kernels, monkeypatch):
    monkeypatch.setattr(walk, "MOST_INSTRUCTIONS", 1000)
    with pytest.raises(CountError, match="does not leave a loop"):
        count(kernels["endless"], 1)


def test_arguments_of_another_build_are_refused(kernels):
    with pytest.raises(CountError, match="do not fit"):
        walk.walk(kernels["levels"], Launch([bytes(8), bytes(8)], Snapshot({}), 32, 1, 1))


@pytest.mark.parametrize(
    "threads, registers, shared, blocks",
    [(320, 64, 0, 3), (320, 65, 0, 2), (352, 56, 0, 3), (352, 64, 0, 2), (32, 32, 48 << 10, 4)],
)
def test_blocks_that_fit_a_multiprocessor(threads, registers, shared, blocks):
    assert objects.Kernel("", threads, registers, shared, 0).resident_blocks == blocks


@pytest.mark.parametrize("bit, additions, guesses", [(1, 3, 0), (2, 0, 0), (4, 3, 1)])
def test_predicates_may_share_a_register_with_bits_that_were_never_set(bit, additions, guesses):
    lines = [
        "LOP3.LUT R7, R7, 0x1, RZ, 0xfc, !PT",  # R7 |= 1
        "LOP3.LUT R7, R7, 0xfffffffd, RZ, 0xc0, !PT",  # R7 &= ~2
        f"LOP3.LUT P0, RZ, R7, {bit:#x}, RZ, 0xc0, !PT",
        "@!P0 EXIT",
        "DADD R2, R2, R2",
        "EXIT",
    ]
    listing = "".join(f"\n  /*{16 * n:04x}*/ {line} ;" for n, line in enumerate(lines))
    kernel = objects.Kernel("bits", 96, 8, 0, 0, code=sass.parse(f"Function : f{listing}")["f"])
    kernel.parameters = [(0x210, 8), (0x218, 4)]
    row = count(kernel, 0)
    assert (row["fp64"], len(row["caveats"])) == (additions, guesses)
