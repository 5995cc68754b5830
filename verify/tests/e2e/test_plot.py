"""halocline-plot: the numbers behind each picture, and its refusals."""

import csv
import json
import sys
from pathlib import Path

import pytest
from file_cases import NX, NY, NZ, h5py, np, prepare, save, state, wet

pytest.importorskip("matplotlib")
sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "run"))

from halocline_plot import command, scaling
from halocline_plot.reports import BadInput


@pytest.fixture(scope="module")
def folder(shared_halocline):
    keys = ["output.file=out.h5", "report.file=two.json", "partition.x=5,12", "time.steps=2"]
    prepare(shared_halocline)(*keys, ranks=2)
    return shared_halocline.directory


@pytest.fixture(scope="module")
def tank(shared_halocline):
    """Writes tank.h5 and tank.json: 80 cm by 10 cm of the nonhydrostatic model."""
    keys = ["grid.nx=40", "grid.nz=5", "grid.dx=0.02", "grid.dy=0.02", "time.steps=3"]
    files = ["output.file=tank.h5", "report.file=tank.json"]
    return shared_halocline("run", "billows", *keys, *files, expect=0).report


@pytest.fixture(scope="module")
def study(shared_halocline):
    """Writes NAME.json for each run of a scaling study, and returns the reports by name."""
    tiny = ["bench", "bench-eddies", "bench.size=tiny", "bench.rounds=1", "bench.duration=0"]
    runs = {
        "one": (1, 1, []),
        "again": (1, 1, []),
        "strong": (2, 1, ["bench.copies=1x1"]),
        "weak": (2, 1, []),
        "threads": (1, 2, []),
        "mixed": (1, 1, ["bench.copies=3x1"]),
    }
    return {
        name: shared_halocline(
            *tiny, *keys, f"report.file={name}.json", ranks=ranks, threads=threads, expect=0
        ).report
        for name, (ranks, threads, keys) in runs.items()
    }


@pytest.fixture
def draw(folder, monkeypatch):
    monkeypatch.chdir(folder)

    def first_axes(*words):
        return command.draw(command.parser().parse_args(words)).axes[0]

    return first_axes


def drawn(axes, *shape):
    return axes.collections[0].get_array().reshape(shape)


def test_a_map_shows_the_level_and_hides_land(draw):
    axes = draw("map", "out.h5", "salinity", "--level", "2", "--record", "0")
    values, water = drawn(axes, NY, NX), wet(state()["depth"], "salinity")[2]
    assert np.array_equal(~values.mask, water)
    assert np.array_equal(values[water], state()["salinity"][2][water])
    assert axes.get_xlim() == (0, 85) and axes.get_xlabel() == "x (km)"
    assert axes.get_title() == "salinity at 250 m, 0 s"


def test_a_section_has_the_surface_on_top(draw):
    axes = draw("section", "out.h5", "-j", "4", "--record", "0")
    expected = np.where(wet(state()["depth"], "temperature"), state()["temperature"], 0)
    assert np.array_equal(drawn(axes, NZ, NX).filled(0), expected[:, 4])
    assert axes.get_ylim() == (400, 0)


def test_a_tank_is_drawn_to_scale_in_centimetres(draw, tank):
    axes = draw("section", "tank.h5")
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("x (cm)", "Depth (cm)")
    assert [*axes.get_xlim(), *axes.get_ylim()] == pytest.approx([0, 80, 10, 0])
    assert axes.get_box_aspect() == pytest.approx(1 / 8)
    assert draw("section", "out.h5").get_box_aspect() is None


def test_w_is_on_faces_in_a_map_and_at_centres_in_a_section(draw, tank):
    with h5py.File("tank.h5") as file:
        w = np.vstack([file["w"][-1, :, 0], np.zeros(40)])
    assert np.abs(w).max() > 1e-5
    assert np.array_equal(drawn(draw("section", "tank.h5", "w"), 5, 40), (w[:-1] + w[1:]) / 2)
    axes = draw("map", "tank.h5", "w", "--level", "2")
    assert np.array_equal(drawn(axes, 40), w[2])
    assert axes.get_title() == "w at 4 cm, 0.0375 s"


