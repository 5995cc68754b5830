"""Follows one block through a kernel as a GPU would, and counts what its warps issue.

A warp runs until it meets a barrier. At a branch its lanes may part, and each group then runs by
itself until the groups meet at a BSYNC. An instruction counts once for each group that issues it.
"""

from __future__ import annotations

import struct
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from . import across, integers, reals, sass
from .lanes import (
    ALL_LANES,
    WARP,
    Effect,
    Registers,
    Unknown,
    first_unknown,
    lanes_in,
    masks_of,
    merged,
    same,
    unknown_result,
)
from .launches import Launch
from .memory import ATOMIC, Memory, Snapshot, atomic_destinations
from .objects import Kernel
from .operands import NotModelled, consecutive, is_predicate, is_register, signed, word
from .sass import INSTRUCTION_BYTES, Instruction
from .tools import CountError

MOST_INSTRUCTIONS = 1_000_000  # for one warp between two barriers
STACK_POINTER = 0x28  # its place in constant bank 0
CONTROL = {"BRA", "BRX", "CALL", "RET", "EXIT", "BAR", "BSSY", "BSYNC", "BREAK", "WARPSYNC"}
WITHOUT_EFFECT = {
    *"NOP YIELD DEPBAR MEMBAR ERRBAR CGAERRBAR CCTL STG RED REDG ENDCOLLECTIVE".split()
}
CANNOT_BE_WALKED = {"JMP", "JMX", "BRXU", "BPT", "KILL", "ST", "LDGSTS"}


@dataclass
class Interval:
    """The work that ends at one barrier in the code, or at the end of the kernel."""

    times: int = 0
    issued: Counter[int] = field(default_factory=Counter)  # by index in the code
    by_warp: Counter[int] = field(default_factory=Counter)


@dataclass
class Counts:
    intervals: dict[str, Interval]  # by the address of the barrier, or "end"
    caveats: list[str]


class Block:
    """What the warps share."""

    def __init__(self, kernel: Kernel, launch: Launch) -> None:
        if [size for _, size in kernel.parameters] != [len(data) for data in launch.parameters]:
            raise CountError(
                f"the recorded arguments of {kernel.name} do not fit its code. "
                "Build the target record_launches again."
            )
        bank_0 = {at: data for (at, _), data in zip(kernel.parameters, launch.parameters)}
        bank_0[0] = struct.pack("<6I", kernel.threads, 1, 1, launch.blocks, 1, 1)
        bank_0[STACK_POINTER] = struct.pack("<I", 1 << 20)
        banks = {bank: Snapshot({0: data}) for bank, data in kernel.constants.items()}
        self.memory = Memory(launch.device_memory, {**banks, 0: Snapshot(bank_0)})
        self.kernel, self.launch = kernel, launch
        self.effects: dict[int, Effect] = {}
        self.guesses: dict[str, set[int]] = defaultdict(set)  # branches, by what decides them

    def decode(self, i: Instruction) -> Effect:
        if i.opcode in CANNOT_BE_WALKED:
            raise CountError(f"{self.kernel.name} has {i}, which cannot be followed")
        try:
            if i.opcode in WITHOUT_EFFECT:
                return Effect()
            if i.operation in ("LDC", "LDG", "LDS", "LDL"):
                return self.memory.load(i)
            if i.opcode in ("ATOM", "ATOMG"):
                return unknown_result(atomic_destinations(i), ATOMIC)
            if i.opcode in ("STS", "STL", "ATOMS"):
                return self.memory.store(i)
            for table in integers.OPERATIONS, reals.OPERATIONS, across.OPERATIONS:
                if i.operation in table:
                    return table[i.operation](i)
        except NotModelled:
            if i.opcode in ("STS", "STL", "ATOMS"):
                raise CountError(f"{self.kernel.name} has {i}, which cannot be followed") from None
        return unknown_result(possible_destinations(i), Unknown(f"the unmodelled {i}"))


