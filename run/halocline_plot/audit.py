"""Reads the report of `halocline audit` for the summary page."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

from .reports import NUMBER, BadInput, check_kinds, load


def of_kind(kind: Any, names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), kind)


BUILD = of_kind(str, "version commit compiler flags mpi")
REQUIREMENT = {
    **of_kind(str, "problem size copies patch_digest patch_trail"),
    **of_kind(NUMBER, "revision seed duration fill weight reference min_score"),
}
RESULT = {
    **of_kind(str, "problem joules_source"),
    **of_kind(NUMBER, "measured_cell_steps_per_second simulated_years_per_day cells steps rounds"),
    **of_kind(NUMBER, "duration seconds_per_step memory_share joules"),
    "round_seconds": of_kind(NUMBER, "min mean max deviation"),
}
MACHINE = {
    **of_kind(str, "name label cpu gpu"),
    **of_kind(NUMBER, "cores memory gpu_memory"),
    "adapters": [str],
    "uniform": bool,
}
SUBMISSION = {
    **of_kind(str, "file date backend"),
    **of_kind(NUMBER, "score place ranks nodes threads gpus"),
    **of_kind([str], "reasons notes"),
    "accepted": bool,
    "machine": MACHINE,
    "build": BUILD,
    "problems": [RESULT],
}
AUDIT: dict[str, Any] = {
    **of_kind(str, "deck date error"),
    "build": BUILD,
    "tender": {
        **of_kind(str, "name precision"),
        "nodes": NUMBER,
        "official": bool,
        "problems": [REQUIREMENT],
    },
    "submissions": [SUBMISSION],
}


@dataclass
class Fields:
    """An object of the report. A rejected report can be damaged, so any field may be missing."""

    values: dict[str, Any]

    def text(self, name: str) -> str:
        return self.values.get(name) or ""

    def number(self, name: str) -> float | None:
        value = self.values.get(name)
        return float(value) if value is not None and abs(value) <= sys.float_info.max else None

    def flag(self, name: str) -> bool | None:
        return self.values.get(name)

    def texts(self, name: str) -> list[str]:
        return [item for item in self.values.get(name) or [] if item is not None]

    def part(self, name: str) -> Fields:
        return Fields(self.values.get(name) or {})

    def parts(self, name: str) -> list[Fields]:
        return [Fields(item) for item in self.values.get(name) or [] if item is not None]


@dataclass
class Submission(Fields):
    tag: str  # S1, S2, ... in the order given. A vendor can choose any name, but not its tag.

    @property
    def accepted(self) -> bool:
        return self.values["accepted"]

    def result(self, problem: Fields) -> Fields | None:
        """What the submission gives for a problem of the tender."""
        name = problem.text("problem")
        return next((r for r in self.parts("problems") if r.text("problem") == name), None)


@dataclass
class Audit:
    report: Fields
    tender: Fields
    problems: list[Fields]
    accepted: list[Submission]  # by place
    rejected: list[Submission]  # in the order given

    @property
    def submissions(self) -> list[Submission]:
        return self.accepted + self.rejected


def require(values: dict[str, Any] | None, names: str, owner: str, path: str) -> None:
    for name in names.split():
        if (values or {}).get(name) is None:
            raise BadInput(f'{path}: {owner} has no "{name}". Use the report as audit wrote it.')


def read_audit(path: str) -> Audit:
    values = load(path)
    check_kinds(values, {"command": str, "schema": int}, "the report", path)
    if values.get("command") != "audit":
        what = f"of {values['command'][:20]!a}, and not" if values.get("command") else "that is not"
        raise BadInput(
            f"{path} is a report {what} of audit. "
            "Run halocline audit TENDER REPORT... report.file=FILE, and name that file."
        )
    if values.get("schema") != 1:
        raise BadInput(f"{path} does not have schema 1. Use the halocline-plot of its version.")
    check_kinds(values, AUDIT, "the report", path, null_items=True)
    report = Fields(values)
    if not values.get("submissions"):
        cause = f" ({report.text('error')!a})" if report.text("error") else ""
        raise BadInput(f"{path} has no submissions{cause}. Use an audit that ran to its end.")
    require(values.get("tender"), "problems", "the tender", path)
    for problem in values["tender"]["problems"]:
        require(problem, "problem", "a problem of the tender", path)
    submissions = []
    for n, item in enumerate(values["submissions"], 1):
        require(item, "file accepted reasons", f"submission {n}", path)
        submissions.append(Submission(item, f"S{n}"))
    accepted = [one for one in submissions if one.accepted]
    return Audit(
        report=report,
        tender=report.part("tender"),
        problems=report.part("tender").parts("problems"),
        accepted=sorted(accepted, key=lambda one: one.number("place") or float("inf")),
        rejected=[one for one in submissions if not one.accepted],
    )
