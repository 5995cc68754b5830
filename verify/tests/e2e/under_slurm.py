"""Halocline under a real Slurm of one node and two cores. `run/tests slurm` starts one for this."""

import html
import json
import math
import os
import sys
import time

import pytest

if "HALOCLINE_TEST_SLURM" not in os.environ:
    pytest.skip("needs the private Slurm of `run/tests slurm`", allow_module_level=True)

PROBLEMS = ["bench-eddies", "bench-coast", "bench-solver", "bench-network", "bench-pressure"]
GYRE = ["run", "gyre", "grid.nx=24", "grid.ny=24", "device.backend=cpu"]
ENDLESS = [*GYRE, "time.steps=1000000000", "checkpoint.file=c.h5", "report.file=r.json"]
BENCH = ["bench", "bench.size=tiny", "device.backend=cpu", "report.file=r.json"]


class Slurm:
    """Submits jobs from a test's directory."""

    def __init__(self, runner):
        self.runner = runner
        self.jobs = []
        self.folder = runner.directory
        self.binary = runner.build.binary

    def __call__(self, program, *args, expect=0, env=None):
        how = {"threads": None, "env": {"SLURM_MPI_TYPE": "pmi2", **(env or {})}}
        return self.runner(*args, program=program, expect=expect, **how)

    def submit(self, *args):
        job = self("sbatch", "--parsable", "--output=job.out", *args)
        self.jobs.append(job.stdout.strip())
        return self.jobs[-1]

    def submit_step(self, *args, options=()):
        """A batch job of one srun, on two ranks."""
        command = " ".join(map(str, ["srun", self.binary, *args]))
        return self.submit("--ntasks=2", *options, f"--wrap={command}")

    def submit_shipped(self, *words):
        """The job file submits itself. The options fit it to this node."""
        script = self.runner.build.source / "run/jobs/acceptance.slurm"
        options = ["--parsable", "--output=job.out", "--gpus-per-node=0"]
        job = self(script, *words, *options, env={"HALOCLINE": self.binary, "BACKEND": "cpu"})
        self.jobs.append(job.stdout.strip())
        return self.jobs[-1]

    def output(self):
        path = self.folder / "job.out"
        return path.read_text() if path.exists() else ""

    def report(self, name="r"):
        return json.loads((self.folder / f"{name}.json").read_text())

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.output()
            time.sleep(0.2)

    def wait_for_heading(self):
        self.wait_until(lambda: "back end" in self.output())

    def status_of(self, job):
        """Waits for the job's end, and gives its exit status."""
        self.wait_until(lambda: self("squeue", "--noheader", f"--jobs={job}").stdout == "")
        facts = self("scontrol", "show", "job", job).stdout
        status, signal = facts.partition(" ExitCode=")[2].split()[0].split(":")
        return 128 + int(signal) if signal != "0" else int(status)

    def bring_limit_near(self, job):
        """Within the 300 s of --signal. Slurm looks at limits every 30 s."""
        self("scontrol", "update", f"JobId={job}", "TimeLimit=4")


@pytest.fixture
def slurm(halocline):
    if "MPICH" not in halocline("--version").stdout:
        pytest.skip("needs a build with MPICH, which srun starts through pmi2")
    slurm = Slurm(halocline)
    yield slurm
    for job in slurm.jobs:  # a failed test's job would hold the node
        slurm("scancel", "--signal=KILL", job, expect=None)


def test_srun_with_pmi_starts_one_job_of_two_ranks(slurm, halocline):
    slurm("srun", "-n2", slurm.binary, *GYRE, "time.steps=5", "report.file=r.json")
    alone = halocline(*GYRE, "time.steps=5", expect=0).report
    assert (slurm.report()["ranks"], slurm.report()["digest"]) == (2, alone["digest"])


def test_srun_without_pmi_is_refused(slurm):
    job = slurm("srun", "--mpi=none", "-n2", slurm.binary, *BENCH, expect=2)
    assert job.stderr.count("--mpi=list") == 1
    assert not (slurm.folder / "r.json").exists()


def test_a_batch_job_of_two_tasks_may_run_fewer_ranks(slurm, build):
    mpiexec = " ".join(build.mpiexec)
    launchers = {"bare": "", "srun": "srun --mpi=none -n1", "one": f"{mpiexec} 1"}
    launchers["two"] = f"{mpiexec} 2"
    lines = [
        f"{launcher} {slurm.binary} {' '.join(GYRE)} time.steps=1 report.file={name}.json"
        for name, launcher in launchers.items()
    ]
    job = slurm.submit("--ntasks=2", "--wrap=" + " && ".join(lines))
    assert slurm.status_of(job) == 0, slurm.output()
    assert [slurm.report(name)["ranks"] for name in launchers] == [1, 1, 1, 2]


def write_tender(slurm, *durations):
    sections = [
        f"[{problem}]\nsize = tiny\nseed = {n + 1}\nduration = {duration}\nweight = {n + 1}\n"
        for n, (problem, duration) in enumerate(zip(PROBLEMS, durations))
    ]
    (slurm.folder / "tender.ini").write_text("[tender]\nofficial = off\n" + "".join(sections))


