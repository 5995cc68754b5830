"""What one rank did, from the stand-in's log, and which of its actions had to come before which.

An action is a kernel, a copy or a message. The host, each stream and each event know of a set of
actions that have certainly ended. An action comes after all that its stream and the host know of.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

WORD = 8  # the bytes of a double
RIM, ANY = -1, -2  # in place of a peer or a tag


@dataclass
class Buffer:
    name: str
    kind: str  # "device", "pinned" or "pageable"
    start: int = 0
    size: int = 0


@dataclass
class Stream:
    name: str
    device: int
    priority: int
    waiting: list[Action] = field(default_factory=list)  # queued, but not yet run


@dataclass(eq=False)
class Action:
    name: str  # of a kernel or a call of MPI, or "copy" or "memset"
    stream: Stream | None = None  # None for a message
    peer: int = ANY
    tag: int = ANY
    after: frozenset[Action] = frozenset()
    host_knew: frozenset[Action] = frozenset()  # those of them for which the host had waited
    reads: dict[int, float | None] = field(default_factory=dict)  # addresses, and what was there
    writes: set[int] = field(default_factory=set)

    def __str__(self) -> str:
        if not self.stream:
            return "MPI_Start" if self.name.endswith("_init") else self.name
        kind = f"a {self.name}" if self.name in ("copy", "memset") else f"the kernel {self.name}"
        return f"{kind} in {self.stream.name}"

    def is_beside(self, other: Action) -> bool:
        """Whether nothing orders the two, so that they may run at the same time."""
        return other not in self.after and self not in other.after


class History:
    """Reads a log. Each of its lines calls the method on_WORD, where WORD is its first word."""

    def __init__(self, log: Path, variables: dict[int, str]):
        self.rank = -1
        self.buffers: list[Buffer] = []
        self.streams: dict[str, Stream] = {}
        self.actions: list[Action] = []  # in the order in which the host asked for them
        self.given_to_mpi: list[Buffer] = []
        self.first_step = 0  # the actions before this one are the set-up
        self.described: list[Action] = []  # each call that has given MPI a message
        self.freed = 0
        self.awaited: list[Action] = []  # the messages for which the host is waiting now
        self._variables = variables
        self._ended: dict[str, frozenset[Action]] = defaultdict(frozenset)
        self._made: dict[str, Action] = {}
        self._active: dict[str, Action] = {}
        self._current = Action("nothing")
        for line in log.read_text().split("\n")[:-1]:  # the last may be half written
            word, *rest = line.split()
            getattr(self, f"on_{word}")(*rest)

    @property
    def messages(self) -> list[Action]:
        return [a for a in self.actions if not a.stream and a.peer != RIM]

    @property
    def updates(self) -> list[Action]:
        return [a for a in self.actions if a.name == "update"]

    def buffer_at(self, address: int) -> Buffer:
        holding = [b for b in self.buffers if b.start <= address < b.start + b.size]
        return holding[-1] if holding else Buffer("ordinary host memory", "pageable")

    def _begin(self, action: Action, stream: str = "host") -> Action:
        action.host_knew = self._ended["host"]
        action.after = self._ended["host"] | self._ended[stream]
        self.actions.append(action)
        return action

    def _touch(self, address: str, size: str) -> range:
        start = 0 if address == "(nil)" else int(address, 16)
        if not self._current.stream and start:
            self.given_to_mpi.append(self.buffer_at(start))
        if self._current.peer == RIM:
            return range(0)
        return range(start - start % WORD, start + int(size), WORD)

    def on_rank(self, rank: str) -> None:
        self.rank = int(rank)

    def on_memory(self, kind: str, start: str, size: str, variable: str) -> None:
        name = self._variables.get(int(variable, 16), f"{kind} memory")
        self.buffers.append(Buffer(name, kind, int(start, 16), int(size)))

    def on_stream(self, stream: str, device: str, priority: str, variable: str) -> None:
        name = self._variables.get(int(variable, 16), f"number {len(self.streams)}")
        self.streams[stream] = Stream(f"the stream {name}", int(device), int(priority))

    def on_default(self, stream: str) -> None:
        self.streams[stream].name = "the default stream"

    def on_queue(self, stream: str, name: str) -> None:
        action = self._begin(Action(name, self.streams[stream]), stream)
        self.streams[stream].waiting.append(action)
        self._ended[stream] = action.after | {action}

    def on_run(self, stream: str) -> None:
        self._current = self.streams[stream].waiting.pop(0)

    def on_read(self, address: str, size: str, value: str = "") -> None:
        for word in self._touch(address, size):
            self._current.reads.setdefault(word, float(value) if value else None)

    def on_write(self, address: str, size: str) -> None:
        self._current.writes.update(self._touch(address, size))

    def on_record(self, event: str, stream: str) -> None:
        self._ended[event] = self._ended[stream] | self._ended["host"]

    def on_join(self, stream: str, other: str) -> None:
        self._ended[stream] |= self._ended[other]

    def on_sync(self, other: str) -> None:
        self.on_join("host", other)
        if other in self.streams and self.streams[other].name == "the stream compute":
            self.first_step = self.first_step or len(self.actions)

    def on_message(self, call: str, peer: str, tag: str) -> None:
        self._current = Action(call, peer=int(peer), tag=int(tag))
        self.described.append(self._current)

    def on_request(self, request: str) -> None:
        if self._current.name.endswith("_init"):
            self._made[request] = self._current
        else:
            self._active[request] = self._begin(self._current)

    def on_start(self, request: str) -> None:
        self._active[request] = self._begin(replace(self._made[request]))

    def on_wait(self, request: str) -> None:
        if request in self._active:
            self.awaited.append(self._active[request])

    def on_done(self, request: str) -> None:
        self.awaited = []
        if request in self._active:
            self._ended["host"] |= {self._active.pop(request)}

    def on_free(self, _request: str) -> None:
        self.freed += 1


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
