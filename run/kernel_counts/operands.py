"""Turns the text of an operand into a function that reads it from a warp's registers."""

from __future__ import annotations

import re
import struct
from functools import cache
from operator import itemgetter, neg
from typing import Callable

from .lanes import WORD, Lanes, Registers, Value, in_each_lane, same

Source = Callable[[Registers], Lanes]


class NotModelled(Exception):
    """An instruction, or a form of one, whose result is not worked out."""


def is_predicate(text: str) -> bool:
    return bool(re.fullmatch(r"!?U?P[T\d]", text))


def is_register(text: str) -> bool:
    return bool(re.fullmatch(r"U?R(Z|\d+)", text))


def consecutive(register: str, count: int) -> list[str]:
    """The registers of a value that takes `count` words."""
    numbered = re.fullmatch(r"(U?R)(\d+)", register)
    return [f"{numbered[1]}{int(numbered[2]) + n}" if numbered else register for n in range(count)]


def signed(value: int, bits: int = 32) -> int:
    sign = 1 << bits - 1
    return (value & 2 * sign - 1 ^ sign) - sign


def join_words(low: int, high: int) -> int:
    return low | high << 32


def bits_of(number: float, form: str) -> int:
    """The bits of a float, if `form` is "f", or of a double, if it is "d"."""
    return int.from_bytes(struct.pack("<" + form, number), "little")


def as_float(bits: int) -> float:
    return struct.unpack("<f", (bits & WORD).to_bytes(4, "little"))[0]


def as_double(bits: int) -> float:
    return struct.unpack("<d", (bits + 0).to_bytes(8, "little"))[0]


def constant(value: Value) -> Source:
    lanes = same(value)
    return lambda registers: lanes


def mapped(function: Callable[..., Value], *sources: Source) -> Source:
    return lambda registers: in_each_lane(function, *[source(registers) for source in sources])


def inverted(value: int) -> int:
    return value ^ WORD


def negated(value: int) -> int:
    """Minus zero has 33 bits, which gives a subtraction the right carry."""
    return (value ^ WORD) + 1


def logical_not(value: int) -> int:
    return value ^ 1


@cache
def word(text: str) -> Source:
    """A 32-bit operand or a predicate."""
    if re.fullmatch(r"-?0x[0-9a-f]+", text):
        return constant(int(text, 16) & WORD)
    if text in ("RZ", "URZ", "SRZ", "PT", "UPT"):
        return constant(int(text.endswith("T")))
    if text[0] in "-~!":
        return mapped({"-": negated, "~": inverted, "!": logical_not}[text[0]], word(text[1:]))
    if is_register(text) or is_predicate(text):
        return itemgetter(text)
    raise NotModelled


def wide(text: str) -> Source:
    """A 64-bit operand."""
    if text.startswith("-"):
        return mapped(neg, wide(text[1:]))
    if not is_register(text):
        raise NotModelled
    return mapped(join_words, *map(word, consecutive(text, 2)))


def real(text: str, double: bool) -> Source:
    """A floating-point operand."""
    if re.fullmatch(r"[-+]?(\d[\d.e+-]*|INF|QNAN)", text):
        return constant(float(text.replace("QNAN", "nan")))
    if text.startswith("-"):
        return mapped(neg, real(text[1:], double))
    if text.startswith("|"):
        return mapped(abs, real(text.strip("|"), double))
    return mapped(as_double, wide(text)) if double else mapped(as_float, word(text))


def address(text: str) -> Source:
    """The sum in an operand's last brackets, such as `desc[UR6][R8.64+0x4]`."""
    terms = text[text.rindex("[") + 1 : -1].split("+")
    offset = sum(int(term, 16) for term in terms if "0x" in term)
    registers = [term for term in terms if "0x" not in term]
    sources = [wide(name[:-3]) if name.endswith(".64") else word(name) for name in registers]
    limit = (1 << 64) - 1 if ".64" in text else WORD
    return mapped(lambda *parts: sum(parts, offset) & limit, *sources)
