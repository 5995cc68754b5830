"""halocline bench: one reference for any layout, and no score after any fault."""

import os
import subprocess

import pytest

PROBLEMS = ["bench-eddies", "bench-coast", "bench-solver", "bench-network", "bench-pressure"]
ONCE = ["bench.size=tiny", "bench.rounds=1"]
TWICE = ["bench.size=tiny", "bench.rounds=2"]


def statuses(report):
    return {check["name"]: check["status"] for check in report["checks"]}


def suspects(report):
    return [suspect["rank"] for suspect in report["suspects"]]


def test_every_problem_and_size_has_a_reference_in_both_precisions(build):
    lines = (build.source / "inputs/bench-references.txt").read_text().splitlines()[1:]
    listed = sorted((words[0], words[2], words[3]) for words in map(str.split, lines))
    sizes = ["large", "medium", "small", "tiny"]
    assert listed == [
        (p, s, r) for p in sorted(PROBLEMS) for s in sizes for r in ("double", "single")
    ]


@pytest.mark.parametrize("problem", PROBLEMS)
def test_one_reference_serves_any_copies_ranks_and_back_end(halocline, problem):
    layouts = [("1x1", 3, "cpu"), ("2x1", 1, "emulated"), ("3x2", 7, "cpu")]
    digests = set()
    for copies, ranks, backend in layouts:
        keys = [f"bench.copies={copies}", f"device.backend={backend}"]
        report = halocline("bench", problem, *TWICE, *keys, ranks=ranks, expect=0).report
        assert statuses(report)["reference"] == statuses(report)["trail"] == "pass"
        assert (report["problem"], report["revision"], report["rounds"]) == (problem, 1, 2)
        assert report["cell_steps_per_second"] == pytest.approx(
            report["cells"] / report["seconds_per_step"]
        )
        assert report["suspects"] == []
        assert not any(arena["system_allocations_in_steps"] for arena in report["arenas"].values())
        digests.add(report["patch_digest"])
    assert len(digests) == 1


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_deck_is_the_small_size(halocline, problem):
    report = halocline("bench", problem, "bench.rounds=1", expect=0).report
    assert (report["size"], statuses(report)["reference"]) == ("small", "pass")


@pytest.mark.parametrize("fault", ["bit_flip", "local_wrap"])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_fault_withholds_the_score_and_names_its_rank(halocline, problem, fault):
    keys = [f"verify.inject={fault}", "verify.inject_rank=1"]
    report = halocline("bench", problem, *TWICE, *keys, ranks=3, expect=1).report
    assert report["cell_steps_per_second"] is report["measured_cell_steps_per_second"] is None
    assert not report["official"]
    assert statuses(report)["trail" if fault == "bit_flip" else "messages"] == "fail"
    assert suspects(report) == [1]


def test_a_buyer_sets_a_case_that_nobody_has_seen(halocline):
    case = ["bench", "bench.size=tiny", "bench.seed=7"]
    shipped = halocline("bench", *ONCE, expect=0).report
    own = halocline(*case, expect=0)
    digest, trail = own.report["patch_digest"], own.report["patch_trail"]
    assert f"bench.expect={digest}:{trail}" in own.stdout
    assert digest == own.report["digest"] != shipped["patch_digest"]
    assert "no reference" in own.report["unofficial_reasons"][0]

    case += ["bench.rounds=1", "bench.copies=2x1"]
    assert statuses(halocline(*case, expect=1).report)["reference"] == "not run"
    halocline(*case, f"bench.expect={digest}", expect=0)
    halocline(*case, f"bench.expect={digest}:{shipped['patch_trail']}", expect=1)
    wrong = halocline(*case, f"bench.expect={shipped['patch_digest']}", ranks=2, expect=1)
    assert suspects(wrong.report) == [] and "bench.expect is typed" in wrong.report["error"]
    right = halocline(*case, f"bench.expect={digest}:{trail}", expect=0)
    assert len(right.report["unofficial_reasons"]) == 1
    assert "minute" in right.report["unofficial_reasons"][0]


