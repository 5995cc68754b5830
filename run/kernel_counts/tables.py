"""Turns counts into figures for each cell, and prints them."""

from __future__ import annotations

import textwrap
from collections import Counter
from collections.abc import Iterable
from typing import Any

from . import sass
from .lanes import WARP
from .launches import Launch
from .objects import Kernel
from .walk import Counts, Interval

Row = dict[str, Any]

RESOURCES = {"threads": "threads", "registers": "registers", "shared_bytes": "shared"}
HIP_COLUMNS = {**RESOURCES, "spilt_bytes": "scratch", "scalar_registers": "scalar registers"}
CUDA_COLUMNS = {
    **RESOURCES,
    "spilt_bytes": "spills",
    "resident_blocks": "blocks",
    "compare_and_swap": "CAS",
    "barriers": "barriers",
    "all": "all",
    "fp64": "FP64",
    "index": "index",
}
CUDA_LEGEND = """\
shared, spills: bytes. blocks: how many fit a multiprocessor. CAS: a compare-and-swap loop.
barriers: for each level. all, FP64, index: thread instructions for each cell of a level."""
MEMORY_OPCODES = ["LDS", "STS", "LDG", "STG"]


def resources(kernel: Kernel) -> Row:
    row = {key: getattr(kernel, key) for key in [*RESOURCES, "spilt_bytes"]}
    if not kernel.code:
        return {**row, "scalar_registers": kernel.scalar_registers}
    row["resident_blocks"] = kernel.resident_blocks
    row["compare_and_swap"] = sass.has_compare_and_swap_loop(kernel.code)
    return row


def work(kernel: Kernel, launch: Launch, intervals: Iterable[Interval]) -> Row:
    """Thread instructions for each cell. A warp's instruction takes 32, however few lanes work."""
    scale = WARP / (launch.nx * launch.ny * launch.levels)
    opcodes: Counter[str] = Counter()
    index_work = 0
    for interval in intervals:
        for index, times in interval.issued.items():
            opcodes[kernel.code[index].opcode] += times
            index_work += times * kernel.code[index].is_index_work
    return {
        "all": scale * sum(opcodes.values()),
        "fp64": scale * sum(opcodes[name] for name in sass.FP64),
        "index": scale * index_work,
        "opcodes": {name: scale * times for name, times in opcodes.most_common()},
    }


def figures(kernel: Kernel, launch: Launch, counts: Counts) -> Row:
    barriers = sum(interval.times for interval in counts.intervals.values()) - 1
    return {
        "tile": [launch.nx, launch.ny, launch.levels],
        "barriers": barriers / launch.levels,
        **work(kernel, launch, counts.intervals.values()),
        "intervals": {
            name: {
                "times": interval.times,
                **work(kernel, launch, [interval]),
                "by_warp": [issued / interval.times for issued in interval.by_warp.values()],
            }
            for name, interval in counts.intervals.items()
        },
        "caveats": counts.caveats,
    }


def cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if value >= 100 else f"{value:.1f}"
    return "-" if value is None else str(value)


def print_table(rows: list[list[Any]]) -> None:
    texts = [[cell(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts)]
    for name, *rest in texts:
        print("  ".join([name.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]))


def print_summary(rows: dict[str, Row], columns: dict[str, str]) -> None:
    marked = {name + " *" * bool(row.get("caveats")): row for name, row in rows.items()}
    body = [[name, *map(row.get, columns)] for name, row in marked.items()]
    print_table([["kernel", *columns.values()], *body])
    if columns is CUDA_COLUMNS:
        print(f"\n{CUDA_LEGEND}")
    for name, row in rows.items():
        if row.get("caveats"):
            text = f"* {name}: {'; '.join(row['caveats'])}."
            print(textwrap.fill(text, 100, subsequent_indent="  "))


def print_breakdown(name: str, row: Row) -> None:
    print(f"\n{name} on {' x '.join(map(str, row['tile']))} cells, up to each barrier:")
    table = [["barrier", "times", "all", "FP64", "index", *MEMORY_OPCODES]]
    for end, part in row["intervals"].items():
        memory = [part["opcodes"].get(opcode, 0.0) for opcode in MEMORY_OPCODES]
        table.append([end, part["times"], part["all"], part["fp64"], part["index"], *memory])
    print_table(table)

    print("\nInstructions that each warp issues on one way to the barrier:")
    warps = [[end, *map(round, part["by_warp"])] for end, part in row["intervals"].items()]
    print_table([["barrier", *range(len(warps[0]) - 1)], *warps])

    print("\nThread instructions for each cell, by opcode:")
    for end, part in {"total": row, **row["intervals"]}.items():
        shown = [f"{op}={cell(count)}" for op, count in part["opcodes"].items() if count >= 0.5]
        if shown:
            print(textwrap.fill(f"{end:8} {' '.join(shown)}", 100, subsequent_indent=" " * 9))
