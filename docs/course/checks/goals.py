"""What each step asks for, beyond the right answer.

A goal's docstring is its line in the check. It returns how it was missed, or nothing.
"""

from __future__ import annotations

from collections import Counter
from itertools import combinations

from history import Action, History, Run

THROUGH_MOVE = "Do both of your exchanges call move_messages, and not isend_messages?"


def spread_over_gpus(run: Run) -> str | None:
    """a node's ranks spread over its GPUs"""
    for node in range(run.nodes):
        ranks = run.ranks[node :: run.nodes]
        used = [list(h.streams.values())[-1].device for h in ranks]
        load = [Counter(used)[gpu] for gpu in range(run.gpus)]
        if max(load) - min(load) > 1:
            return (
                f"Node {node} has {run.gpus} GPUs and the ranks {[h.rank for h in ranks]}, which "
                f"chose the GPUs {used}. Choose by the local rank, and not by the rank "
                "in MPI_COMM_WORLD. Ask CUDA how many GPUs there are."
            )
    return None


def pinned_buffers(run: Run) -> str | None:
    """the host's buffers are pinned"""
    history = run.ranks[0]
    copies = [a for a in history.actions if a.name == "copy" and len(a.writes) == 4 * run.size]
    if all(history.buffer_at(min(copy.writes)).kind == "pinned" for copy in copies):
        return None
    return (
        "pinned_send or pinned_receive is ordinary host memory. The system may move such pages, so "
        "a GPU cannot copy to them in the background. Use cudaMallocHost."
    )


def separate_buffers(run: Run) -> str | None:
    """each pointer has memory of its own"""
    history = run.ranks[0]
    for first, second in combinations(history.actions[: history.first_step], 2):
        if shared := first.writes & second.writes:
            return f"Two of the six pointers lead to {history.buffer_at(min(shared)).name}."
    return None


def in_steps(history: History) -> list[Action]:
    """The kernels and copies of the time steps. The last action of all copies the answer."""
    return [action for action in history.actions[history.first_step : -1] if action.stream]


def right_path(run: Run) -> str | None:
    """MPI is given device memory if it is GPU-aware, and pinned memory if not"""
    history = run.ranks[0]
    wrong = [b for b in history.given_to_mpi if b.kind != ("device" if run.aware else "pinned")]
    if run.aware and "staged path" in run.output:
        return (
            "This MPI is GPU-aware, but mpi_is_gpu_aware returned false. Return the library's "
            "answer, and not its error code. Test a macro with defined(), since its value may be 0."
        )
    if wrong and run.aware:
        return f"MPI was given {wrong[0].name}. The direct path gives it the device's buffers."
    if wrong:
        return f"MPI was given {wrong[0].name}. Stage through pinned_send and pinned_receive."
    if run.aware and any(a.name == "copy" for a in in_steps(history)):
        return "MPI is given device memory, but a step still copies. The direct path needs no copy."
    return None


def overlap(run: Run) -> str | None:
    """the whole interior can be computed while the messages travel"""
    history = run.ranks[0]
    for message in history.messages:
        beside = [update for update in history.updates if update.is_beside(message)]
        if len({a for update in beside for a in update.writes}) < (run.size - 2) ** 2:
            if beside:
                return "Only a part of the interior is computed beside the messages."
            if any(update in history.messages[0].after for update in history.updates):
                return (
                    "The messages wait for the interior. The two need different streams, and halo "
                    "must not wait for the interior of the same step. Your exchanges of steps 2 "
                    "and 3 must use, and wait for, only the stream that they are given."
                )
            return (
                "The interior starts only after the messages have arrived. The exchange blocks the "
                "host, so queue the interior first."
            )
    return None


def interior_of(history: History) -> Action:
    return max(history.updates, key=lambda update: len(update.writes))


def priority(run: Run) -> str | None:
    """the exchange has a higher priority than the interior"""
    history = run.ranks[0]
    interior = interior_of(history).stream
    for action in in_steps(history):
        stream = action.stream
        if "default stream" in str(action):
            return f"A step has {action}. Use cudaMemcpyAsync, and give the stream to every call."
        if action.name != "update" and stream and interior and stream.priority >= interior.priority:
            return (
                f"The exchange runs in {stream.name}, whose priority is {stream.priority}, and the "
                f"interior's is {interior.priority}. So the packing may wait behind the whole "
                "interior. A lower number is a higher priority."
            )
    return None


def events(run: Run) -> str | None:
    """the streams wait for each other, and the host does not wait for the interior"""
    history = run.ranks[0]
    cells = len(interior_of(history).writes)
    interiors = [update for update in history.updates if len(update.writes) == cells]
    if any(earlier in later.host_knew for earlier, later in zip(interiors, interiors[1:])):
        return (
            "The host waits for one step's interior before it queues the next, so the GPU is idle "
            "in between. Let the streams wait, with cudaEventRecord and cudaStreamWaitEvent."
        )
    return None


def persistent(run: Run) -> str | None:
    """each request is made once, started in every step, and freed"""
    history = run.ranks[0]
    made = sum(message.name.endswith("_init") for message in history.described)
    if not all(message.name.endswith("_init") for message in history.messages):
        return f"This variant must use only MPI_Send_init and MPI_Recv_init. {THROUGH_MOVE}"
    if made > 8:
        return f"A rank makes {made} requests. Make the eight once, and only start them in a step."
    if history.freed != made:
        return (
            f"A rank makes {made} requests, and frees {history.freed}. A wait does not free a "
            "persistent request, so call MPI_Request_free for each."
        )
    return None


def collective(run: Run) -> str | None:
    """one neighbourhood collective moves all messages"""
    if all("Neighbor" in message.name for message in run.ranks[0].messages):
        return None
    return f"This variant must use only MPI_Neighbor_alltoall. {THROUGH_MOVE}"
