"""Reads a JSON report, and refuses one whose values are of the wrong kinds."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any


class BadInput(Exception):
    """Says what is wrong and what to do."""


# What the pictures read of a report. A list stands for any number of such items.
NUMBER = (int, float)
KERNEL = {"name": str, "flops": NUMBER, "bytes": NUMBER, "seconds": NUMBER}
TIMER = {"name": str, "part_of": str, "calls": int, "min": NUMBER, "mean": NUMBER, "max": NUMBER}
PAIR = {"path": str, "ranks": [int], "bandwidth": NUMBER, "latency": NUMBER, "slow": bool}
TIME = {"method": str, "path": str, "seconds": NUMBER, "quartiles": [NUMBER]}
RACE = {"subdomain": [int], "bytes": NUMBER, "times": [TIME]}
REPORT = {
    "ranks": int,
    "threads": int,
    "gpus": int,
    "cells": NUMBER,
    "seconds_per_step": NUMBER,
    "cell_steps_per_second": NUMBER,
    "partition": {"x": [int], "y": [int]},
    "timers": [TIMER],
    "roofline": {"triad_bytes_per_second": NUMBER, "flops_per_second": NUMBER, "kernels": [KERNEL]},
    "probes": {
        "placement": {"ranks": [{"host": str}]},
        "links": {"pairs": [PAIR]},
        "network": {"pairs": [PAIR]},
        "methods": {"races": [RACE]},
    },
    "hosts": [str],
    "drain": [str],
    "series": [{"seconds": NUMBER, "cell_steps_per_second": NUMBER}],
    "rate_changes": [{"seconds": NUMBER, "before": NUMBER, "after": NUMBER}],
    "slow_hosts": [{"host": str, "slowdown": NUMBER}],
}
KINDS = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "a boolean"}


def check_kinds(value: Any, expected: Any, name: str, path: str, null_items: bool = False) -> None:
    """Any field may be null. An item of a list may be null only if `null_items` allows it."""
    kind = type(expected) if isinstance(expected, (dict, list)) else expected
    if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
        what = KINDS.get(kind, "a number")
        raise BadInput(f"{path}: {name} is not {what}. Use the report as report.file wrote it.")
    if kind is list:
        for item in value:
            if item is not None or not null_items:
                check_kinds(item, expected[0], f"an item of {name}", path, null_items)
    elif kind is dict:
        for field in expected:
            if value.get(field) is not None:
                check_kinds(value[field], expected[field], f'"{field}"', path, null_items)


def load(path: str) -> Any:
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not a report ({error}). Name what report.file named.") from error


def check_measured(report: dict[str, Any], path: str, remedy: str, *fields: str) -> None:
    if report.get("stand_in") and "partition" not in fields:
        raise BadInput(f"{path} is from the stand-in for a GPU, which measures nothing.")
    for field in fields:
        if not report.get(field):
            raise BadInput(f"{path} has no {field}. {remedy}")


def read_report(path: str, remedy: str, *fields: str) -> dict[str, Any]:
    """A report that has these fields. If it lacks one, the message gives the remedy."""
    report: dict[str, Any] = load(path)
    check_kinds(report, REPORT, "the report", path)
    check_measured(report, path, remedy, *fields)
    return report