def test_a_small_sea_is_drawn_in_metres(draw, halocline, tmp_path):
    keys = ["grid.nx=8", "grid.ny=6", "grid.nz=3", "time.steps=0", "output.file=sea.h5"]
    halocline("run", "convection", *keys, "grid.dx=20", "grid.dy=20", expect=0)
    axes = draw("map", str(tmp_path / "sea.h5"))
    assert (axes.get_xlim(), axes.get_xlabel()) == ((0, 160), "x (m)")


def test_each_part_of_a_step_has_a_bar(draw, tank):
    axes = draw("timers", "tank.json")
    names = [label.get_text() for label in axes.get_yticklabels()]
    bars = dict(zip(names, (bar.get_width() for bar in axes.patches)))
    parts = {timer["name"]: timer["mean"] for timer in tank["timers"] if timer["part_of"] == "step"}
    assert {"vertical momentum", "pressure", "level 0"} <= set(bars)
    assert bars == pytest.approx({name: 1e3 * seconds / 2 for name, seconds in parts.items()})


def test_vorticity_is_that_of_a_known_flow_and_white_is_zero(draw, halocline, tmp_path):
    y, x = np.mgrid[:NY, :NX]
    fields = {"u": -4000e-6 * y, "v": 5000 * 2e-6 * x}
    run = prepare(halocline)
    save(tmp_path / "init.h5", {name: [values] * NZ for name, values in fields.items()})
    run("grid.periodic=none", "output.file=out.h5")
    axes = draw("map", str(tmp_path / "out.h5"), "vorticity")
    assert drawn(axes, NY, NX)[1:-1, 1:-1].data == pytest.approx(3e-6, rel=1e-4)
    assert sum(axes.collections[0].get_clim()) == 0


def test_the_streamfunction_is_the_transport_to_the_north(draw, halocline, tmp_path):
    """An even current of 0.1 m/s, in a channel round a sphere, whose surface is raised by 10 m."""
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["u"], file["eta"] = np.full((2, 4, 6), 0.1), np.full((4, 6), 10.0)
    grid = "grid.nx=6 grid.ny=4 grid.south=-60 grid.north=-40 grid.levels=300,700 time.steps=0"
    files = ["init.file=in.h5", "output.file=sea.h5"]
    halocline("run", "global", *grid.split(), *files, expect=0)
    axes = draw("map", str(tmp_path / "sea.h5"), "streamfunction")
    to_the_wall = np.radians([17.5, 12.5, 7.5, 2.5]) * 6371e3
    expected = np.outer(0.1 * 1010 * to_the_wall / 1e6, np.ones(6))
    assert drawn(axes, 4, 6).filled(np.nan) == pytest.approx(expected, rel=1e-6)
    with pytest.raises(BadInput, match="has no levels"):
        draw("section", str(tmp_path / "sea.h5"), "streamfunction")


def test_the_partition_gives_each_ranks_share(draw):
    cells = wet(state()["depth"], "temperature").sum(axis=(0, 1))
    west = 2 * cells[:5].sum() / cells.sum()
    labels = [text.get_text() for text in draw("partition", "out.h5", "two.json").texts]
    assert labels == [f"0: {west:.2f}", f"1: {2 - west:.2f}"]


def points(axes):
    """The marked points as (units, value, label of the curve), without the dotted guides."""
    marked = [line for line in axes.lines if line.get_marker() == "o"]
    return [(x, y, line.get_label()) for line in marked for x, y in line.get_xydata()]


def assert_agreement(halocline, figure, paths):
    """Each row of compare is a point, on a curve of its kind of scaling. Returns those points."""
    printed = halocline("compare", *paths, "--csv", expect=0).stdout
    rows = [row for row in csv.DictReader(printed.splitlines()) if row["phase"] == "step"]
    assert len(rows) == len(paths)
    found = set()
    for row in rows:
        if not row["efficiency"]:  # a GPU against a CPU
            continue
        wanted = (float(row["units"]), 100 * float(row["efficiency"]))
        same = {p for p in points(figure.axes[1]) if p[:2] == pytest.approx(wanted, rel=1e-5)}
        assert same, row
        assert row["scaling"] == "base" or any(f", {row['scaling']}" in p[2] for p in same), row
        found |= same
    speeds = [point[:2] for point in points(figure.axes[0])]
    for row in rows:
        wanted = (float(row["units"]), float(row["cell_steps_per_second"]))
        assert pytest.approx(wanted, rel=1e-5) in speeds
    return found


