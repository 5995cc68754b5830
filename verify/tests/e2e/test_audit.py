"""halocline audit accepts honest reports and no others, and compare refuses edited ones."""

import copy
import csv
import itertools
import json
import random

import pytest

TENDER = """\
[tender]
official = off

[bench-coast]
size = tiny
seed = 8128
duration = 0.01 s
weight = 3
reference = 2e6

[bench-solver]
size = tiny
duration = 0.01 s
"""


def save(runner, name, content):
    text = content if isinstance(content, str) else json.dumps(content)
    (runner.directory / name).write_text(text)
    return name


def audit(runner, reports, tender=TENDER, expect=None, **how):
    files = [save(runner, f"{n}.json", report) for n, report in enumerate(reports)]
    job = runner("audit", save(runner, "t.ini", tender), *files, expect=expect, **how)
    assert [submission["file"] for submission in job.report["submissions"]] == files
    return job.report["submissions"]


def submit(runner, *keys, tender=TENDER, **how):
    return runner("suite", save(runner, "t.ini", tender), *keys, expect=0, **how).report


@pytest.fixture(scope="module")
def honest(shared_halocline):
    """Twenty reports from machines that differ in all that a vendor may choose."""
    choose = random.Random(1).choice
    reports = []
    for n in range(20):
        keys = [
            f"device.backend={choose(['cpu', 'cpu', 'emulated'])}",
            f"comm.method={choose(['isend', 'persistent', 'neighbor', 'shared'])}",
            f"comm.overlap={choose(['on', 'off'])}",
            f"bench.copies={choose(['none', '1x1', '2x1', '1x2'])}",
            f"bench-solver.rounds={choose([1, 2, 3])}",
        ]
        ranks, threads = [(2, 1), (1, 1), (1, 2), (3, 1), (1, 1)][n % 5]
        reports.append(submit(shared_halocline, *keys, ranks=ranks, threads=threads))
    return reports


def test_twenty_honest_reports_are_accepted_and_ranked(halocline, honest):
    submissions = audit(halocline, honest, expect=0, ranks=2)
    assert [(s["accepted"], s["reasons"]) for s in submissions] == [(True, [])] * 20
    assert [s["score"] for s in submissions] == pytest.approx([r["score"] for r in honest])
    ranked = sorted(submissions, key=lambda s: -s["score"])
    assert [s["place"] for s in ranked] == list(range(1, 21))


# Each number that the score rests on, and each digest, by its path in a problem's report.
PROBLEM_FIELDS = """
    cell_steps_per_second measured_cell_steps_per_second simulated_years_per_day seconds_per_step
    cells wet_cells steps rounds revision ranks nodes threads patch/0 patch/1 patch/2 copies/0
    copies/1 partition/px partition/py partition/x/0 partition/y/0 duration untimed_seconds
    round_seconds/mean timers/step/calls timers/step/min timers/step/mean timers/step/max
    rank_memory memory_share settings/grid.nx settings/grid.ny settings/grid.nz
    settings/time.steps settings/time.dt settings/bench.seed settings/init.seed digest
    patch_digest patch_trail digest_checksum
""".split()
FIELDS = [
    *"score ranks nodes threads tender/problems/0/weight tender/problems/1/reference".split(),
    *(f"problems/{n}/{field}" for n in (0, 1) for field in PROBLEM_FIELDS),
]


def edited(report, path, change):
    """A copy with one value changed, or deleted if `change` is None."""
    report = owner = copy.deepcopy(report)
    *parents, last = [int(name) if name.isdigit() else name for name in path.split("/")]
    for name in parents:
        by_name = isinstance(owner, list) and isinstance(name, str)
        owner = next(item for item in owner if item["name"] == name) if by_name else owner[name]
    if change:
        owner[last] = change(owner[last])
    else:
        del owner[last]
    return report


