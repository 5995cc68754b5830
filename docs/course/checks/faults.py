"""Finds why a run on the stand-in is wrong. Each function returns an explanation, or nothing."""

from __future__ import annotations

from collections import Counter
from itertools import combinations

from halos import wrong_answer, wrong_count
from history import ANY, Action, History, Run

# What the runtime may say, and the usual cause in this course.
CAUSES = {
    "invalid device ordinal": "There is no GPU of that number. A node may have fewer GPUs than "
    "ranks, so take the remainder of a division by the number of GPUs.",
    "invalid argument": "The memory of a copy or a memset must be allocated, and large enough. "
    "Sizes are in bytes. A copy takes the target first, and its direction must fit both.",
    "invalid configuration": "A launch needs at least one block, and 1 to 1024 threads in a block. "
    "Divide n by the threads of a block, and round up.",
    "invalid stream or event": "Create a stream or an event before you use it.",
    "of update": "A box of update_box goes outside the rank's cells, which are 0 to n - 1.",
    "nor pinned": "The kernel went outside its buffers. Do the threads past the last cell return "
    "at once? The line above is only the next call that could report it.",
    "host code touched device memory": "Only kernels and copies can reach device memory. A kernel "
    "that is called without <<<...>>> runs on the host.",
    "request": "MPI_Startall takes only requests of MPI_Send_init and MPI_Recv_init. They must be "
    "in a static array, not yet freed, and waited for since their last start.",
}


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
    output = run.output.replace("halocline: ", "")
    lines = [line for line in output.splitlines() if line.strip(" =-")]
    ours = sorted({line for line in lines if line.startswith(("line ", "stand-in:"))})
    said = list({line[:5]: line for line in reversed(ours)}.values()) or lines[:3]
    causes = [cause for words, cause in CAUSES.items() if words in run.output.lower()]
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
    if "default stream" in f"{first} {second}":
        cure = "Give the stream to every launch and copy. cudaMemcpy always uses the default one."
    elif first.stream and second.stream and (first.name == "update") != (second.name == "update"):
        cure = "Only the interior may run beside the exchange. The edges must come after it."
    elif first.stream and second.stream:
        cure = (
            "Two streams have no order, even from one time step to the next. Record an event "
            "after the earlier work, and make the other stream wait for it."
        )
    elif first.stream:
        cure = "MPI knows nothing of streams. The host must wait for that stream before this call."
    elif second.stream:
        cure = "A message owns its buffer until MPI_Waitall has returned. Wait for it first."
    else:
        cure = "Give each message its own part of the buffer, and wait for every request."
    name = history.buffer_at(address).name
    name = "a field" if name in ("u", "next") else name  # they swap in every step
    return (
        f"A race on rank {history.rank}: {second} "
        f"{'writes' if address in second.writes else 'reads'} {name}, "
        f"while {first} may still be "
        f"{'writing' if address in first.writes else 'reading'} it.\n{cure}"
    )


def fault_at_large_size(run: Run) -> str | None:
    """For a run without a log, of a program that is right at a small size."""
    if run.status == 0:
        return None
    return crash(run) or (
        "The answer is wrong, although it is right for a small n. Launch enough blocks for any n, "
        "and use blockIdx in a thread's index."
    )


def first_fault(run: Run) -> str | None:
    """Causes come before their effects."""
    return deadlock(run) or wrong_count(run) or crash(run) or race(run) or wrong_answer(run)