@pytest.mark.parametrize(
    "names",
    [
        "one again",
        "again one",
        "one strong weak threads mixed again",
        "weak threads mixed strong one",
    ],
)
def test_scaling_agrees_with_compare(draw, shared_halocline, study, names):
    paths = [f"{name}.json" for name in names.split()]
    figure = draw("scaling", *paths).figure
    assert assert_agreement(shared_halocline, figure, paths) == set(points(figure.axes[1]))


def test_each_problem_and_each_deck_has_its_own_base(draw, shared_halocline, study, tank):
    groups = [["strong.json", "one.json"], ["two.json"], ["tank.json"]]
    shared_halocline("compare", "two.json", "tank.json", expect=2)
    figure = draw("scaling", "two.json", "strong.json", "tank.json", "one.json").figure
    found = set().union(*(assert_agreement(shared_halocline, figure, paths) for paths in groups))
    assert found == set(points(figure.axes[1])) and len(found) == 4


@pytest.mark.parametrize("cells, label", [([8, 8], "cpu, strong, 8 cells"), ([8, 32], "cpu, weak")])
def test_scaling_efficiency(draw, tmp_path, cells, label):
    paths = [tmp_path / "1.json", tmp_path / "4.json"]
    for path, ranks, rate, size in zip(paths, (1, 4), (1e6, 3e6), cells):
        facts = {"ranks": ranks, "cells": size, "cell_steps_per_second": rate, "backend": "cpu"}
        path.write_text(json.dumps(facts))
    speed, efficiency = draw("scaling", *map(str, paths)).figure.axes
    assert speed.lines[0].get_label() == label
    assert list(efficiency.lines[0].get_ydata()) == [100, 75]


def test_gpus_are_the_units_and_have_no_efficiency_against_cores(draw, tmp_path):
    runs = [(4, 1, 1e9), (8, 2, 1.5e9), (16, 0, 1e8)]
    paths = [str(tmp_path / f"{ranks}.json") for ranks, _, _ in runs]
    for path, (ranks, gpus, rate) in zip(paths, runs):
        facts = {"ranks": ranks, "threads": 2, "gpus": gpus, "cell_steps_per_second": rate}
        Path(path).write_text(
            json.dumps({**facts, "cells": 8, "backend": "gpu" if gpus else "cpu"})
        )
    speed, efficiency = draw("scaling", *paths).figure.axes
    assert [point[:2] for point in points(efficiency)] == [(1, 100), (2, 75)]
    assert points(speed)[-1] == (32, 1e8, "cpu, no efficiency")


def test_a_suite_gives_the_runs_of_its_problems(folder, study, tmp_path):
    for name in "one", "weak":
        suite = {"command": "suite", "verdict": "pass", "problems": [study[name]]}
        (tmp_path / f"{name}.json").write_text(json.dumps(suite))
    (of_suites,), (of_runs,) = (
        scaling.read_curves([where / "one.json", where / "weak.json"])
        for where in (tmp_path, folder)
    )
    assert of_suites.label == of_runs.label
    assert [run.rate for run in of_suites.runs] == [run.rate for run in of_runs.runs]


@pytest.mark.parametrize(
    "change, cause",
    [
        ({"verdict": "fail"}, "no score"),
        ({"cell_steps_per_second": None}, "no score"),
        ({"ranks": -1}, "no score"),
        ({"stand_in": True}, "stand-in"),
    ],
)
def test_scaling_refuses_what_compare_refuses(draw, halocline, study, tmp_path, change, cause):
    (tmp_path / "r.json").write_text(json.dumps(study["one"] | change))
    halocline("compare", "r.json", "r.json", expect=2)
    with pytest.raises(BadInput, match=cause):
        draw("scaling", "one.json", str(tmp_path / "r.json"))


def test_scaling_refuses_a_tripled_score(draw, study, tmp_path):
    tripled = {"cell_steps_per_second": 3 * study["one"]["cell_steps_per_second"]}
    (tmp_path / "r.json").write_text(json.dumps(study["one"] | tripled))
    with pytest.raises(BadInput, match="contradicts itself"):
        draw("scaling", str(tmp_path / "r.json"))