def test_from_a_tender_to_the_committees_page(slurm, halocline, build):
    write_tender(slurm, *[0.1] * 5)
    files, scores = [], {}
    for name, ranks, threads in ("Ranks & <b>co</b>", 2, 1), ("Threads", 1, 2):
        options = f"--ntasks-per-node={ranks}", f"--cpus-per-task={threads}"
        job = slurm.submit_shipped(
            "tender.ini", f"machine.name={name}", "machine.label=base", *options
        )
        assert "TimeLimit=00:21:00" in slurm("scontrol", "show", "job", job).stdout
        assert slurm.status_of(job) == 0, slurm.output()
        suite = slurm.report(f"suite-{job}")
        assert [report["problem"] for report in suite["problems"]] == PROBLEMS
        for report in suite["problems"]:
            assert (report["blind"], report["ranks"], report["threads"]) == (True, ranks, threads)
            cores = [rank["cores"] for rank in report["binding"]]
            assert cores == (["0", "1"] if ranks == 2 else ["0-1"])
        rates = [report["cell_steps_per_second"] for report in suite["problems"]]
        scores[name] = math.prod(rate ** ((n + 1) / 15) for n, rate in enumerate(rates))
        files.append(f"suite-{job}.json")

    audit = halocline("audit", "tender.ini", *files, "report.file=audit.json", expect=0).report
    assert [s["score"] for s in audit["submissions"]] == pytest.approx(list(scores.values()))

    plot = build.source / "run/halocline-plot"
    halocline(plot, "summary", "audit.json", "-o", "page.html", program=sys.executable, expect=0)
    page = (slurm.folder / "page.html").read_text("utf-8")
    ranking = page.partition('id="ranking"')[2]
    best, other = (ranking.index(html.escape(n)) for n in sorted(scores, key=scores.get)[::-1])
    assert best < other and "<b>co" not in page


def test_the_shipped_job_keeps_its_results_at_the_time_limit(slurm):
    write_tender(slurm, 0, 600, 0)
    job = slurm.submit_shipped("tender.ini", "--ntasks-per-node=2")
    slurm.wait_until((slurm.folder / f"suite-{job}.json").exists)
    slurm.bring_limit_near(job)
    assert slurm.status_of(job) == 3, slurm.output()
    suite = slurm.report(f"suite-{job}")
    assert [report["verdict"] for report in suite["problems"]] == ["pass", "fail"]
    assert suite["stopped_by_signal"] and suite["score"] is None and "SIGUSR1" in suite["error"]


def test_the_job_file_for_a_class_runs_each_variant(slurm, build):
    program = build.folder / "stand-in/cuda/tests/diffusion"
    job_file = build.source / "docs/course/class.slurm"
    job = slurm.submit("--gpus-per-node=0", job_file, program, 21, 3)
    assert slurm.status_of(job) == 0, slurm.output()
    lines = [line for line in slurm.output().splitlines() if line.endswith(" 0 wrong cells")]
    assert [line.partition(" ranks")[0] for line in lines] == [
        f"{variant} on 2 x 1"
        for variant in ("staged", "direct", "overlap", "persistent", "neighbor")
    ]


def assert_checkpoint_continues(slurm, halocline):
    stopped = slurm.report()
    assert stopped["stopped_by_signal"] and stopped["verdict"] == "pass"
    again = halocline(*GYRE, "init.restart=c.h5", f"time.steps={stopped['steps'] + 1}", expect=0)
    assert again.report["first_step"] == stopped["steps"]


def test_a_cancelled_run_saves_its_checkpoint(slurm, halocline):
    job = slurm.submit_step(*ENDLESS)
    slurm.wait_for_heading()
    slurm("scancel", job)
    slurm.status_of(job)
    assert_checkpoint_continues(slurm, halocline)


def test_a_suspended_job_carries_on(slurm):
    job = slurm.submit_step(*BENCH, "bench.duration=6", "comm.timeout=2")
    slurm.wait_for_heading()
    time.sleep(1)
    slurm("scontrol", "suspend", job)
    time.sleep(6)  # Slurm sends SIGTSTP at once, and SIGSTOP two seconds later
    slurm("scontrol", "resume", job)
    assert slurm.status_of(job) == 0, slurm.output()
    assert slurm.report()["suspended_seconds"] > 2


def test_a_hung_rank_is_named_and_the_job_fails(slurm):
    keys = ["time.steps=5", "verify.inject=hang", "verify.inject_rank=1", "comm.timeout=1"]
    job = slurm("srun", "-n2", slurm.binary, *GYRE, *keys, expect=None)
    assert "rank 1 stopped answering" in job.stderr
    assert job.status in (3, 137)  # Slurm answers MPI_Abort with SIGKILL


def test_a_run_saves_its_checkpoint_before_the_time_limit(slurm, halocline):
    """It comes last, so that other tests use the time until Slurm next looks at limits."""
    job = slurm.submit_step(*ENDLESS, options=["--time=60", "--signal=USR1@300"])
    slurm.wait_for_heading()
    slurm.bring_limit_near(job)
    assert slurm.status_of(job) == 0, slurm.output()
    assert_checkpoint_continues(slurm, halocline)
