"""The memory that one block sees, and the instructions that load and store."""

from __future__ import annotations

import bisect
import re
import struct
from functools import lru_cache
from operator import add

from .lanes import (
    ALL_LANES,
    UNSET,
    WORD,
    Effect,
    Lanes,
    Registers,
    Unknown,
    Value,
    first_unknown,
    in_each_lane,
    lanes_in,
    same,
)
from .operands import NotModelled, address, consecutive, is_predicate, signed, word
from .sass import Instruction

OUTSIDE = Unknown("memory that was not recorded")
ATOMIC = Unknown("the result of an atomic")


class Snapshot:
    """Memory that is only read. Stores to device memory are dropped: its data is real already."""

    def __init__(self, pieces: dict[int, bytes]) -> None:
        self.pieces = pieces
        self.starts = sorted(pieces)
        self.load = lru_cache(maxsize=1 << 12)(self.load_lanes)

    def piece_at(self, at: int) -> tuple[int, bytes]:
        index = bisect.bisect_right(self.starts, at) - 1
        return (self.starts[index], self.pieces[self.starts[index]]) if index >= 0 else (0, b"")

    def load_one(self, at: Value) -> Value:
        if isinstance(at, Unknown):
            return first_unknown((at,))
        start, data = self.piece_at(at)
        if at - start >= len(data):
            return OUTSIDE
        return int.from_bytes(data[at - start : at - start + 4], "little")

    def load_lanes(self, addresses: Lanes) -> Lanes:
        try:
            start, data = self.piece_at(min(addresses))
            return tuple(struct.unpack_from("<I", data, at - start)[0] for at in addresses)
        except (TypeError, OverflowError, struct.error):
            return tuple(map(self.load_one, addresses))


class Scratch:
    """Shared or local memory, as 32-bit words."""

    def __init__(self) -> None:
        self.words: dict[Value, Value] = {}
        self.otherwise = same(UNSET)

    def load(self, addresses: Lanes) -> Lanes:
        unknown = Unknown in map(type, addresses)
        otherwise = same(first_unknown(addresses)) if unknown else self.otherwise
        return tuple(map(self.words.get, addresses, otherwise))

    def store(self, addresses: Lanes, values: Lanes, mask: int) -> None:
        if mask != ALL_LANES:
            addresses = tuple(map(addresses.__getitem__, lanes_in(mask)))
            values = tuple(map(values.__getitem__, lanes_in(mask)))
        if Unknown in map(type, addresses):  # any word may have changed
            self.words.clear()
            self.otherwise = same(first_unknown(addresses))
        else:
            self.words.update(zip(addresses, values))


def word_count(i: Instruction) -> int:
    return 4 if "128" in i.modifiers else 2 if {"64", "F64", "S64"} & set(i.modifiers) else 1


def narrow_type(i: Instruction) -> str:
    return next((name for name in i.modifiers if name in ("U8", "S8", "U16", "S16")), "")


def in_own_stack(at: int, thread: int) -> int:
    return thread << 32 | at


class Memory:
    def __init__(self, device: Snapshot, constant_banks: dict[int, Snapshot]) -> None:
        self.device, self.constant_banks = device, constant_banks
        self.shared, self.local = Scratch(), Scratch()

    def addresses(self, i: Instruction, count: int) -> Effect:
        """Computes the address of each word that the instruction moves."""
        start = address(next(text for text in i.operands if "[" in text))
        offsets = [same(4 * n) for n in range(1, count)]
        is_local = i.opcode in ("LDL", "STL")

        def compute(registers: Registers, mask: int) -> list[Lanes]:
            first = start(registers)
            if is_local:
                first = in_each_lane(in_own_stack, first, registers["SR_TID.X"])
            return [first, *(in_each_lane(add, first, offset) for offset in offsets)]

        return Effect(compute=compute)

    def space(self, i: Instruction) -> Snapshot | Scratch:
        bank = re.match(r"c\[(\w+)\]", i.operands[1])
        if bank:
            return self.constant_banks.get(int(bank[1], 16), Snapshot({}))
        return (
            self.device if i.opcode == "LDG" else self.shared if i.opcode == "LDS" else self.local
        )

    def load(self, i: Instruction) -> Effect:
        space, narrow = self.space(i), narrow_type(i)
        if narrow and isinstance(space, Scratch):
            raise NotModelled
        addresses = self.addresses(i, word_count(i)).compute

        def extend(value: int) -> int:
            bits = int(narrow[1:])
            return signed(value, bits) & WORD if narrow[0] == "S" else value % (1 << bits)

        def compute(registers: Registers, mask: int) -> list[Lanes]:
            words = [space.load(at) for at in addresses(registers, mask)]
            return [in_each_lane(extend, words[0])] if narrow else words

        return Effect(consecutive(i.operands[0], word_count(i)), compute)

    def store(self, i: Instruction) -> Effect:
        """A store or an atomic in shared or local memory."""
        space, count = self.local if i.opcode == "STL" else self.shared, word_count(i)
        addresses = self.addresses(i, count).compute
        is_atomic, is_narrow = i.opcode == "ATOMS", bool(narrow_type(i))
        sources = [word(name) for name in consecutive(i.operands[-1], count) if not is_atomic]
        lost = same(ATOMIC if is_atomic else Unknown(f"the unmodelled {i}"))
        destinations = atomic_destinations(i) if is_atomic else []
        # A compare-and-swap loop is taken to succeed at once.
        results = [same(1), same(0)] if "SPIN" in i.modifiers else [lost] * len(destinations)

        def compute(registers: Registers, mask: int) -> list[Lanes]:
            for n, at in enumerate(addresses(registers, mask)):
                if is_narrow:
                    at = in_each_lane(word_start, at)
                space.store(at, lost if is_atomic or is_narrow else sources[n](registers), mask)
            return results

        return Effect(destinations, compute)


def word_start(at: int) -> int:
    return at & ~3


def atomic_destinations(i: Instruction) -> list[str]:
    before = i.operands[: next(n for n, text in enumerate(i.operands) if "[" in text)]
    return [
        name
        for text in before
        for name in consecutive(text, 1 if is_predicate(text) else word_count(i))
    ]