def test_a_kernel_is_held_against_the_lower_ceiling(draw, tmp_path):
    kernels = [
        {"name": "lean", "seconds": 2, "bytes": 1e10, "flops": 1e10},
        {"name": "dense", "seconds": 4, "bytes": 1e9, "flops": 1e11},
    ]
    roofline = {"triad_bytes_per_second": 1e10, "flops_per_second": 1e11, "kernels": kernels}
    (tmp_path / "r.json").write_text(json.dumps({"backend": "cpu", "roofline": roofline}))
    labels = draw("roofline", str(tmp_path / "r.json")).get_legend_handles_labels()[1]
    assert labels == ["lean: 50% of its ceiling", "dense: 25% of its ceiling"]


def test_one_slow_link_shows_among_many_ranks(draw, tmp_path):
    pairs = [
        {"ranks": [rank, rank + 128], "path": "host", "bandwidth": 1e10, "slow": False}
        for rank in range(128)
    ]
    pairs[10].update(bandwidth=1e9, slow=True)
    (tmp_path / "d.json").write_text(json.dumps({"probes": {"links": {"pairs": pairs}}}))
    matrix = draw("links", str(tmp_path / "d.json")).images[0].get_array()
    assert [matrix[5, 69], matrix[69, 5], matrix[6, 70]] == pytest.approx([1, 1, 10])


def test_links_have_the_names_of_hosts_and_always_of_those_to_drain(draw, tmp_path):
    pairs = [
        {"ranks": [n, n + 1], "path": "host", "bandwidth": 1, "slow": False} for n in range(399)
    ]
    hosts = [f"$n{rank // 2}" for rank in range(400)]
    report = {"probes": {"links": {"pairs": pairs}}, "hosts": hosts, "drain": ["$n101"]}
    (tmp_path / "d.json").write_text(json.dumps(report))
    top = draw("links", str(tmp_path / "d.json")).child_axes[0]
    names = {label.get_text(): label for label in top.get_xticklabels()}
    assert 20 < len(names) <= 41
    assert [name for name in names if names[name].get_color() == "red"] == [r"\$n101"]
    assert names[r"\$n101"].get_position()[0] == 202.5


def test_a_series_shows_each_rate_over_its_stretch(draw, tmp_path):
    series = [{"seconds": 600 * n, "cell_steps_per_second": 8 / n} for n in (1, 2)]
    report = {"problem": "p", "ranks": 2, "interim": True, "series": series}
    report["rate_changes"] = [{"seconds": 600, "before": 8, "after": 4}]
    report["slow_hosts"] = [{"host": "node3", "slowdown": 2}]
    (tmp_path / "b.json").write_text(json.dumps(report))
    axes = draw("series", str(tmp_path / "b.json"))
    steps = axes.patches[0].get_data()
    assert (list(steps.values), list(steps.edges)) == ([8, 4], [0, 10, 20])
    assert "-50% at 10 min" in axes.texts[0].get_text() and "node3" in axes.get_title()


@pytest.mark.parametrize(
    "words, cause",
    [
        ("series two.json", "Use one from bench"),
        ("map out.h5 heat", "Choose from temperature"),
        ("map out.h5 --level 4", "the file has 4"),
        ("map two.json", "not a Halocline output file"),
        ("section out.h5 eta", "no levels"),
        ("roofline two.json", "report.roofline=on"),
        ("timers out.h5", "not a report"),
        ("scaling out.h5", "not a report"),
    ],
)
def test_bad_input_is_refused(draw, words, cause):
    with pytest.raises(BadInput, match=cause):
        draw(*words.split())


def test_the_command_writes_an_image(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert command.main(["map", "out.h5", "speed"]) == 0
    assert (folder / "map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_that_was_saved_again_is_read(draw, folder, tmp_path, encoding):
    (tmp_path / "r.json").write_text((folder / "two.json").read_text(), encoding=encoding)
    rate = json.loads((folder / "two.json").read_text())["cell_steps_per_second"]
    assert list(draw("scaling", str(tmp_path / "r.json")).lines[0].get_ydata()) == [rate]


@pytest.mark.parametrize("field", ["threads", "cell_steps_per_second"])
def test_text_where_a_number_belongs_is_named(draw, folder, tmp_path, field):
    report = json.loads((folder / "two.json").read_text())
    (tmp_path / "r.json").write_text(json.dumps(report | {field: "4"}))
    with pytest.raises(BadInput, match=f'"{field}" is not a'):
        draw("scaling", str(tmp_path / "r.json"))
