"""Parses SASS, NVIDIA's machine code, as cuobjdump prints it."""

from __future__ import annotations

import re
from dataclasses import dataclass

INSTRUCTION_BYTES = 16
LINE = re.compile(r"^\s+/\*([0-9a-f]{4,})\*/\s+(?:@(\S+)\s+)?([\w.]+)\s*(.*?)\s*;", re.MULTILINE)

FP64 = {"DADD", "DMUL", "DFMA", "DSETP"}
# Integer arithmetic, logic, moves, and loads of arguments. HFMA2 is a move of a constant.
INDEX = {
    *"IMAD IADD3 IABS IMNMX ISETP LEA LOP3 PLOP3 SHF SEL PRMT POPC FLO BREV BMSK SGXT".split(),
    *"VIADD VIMNMX VIMNMX3 VIADDMNMX MOV HFMA2 CS2R S2R S2UR R2UR P2R R2P LDC".split(),
}


@dataclass
class Instruction:
    """Such as `@!P0 ISETP.GE.AND P1, PT, R2, 0x20, PT`."""

    address: int
    guard: str  # the predicate after the @, or ""
    opcode: str
    modifiers: list[str]
    operands: list[str]

    @property
    def name(self) -> str:
        return ".".join([self.opcode, *self.modifiers])

    @property
    def operation(self) -> str:
        """The opcode, less the U of an instruction that works once for the whole warp."""
        return self.opcode.removeprefix("U")

    @property
    def is_index_work(self) -> bool:
        return self.opcode in INDEX or self.opcode.startswith("U")

    @property
    def target(self) -> int:
        """Where a branch or a call goes, as an index into the code."""
        return int(self.operands[-1], 16) // INSTRUCTION_BYTES

    def __str__(self) -> str:
        return f"{self.name} at {self.address:#x}"


def parse(listing: str) -> dict[str, list[Instruction]]:
    """The code of each function, by its symbol."""
    parts = re.split(r"Function : (\S+)", listing)[1:]
    return {
        symbol: [parse_line(*fields) for fields in LINE.findall(text)]
        for symbol, text in zip(parts[::2], parts[1::2])
    }


def parse_line(address: str, guard: str, name: str, operands: str) -> Instruction:
    opcode, *modifiers = name.split(".")
    words = re.findall(r"[^,\s]+", re.sub(r'\.reuse|\(\*".*', "", operands))
    return Instruction(int(address, 16), guard, opcode, modifiers, words)


def has_compare_and_swap_loop(code: list[Instruction]) -> bool:
    return any(instruction.name.startswith("ATOMS.CAST.SPIN") for instruction in code)


def skips_slow_path(code: list[Instruction], index: int) -> bool:
    """Whether this branch jumps over the call that a division or a root makes for odd numbers."""
    skipped = code[index + 1 : code[index].target]
    calls = [instruction for instruction in skipped if instruction.opcode == "CALL"]
    if len(calls) != 1 or len(skipped) > 24 or any(i.opcode == "BRA" for i in skipped):
        return False
    opcodes = set()
    for instruction in code[calls[0].target :]:
        if instruction.opcode == "RET" and not instruction.guard:
            break
        opcodes.add(instruction.opcode)
    return "MUFU" in opcodes and bool(opcodes & {"DFMA", "FFMA"})
