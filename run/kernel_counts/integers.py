"""What integer and predicate instructions compute within a lane."""

from __future__ import annotations

import itertools
import math
import operator
from functools import cache
from typing import Callable

from .lanes import WORD, Effect, Unknown, Value, bit_by_bit, first_unknown
from .operands import (
    NotModelled,
    Source,
    consecutive,
    constant,
    is_predicate,
    mapped,
    signed,
    wide,
    word,
)
from .sass import Instruction

COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
    "EQ": lambda a, b: a <= b <= a,  # == would accept an Unknown
    "NE": lambda a, b: a < b or a > b,
    "NAN": lambda a, b: math.isnan(a) or math.isnan(b),
}


def assign(destinations: list[str], *sources: Source) -> Effect:
    used = sources[: len(destinations)]
    return Effect(destinations, lambda registers, mask: [source(registers) for source in used])


def simple(i: Instruction, function: Callable[..., Value]) -> Effect:
    """The first operand is a function of the others."""
    return assign(i.operands[:1], mapped(function, *map(word, i.operands[1:])))


def low_word(value: int) -> int:
    return value & WORD


def signed_word(value: int) -> int:
    return signed(value)


def high_word(value: int) -> int:
    return value >> 32 & WORD


def assign_wide(destination: str, value: Source) -> Effect:
    return assign(consecutive(destination, 2), mapped(low_word, value), mapped(high_word, value))


def as_integer(i: Instruction) -> Callable[[int], int]:
    return low_word if "U32" in i.modifiers else signed_word


def split_operands(i: Instruction) -> tuple[list[str], list[str], list[Source]]:
    """Of an addition: the result and its carries out, the terms, and the carries in."""
    carries = list(itertools.takewhile(is_predicate, i.operands[1:]))
    rest = i.operands[1 + len(carries) :]
    terms = [text for text in rest if not is_predicate(text)]
    return [i.operands[0], *carries], terms, [word(text) for text in rest if is_predicate(text)]


def total(*terms: int) -> int:
    return sum(terms)


def assign_sum(destinations: list[str], *terms: Source) -> Effect:
    if len(destinations) == 1:
        return assign(destinations, mapped(lambda *values: sum(values) & WORD, *terms))
    full = mapped(total, *terms)
    carries = mapped(lambda x: int(x >> 32 > 0), full), mapped(lambda x: int(x >> 33 > 0), full)
    return assign(destinations, mapped(low_word, full), *carries)


def add(i: Instruction) -> Effect:
    destinations, terms, carries = split_operands(i)
    return assign_sum(destinations, *map(word, terms), *carries)


def multiply_add(i: Instruction) -> Effect:
    destinations, (a, b, c), carries = split_operands(i)
    is_wide = bool({"WIDE", "HI"} & set(i.modifiers))
    if len(destinations) > 1 and not (is_wide and "U32" in i.modifiers):
        raise NotModelled
    if not is_wide:
        if a == b == "RZ" and c[0] != "-" and not carries:
            return assign(destinations, word(c))
        return simple(i, lambda x, y, *terms: sum(terms, x * y) & WORD)
    integer = as_integer(i)
    terms = word(a), word(b), wide(c), *carries
    full = mapped(lambda x, y, *rest: sum(rest, integer(x) * integer(y)), *terms)
    high, carry = mapped(high_word, full), mapped(lambda x: x >> 64 & 1, full)
    if "HI" in i.modifiers:
        return assign(destinations, high, carry)
    pair = consecutive(destinations[0], 2)
    return assign(pair + destinations[1:], mapped(low_word, full), high, carry)


def shift_add(i: Instruction) -> Effect:
    destinations, (a, b, *high, shift), carries = split_operands(i)
    bits, sign = int(shift, 16), -1 if a[0] == "-" else 1
    if "HI" in i.modifiers and sign < 0 or len(destinations) > 1 and sign < 0:
        raise NotModelled
    if "SX32" in i.modifiers:
        shifted = mapped(lambda x: high_word(signed(x) << bits), word(a))
    elif "HI" in i.modifiers:
        shifted = mapped(lambda x, y: high_word((x | y << 32) << bits), word(a), word(high[0]))
    else:
        shifted = mapped(lambda x: x << bits & WORD, word(a))
    return assign_sum(destinations, shifted, word(b), *carries)


def funnel_shift(i: Instruction) -> Effect:
    width = 64 if {"U64", "S64"} & set(i.modifiers) else 32
    extend = signed_word if {"S32", "S64"} & set(i.modifiers) else low_word
    shift = operator.lshift if "L" in i.modifiers else operator.rshift
    part = high_word if "HI" in i.modifiers else low_word
    wraps = "W" in i.modifiers

    def shifted(low: int, bits: int, high: int) -> int:
        return part(shift(low | extend(high) << 32, bits % width if wraps else min(bits, width)))

    return simple(i, shifted)


@cache
def truth_table(table: int) -> Callable[[int, int, int], int]:
    rows = [row for row in range(8) if table >> row & 1]

    def look_up(a: int, b: int, c: int) -> int:
        result = 0
        for row in rows:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
        return result & WORD

    return look_up


