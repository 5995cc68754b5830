"""The estimate of halocline plan: its counts against real runs, and its times against arithmetic.

Nothing here is timed. run/estimates holds the estimate to measured times.
"""

import json

import pytest

STAMP, EXACT_SUM = 16, 560  # bytes
LINK = ["plan.bandwidth=1e6", "plan.latency=1e-3"]
EDDIES = ["bench-eddies", "free_surface.exchange_every=1"]  # 256 x 128 x 24, with a halo of 3


@pytest.fixture(scope="module")
def real(precision):
    return 8 if precision == "double" else 4


@pytest.fixture(scope="module")
def made_up(shared_halocline):
    """Writes the report of a one-rank job, whose steps took these seconds in these timers."""
    plans = {}

    def write(path, job, seconds, timers=None, settings=None, **fields):
        if tuple(job) not in plans:
            plans[tuple(job)] = shared_halocline("plan", *job, "--ranks=1", expect=0).report
        plan = plans[tuple(job)]
        report = plan | {"command": "run", "backend": "cpu", "device": "CPU"}
        report |= {"seconds_per_step": seconds, "wet_cells": plan["cells"]}
        report["partition"] = plan["partition"] | {"imbalance": 1}
        report["settings"] = plan["settings"] | (settings or {})
        report["timers"] = [
            {"name": name, "calls": 10, "min": 10 * each, "max": 10 * each}
            for name, each in ({"step": seconds} | (timers or {})).items()
        ]
        path.write_text(json.dumps(report | fields))
        return f"plan.from={path}"

    return write


def estimate_of(halocline, *words):
    report = halocline("plan", *words, expect=0).report
    estimate, step = report["estimate"], report["estimated_seconds_per_step"]
    exposed = estimate["messages"] - estimate["hidden"]
    assert step == pytest.approx(estimate["compute"] + exposed + estimate["reductions"])
    assert estimate["cell_steps_per_second"] == pytest.approx(report["cells"] / step)
    assert report["cell_steps_per_second"] is None  # an estimate is no score
    return estimate | {"step": step, "rounds": {each["name"]: each for each in estimate["rounds"]}}


# Odd widths split coarse cells, and narrow ones are agglomerated and reach past their neighbours.
@pytest.mark.parametrize(
    ("problem", "ranks", "keys"),
    [
        ("bench-coast", 4, "grid.nx=24 grid.ny=16 partition.px=2"),
        ("bench-network", 2, "grid.nx=8 grid.ny=8 partition.px=1"),
        ("bench-solver", 6, "grid.nx=80 grid.ny=16 partition.x=3,50,27"),
        ("bench-pressure", 4, "grid.nx=64 grid.ny=32 partition.x=37,27"),
    ],
)
def test_the_counts_are_those_of_a_real_run(halocline, problem, ranks, keys):
    job = [problem, *keys.split(), "grid.nz=2", "time.steps=1", "partition.balance=off"]
    job += ["device.backend=cpu"]
    run = halocline("bench", *job, "report.file=run.json", ranks=ranks, expect=0).report
    estimate = estimate_of(halocline, *job, f"--ranks={ranks}", "plan.from=run.json", *LINK)
    timers = {timer["name"]: timer for timer in run["timers"]}
    reductions = timers.get("reductions", {"calls": 0, "min": 0})
    assert estimate["messages_per_step"] == run["messages_sent"]
    assert estimate["bytes_per_step"] == run["bytes_sent"]
    assert estimate["reductions_per_step"] == reductions["calls"]
    waits = timers["halo wait"]["min"] + reductions["min"]
    assert estimate["compute"] == pytest.approx(run["seconds_per_step"] - waits)


def test_a_run_with_a_tolerance_gives_its_iterations(halocline):
    job = ["global", "grid.resolution=10", "free_surface.solver=implicit", "device.backend=cpu"]
    run = halocline("run", *job, "time.steps=2", "report.file=run.json", expect=0).report
    same = estimate_of(halocline, *job, "--ranks=1", "plan.from=run.json")
    assert same["step"] == pytest.approx(run["seconds_per_step"])
    finer = [*job, "grid.resolution=0.1", "--ranks=100", "plan.from=run.json", *LINK]
    estimate = estimate_of(halocline, *finer)
    assert estimate["iterations"] == run["surface_iterations"] > 0
    assert estimate["reductions_per_step"] == 1 + 2 * run["surface_iterations"]
    assert any("without land" in warning for warning in estimate["warnings"])