def nudge(value, chance):
    """Changes a digit of a digest, a count by a little, or another number by 0.01% to 200%."""
    if isinstance(value, str) and len(value) == 16:
        return f"{int(value, 16) ^ 1 << chance.randrange(64):016x}"
    if isinstance(value, str):
        return str(nudge(int(value), chance))
    if isinstance(value, int) and value < 1e6:
        return value + chance.choice([-1, 1, 2, value or 3])
    return value * (1 + 10 ** chance.uniform(-4, 0.3)) ** chance.choice([-1, 1])


@pytest.mark.parametrize("seed, report", [(1, 0), (2, 1), (3, 5)])
def test_each_changed_number_or_digest_is_rejected(halocline, honest, seed, report):
    chance = random.Random(seed)
    forged = [edited(honest[report], path, lambda v: nudge(v, chance)) for path in FIELDS]
    submissions = audit(halocline, [*forged, honest[report]], expect=1)
    assert [path for path, s in zip(FIELDS, submissions) if s["accepted"] or not s["reasons"]] == []
    assert {(s["score"], s["place"]) for s in submissions[:-1]} == {(None, None)}
    assert submissions[-1]["place"] == 1


@pytest.mark.parametrize("change", [None, lambda value: None, lambda value: [value]])
def test_each_deleted_or_damaged_field_is_rejected(halocline, honest, change):
    newer_keys = ("time.dt", "init.seed")  # an older version may lack a key that has a default
    paths = [path for path in FIELDS if change or not path.endswith(newer_keys)]
    submissions = audit(halocline, [edited(honest[0], path, change) for path in paths], expect=1)
    assert [path for path, s in zip(paths, submissions) if s["accepted"]] == []


def test_a_fault_in_every_copy_passes_a_blind_run_and_fails_the_audit(halocline, build):
    tender = TENDER.partition("[bench-solver]")[0]
    faulty = build.folder / "tests/miscompiled"
    report = submit(halocline, "bench.rounds=2", tender=tender, ranks=2, program=faulty)
    assert report["score"] > 0 and report["objections"] == []
    reasons = audit(halocline, [report], tender, expect=1)[0]["reasons"]
    assert len(reasons) == 2 and all("the answer is wrong" in reason for reason in reasons)


@pytest.mark.parametrize(
    "old, new, said",
    [
        ("seed = 8128", "seed = 8129", ["bench.seed is 8128"]),
        ("size = tiny\nseed", "size = small\nseed", ["size is tiny"]),
        ("official = off", "official = off\nnodes = 2", ["asks for 2"] * 2),
        ("official = off", "official = on", ["under a minute"] * 2),
        (
            "0.01 s\nweight",
            "1 h\nmin_score = 1e20\nfill = 0.5\nweight",
            ["min_score", "50%", "3600 s"],
        ),
        ("weight", "copies = 7x1\nweight", ["asks for 7x1"]),
        ("[bench-solver]", "[bench-eddies]", ["bench-eddies: the report has no result"]),
    ],
)
def test_every_unmet_term_is_a_reason(halocline, honest, old, new, said):
    report = next(report for report in honest if report["backend"] == "cpu")
    reasons = audit(halocline, [report], TENDER.replace(old, new), expect=1)[0]["reasons"]
    assert len(reasons) == len(said), reasons
    assert all(words in reason for words, reason in zip(said, reasons)), reasons


def test_the_other_precision_is_a_reason(halocline, honest, precision):
    other = "single" if precision == "double" else "double"
    tender = TENDER.replace("[tender]", f"[tender]\nprecision = {other}")
    assert "precision" in audit(halocline, honest[:1], tender, expect=1)[0]["reasons"][0]
    theirs = save(halocline, "theirs.json", {**honest[0], "precision": other})
    assert "cannot compute" in halocline("audit", "t.ini", theirs, expect=2).stderr


def test_a_hidden_run_rule_is_found(halocline, honest):
    report = edited(honest[0], "problems/1/unofficial_reasons", lambda reasons: [])
    report["problems"][1]["official"] = True
    assert "under a minute" in audit(halocline, [report], expect=1)[0]["reasons"][0]


