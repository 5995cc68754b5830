"""Checks a step of diffusion.cu. ./check calls it as: steps.py STEP SOURCE COMPILE MPIEXEC GPU."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
import textwrap
import time
from dataclasses import dataclass
from pathlib import Path

import goals
from faults import deadlock, fault_at_large_size, first_fault
from history import History, Run
from source import unknown_call, use_of_host_variable

SIZE, STEPS = 21, 3  # no block of threads fits evenly, and both fields are used again
LARGE_SIZE = 1030  # more than any one block of threads, and too much to log
REAL_SIZE, REAL_STEPS = 1500, 20  # on a GPU: more than one block, and long enough to race
PATIENCE = 120  # seconds; a deadlock of messages is found from the logs long before
COLUMNS = {1: 1, 2: 2, 4: 2, 6: 3}  # the ranks along x, as MPI_Dims_create gives them


@dataclass
class Job:
    variant: str
    ranks: int
    aware: bool = False
    nodes: int = 1
    gpus: int = 1
    large: bool = False

    def __str__(self) -> str:
        start = f"{self.variant} on {self.ranks} rank{'s' * (self.ranks > 1)}"
        if self.large:
            return f"{start}, n = {LARGE_SIZE}"
        if self.variant == "setup":
            nodes = "1 node" if self.nodes == 1 else f"{self.nodes} nodes"
            return f"{start}, {nodes} with {self.gpus} GPU{'s' * (self.gpus > 1)}"
        return f"{start}, MPI {'is' if self.aware else 'is not'} GPU-aware"


def jobs_of(variant: str) -> list[Job]:
    return [Job(variant, 2, aware=True), Job(variant, 2), Job(variant, 6, aware=True)]


JOBS = {
    1: [Job("setup", 2), Job("setup", 4, gpus=4), Job("setup", 4, nodes=2, gpus=2)],
    2: [Job("staged", ranks) for ranks in (1, 2, 6)] + [Job("staged", 2, large=True)],
    3: [*jobs_of("direct"), Job("direct", 2, aware=True, large=True)],
    4: jobs_of("overlap"),
    5: jobs_of("persistent") + jobs_of("neighbor"),
}
GOALS = {
    "setup": [goals.spread_over_gpus, goals.pinned_buffers, goals.separate_buffers],
    "staged": [goals.right_path],
    "direct": [goals.right_path],
    "overlap": [goals.overlap, goals.priority, goals.events],
    "persistent": [goals.persistent],
    "neighbor": [goals.collective],
}


class Program:
    def __init__(self, path: Path, mpiexec: str):
        self.path, self.mpiexec = path, mpiexec
        symbols = subprocess.run(["nm", "-C", path], capture_output=True, text=True, check=True)
        found = re.findall(r"^([0-9a-f]+) [bBdD] (\w+)$", symbols.stdout, re.MULTILINE)
        self.variables = {int(address, 16): name for address, name in found}

    def command(self, job: Job, size: int, steps: int) -> list[str]:
        steps = 0 if job.variant == "setup" else steps
        words = self.mpiexec, "-n", job.ranks, self.path, job.variant, size, steps
        return [str(word) for word in words]

    def run_on_stand_in(self, job: Job, schedule: str) -> Run:
        folder = Path(tempfile.mkdtemp(dir=self.path.parent))
        settings = {
            "STAND_IN_SCHEDULE": schedule,
            "STAND_IN_NODES": str(job.nodes),
            "STAND_IN_DEVICES": str(job.gpus),
            "STAND_IN_MPI_SAYS": "yes" if job.aware else "no",
            "STAND_IN_MPI_TAKES": "device" if job.aware else "host",
            "UCX_TLS": "self,sm",  # all ranks are on this machine
            "UCX_HANDLE_ERRORS": "none",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "^tcp,ofi,openib",
        }
        if not job.large:
            settings["STAND_IN_LOG"] = str(folder)
        inherited = {k: v for k, v in os.environ.items() if k != "CUDA_VISIBLE_DEVICES"}
        run = Run(SIZE, COLUMNS[job.ranks], job.aware, job.nodes, job.gpus, [])
        deadline = time.monotonic() + PATIENCE
        with subprocess.Popen(
            self.command(job, LARGE_SIZE, 1) if job.large else self.command(job, SIZE, STEPS),
            env={**inherited, **settings},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ) as process:
            while run.status is None and time.monotonic() < deadline:
                try:
                    run.output = process.communicate(timeout=1)[0]
                    run.status = process.returncode
                except subprocess.TimeoutExpired:
                    pass
                logs = [History(log, self.variables) for log in folder.iterdir()]
                run.ranks = sorted(logs, key=lambda history: history.rank)
                if len(logs) == job.ranks and deadlock(run):
                    break
            process.terminate()
            process.communicate()
        return run

    def fault_on_gpu(self, job: Job) -> str | None:
        result = subprocess.run(
            ["timeout", str(PATIENCE), *self.command(job, REAL_SIZE, REAL_STEPS)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
        if result.returncode == 0:
            print(result.stdout, end="")
            return None
        return f"{result.stdout}With a build for the CPU, the check can explain a mistake."


def require(claim: str, fault: str | None) -> bool:
    print(f"  {'FAIL' if fault else 'pass'}  {claim}", flush=True)
    for paragraph in (fault or "").splitlines():
        print(textwrap.fill(paragraph, 96, initial_indent=" " * 8, subsequent_indent=" " * 8))
    return not fault


def check_on_stand_in(program: Program, jobs: list[Job]) -> bool:
    """Stops at the first job that gives a wrong answer or misses a goal."""
    for job in jobs:
        if job.large:
            if not require(str(job), fault_at_large_size(program.run_on_stand_in(job, "lazy"))):
                return False
            continue
        for schedule in "lazy", "eager":
            run = program.run_on_stand_in(job, schedule)
            if fault := first_fault(run):
                return require(f"{job}, {schedule}", fault)
        require(f"{job}, lazy and eager", None)
        for goal in GOALS[job.variant]:
            if missed := goal(run):
                return require(str(goal.__doc__), missed)
    for goal in dict.fromkeys(goal for job in jobs for goal in GOALS[job.variant]):
        require(str(goal.__doc__), None)
    return True


def main(step: str, source: str, compile_script: str, mpiexec: str, gpu: str) -> int:
    jobs = JOBS[int(step)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "diffusion")
        if subprocess.run([compile_script, source, "-o", path], check=False).returncode != 0:
            return 2
        program = Program(path, mpiexec)
        if gpu == "none":
            text = Path(source).read_text(errors="replace")
            fault = unknown_call(text) or use_of_host_variable(text)
            passed = require("the source", fault) if fault else check_on_stand_in(program, jobs)
        else:
            different = {(job.variant, job.ranks): job for job in jobs}
            passed = all(
                require(f"{variant} on {ranks} ranks, with {gpu}", program.fault_on_gpu(job))
                for (variant, ranks), job in different.items()
            )
    print(f"verdict: {'pass' if passed else 'fail'}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