def logic(i: Instruction) -> Effect:
    *destinations, a, b, c, table, extra = i.operands
    if extra not in ("!PT", "!UPT"):
        raise NotModelled
    result = mapped(bit_by_bit(truth_table(int(table, 16))), word(a), word(b), word(c))
    return assign(destinations[::-1], result, mapped(is_not_zero, result))


def is_not_zero(value: Value) -> Value:
    if isinstance(value, Unknown):
        return 1 if value.least else first_unknown((value,))
    return int(value > 0)


def on_predicates(function: Callable[..., int]) -> Callable[..., Value]:
    return bit_by_bit(lambda *values: function(*values) & 1)


def predicate_logic(i: Instruction) -> Effect:
    sources = [word(text) for text in i.operands[2:5]]
    tables = [on_predicates(truth_table(int(text, 16))) for text in i.operands[5:]]
    return assign(i.operands[:2], *(mapped(table, *sources) for table in tables))


JOINS = {
    name: (on_predicates(join), on_predicates(lambda a, b, join=join: join(1 - a, b)))
    for name, join in [("AND", operator.and_), ("OR", operator.or_), ("XOR", operator.xor)]
}


def assign_comparison(i: Instruction, holds: Source) -> Effect:
    joins = next(JOINS[name] for name in i.modifiers if name in JOINS)
    destinations = i.operands[: 1 if i.operands[1].endswith("T") else 2]
    return assign(destinations, *(mapped(join, holds, word(i.operands[4])) for join in joins))


def compare_integers(i: Instruction) -> Effect:
    compare, integer = COMPARISONS[i.modifiers[0]], as_integer(i)

    def holds(a: int, b: int, *of_low_words: int) -> int:
        if of_low_words and a - b == 0:
            return of_low_words[0]
        return int(compare(integer(a), integer(b)))

    return assign_comparison(i, mapped(holds, *map(word, i.operands[2:4] + i.operands[5:])))


def minimum_or_maximum(i: Instruction) -> Effect:
    if set(i.modifiers) - {"U32"}:
        raise NotModelled
    integer, adds = as_integer(i), i.opcode == "VIADDMNMX"

    def extreme(*values: int) -> int:
        numbers = (values[0] + values[1], values[2]) if adds else values[:-1]
        return (min if values[-1] else max)(map(integer, numbers)) & WORD

    return simple(i, extreme)


def choose(a: Value, b: Value, condition: int) -> Value:
    return a if a is b or condition else b


def permute_bytes(low: int, selector: int, high: int) -> int:
    result = 0
    for place in range(4):
        choice = selector >> 4 * place
        byte = (low | high << 32) >> 8 * (choice & 7) & 255
        result |= (255 * (byte >> 7) if choice & 8 else byte) << 8 * place
    return result


def find_leading_one(i: Instruction) -> Effect:
    if "U32" not in i.modifiers or len(i.operands) > 2:
        raise NotModelled
    if "SH" in i.modifiers:
        return simple(i, lambda x: 32 - x.bit_length() if x else WORD)
    return simple(i, lambda x: x.bit_length() - 1 if x else WORD)


def predicates_to_register(i: Instruction) -> Effect:
    """The compiler keeps predicates in a register when it runs out of them."""
    destination, _, base, mask = i.operands
    shift = 8 * int(i.modifiers[0][1]) if i.modifiers else 0
    places = [n for n in range(7) if int(mask, 16) >> n & 1]

    def packed(old: int, *bits: int) -> int:
        new = sum((bit & 1) << place for bit, place in zip(bits, places))
        return old & ~(int(mask, 16) << shift) | new << shift

    sources = word(base), *(word(f"P{n}") for n in places)
    return assign([destination], mapped(bit_by_bit(packed), *sources))


def register_to_predicates(i: Instruction) -> Effect:
    register, _, byte = i.operands[1].partition(".B")
    places = [n for n in range(7) if int(i.operands[2], 16) >> n & 1]
    shifts = [constant(8 * int(byte or 0) + n) for n in places]
    bits = [mapped(on_predicates(operator.rshift), word(register), shift) for shift in shifts]
    return assign([f"P{n}" for n in places], *bits)


OPERATIONS: dict[str, Callable[[Instruction], Effect]] = {
    "MOV": lambda i: assign(i.operands[:1], word(i.operands[1])),
    "CS2R": lambda i: assign(
        consecutive(i.operands[0], 1 if i.modifiers else 2), *[word(i.operands[1])] * 2
    ),
    "IADD3": add,
    "VIADD": add,
    "IMAD": multiply_add,
    "LEA": shift_add,
    "SHF": funnel_shift,
    "IABS": lambda i: simple(i, lambda x: abs(signed(x))),
    "POPC": lambda i: simple(i, lambda x: bin(x).count("1")),
    "BREV": lambda i: simple(i, lambda x: int(f"{x:032b}"[::-1], 2)),
    "FLO": find_leading_one,
    "PRMT": lambda i: simple(i, permute_bytes),
    "LOP3": logic,
    "PLOP3": predicate_logic,
    "P2R": predicates_to_register,
    "R2P": register_to_predicates,
    "SEL": lambda i: simple(i, choose),
    "ISETP": compare_integers,
    **dict.fromkeys(["IMNMX", "VIMNMX", "VIMNMX3", "VIADDMNMX"], minimum_or_maximum),
}
