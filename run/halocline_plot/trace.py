"""Reads the file that trace.file names: the spans in each row of each rank."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .reports import BadInput

HOST, COMPUTE, HALO, MESSAGES = ROWS = ("host", "compute stream", "halo stream", "messages")


class Span(NamedTuple):
    start: float  # in ms
    end: float
    name: str


@dataclass
class Rank:
    title: str
    rows: dict[str, list[Span]] = field(default_factory=lambda: {row: [] for row in ROWS})

    @property
    def cut_short(self) -> bool:
        return "(cut short" in self.title

    @property
    def steps(self) -> list[Span]:
        return sorted(span for span in self.rows[HOST] if span.name == "step")


def span_of(event: dict[str, Any], end: float, name: str) -> Span:
    if not 0 <= event["ts"] <= end < math.inf:
        raise ValueError(f"a span goes from {event['ts']} to {end}")
    return Span(event["ts"] / 1e3, end / 1e3, str(name))


def exchanges_of(messages: list[Span]) -> list[Span]:
    """The messages of an exchange have one name and one start. It ends with the last of them."""
    return list({(span.start, span.name): span for span in sorted(messages)}.values())


def ranks_of(events: list[dict[str, Any]]) -> dict[int, Rank]:
    """In the file, rank r is process r + 1, and a message is two events: its start and its end."""
    ranks: dict[int, Rank] = {}
    rows: dict[int, str] = {}
    posted: dict[tuple[int, int], dict[str, Any]] = {}
    for event in events:
        rank, kind = event["pid"] - 1, event["ph"]
        if kind == "M" and event["name"] == "process_name":
            ranks[rank] = Rank(str(event["args"]["name"]))
        elif kind == "M" and event["name"] == "thread_name":
            rows[event["tid"]] = event["args"]["name"]
        elif kind == "X":
            span = span_of(event, event["ts"] + event["dur"], event["name"])
            ranks[rank].rows[rows[event["tid"]]].append(span)
        elif kind == "b":
            posted[rank, event["id2"]["local"]] = event
        elif kind == "e":
            exchange = event["name"].partition(" ")[2]  # what follows "send" or "receive"
            start = posted.pop((rank, event["id2"]["local"]))
            ranks[rank].rows[MESSAGES].append(span_of(start, event["ts"], exchange))
    if posted or not ranks:
        raise ValueError("a message has no end" if posted else "it has no ranks")
    for one in ranks.values():
        one.rows[MESSAGES] = exchanges_of(one.rows[MESSAGES])
    return ranks


def read_trace(path: str) -> dict[int, Rank]:
    remedy = "Name what trace.file named."
    try:
        content = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not a whole trace ({error}). {remedy}") from error
    if not isinstance(content, dict) or "traceEvents" not in content:
        raise BadInput(f"{path} is not a trace. {remedy}")
    try:
        return ranks_of(content["traceEvents"])
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = f"an event lacks or misuses {error}" if isinstance(error, KeyError) else error
        raise BadInput(f"{path} is damaged ({cause}). Use it as trace.file wrote it.") from error
