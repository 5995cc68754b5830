"""Tenders as buyers write them, and `halocline suite`, which runs one."""

import json
import math
import os
import signal
import time

import pytest

TENDER = """\
[tender]
official = off

[bench-coast]
size = tiny
seed = 8128
duration = 0 s
weight = 3
reference = 2e6

[bench-solver]
size = tiny
duration = 0 s
"""


def write(halocline, text, encoding="utf-8"):
    (halocline.directory / "t.ini").write_bytes(text.encode(encoding))
    return "t.ini"


@pytest.mark.parametrize("name", ["laptop", "procurement", "standard"])
def test_a_shipped_tender_has_all_problems_and_draws_no_warning(halocline, name):
    job = halocline("tender", name, expect=0)
    assert job.stdout.count("  bench-") == 5 and job.stderr == ""
    assert max(map(len, job.stdout.splitlines())) <= 80


@pytest.mark.parametrize(
    "text, line, said",
    [
        ("size = tiny", 1, "before any section"),
        ("[bench-eddys]", 1, "[bench-eddies]"),
        ("[grid]\nnx = 4", 1, "no section [grid]"),
        ("[bench-coast]\n\n[Bench_Coast]", 3, "first on line 1"),
        ("[tender]\nnodes = 0", 2, "1 to"),
        ("[tender]\nnodes = 2\nnodes = 3", 3, "first on line 2"),
        ("[tender]\nprecision = half", 2, "double, single"),
        ("[tender]\nofficial = maybe", 2, "on, off"),
        ("[tender]\nseed = 1", 2, "precision, nodes"),
        ("[bench-coast]\nnodes = 1", 2, "min_score"),
        ("[bench-coast]\ntime.dt = 1", 2, "no key"),
        ("[bench-coast]\nsize = huge", 2, "large"),
        ("[bench-coast]\nseed = 1.5", 2, "whole"),
        ("[bench-coast]\nseed = 1\nbench.seed = 2", 3, "twice"),
        ("[bench-coast]\nduration = 10 m/s", 2, "unit"),
        ("[bench-coast]\nfill = 60", 2, "0 to 1"),
        ("[bench-coast]\nfill = 0,6", 2, "comma"),
        ("[bench-coast]\nweight = 0", 2, "it takes"),
        ("[bench-coast]\nreference = -1", 2, "it takes"),
        ("[bench-coast]\nmin_score =", 2, "no value"),
        ("[bench-coast]\ncopies = 4", 2, "3x2"),
        ("[bench-coast]\ncopies = 2x2\nfill = 0.5", 3, "keep one"),
        ("[bench-coast]\nexpect = 12ab", 2, "16 hex"),
        ("[bench-coast]\nexpect = new", 2, "audit"),
        ("[bench-network]\nfill = 0.5", 2, "one copy for each rank"),
    ],
)
def test_a_mistake_is_refused_with_its_line(halocline, text, line, said):
    job = halocline("tender", write(halocline, text), expect=2)
    assert f"t.ini, line {line}:" in job.stderr and said in job.stderr


def test_a_tender_needs_a_problem_and_is_no_deck(halocline):
    name = write(halocline, "[tender]\nnodes = 2")
    assert "no problem" in halocline("tender", name, expect=2).stderr
    assert "halocline suite" in halocline("bench", name, expect=2).stderr


@pytest.mark.parametrize(
    "text, line",
    [
        ("[bench-coast]\nduration = 30 s", 2),
        ("[bench-network]", 1),
        ("[tender]\nnodes = 2\n[bench-network]\ncopies = 2x2", 4),
    ],
)
def test_a_term_that_no_official_run_can_meet_draws_a_warning(halocline, text, line):
    job = halocline("tender", write(halocline, text), expect=0)
    assert f"line {line}:" in job.stderr and "not official" in job.stderr


def test_a_duration_of_auto_is_the_default(halocline):
    plain = halocline("tender", write(halocline, "[bench-coast]"), expect=0).stdout
    job = halocline("tender", write(halocline, "[bench-coast]\nduration = auto"), expect=0)
    assert (job.stdout, job.stderr) == (plain, "")


def test_a_tender_from_a_word_processor_is_the_same_tender(halocline):
    clean = halocline("tender", write(halocline, TENDER), expect=0).stdout
    saved = TENDER.upper().replace(" = ", ":\u00a0").replace("\n", "\r\n").replace("TINY", "“tiny”")
    assert halocline("tender", write(halocline, saved, "utf-16"), expect=0).stdout == clean


def test_a_suite_is_its_problems_as_bench_runs_them(halocline):
    job = halocline("suite", write(halocline, TENDER), "bench-solver.copies=1x3", ranks=2, expect=0)
    coast, solver = job.report["problems"]
    rates = coast["cell_steps_per_second"], solver["cell_steps_per_second"]
    assert job.report["score"] == pytest.approx(((rates[0] / 2e6) ** 3 * rates[1]) ** (1 / 4))
    assert (coast["blind"], coast["copies"], solver["blind"], solver["copies"]) == (
        True,
        [1, 2],
        False,
        [1, 3],
    )
    assert not job.report["interim"] and job.report["objections"] == []
    assert max(map(len, job.stdout.splitlines())) <= 80

    keys = ["bench.size=tiny", "bench.rounds=1", "bench.copies=1x3"]
    alone = halocline("bench", "bench-solver", *keys, ranks=2, expect=0).report
    assert solver.keys() == alone.keys() and solver["digest"] == alone["digest"]
    calls = [
        {t["name"]: t["calls"] for t in r["timers"] if t["part_of"] == "step"}
        for r in (solver, alone)
    ]
    assert calls[0] == calls[1]  # nothing is left from the problem before