def test_a_blind_run_gives_the_answer_of_one_patch(halocline):
    case = ["bench", "bench-coast", *TWICE, "bench.seed=7"]
    alone = halocline(*case, expect=0).report
    blind = halocline(*case, "bench.expect=blind", "bench.copies=2x2", ranks=3, expect=0).report
    for field in "patch_digest", "patch_trail":
        assert blind[field] == alone[field]
    assert (statuses(blind)["reference"], statuses(blind)["agreement"]) == ("not run", "pass")
    assert blind["cell_steps_per_second"] > 0 and not blind["official"]
    assert "blind" in blind["unofficial_reasons"][0]


def test_one_blind_copy_in_one_round_is_compared_with_nothing(halocline):
    report = halocline("bench", *ONCE, "bench.expect=blind", expect=0).report
    assert statuses(report)["agreement"] == statuses(report)["trail"] == "not run"


@pytest.mark.parametrize("rank", [0, 2])
def test_a_blind_run_blames_the_faulty_rank_even_if_it_holds_the_first_copy(halocline, rank):
    keys = ["bench.expect=blind", "verify.inject=bit_flip", f"verify.inject_rank={rank}"]
    report = halocline("bench", *TWICE, *keys, ranks=3, expect=1).report
    assert statuses(report)["trail"] == "fail" and suspects(report) == [rank]


def test_a_patch_alone_is_what_run_computes(halocline):
    size = ["grid.nx=16", "grid.ny=16", "grid.nz=4", "time.steps=3"]
    bench = halocline("bench", "bench-coast", *size, expect=0).report
    assert bench["digest"] == halocline("run", "bench-coast", *size, expect=0).report["digest"]
    assert (bench["revision"], bench["size"]) == (0, "custom")


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        (["advection.tracers=centered2"], "frozen"),
        (["device.backend=emulated"], "emulated"),
        (["comm.simulated_latency=1e-6"], "simulated"),
        (["verify.inject=slow_rank"], "fault"),
        (["bench-network"], "stacked"),
    ],
)
def test_a_broken_rule_is_given_as_the_reason(halocline, keys, reason):
    report = halocline("bench", *keys, *ONCE, expect=0).report
    assert not report["official"]
    assert any(reason in text for text in report["unofficial_reasons"])


def test_a_low_score_fails(halocline):
    halocline("bench", *ONCE, "bench.min_score=1", expect=0)
    result = halocline("bench", *ONCE, "bench.min_score=1e20", expect=1)
    report = result.report
    assert "the score is under" in result.stderr
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert statuses(report)["score"] == "fail"
    assert report["cell_steps_per_second"] is None
    seconds = report["seconds_per_step"]
    assert report["measured_cell_steps_per_second"] == pytest.approx(32 * 32 * 8 / seconds)
    steps_a_year = 365 * 86400 / float(report["settings"]["time.dt"])
    assert report["simulated_years_per_day"] == pytest.approx(86400 / (seconds * steps_a_year))


def test_a_nan_that_has_spread_blames_no_innocent_host(halocline):
    result = halocline("bench", *ONCE, "verify.inject=nan", ranks=2, expect=1)
    assert "several ranks" in result.stderr
    assert "that host" not in result.stderr
    assert suspects(result.report) == [1]


def test_duration_spread_and_provenance(halocline):
    env = {"UCX_LOG_LEVEL": "error", "FI_CXI_AUTH_KEY": "private", "UNRELATED": "1"}
    keys = ["bench.size=tiny", "bench.duration=0.3"]
    result = halocline("bench", "bench-network", *keys, ranks=2, env=env, expect=0)
    report, spread = result.report, result.report["round_seconds"]
    assert report["duration"] >= 0.3
    assert spread["min"] <= spread["mean"] <= spread["max"]
    slowest = [step["seconds"] for step in report["slowest_steps"]]
    assert slowest == sorted(slowest, reverse=True)
    assert slowest[0] >= report["seconds_per_step"]
    assert report["copies"] == [1, 2]
    assert len(report["unofficial_reasons"]) == 1
    assert report["bytes_sent"] > report["bytes_off_node"] == 0
    assert 0 < report["wait_share"] < 1
    assert [seat["rank"] for seat in report["binding"]] == [0, 1]
    assert set(env) & set(report["environment"]) == {"UCX_LOG_LEVEL"}
    assert max(map(len, result.stdout.splitlines())) <= 80