def possible_destinations(i: Instruction) -> list[str]:
    """The first register, and the predicates next to it."""
    width = 4 if "128" in i.modifiers else 2 if "64" in i.name or "WIDE" in i.name else 1
    registers = [text for text in i.operands[:2] if is_register(text)][:1]
    predicates = [text for text in i.operands[:3] if is_predicate(text) and text[0] != "!"]
    return predicates + [name for first in registers for name in consecutive(first, width)]


class Warp:
    def __init__(self, block: Block, number: int) -> None:
        self.block, self.code = block, block.kernel.code
        self.alive = ALL_LANES >> max(0, WARP * (number + 1) - block.kernel.threads)
        self.ready = [(0, self.alive)]  # groups of lanes: the next instruction, and the mask
        self.waiting: dict[int, int] = defaultdict(int)  # lanes, by the instruction that holds them
        self.expected: dict[str, int] = {}  # the lanes that each BSYNC waits for
        self.issued: list[int] = []
        zero = "SR_TID.Y SR_TID.Z SR_CTAID.Y SR_CTAID.Z SR_CgaCtaId".split()
        self.registers = Registers(dict.fromkeys(zero, same(0)))
        self.registers["SR_CTAID.X"] = same(block.launch.block)
        self.registers["SR_TID.X"] = tuple(range(WARP * number, WARP * (number + 1)))
        self.registers["SR_LANEID"] = tuple(range(WARP))
        self.registers["SR_LTMASK"] = tuple((1 << lane) - 1 for lane in range(WARP))

    def run_to_barrier(self) -> int | None:
        """Returns the barrier's address, or None at the end of the kernel."""
        self.issued = []
        while self.ready or self.reunite():
            self.run_group(*self.ready.pop())
        barriers, self.waiting = self.waiting, defaultdict(int)
        self.ready = [(index + 1, mask) for index, mask in barriers.items()]
        self.issued += barriers
        return self.code[min(barriers)].address if barriers else None

    def reunite(self) -> bool:
        """Lets one waiting group go on: if possible, one whose lanes have all arrived."""

        def lacks_lanes(index: int) -> bool:
            expected = self.expected.get(next(iter(self.code[index].operands), ""), ALL_LANES)
            return bool(expected & self.alive & ~self.waiting[index])

        places = [index for index in self.waiting if self.code[index].opcode != "BAR"]
        if places:
            index = min(places, key=lambda index: (lacks_lanes(index), index))
            self.ready.append((index + 1, self.waiting.pop(index)))
            self.issued.append(index)
        return bool(places)

    def run_group(self, index: int, mask: int) -> None:
        code, effects, registers = self.code, self.block.effects, self.registers
        if len(self.issued) > MOST_INSTRUCTIONS:
            guesses = "; ".join(self.block.guesses) or "nothing unknown"
            raise CountError(
                f"{self.block.kernel.name} does not leave a loop near {code[index].address:#x}. "
                f"Its branches depend on: {guesses}."
            )
        while code[index].opcode not in CONTROL:
            self.issued.append(index)
            i = code[index]
            effect = effects.get(index) or effects.setdefault(index, self.block.decode(i))
            if i.guard:
                self.run_guarded(i, effect, mask)
            else:
                for name, lanes in zip(effect.destinations, effect.compute(registers, mask)):
                    registers.write(name, lanes, mask)
            index += 1
        self.control(index, mask)

    def run_guarded(self, i: Instruction, effect: Effect, mask: int) -> None:
        guard = word(i.guard)(self.registers)
        true, unsure = (lanes & mask for lanes in masks_of(guard))
        if not true | unsure:
            return
        lost = same(first_unknown(guard) if unsure else None)
        if unsure and i.opcode in ("STS", "STL"):  # what it leaves in memory is unknown too
            view = Registers(self.registers)
            for name in consecutive(i.operands[-1], 4):
                view[name] = merged(view[name], lost, unsure)
            effect.compute(view, true | unsure)
            return
        for name, lanes in zip(effect.destinations, effect.compute(self.registers, true | unsure)):
            self.registers.write(name, merged(lanes, lost, unsure), true | unsure)

    def lanes_that_take(self, index: int, mask: int) -> int:
        """Those whose predicates hold. An unknown predicate counts as false, and is reported."""
        i = self.code[index]
        conditions = [text for text in [i.guard, *i.operands[:1]] if is_predicate(text)]
        if conditions and i.opcode == "BRA" and sass.skips_slow_path(self.code, index):
            return mask
        possible, unknown = mask, None
        for text in conditions:
            predicate = word(text)(self.registers)
            true, unsure = masks_of(predicate)
            if unsure & possible:
                unknown = first_unknown(across.active(predicate, unsure & possible))
            mask, possible = mask & true, possible & (true | unsure)
        if unknown is not None and possible != mask:
            self.block.guesses[unknown.origin].add(i.address)
        return mask

    def control(self, index: int, mask: int) -> None:
        i = self.code[index]
        taken = self.lanes_that_take(index, mask)
        if "DIV" in i.modifiers:  # BRA.DIV leads to code for a warp whose lanes are apart
            taken = 0
        if i.opcode == "BAR" and ("ARV" in i.modifiers or i.operands[0] != "0x0"):
            raise CountError(f"{self.block.kernel.name} has a named barrier, {i}")
        if taken and i.opcode in ("BAR", "BSYNC", "WARPSYNC"):
            self.waiting[index] |= taken  # it is counted when they go on together
        else:
            self.issued.append(index)
        if i.opcode == "BSSY":
            self.expected[i.operands[0]], taken = mask, 0
        elif i.opcode == "BREAK":
            self.expected[i.operands[-1]] &= ~taken
            taken = 0
        elif i.opcode == "EXIT":
            self.alive &= ~taken
        elif taken and i.opcode in ("BRA", "CALL") and i.operands[-1].startswith("0x"):
            self.ready.append((i.target, taken))
        elif taken and i.opcode in ("BRA", "CALL", "BRX", "RET"):
            self.ready += self.computed_targets(i, taken).items()
        if mask & ~taken:
            self.ready.append((index + 1, mask & ~taken))

    def computed_targets(self, i: Instruction, mask: int) -> dict[int, int]:
        """The groups after a return, or a jump through a table."""
        offsets = self.registers[i.operands[0]]
        if (
            i.opcode not in ("BRX", "RET")
            or first_unknown(across.active(offsets, mask)) is not None
        ):
            raise CountError(f"{self.block.kernel.name} has {i}, whose target is unknown")
        base = int(i.operands[1], 16) + (i.address + INSTRUCTION_BYTES) * (i.opcode == "BRX")
        groups: dict[int, int] = defaultdict(int)
        for lane in lanes_in(mask):
            groups[(base + signed(offsets[lane])) // INSTRUCTION_BYTES] |= 1 << lane
        return groups


def walk(kernel: Kernel, launch: Launch) -> Counts:
    block = Block(kernel, launch)
    warps = [Warp(block, number) for number in range(-(-kernel.threads // WARP))]
    intervals: dict[str, Interval] = defaultdict(Interval)
    for _ in range(MOST_INSTRUCTIONS // 10):
        barriers = [at for at in [warp.run_to_barrier() for warp in warps] if at is not None]
        interval = intervals[f"{barriers[0]:#x}" if barriers else "end"]
        interval.times += 1
        for number, warp in enumerate(warps):
            interval.issued.update(warp.issued)
            interval.by_warp[number] += len(warp.issued)
        if not barriers:
            return Counts(dict(intervals), caveats(block, intervals))
    raise CountError(
        f"{kernel.name} does not end. Unknown: {'; '.join(block.guesses) or 'nothing'}"
    )


def caveats(block: Block, intervals: dict[str, Interval]) -> list[str]:
    found = [
        f"{origin} would decide {len(places)} branch{'es' * (len(places) > 1)}, counted as not "
        f"taken (first at {min(places):#x})"
        for origin, places in block.guesses.items()
    ]
    issued = [block.kernel.code[n] for interval in intervals.values() for n in interval.issued]
    if sass.has_compare_and_swap_loop(issued):
        found.append("each compare-and-swap loop counted as one try")
    if not block.launch.is_full:
        found.append(f"its largest tile has only {block.launch.nx} x {block.launch.ny} cells")
    if not block.launch.is_open:
        found.append("every tile has land near it")
    return found
