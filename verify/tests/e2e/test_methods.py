"""comm.method as a user meets it, and the race of the methods."""

import json

import pytest

METHODS = ["isend", "persistent", "neighbor", "rma", "shared"]
RUN = ["run", "channel", "grid.nx=17", "grid.ny=13", "grid.nz=3", "time.steps=3"]
CPU, EMULATED = "device.backend=cpu", "device.backend=emulated"
RACE = ["diagnose", "diagnose.only=methods", "diagnose.budget=0.3", "grid.nz=2"]


@pytest.fixture(scope="module")
def digest(shared_halocline):
    report = shared_halocline(*RUN, CPU, expect=0).report
    assert report["halo_method"] == "isend"
    return report["digest"]


@pytest.mark.parametrize("method", METHODS)
def test_the_report_names_the_method_and_its_path(halocline, digest, method):
    keys = [EMULATED, "device.schedule=eager", f"comm.method={method}"]
    run = halocline(*RUN, *keys, ranks=2, expect=0)
    assert (run.report["halo_method"], run.report["digest"]) == (method, digest)
    assert run.report["halo_path"] == ("staged" if method == "shared" else "direct")
    assert f"method      {method}" in run.stdout


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("problem", ["bench-solver", "bench-pressure"])
def test_a_vendor_may_choose_the_method(halocline, problem, method):
    keys = [problem, "bench.size=tiny", "bench.rounds=1", CPU, f"comm.method={method}"]
    report = halocline("bench", *keys, ranks=2, expect=0).report
    assert (report["revision"], report["halo_method"]) == (1, method)
    assert report["unofficial_reasons"] == ["it lasted under a minute: set bench.duration=60"]


@pytest.mark.parametrize(
    "method, keys, reason",
    [
        ("persistent", ["comm.buffers=per_exchange"], "request is tied to its buffer"),
        ("rma", ["comm.buffers=per_exchange"], "window is tied to its buffer"),
        ("shared", ["comm.buffers=per_exchange"], "mailboxes are made once"),
        ("shared", [EMULATED, "comm.gpu_aware=on"], "in host memory"),
    ],
)
def test_what_cannot_work_is_refused_with_the_reason(halocline, method, keys, reason):
    run = halocline(*RUN, *keys, f"comm.method={method}", ranks=2, expect=2)
    said = " ".join(run.stderr.split())
    assert said.count(f"comm.method={method} cannot work with {keys[-1]}") == 1 and reason in said


def test_a_collective_takes_new_buffers_each_time(halocline, digest):
    keys = [EMULATED, "comm.method=neighbor", "comm.buffers=per_exchange", "arena.comm_release=0"]
    assert halocline(*RUN, *keys, ranks=2, expect=0).report["digest"] == digest


def entrants(rows):
    return [(row["method"], row["path"]) for row in rows]


def test_the_race_advises_the_fastest_and_can_be_drawn(halocline, build):
    report = halocline(*RACE, CPU, ranks=2, expect=0).report
    small, large = report["probes"]["methods"]["races"]
    assert (small["subdomain"], large["subdomain"]) == ([32, 32, 2], [256, 256, 2])
    for race, advice in zip((small, large), report["advice"]):
        assert entrants(race["times"]) == [(method, "host") for method in METHODS]
        assert all(
            0 < t["quartiles"][0] <= t["seconds"] <= t["quartiles"][1] for t in race["times"]
        )
        fastest = min(race["times"], key=lambda time: time["seconds"])["method"]
        assert race["fastest"]["method"] == fastest and f"comm.method={fastest}." in advice["text"]

    # A plan of the same grid sends as many bytes.
    grid = ["grid.nx=32", "grid.ny=64", "grid.nz=2", "partition.px=1"]
    plan = halocline("plan", "diagnose", "--ranks", 2, *grid, expect=0).report
    assert small["bytes"] == sum(exchange["bytes"] for exchange in plan["exchanges"])

    pytest.importorskip("matplotlib")
    (halocline.directory / "race.json").write_text(json.dumps(report))
    plot = build.source / "run/halocline-plot"
    halocline("methods", "race.json", "-o", "race.svg", program=plot, expect=0)
    picture = (halocline.directory / "race.svg").read_text()
    assert all(f"{method}, host" in picture for method in METHODS)


def test_on_a_device_both_paths_race_and_an_imitation_gets_no_advice(halocline):
    report = halocline(*RACE, EMULATED, ranks=2, expect=0).report
    figures = report["probes"]["methods"]
    assert entrants(figures["left_out"]) == [("shared", "direct")]
    assert len(figures["races"][1]["times"]) == 9
    assert not any("fastest" in advice["text"] for advice in report["advice"])


def test_a_simulated_link_gets_no_advice(halocline):
    report = halocline(*RACE, CPU, "comm.simulated_latency=1e-4", ranks=2, expect=0).report
    assert not any("fastest" in advice["text"] for advice in report["advice"])


def test_a_race_with_wrong_halos_fails_and_advises_nothing(halocline):
    report = halocline(*RACE, CPU, "verify.inject=halo_corner", ranks=2, expect=1).report
    assert [suspect["rank"] for suspect in report["suspects"]] == [1]
    assert not any("fastest" in advice["text"] for advice in report["advice"])


def test_one_rank_has_no_race(halocline):
    assert "two ranks" in halocline(*RACE, expect=0).report["probes"]["methods"]["not_run"]
