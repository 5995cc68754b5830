"""Finds why a run on the stand-in is wrong. Each function returns an explanation, or nothing."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

from history import ANY, WORD, Action, History

SIDES = "west", "east", "south", "north"

# What the runtime may say, and the usual cause in this course.
CAUSES = {
    "invalid device ordinal": "There is no GPU of that number. A node may have fewer GPUs than "
    "ranks, so take the remainder of a division by the number of GPUs.",
    "invalid argument": "A copy or a memset needs memory that is allocated (step 1), of the kind "
    "that the call names, and large enough. Sizes are in bytes.",
    "invalid configuration": "A launch needs at least one block, and 1 to 1024 threads in a block. "
    "Round the number of blocks up.",
    "invalid stream or event": "Create a stream or an event before you use it.",
    "nor pinned": "A kernel went outside its buffers. Do the threads past the last cell return at "
    "once? A kernel also cannot read the host's variables, such as n or u: use its parameters.",
    "host code touched device memory": "Only kernels and copies can reach device memory.",
}


@dataclass
class Run:
    """One run of the student's program."""

    size: int  # of a rank's square
    columns: int  # the ranks along x
    aware: bool  # whether MPI takes device memory
    nodes: int
    gpus: int  # on each node
    ranks: list[History]
    status: int | None = None  # None until it has ended by itself
    output: str = ""


def describe(action: Action) -> str:
    if not action.stream:
        return action.name.replace("Send_init", "Start").replace("Recv_init", "Start")
    kind = f"a {action.name}" if action.name in ("copy", "memset") else f"the kernel {action.name}"
    return f"{kind} in {action.stream.name}"


def deadlock(run: Run) -> str | None:
    """Every rank waits for a message whose other half has not been posted, so none can go on."""

    def envelope(rank: int, message: Action) -> tuple[bool, int, int, int]:
        sends = "send" in message.name.lower()
        return sends, *((rank, message.peer) if sends else (message.peer, rank)), message.tag

    posted = Counter(envelope(h.rank, m) for h in run.ranks for m in h.messages)

    def is_alone(rank: int, message: Action) -> bool:
        sends, source, target, tag = envelope(rank, message)
        others = posted[not sends, source, target, tag]
        return message.peer >= 0 and posted[sends, source, target, tag] > others

    if any(ANY in key for key in posted):  # such a receive could match anything
        return None
    alone = [[m for m in h.awaited if is_alone(h.rank, m)] for h in run.ranks]
    if not alone or not all(alone):
        return None
    rank, message = run.ranks[0].rank, alone[0][0]
    sends, source, target, tag = envelope(rank, message)
    tags = sorted({key[3] for key in posted if key[:3] == (not sends, source, target)})
    mine, theirs = ("send to", "receive") if sends else ("receive from", "send")
    start = f"Deadlock: rank {rank} waits for its {mine} rank {message.peer} with tag {tag}. "
    if tags and tag not in tags:
        return (
            f"{start}That rank's {theirs} has tag {tags[0]}. A message that leaves through one "
            "side arrives through the opposite side, and both ends must give the same tag."
        )
    return (
        f"{start}That rank has posted no such {theirs}, and is waiting too. Post all receives and "
        "all sends, each with the neighbour of its side, before you wait for any."
    )


def crash(run: Run) -> str | None:
    if not run.aware and any(b.kind == "device" for h in run.ranks for b in h.given_to_mpi):
        name = next(b.name for h in run.ranks for b in h.given_to_mpi if b.kind == "device")
        return (
            f"MPI was given {name}, which is in device memory. This MPI is not GPU-aware, so it "
            "read the address as the host's, and crashed. It needs the staged path."
        )
    if run.status is None:
        return "The program did not end. Is there a wait for something that never begins?"
    if "wrong cells" in run.output and run.status in (0, 1):
        return None
    lines = [line for line in run.output.splitlines() if line.strip(" =-")]
    ours = sorted({line for line in lines if line.startswith(("line ", "stand-in:"))})
    said = list({line[:5]: line for line in reversed(ours)}.values()) or lines[:6]
    causes = [cause for words, cause in CAUSES.items() if words in run.output]
    return "\n".join([*said, *causes[:1]]) or f"The program ended with status {run.status}."


def race(run: Run) -> str | None:
    """Two actions use the same memory, one of them writes, and nothing orders them."""
    for history in run.ranks:
        for first, second in combinations(history.actions, 2):
            if first in second.after:
                continue
            shared = first.writes & (second.writes | second.reads.keys())
            shared |= second.writes & first.reads.keys()
            if shared:
                return explain_race(history, first, second, min(shared))
    return None


def explain_race(history: History, first: Action, second: Action, address: int) -> str:
    if first.stream and second.stream:
        cure = (
            "Two streams have no order, even from one time step to the next. Use one stream for "
            "both, or record an event after the earlier one and make the other stream wait for it."
        )
    elif first.stream:
        cure = "MPI knows nothing of streams. The host must wait for that stream before this call."
    elif second.stream:
        cure = "A message owns its buffer until MPI_Waitall has returned. Wait for it first."
    else:
        cure = "Give each message a block of its own, and wait for every request."
    name = history.buffer_at(address).name
    name = "a field" if name in ("u", "next") else name  # they swap in every step
    return (
        f"A race on rank {history.rank}: {describe(second)} "
        f"{'writes' if address in second.writes else 'reads'} {name}, "
        f"while {describe(first)} may still be "
        f"{'writing' if address in first.writes else 'reading'} it.\n{cure}"
    )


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
        if found == "only zeros":
            return (
                f"{start}It holds only zeros, so no edge has reached it. An edge must be packed, "
                "sent and unpacked, in that order, with both copies on the staged path."
            )
        if found:
            return f"{start}It holds {found}. Compare the blocks in pack, the messages and unpack."
        count = sum(a == b for a, b in zip(halo, known[right]))
        unset = any(value is not None and math.isnan(value) for value in halo)
        return (
            f"{start}Only {count} of its {run.size} cells are right"
            f"{', and some were never set' if unset else ''}. Check the indices in pack and "
            "unpack, the number of threads, and the sizes of copies and messages."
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


def first_fault(run: Run) -> str | None:
    """Causes come before their effects."""
    return deadlock(run) or crash(run) or race(run) or wrong_answer(run)