@pytest.mark.parametrize("odd", ["device.backend=cpu", "comm.gpu_aware=off"])
def test_ranks_that_differ_are_named(build, tmp_path, odd):
    common = [build.binary, "bench", *ONCE, "device.backend=emulated"]
    command = [*build.mpiexec, "1", *common, ":", build.mpiexec[-1], "1", *common, odd]
    settings = [f"{name}={value}" for name, value in build.environment.items()]
    result = subprocess.run(
        ["env", *settings, *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == 3
    assert result.stderr.count("differ in back end or halo path") == 1
    assert "(rank 1)" in result.stderr


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["bench.copies=3"], "3x2"),
        (["bench.copies=0x2"], "3x2"),
        (["bench.copies=99999999999x9"], "3x2"),
        (["bench.copies=1000000x1"], "fewer"),
        (["bench.expect=123"], "16 hex"),
        (["bench.fill=60"], "0 to 1"),
        (["bench.fill=0.5", "bench.copies=2x2"], "keep one"),
        (["bench-network", "bench.fill=0.5"], "one copy for each rank"),
        (["time.steps=0"], "time.steps"),
        (["output.file=out.h5"], "halocline run"),
        (["channel"], "periodic"),
        (["bench-solver", "grid.nx=40"], "multiples"),
        (["bench-pressure", "grid.nx=48"], "multiples"),
        (["bench-pressure", "free_surface.fixed_iterations=0"], "fixed_iterations"),
    ],
)
def test_bad_input_is_refused(halocline, words, said):
    result = halocline("bench", *words, expect=2)
    assert said in result.stderr
    assert result.report is None


def script(halocline, build, path, *args, **env):
    env |= {"HALOCLINE": build.binary, "PATH": f"{halocline.directory}:{os.environ['PATH']}"}
    result = halocline.finish(halocline.start(*args, env=env, program=build.source / path))
    assert result.status == 0, result.stdout + result.stderr
    return result


@pytest.mark.parametrize("kind", ["weak", "strong"])
def test_the_scaling_study(halocline, build, tmp_path, kind):
    launch = " ".join(build.mpiexec)
    result = script(halocline, build, "run/scaling", kind, "1 2", *ONCE, LAUNCH=launch)
    assert result.stdout.splitlines()[2].endswith(kind)
    assert (tmp_path / f"scaling/{kind}.csv").is_file()


def test_a_failed_run_offers_no_digest(halocline):
    job = halocline("bench", *ONCE, "bench.expect=new", "verify.inject=bit_flip", expect=1)
    assert "bench.expect=" not in job.stdout and "digest:" not in job.stdout
    assert job.report["patch_digest"] is None and not job.report["makes_reference"]


@pytest.mark.parametrize("place", [3, 20])
def test_a_mistyped_digit_makes_the_key_the_suspect(halocline, place):
    case = ["bench", *ONCE, "bench.seed=5"]
    made = halocline(*case, expect=0).report
    assert made["cell_steps_per_second"] > 0 and not made["official"]
    key = list(f"{made['patch_digest']}:{made['patch_trail']}")
    key[place] = "1" if key[place] == "0" else "0"
    typed = f"bench.expect={''.join(key)}"
    job = halocline(*case, typed, ranks=2, expect=1)
    assert suspects(job.report) == [] and "bench.expect is typed" in job.stderr
    faulty = halocline(*case, typed, "verify.inject=leak", ranks=2, expect=1)
    assert suspects(faulty.report) and "bench.expect is typed" not in faulty.stderr
