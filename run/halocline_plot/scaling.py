"""The figures of a scaling picture. They follow `halocline compare`, in app/report/comparison.c."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from .reports import REPORT, BadInput, check_kinds, check_measured, load


@dataclass(eq=False)
class Run:
    path: str
    problem: str  # with its revision, or the deck of a `run`
    kind: str  # the size, the back end and the precision
    threads: int
    cells: float
    rate: float  # cell-steps a second
    on_gpus: bool
    units: float  # GPUs, or else ranks times threads

    def efficiency(self, base: Run) -> float | None:
        """As a ratio. Cores and GPUs have no common unit, and so no efficiency."""
        if self.on_gpus != base.on_gpus:
            return None
        return self.rate / base.rate * base.units / self.units

    def scaling(self, base: Run) -> str:
        if self.on_gpus != base.on_gpus:
            return "none"
        if self.cells == base.cells:
            return "base" if self is base else "strong"
        return "weak" if self.cells * base.units == base.cells * self.units else "mixed"


@dataclass
class Curve:
    label: str
    base: Run
    runs: list[Run]  # by rising units


def words(*parts: Any) -> str:
    return " ".join(str(part) for part in parts if part)


def run_of(report: dict[str, Any], path: str) -> Run:
    check_measured(report, path, "Use a run that passed.", "ranks", "cells")
    ranks, cells, rate = report["ranks"], report["cells"], report.get("cell_steps_per_second") or 0
    passed = report.get("verdict", "pass") == "pass"
    if not passed or not all(0 < value < math.inf for value in (ranks, cells, rate)):
        raise BadInput(f"{path} has no score. Use a run or a bench that passed.")
    seconds = report.get("seconds_per_step")
    if seconds is not None and not math.isclose(rate * seconds, cells, rel_tol=1e-6):
        raise BadInput(
            f"{path} contradicts itself: its score is not its cells over its seconds_per_step. "
            "Use the report as report.file wrote it."
        )
    threads, gpus = max(1, report.get("threads") or 1), report.get("gpus") or 0
    revision = report.get("revision") and f"revision {report['revision']}"
    return Run(
        path=path,
        problem=words(report.get("problem") or report.get("deck"), revision),
        kind=words(report.get("size"), report.get("backend"), report.get("precision")),
        threads=threads,
        cells=cells,
        rate=rate,
        on_gpus=gpus > 0,
        units=gpus if gpus > 0 else ranks * threads,
    )


def read_runs(path: str) -> list[Run]:
    """The one run of a report, or one for each problem of a suite."""
    report = load(path)
    check_kinds(report, {**REPORT, "problems": [REPORT]}, "the report", path)
    if report.get("command") != "suite":
        return [run_of(report, path)]
    check_measured(report, path, "Use a suite that passed.", "problems")
    if report.get("verdict") != "pass":
        raise BadInput(f"{path} has no score. Use a suite that passed.")
    return [run_of(problem, path) for problem in report["problems"]]


def curves_of_problem(runs: list[Run]) -> list[Curve]:
    """The first run is the base. It also lies on each strong or weak curve of its own kind."""
    base = runs[0]
    # Threads divide the curves only if there are two ways to fill the same number of cores.
    by_threads = len({(r.on_gpus, r.units, r.threads) for r in runs}) > len(
        {(r.on_gpus, r.units) for r in runs}
    )

    def name(run: Run) -> str:
        threads = by_threads and f"{run.threads} thread{'s' * (run.threads > 1)}"
        return words(run.problem, run.kind, threads)

    grids = Counter((name(run), run.cells) for run in runs)
    members: dict[str, list[Run]] = defaultdict(list)
    for run in runs[1:]:
        scaling = run.scaling(base)
        label = f"{name(run)}, {'no efficiency' if scaling == 'none' else scaling}"
        if scaling != "weak" and grids[name(run), run.cells] > 1:
            label += f", {run.cells:,.0f} cells"
        if not members[label] and scaling in ("strong", "weak") and name(run) == name(base):
            members[label].append(base)
        members[label].append(run)
    if not any(base in curve for curve in members.values()):
        members = {f"{name(base)}, base": [base], **members}
    return [
        Curve(label, base, sorted(curve, key=lambda run: run.units))
        for label, curve in members.items()
    ]


def read_curves(paths: list[str]) -> list[Curve]:
    """`compare` refuses different problems. Here each has its own curves, and its own base."""
    problems = defaultdict(list)
    for path in paths:
        for run in read_runs(path):
            problems[run.problem].append(run)
    return [curve for runs in problems.values() for curve in curves_of_problem(runs)]