def test_the_interior_hides_as_much_of_a_round_as_it_lasts(halocline, tmp_path, made_up, real):
    timers = {"momentum": 0.08, "vertical viscosity": 1.0, "tracers": 0.16}
    job = [*EDDIES, "--ranks=2", made_up(tmp_path / "a", EDDIES, 2.0, timers), *LINK]
    estimate = estimate_of(halocline, *job)

    def seconds(halo, levels):  # the ranks lie north and south of each other, and wrap round
        return (2 * (256 + 2 * halo) * halo * levels * real + 6 * STAMP) / 1e6

    first, forcing = (
        estimate["rounds"][name] for name in ("tracers, height and flow", "barotropic")
    )
    assert first["seconds"] == pytest.approx(1e-3 + seconds(3, 2 * 24) + seconds(2, 3))
    assert forcing["seconds"] == forcing["hidden"] == pytest.approx(1e-3 + seconds(2, 2))
    interior = (128 - 2 * 8) / 128
    assert estimate["hidden"] == pytest.approx((0.08 + 0.16) * interior + forcing["hidden"])
    assert estimate["compute"] == pytest.approx(2.0)
    assert (estimate["reductions"], estimate["warnings"]) == (0, [])
    assert estimate_of(halocline, *job, "comm.overlap=off")["hidden"] == 0


def test_the_ranks_of_a_node_share_its_link(halocline, tmp_path, made_up, real):
    job = [*EDDIES, "--ranks=16", made_up(tmp_path / "a", EDDIES, 1.0), *LINK]
    estimate = estimate_of(halocline, *job, "plan.ranks_per_node=4")  # a row of the 4 x 4 ranks
    velocities, column = estimate["rounds"]["velocities"], (2 * 24 + 5) * real
    side, corner = 256 * 3 * column + STAMP, 3 * 3 * column + STAMP
    assert velocities["link_bytes"] == 4 * (2 * side + 4 * corner)
    assert velocities["seconds"] == pytest.approx(
        1e-3 + (velocities["link_bytes"] + side / 2) / 1e6
    )
    assert "memory bandwidth" in estimate["warnings"][0]
    assert estimate_of(halocline, *job, "plan.ranks_per_node=16")["step"] == pytest.approx(1.0)


@pytest.mark.parametrize(("ranks", "doublings"), [(100000, 15), (99991, 15), (8, 1)])
def test_reductions_follow_the_doublings_of_the_nodes(
    halocline, tmp_path, made_up, ranks, doublings
):
    job = ["bench-solver", made_up(tmp_path / "a", ["bench-solver"], 1.0), *LINK]
    estimate = estimate_of(halocline, *job, f"--ranks={ranks}", "plan.ranks_per_node=4")
    calls, sums = 1 + 8 * 2, 2 + 8 * 3
    assert estimate["reductions"] == pytest.approx(
        doublings * (calls * 1e-3 + sums * EXACT_SUM / 1e6)
    )


def test_the_cost_of_a_cell_is_interpolated_and_never_extrapolated(halocline, tmp_path, made_up):
    def sized(side):
        return ["channel", f"grid.nx={side}", f"grid.ny={side}", "grid.nz=1"]

    for name, side, cost in ("a", 400, 3e-6), ("b", 100, 5e-6), ("c", 100, 1e-6), ("d", 100, 2e-6):
        made_up(tmp_path / name, sized(side), side**2 * cost)
    for side, cost, far in (200, 2e-6, False), (60, 1e-6, False), (1000, 3e-6, True):
        estimate = estimate_of(halocline, *sized(side), "--ranks=1", "plan.from=a,b, c,d")
        assert estimate["step"] == pytest.approx(side**2 * cost)
        assert any("6.25 times the cells" in text for text in estimate["warnings"]) == far