def test_a_failed_problem_withholds_the_score_but_stops_no_other(halocline):
    name = write(halocline, TENDER.replace("weight = 3", "min_score = 1e20"))
    job = halocline("suite", name, expect=1)
    assert [problem["verdict"] for problem in job.report["problems"]] == ["fail", "pass"]
    assert job.report["score"] is None and "bench-coast" in job.report["error"]
    assert ["min_score" in reason for reason in job.report["objections"]] == [True]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGUSR1])
def test_a_time_limit_loses_only_the_last_problem(halocline, how):
    name, path = write(halocline, TENDER), halocline.directory / "r.json"
    process = halocline.start("suite", name, "bench-solver.duration=1000", "report.file=r.json")
    deadline = time.monotonic() + 60
    while not path.exists() and time.monotonic() < deadline:
        time.sleep(0.02)
    os.killpg(process.pid, how)
    halocline.finish(process)
    report = json.loads(path.read_text())
    assert (report["verdict"], report["score"], report["interim"]) == (
        "fail",
        None,
        how == signal.SIGKILL,
    )
    assert report["problems"][0]["cell_steps_per_second"] > 0
    assert not halocline("audit", name, "r.json", expect=1).report["submissions"][0]["accepted"]


@pytest.mark.parametrize(
    "word, said",
    [
        ("bench-solver.partition.px=5", "bench-solver: "),
        ("bench-solver.device.backend=cpu", "no others"),
        ("bench-eddies.copies=2x2", "has no [bench-eddies]"),
        ("bench-solver.weight=2", "only from the tender"),
        ("report.file=t.ini", "same file"),
    ],
)
def test_a_wrong_argument_is_refused_before_any_problem_runs(halocline, word, said):
    job = halocline("suite", write(halocline, TENDER), word, expect=2, report=False)
    assert said in job.stderr and "verdict" not in job.stdout
    assert (halocline.directory / "t.ini").read_text() == TENDER


def test_a_binary_of_the_other_precision_is_refused(halocline, precision):
    other = "single" if precision == "double" else "double"
    name = write(halocline, TENDER.replace("official = off", f"precision = {other}"))
    assert f"-DHALOCLINE_PRECISION={other}" in halocline("suite", name, expect=2).stderr


def test_a_suite_writes_a_report_unasked(halocline):
    job = halocline("suite", write(halocline, TENDER), report=False, expect=0)
    (path,) = halocline.directory.glob("suite-*.json")
    assert path.name in job.stdout


# bench.fill


@pytest.mark.parametrize(
    "problem, ranks, backend",
    [("eddies", 2, "emulated"), ("coast", 3, "cpu"), ("solver", 2, "cpu"), ("pressure", 1, "cpu")],
)
def test_fill_lands_within_a_tenth_of_its_share(halocline, problem, ranks, backend):
    keys = ["bench.size=tiny", "bench.fill=0.6", "plan.memory=40 MB", f"device.backend={backend}"]
    report = halocline(
        "bench", f"bench-{problem}", *keys, "bench.rounds=1", ranks=ranks, expect=0
    ).report
    arenas = report["arenas"]
    peak = arenas["host" if backend == "cpu" else "device"]["peak"] + arenas["comm"]["peak"]
    assert peak / 40e6 == pytest.approx(0.6, rel=0.1)
    plan = halocline("plan", f"bench-{problem}", *keys, "--ranks", ranks, expect=0).report
    assert (plan["cells"], plan["partition"]["px"]) == (report["cells"], report["partition"]["px"])


def test_without_plan_memory_the_ranks_of_a_node_share_its_memory(halocline):
    """The kernel's count of resident pages is the measure. Two runs cancel what MPI takes."""

    def run(*keys):
        process = halocline.start(
            "bench", "bench.size=tiny", "bench.rounds=1", "device.backend=cpu", *keys, ranks=2
        )
        process.stdout.read()
        return 1024 * os.wait4(process.pid, 0)[2].ru_maxrss

    run("report.file=r.json")
    memory = json.loads((halocline.directory / "r.json").read_text())["rank_memory"]
    assert memory <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") / 2
    small, large = (run(f"bench.fill={size / memory}") for size in (80e6, 180e6))
    assert large - small == pytest.approx(100e6, rel=0.1)


def test_fill_gives_each_of_many_ranks_whole_copies(halocline):
    keys = ["bench.size=large", "bench.fill=0.6", "plan.memory=80 GB", "--ranks", 2000]
    plan = halocline("plan", "bench-eddies", *keys, expect=0).report
    assert plan["memory_per_rank"]["total"] == pytest.approx(48e9, rel=0.1)
    assert math.gcd(*plan["partition"]["x"], *plan["partition"]["y"]) % 1024 == 0
    assert (
        "plan.memory"
        in halocline("plan", "bench-coast", "bench.fill=0.6", "--ranks=2", expect=2).stderr
    )
