"""halocline plan against arithmetic and a real run, and halocline compare on made-up reports."""

import csv
import json

import pytest

HUGE = ["channel", "grid.nx=65536", "grid.ny=65536", "grid.nz=64"]
STAMP = 16  # bytes at the head of a message


def test_a_huge_job_is_counted_exactly(halocline, precision):
    report = halocline("plan", *HUGE, "--ranks", 100000, expect=0).report
    cut, real = report["partition"], 8 if precision == "double" else 4
    assert report["cells"] == 2**38
    assert report["ranks"] == cut["px"] * cut["py"] == 100000
    assert sum(cut["x"]) == sum(cut["y"]) == 65536
    nx, ny = max(cut["x"]), max(cut["y"])
    tracers = report["exchanges"][0]
    assert tracers["bytes"] == ((nx + 6) * (ny + 6) - nx * ny) * 64 * 2 * real + 8 * STAMP
    assert tracers["largest"] == 3 * max(nx, ny) * 64 * 2 * real + STAMP


@pytest.mark.parametrize("surface", [[], ["free_surface.solver=implicit"]])
def test_the_plan_is_what_a_run_takes(halocline, surface):
    job = ["channel", "grid.nx=96", "grid.ny=120", "time.steps=1", "device.backend=cpu", *surface]
    plan = halocline("plan", *job, "--ranks=3", expect=0).report
    run = halocline("run", *job, ranks=3, expect=0).report
    assert [plan["partition"][axis] for axis in "xy"] == [run["partition"][axis] for axis in "xy"]
    taken = sum(arena["peak"] for arena in run["arenas"].values())
    planned = plan["memory_per_rank"]["total"]
    if surface:  # the multigrid gives only an upper bound
        assert planned >= taken
    else:
        workspace = 296 * 32 * 2 * 8  # a thread's two arrays of one tile's row of columns
        assert planned == pytest.approx(taken - workspace, rel=0.01)


def test_the_plan_of_the_nonhydrostatic_benchmark_is_a_close_upper_bound(halocline):
    job = ["bench-pressure", "time.steps=1", "bench.copies=1x1", "device.backend=cpu"]
    plan = halocline("plan", *job, "--ranks=2", expect=0).report
    run = halocline("bench", *job, ranks=2, expect=0).report
    taken = sum(arena["peak"] for arena in run["arenas"].values())
    assert plan["cells"] == run["cells"]
    assert taken <= plan["memory_per_rank"]["total"] <= 1.1 * taken


def test_the_plan_of_a_nonhydrostatic_run_allows_for_its_halo_check(halocline):
    job = ["convection", "grid.nx=128", "grid.ny=128", "grid.nz=32", "device.backend=cpu"]
    plan = halocline("plan", *job, "--ranks=1", expect=0).report
    run = halocline("run", *job, "time.steps=0", expect=0).report
    assert (
        sum(arena["peak"] for arena in run["arenas"].values()) <= plan["memory_per_rank"]["total"]
    )


def test_the_messages_are_those_that_a_benchmark_sends(halocline):
    job = ["bench-eddies", "bench.size=tiny", "free_surface.exchange_every=1000"]
    plan = halocline("plan", *job, "--ranks", 2, expect=0).report
    run = halocline("bench", *job, "bench.rounds=1", ranks=2, expect=0).report
    assert plan["cells"] == run["cells"]
    each_step = sum(each["bytes"] for each in plan["exchanges"] if each["name"] != "substeps")
    assert run["bytes_sent"] == 2 * run["steps"] * each_step


def test_the_fewest_nodes_fit_and_none_fewer(halocline):
    job = ["channel", "grid.nx=2000", "grid.ny=1000", "plan.memory=128MiB", "plan.ranks_per_node=8"]
    fewest = halocline("plan", *job, "--ranks", 8, expect=1).report["fewest_nodes"]
    halocline("plan", *job, "--ranks", 8 * fewest, expect=0)
    for nodes in range(1, fewest):
        halocline("plan", *job, "--ranks", 8 * nodes, expect=1)
    assert (
        halocline("plan", *HUGE, "--ranks=9", "plan.memory=1000", expect=1).report["fewest_nodes"]
        is None
    )


def test_a_run_that_cannot_fit_is_refused(halocline):
    assert "plan.memory" in halocline("run", "channel", "plan.memory=1MiB", expect=3).stderr
    assert "not enough memory" in halocline("bench", "bench.copies=3000x3000", expect=3).stderr


@pytest.mark.parametrize("words", [[], ["--ranks"], ["--ranks", "0"], ["--ranks", "4x"]])
def test_ranks_are_required(halocline, words):
    assert "--ranks N" in halocline("plan", "channel", *words, expect=2, report=False).stderr