def test_changed_physics_is_found_even_under_the_right_revision(halocline):
    report = submit(halocline, "bench.expect=blind", "physics.gravity=9.7")
    for problem in report["problems"]:
        problem.update(revision=1, size="tiny")
    assert any("physics.gravity" in reason for reason in audit(halocline, [report])[0]["reasons"])


def test_fill_is_a_share_of_the_real_memory_and_not_of_plan_memory(halocline, honest):
    memory = honest[1]["problems"][0]["rank_memory"]
    tender = TENDER.replace("weight", f"fill = {12e6 / memory}\nweight")
    filled = submit(halocline, "device.backend=cpu", tender=tender)
    shrunk = submit(halocline, "device.backend=cpu", f"plan.memory={memory // 2}", tender=tender)
    first, second = audit(halocline, [filled, shrunk], tender, expect=1)
    assert first["accepted"] and "of a rank's memory" in second["reasons"][0]


def test_bench_network_must_really_leave_the_node(halocline):
    """MPICH can be told that each rank has a node of its own, and then counts its bytes so."""
    tender = "[tender]\nofficial = off\n[bench-network]\nsize = tiny\nduration = 0"
    reports = [
        submit(halocline, tender=tender, ranks=2, env={"MPIR_CVAR_NOLOCAL": n}) for n in (0, 1)
    ]
    laptop = audit(halocline, reports[:1], tender, expect=0)[0]
    assert any("left the node" in note for note in laptop["notes"])
    plain, pretended = audit(
        halocline, reports, tender.replace("off\n", "off\nnodes = 2\n"), expect=1
    )
    assert any("0% of its bytes left the node" in reason for reason in plain["reasons"])
    assert not pretended["accepted"]


def test_the_hosts_of_the_ranks_must_allow_for_the_bytes_that_left(halocline):
    tender = "[tender]\nofficial = off\nnodes = 2\n[bench-network]\nsize = tiny\nduration = 0"
    report = submit(halocline, tender=tender, ranks=5)
    placements = ["".join(hosts) for hosts in itertools.product("abc", repeat=5)]
    forged, apart = [], []
    for hosts in placements:
        forged.append(copy.deepcopy(report))
        network = forged[-1]["problems"][0]
        forged[-1]["nodes"] = network["nodes"] = len(set(hosts))
        network["bytes_off_node"] = network["bytes_sent"]
        for rank, host in zip(network["binding"], hosts):
            rank["host"] = host
        dealt = sorted((hosts[:n].count(h), hosts.index(h)) for n, h in enumerate(hosts))
        apart.append(all(dealt[n][1] != dealt[n - 1][1] for n in range(5)))
    assert [s["accepted"] for s in audit(halocline, forged, tender, expect=1)] == apart
    assert any(apart)


@pytest.mark.parametrize(
    "path, value",
    [
        ("machine/label", "base"),
        ("problems/0/machine/memory", 1),
        ("gpus", 4),
        ("backend", "gpu"),
        ("build/commit", "7520fdf"),
        ("problems/1/joules", 12),
    ],
)
def test_what_the_committee_sees_cannot_be_edited_alone(halocline, honest, path, value):
    (submission,) = audit(halocline, [edited(honest[0], path, lambda _: value)], expect=1)
    assert any(name in reason for reason in submission["reasons"] for name in path.split("/")[-2:])


def test_the_buyers_weights_make_the_score(halocline, honest):
    (submission,) = audit(halocline, honest[:1], TENDER.replace("weight = 3", ""), expect=0)
    coast, solver = (problem["cell_steps_per_second"] for problem in honest[0]["problems"])
    assert submission["score"] == pytest.approx((coast / 2e6 * solver) ** 0.5)
    assert any("other weights" in note for note in submission["notes"])


def test_a_file_that_is_no_suite_is_rejected_and_stops_no_other(halocline, honest):
    text = json.dumps(honest[0])
    files = ["", text[:999], "[1]", honest[0]["problems"][0], {**honest[0], "problems": 7}, text]
    assert [s["accepted"] for s in audit(halocline, files, expect=1)] == [False] * 5 + [True]


