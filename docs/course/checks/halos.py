"""Follows the edges of the first time step to their halos, to explain a wrong answer."""

from __future__ import annotations

import math
from collections import Counter

from history import WORD, Action, History, Run

SIDES = "west", "east", "south", "north"


def wrong_count(run: Run) -> str | None:
    for message in (m for history in run.ranks for m in history.described):
        count = max(len(message.reads), len(message.writes)) // (
            4 if "Neigh" in message.name else 1
        )
        if 0 < count != run.size:
            return (
                f"{message.name} is given a count of {count} doubles, but a side has {run.size}. "
                "MPI counts values and not bytes, and those of one side only."
            )
    return None


def place(history: History, address: int) -> str:
    buffer = history.buffer_at(address)
    return f"{buffer.name}[{(address - buffer.start) // WORD}]"


def never_packed(history: History, action: Action, address: int) -> str | None:
    """Follows a value that the action reads back through copies, to a kernel."""
    earlier = history.actions[history.first_step : history.actions.index(action)]
    writer = next((a for a in reversed(earlier) if address in a.writes), None)
    if not writer:
        return f"No kernel or copy has filled {place(history, address)} when {action} reads it."
    if writer.name != "copy":
        return None
    return never_packed(history, writer, address - min(writer.writes) + min(writer.reads))


def never_unpacked(history: History, action: Action, address: int) -> str | None:
    """Follows a value that the action writes on through copies, to a kernel."""
    later = history.actions[history.actions.index(action) + 1 :]
    user = next((a for a in later if address in a.reads or address in a.writes), None)
    start = f"What {action} puts in {place(history, address)} is"
    if not user or (address not in user.reads and user.name == action.name):
        return f"{start} never used."
    if address not in user.reads:
        return f"{start} overwritten by {user}."
    if user.name != "copy":
        return None
    return never_unpacked(history, user, address - min(user.reads) + min(user.writes))


def broken_path(run: Run) -> str | None:
    """Each message must come from a kernel, and go to one."""
    for history in run.ranks:
        if not history.messages:
            return "No message has been started, or none with a neighbour."
        for message in history.messages:
            faults = [never_packed(history, message, a) for a in message.reads]
            faults += [never_unpacked(history, message, a) for a in sorted(message.writes)]
            if fault := next(filter(None, faults), None):
                return (
                    f"{fault} Check the buffers that each call is given and their order, the "
                    "kernels' indices and threads, and that the size of a copy is in bytes."
                )
    return None


def first_field(history: History, size: int) -> dict[tuple[int, int], float | None]:
    """The cells of u, as the kernel `update` first found them."""
    start = history.buffer_at(min(history.updates[0].reads, default=0)).start
    found: dict[tuple[int, int], float | None] = {}
    for update in history.updates:
        for address, value in update.reads.items():
            if history.buffer_at(address).start == start:
                j, i = divmod((address - start) // WORD, size + 2)
                found.setdefault((i - 1, j - 1), value)
    return found


def line_of(side: int, size: int, depth: int) -> list[tuple[int, int]]:
    """The cells along a side: its edge at depth 0, and its halo at depth -1."""
    across = size - 1 - depth if side % 2 else depth
    return [(across, k) if side < 2 else (k, across) for k in range(size)]


def missed_cells(run: Run) -> str | None:
    history, cells = run.ranks[0], run.size**2
    written = {address for update in history.updates for address in update.writes}
    count = max(Counter(history.buffer_at(a).start for a in written).values(), default=0)
    if count == cells:
        return None
    return f"A step computes {count} cells, but a rank has {cells}. The boxes must cover them all."


def bad_halo(run: Run) -> str | None:
    """Compares each halo in the first step with the edge that belongs there."""
    fields = [first_field(history, run.size) for history in run.ranks]
    rows = len(fields) // run.columns

    def values(rank: int, side: int, depth: int) -> list[float | None]:
        return [fields[rank].get(cell) for cell in line_of(side, run.size, depth)]

    places = [(rank, side) for rank in range(len(fields)) for side in range(len(SIDES))]
    known = {f"the {SIDES[s]} edge of rank {r}": values(r, s, 0) for r, s in places}
    known["only zeros"] = [0.0] * run.size
    for rank, side in places:
        dx, dy = [(-1, 0), (1, 0), (0, -1), (0, 1)][side]
        x, y = rank // rows + dx, rank % rows + dy
        inside = 0 <= x < run.columns and 0 <= y < rows
        right = f"the {SIDES[side ^ 1]} edge of rank {x * rows + y}" if inside else "only zeros"
        halo = values(rank, side, -1)
        if halo == known[right]:
            continue
        start = f"When update reads it, the {SIDES[side]} halo of rank {rank} should hold {right}. "
        found = next((name for name, cells in known.items() if cells == halo), None)
        if cause := broken_path(run):
            return f"{start}{cause}"
        if found == "only zeros":
            return (
                f"{start}It holds only zeros. Do pack and unpack use the right cells of u? Is "
                "this edge computed only after the exchange?"
            )
        if found:
            return f"{start}It holds {found}. Compare pack, the messages and unpack, side by side."
        count = sum(a == b for a, b in zip(halo, known[right]))
        unset = any(value is not None and math.isnan(value) for value in halo)
        return (
            f"{start}Only {count} of its {run.size} cells are right"
            f"{', and some were never set' if unset else ''}. Check the indices in pack and "
            "unpack, and the number of threads."
        )
    return None


def wrong_answer(run: Run) -> str | None:
    if run.status == 0:
        return None
    return (
        missed_cells(run)
        or bad_halo(run)
        or "The first step has the right halos, but the answer is wrong. Does every later step "
        "exchange too, and with the u of that step?"
    )
