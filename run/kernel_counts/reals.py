"""What floating-point instructions compute within a lane, as far as a branch may depend on it.

Arithmetic is not followed. Conversions, comparisons and the reciprocal are, because masks compare
a level with a real number, and integer division starts from a reciprocal.
"""

from __future__ import annotations

import math
import struct
from typing import Callable

from .integers import COMPARISONS, assign, assign_comparison, assign_wide, choose, low_word
from .lanes import COMPUTED, Effect, unknown_result
from .operands import (
    NotModelled,
    Source,
    as_float,
    bits_of,
    consecutive,
    constant,
    mapped,
    real,
    signed,
    wide,
    word,
)
from .sass import Instruction


def compare_reals(i: Instruction) -> Effect:
    name = i.modifiers[0]
    if name.removesuffix("U") not in COMPARISONS:
        return unknown_result(i.operands[:2], COMPUTED)
    compare = COMPARISONS[name.removesuffix("U")]

    def holds(a: float, b: float) -> int:
        return int(compare(a, b) or name.endswith("U") and COMPARISONS["NAN"](a, b))

    numbers = [real(text, double=i.opcode == "DSETP") for text in i.operands[2:4]]
    return assign_comparison(i, mapped(holds, *numbers))


def select_real(i: Instruction) -> Effect:
    def bits(text: str) -> Source:
        return word(text) if text[0] in "RU" else constant(COMPUTED)

    destination, a, b, condition = i.operands
    return assign([destination], mapped(choose, bits(a), bits(b), word(condition)))


def integer_to_real(i: Instruction) -> Effect:
    kinds = [name for name in i.modifiers if name[0] in "SU"] or ["S32"]
    bits, is_signed = int(kinds[0][1:]), kinds[0][0] == "S"
    source = wide(i.operands[1]) if bits == 64 else word(i.operands[1])
    number = mapped(lambda x: float(signed(x, bits) if is_signed else x % (1 << bits)), source)
    if "F64" in i.modifiers:
        return assign_wide(i.operands[0], mapped(lambda x: bits_of(x + 0, "d"), number))

    def rounded(x: float) -> int:
        nearest = bits_of(x + 0, "f")
        return nearest + ("RP" in i.modifiers and 0 < as_float(nearest) < x)

    return assign(i.operands[:1], mapped(rounded, number))


def real_to_integer(i: Instruction) -> Effect:
    is_wide = bool({"U64", "S64"} & set(i.modifiers))
    if "TRUNC" not in i.modifiers:
        return unknown_result(consecutive(i.operands[0], 1 + is_wide), COMPUTED)
    number = real(i.operands[1], double="F64" in i.modifiers)
    whole = mapped(lambda x: int(x) if math.isfinite(x) else COMPUTED, number)
    if is_wide:
        return assign_wide(i.operands[0], whole)
    return assign(i.operands[:1], mapped(low_word, whole))


def special_function(i: Instruction) -> Effect:
    if i.modifiers != ["RCP"]:
        return unknown_result(i.operands[:1], COMPUTED)
    number = real(i.operands[1], double=False)
    reciprocal = mapped(lambda x: bits_of(1 / x, "f") if abs(x) > 1e-38 else COMPUTED, number)
    return assign(i.operands[:1], reciprocal)


def load_two_halves(i: Instruction) -> Effect:
    """HFMA2 R0, -RZ, RZ, high, low loads a constant."""
    destination, *factors, high, low = i.operands
    if factors != ["-RZ", "RZ"] or "NAN" in high + low:
        raise NotModelled
    bits = int.from_bytes(struct.pack("<ee", float(low), float(high)), "little")
    return assign([destination], constant(bits))


def not_followed(i: Instruction) -> Effect:
    is_wide = i.opcode[0] == "D" or i.modifiers[:1] == ["F64"]
    return unknown_result(consecutive(i.operands[0], 1 + is_wide), COMPUTED)


OPERATIONS: dict[str, Callable[[Instruction], Effect]] = {
    "HFMA2": load_two_halves,
    "FSEL": select_real,
    "MUFU": special_function,
    "F2I": real_to_integer,
    "FCHK": lambda i: unknown_result(i.operands[:1], COMPUTED),
    **dict.fromkeys(["I2F", "I2FP"], integer_to_real),
    **dict.fromkeys(["DSETP", "FSETP"], compare_reals),
    **dict.fromkeys("DADD DMUL DFMA FADD FMUL FFMA FMNMX FRND F2F".split(), not_followed),
}