@pytest.mark.parametrize(
    "words, said",
    [
        ([], "name the reports"),
        (["absent.json"], "absent.json"),
        (["a.json", "report.file=./a.json"], "would replace"),
        (["a.json", "trace.file=a.json"], "would replace"),
        (["a.json", "bench.seed=1"], "only from the tender"),
        (["a.json", "time.dt=1"], "would change the answers"),
    ],
)
def test_the_buyers_mistake_is_refused(halocline, honest, words, said):
    save(halocline, "a.json", honest[0])
    job = halocline("audit", save(halocline, "t.ini", TENDER), *words, expect=2, report=False)
    assert said in job.stderr
    assert json.loads((halocline.directory / "a.json").read_text()) == honest[0]


def test_a_wrong_answer_in_the_tender_rejects_nobody(halocline, honest):
    tender = save(halocline, "t.ini", TENDER.replace("weight", f"expect = {'0' * 16}\nweight"))
    assert (
        "line 8"
        in halocline("audit", tender, save(halocline, "a.json", honest[0]), expect=2).stderr
    )


# compare


def test_compare_refuses_a_report_that_contradicts_itself(halocline, honest):
    run = halocline("run", "gyre", "grid.nx=16", "grid.ny=16", "time.steps=3", expect=0).report
    bench = honest[0]["problems"][0]
    for report, path in [
        (run, "cell_steps_per_second"),
        (run, "timers/step/calls"),
        (bench, "cell_steps_per_second"),
        (bench, "rounds"),
        (honest[0], "score"),
        (honest[0], "problems/1/seconds_per_step"),
    ]:
        tripled = save(halocline, "b.json", edited(report, path, lambda value: 3 * value))
        job = halocline("compare", save(halocline, "a.json", report), tripled, expect=2)
        assert "b.json contradicts itself" in job.stderr and job.stdout == ""
    unweighted = save(halocline, "b.json", edited(honest[0], "tender/problems/0/weight", None))
    assert "contradicts itself" in halocline("compare", unweighted, "a.json", expect=2).stderr


def test_compare_takes_suites_problem_by_problem(halocline, honest):
    files = [save(halocline, f"{n}.json", honest[n]) for n in (0, 1)]
    rows = csv.DictReader(halocline("compare", *files, "--csv", expect=0).stdout.splitlines())
    gains = {row["report"]: float(row["speed_up"]) for row in rows if row["phase"] == "step"}
    for first, second in zip(honest[0]["problems"], honest[1]["problems"]):
        gain = second["cell_steps_per_second"] / first["cell_steps_per_second"]
        assert gains[f"1.json#{first['problem']}"] == pytest.approx(gain, rel=1e-5)
    lines = halocline("compare", *files, expect=0).stdout.splitlines()
    assert lines[2].split()[-1] == f"{honest[1]['score'] / honest[0]['score']:.2f}"
    bench = save(halocline, "bench.json", honest[0]["problems"][0])
    assert "another suite" in halocline("compare", files[0], bench, expect=2).stderr


def test_compare_fails_on_a_regression_past_its_limit(halocline, honest):
    slow, *_, fast = sorted(
        (r["problems"][0] for r in honest), key=lambda r: r["cell_steps_per_second"]
    )
    loss = 100 * (1 - slow["cell_steps_per_second"] / fast["cell_steps_per_second"])
    files = [save(halocline, "before.json", fast), save(halocline, "now.json", slow)]
    job = halocline("compare", *files, f"--max-regression={loss * 0.999}%", expect=1)
    assert "now.json" in job.stderr and "before.json" in job.stdout
    halocline("compare", *files, "--max-regression", loss * 1.001, expect=0)
    halocline("compare", *reversed(files), "--max-regression=0", expect=0)
    halocline("compare", *files, "--max-regression=much", expect=2)