def test_the_free_surface_follows_columns_and_not_cells(halocline, tmp_path, made_up):
    report = made_up(tmp_path / "a", EDDIES, 3.0, {"free surface": 1.0})
    deeper = estimate_of(halocline, *EDDIES, "grid.nz=48", "--ranks=1", report)
    assert deeper["step"] == pytest.approx(1.0 + 2 * 2.0)


def test_a_gpus_launch_times_hide_nothing(halocline, tmp_path, made_up):
    report = made_up(tmp_path / "a", EDDIES, 1.0, {"momentum": 0.1}, backend="gpu")
    estimate = estimate_of(halocline, *EDDIES, "--ranks=2", report, *LINK)
    assert estimate["hidden"] == 0
    assert "device.time_kernels" in estimate["warnings"][0]


def test_a_suite_gives_the_planned_problem_and_the_text_says_estimate(halocline, tmp_path, made_up):
    problems = []
    for seconds, name in enumerate(["bench-solver", "bench-eddies"], 1):
        made_up(tmp_path / "a", EDDIES, seconds, command="bench", problem=name)
        problems.append(json.loads((tmp_path / "a").read_text()))
    (tmp_path / "a").write_text(json.dumps({"schema": 1, "command": "suite", "problems": problems}))
    result = halocline("plan", *EDDIES, "--ranks=2", "plan.from=a", *LINK, expect=0)
    assert result.report["estimate"]["compute"] == pytest.approx(2)
    assert "An estimate of a step, not a measurement" in result.stdout
    assert result.report["estimate"]["model"] in " ".join(result.stdout.split())
    assert max(map(len, result.stdout.splitlines())) <= 80
    refused = halocline("plan", "bench-coast", "--ranks=1", "plan.from=a", expect=2)
    assert "without the problem bench-coast" in refused.stderr


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"command": "plan"}, "not a report of run"),
        ({"verdict": "fail"}, "did not pass"),
        ({"stand_in": True}, "measures nothing"),
        ({"backend": "emulated"}, "measures nothing"),
        ({"precision": "half"}, "precision"),
        ({"problem": "bench-coast"}, "another problem"),
        ({"revision": 99}, "revision 99"),
        ({"seconds_per_step": None}, "no timed step"),
        ({"cell_steps_per_second": 1.0}, "contradicts itself"),
        ({"cells": 5}, "do not fit its settings"),
        ({"threads": 64}, 'differ in "threads"'),
        ({"settings": {"tracers.passive": "3"}}, "tracers.passive is 3 there, and 0 in the plan"),
        ({"settings": {"closure.viscosity": "0"}}, "other physics"),
        ({"settings": {"grid.nx": "wide"}}, "no valid grid.nx"),
        ({"settings": {"verify.inject": "slow_rank"}}, "injected fault"),
    ],
)
def test_a_report_that_does_not_fit_is_refused(halocline, tmp_path, made_up, fields, said):
    made_up(tmp_path / "good", EDDIES, 1.0)
    made_up(tmp_path / "bad", EDDIES, 1.0, **fields)
    result = halocline("plan", *EDDIES, "--ranks=1", "plan.from=good,bad", expect=2)
    assert "bad " in result.stderr and said in result.stderr
    assert (result.stdout, result.report) == ("", None)


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("--ranks=1 plan.from=a,lost", "cannot read the report lost"),
        ("--ranks=1 plan.from=a,", "empty name"),
        ("--ranks=1 plan.from=a report.file=./a", "is also report.file"),
        ("--ranks=1 plan.from=a device.backend=gpu", "another back end"),
        ("--ranks=2 plan.from=a plan.bandwidth=1e9", "needs both"),
        ("--ranks=2 plan.from=a plan.latency=0", "needs both"),
        ("--ranks=2 plan.latency=0", "no effect without plan.from"),
    ],
)
def test_keys_that_do_not_fit_are_refused(halocline, tmp_path, made_up, words, said):
    made_up(tmp_path / "a", EDDIES, 1.0)
    assert said in halocline("plan", *EDDIES, *words.split(), expect=2).stderr