def write(folder, name, ranks, cells, seconds, **fields):
    timers = [
        {"name": "step", "calls": 10, "mean": 10 * seconds},
        {"name": "tracers", "part_of": "step", "mean": cells / ranks / 1000},
    ]
    report = {"schema": 1, "verdict": "pass", "problem": "bench-eddies", "revision": 1}
    report |= {"ranks": ranks, "cells": cells, "cell_steps_per_second": cells / seconds}
    (folder / name).write_text(json.dumps(report | {"timers": timers} | fields))
    return name


def test_compare_gives_weak_and_strong_efficiency_by_phase(halocline, tmp_path):
    files = [
        write(tmp_path, "one", 1, 1000, 1.0),
        write(tmp_path, "strong", 4, 1000, 0.5, build={"flags": '-O2, "x"'}),
        write(tmp_path, "weak", 4, 4000, 1.25),
        write(tmp_path, "gpu", 1, 1000, 0.1, gpus=1),
    ]
    table = halocline("compare", *files, "--csv", expect=0).stdout
    rows = {(row["report"], row["phase"]): row for row in csv.DictReader(table.splitlines())}
    figures = {
        key: (row["speed_up"], row["efficiency"], row["scaling"]) for key, row in rows.items()
    }
    assert figures["strong", "step"] == ("2", "0.5", "strong")
    assert figures["weak", "step"] == ("3.2", "0.8", "weak")
    assert figures["weak", "tracers"] == ("4", "1", "weak")
    assert figures["gpu", "step"] == ("10", "", "none")
    assert rows["strong", "step"]["differences"] == 'ranks: 1 -> 4; build.flags: unset -> -O2, "x"'
    text = halocline("compare", *files, expect=0).stdout
    assert "80.0%" in text
    assert max(map(len, text.splitlines())) <= 80


def test_compare_reads_real_reports(halocline):
    for ranks in (1, 2):
        keys = ["bench.size=tiny", "bench.rounds=1", f"report.file={ranks}.json"]
        halocline("bench", *keys, ranks=ranks, expect=0)
    text = halocline("compare", "1.json", "2.json", expect=0).stdout
    assert all(word in text for word in ("weak", "momentum", "halo wait", "ranks: 1 -> 2"))


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ({"problem": "bench-coast"}, "cannot be ranked"),
        ({"revision": 2}, "cannot be ranked"),
        ({"verdict": "fail", "cell_steps_per_second": None}, "no score"),
        ({"schema": "1"}, "not a report"),
    ],
)
def test_compare_refuses(halocline, tmp_path, fields, said):
    files = [write(tmp_path, "a", 1, 10, 1.0), write(tmp_path, "b", 1, 10, 1.0, **fields)]
    result = halocline("compare", *files, expect=2)
    assert said in result.stderr
    assert result.stdout == ""


def test_users_text_stays_text_in_a_spreadsheet(halocline, tmp_path):
    timers = [{"name": "step", "calls": 1}, {"name": "=1+1,x", "part_of": "step", "mean": 1}]
    files = [
        write(tmp_path, "=1+1.json", 1, 10, 1.0, timers=timers),
        write(tmp_path, "-b", 1, 10, 1.0, settings={"@SUM(A1)": "x"}),
    ]
    rows = list(csv.reader(halocline("compare", *files, "--csv", expect=0).stdout.splitlines()))
    assert {len(row) for row in rows} == {11}
    assert rows[2][0] == "'=1+1.json" and rows[2][4] == "'=1+1,x" and rows[3][0] == "'-b"
    assert rows[3][10] == "'@SUM(A1): unset -> x"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_compare_reads_a_report_that_was_saved_again(halocline, tmp_path, encoding):
    path = tmp_path / write(tmp_path, "a", 1, 10, 1.0)
    clean = halocline("compare", "a", "--csv", expect=0).stdout
    path.write_text(path.read_text().replace(", ", ",\r\n"), encoding=encoding)
    assert halocline("compare", "a", "--csv", expect=0).stdout == clean


@pytest.mark.parametrize("field", ["ranks", "threads", "cell_steps_per_second"])
def test_compare_names_text_where_a_number_belongs(halocline, tmp_path, field):
    path = tmp_path / write(tmp_path, "a", 1, 10, 1.0)
    path.write_text(json.dumps(json.loads(path.read_text()) | {field: "4"}))
    assert f'"{field}" is not a number' in halocline("compare", "a", expect=2).stderr


@pytest.mark.parametrize("command", [["run"], ["plan", "--ranks", "1"]])
def test_too_many_substeps_are_refused(halocline, command):
    tiny_cells = ["gyre", "grid.nx=8", "grid.ny=8", "time.steps=1", "grid.dx=0.1", "grid.dy=0.1"]
    assert "substeps" in halocline(*command, *tiny_cells, expect=2).stderr
