"""Jobs that go wrong end by themselves, say where, and leave no process behind."""

import os
import re
import socket
import time
from pathlib import Path

import pytest

# Each takes a few seconds of sleep, so they all run at once.
JOBS = {"stop": 4, "fatal": 3, "init": 1, "device": 1}
JOBS |= dict.fromkeys(["kill", "crash", "block", "abort", "lost"], 2)
HOST = socket.gethostname().split(".")[0][:63]


@pytest.fixture(scope="module")
def ended(shared_halocline, build):
    started = {
        way: shared_halocline.start(
            way,
            ranks=ranks,
            program=build.folder / "tests/misbehave",
            env={"HALOCLINE_STARTUP_TIMEOUT": 0.2 if way == "init" else None},
        )
        for way, ranks in JOBS.items()
    }
    return {way: shared_halocline.finish(process) for way, process in started.items()}


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_stopped_rank_is_named_from_inside_a_collective(ended):
    job = ended["stop"]
    assert job.status == 3
    assert re.findall(r"rank (\d+) stopped answering", job.stderr) == ["1"]
    assert HOST in job.stderr and "a barrier, at step 12" in job.stderr


def test_no_rank_is_blamed_when_all_answer(ended):
    job = ended["lost"]
    assert job.status == 3
    assert "stopped answering" not in job.stderr
    assert job.stderr.count("a lost message") == 1


@pytest.mark.parametrize(
    "way, call",
    [("block", "a slow write"), ("init", "the start of MPI"), ("device", "a wait for the device")],
)
def test_the_watchdog_ends_a_blocking_call(ended, way, call):
    assert ended[way].status == 3
    assert call in ended[way].stderr
    assert ("stopped answering" in ended[way].stderr) == (way != "init")


def test_a_start_that_hangs_names_nobody(ended):
    assert "nothing shows which" in ended["init"].stderr
    assert not re.search(r"rank \d|on host", ended["init"].stderr, re.IGNORECASE)


@pytest.mark.parametrize("way", ["stop", "lost", "fatal", "block"])
def test_the_launcher_is_told_the_status(ended, way):
    """Left to work it out from the ranks' exits, it is wrong a few times in a hundred."""
    assert "asking the launcher for status 3" in ended[way].stderr


def test_a_job_ends_even_if_its_abort_hangs(ended):
    assert ended["abort"].status != 0
    assert "a slow write" in ended["abort"].stderr


def test_an_error_on_all_ranks_is_printed_once(ended):
    assert ended["fatal"].status == 3
    assert ended["fatal"].stderr.count("out of luck") == 1


def test_a_crash_says_where(ended):
    job = ended["crash"]
    assert job.status != 0
    assert f"rank 1 crashed with SIGSEGV, on host {HOST}" in job.stderr
    assert "Phase: output, at step 12" in job.stderr
    assert re.search(r"Backtrace.*\n(.*\n)*.*misbehave\(", job.stderr)


@pytest.mark.parametrize("way", ["stop", "kill", "crash", "block", "abort"])
def test_no_process_is_left(ended, way):
    pids = re.findall(r"pid (\d+) threads", ended[way].stdout)
    assert ended[way].status != 0 and pids
    deadline = time.monotonic() + 10
    while any(map(is_alive, pids)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not any(map(is_alive, pids))


def test_another_mpis_launcher_is_refused(halocline, build):
    """Each library ignores the other's variable."""
    program = build.folder / "tests/misbehave"
    open_mpi = b"libmpi.so.40" in program.read_bytes()
    variable = "PMI_SIZE" if open_mpi else "OMPI_COMM_WORLD_SIZE"
    job = halocline(program=program, env={variable: 4}, expect=2)
    assert "started 4 processes" in job.stderr and "mpiexec" in job.stderr


def test_threads_do_not_oversubscribe_the_node(halocline, build):
    job = halocline(program=build.folder / "tests/misbehave", ranks=2, threads=None, expect=0)
    threads = [int(count) for count in re.findall(r"threads (\d+)", job.stdout)]
    assert len(threads) == 2 and min(threads) >= 1
    assert sum(threads) <= max(2, len(os.sched_getaffinity(0)))
