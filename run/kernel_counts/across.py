"""Instructions that look across the lanes of a warp: votes, shuffles and reductions."""

from __future__ import annotations

import operator
from functools import reduce
from typing import Callable

from .lanes import (
    WARP,
    WORD,
    Effect,
    Lanes,
    Registers,
    Unknown,
    Value,
    first_unknown,
    lanes_in,
    masks_of,
    same,
)
from .operands import NotModelled, signed, word
from .sass import Instruction

REDUCTIONS: dict[str, Callable[[int, int], int]] = {
    "SUM": operator.add,
    "MIN": min,
    "MAX": max,
    "OR": operator.or_,
    "XOR": operator.xor,
}


def active(lanes: Lanes, mask: int) -> Lanes:
    return tuple(lanes[lane] for lane in lanes_in(mask))


def read_special(i: Instruction) -> Effect:
    name = i.operands[1]
    unknown = same(Unknown(f"the unmodelled {name}"))
    return Effect(i.operands[:1], lambda registers, mask: [registers.get(name, unknown)])


def first_lane(i: Instruction) -> Effect:
    if len(i.operands) != 2:
        raise NotModelled
    source = word(i.operands[1])
    return Effect(
        i.operands[:1], lambda registers, mask: [same(active(source(registers), mask)[0])]
    )


def vote(i: Instruction) -> Effect:
    """The destinations are the ballot, which may be left out, and the verdict."""
    *destinations, condition = i.operands
    source, kind = word(condition), i.modifiers[0]

    def compute(registers: Registers, mask: int) -> list[Lanes]:
        true, unsure = (lanes & mask for lanes in masks_of(source(registers)))
        false = mask & ~(true | unsure)
        settled = {"ANY": true, "ALL": false, "EQ": true and false}[kind]
        unknown = first_unknown(active(source(registers), mask))
        verdict = unknown if unsure and not settled else int(bool(settled) == (kind == "ANY"))
        return [same(unknown if unsure else true), same(verdict)][-len(destinations) :]

    return Effect(destinations, compute)


def shuffle(i: Instruction) -> Effect:
    sources, kind = [word(text) for text in i.operands[2:]], i.modifiers[0]

    def fetch(values: Lanes, lane: int, step: Value, bounds: Value) -> tuple[Value, Value]:
        unknown = first_unknown((step, bounds))
        if unknown is not None:
            return unknown, unknown
        segment, step = bounds >> 8 & 31, step & 31
        first = lane & segment
        limit = first | bounds & 31 & ~segment
        others = {"IDX": first | step & ~segment, "UP": lane - step, "DOWN": lane + step}
        other = others.get(kind, lane ^ step)
        inside = other >= limit if kind == "UP" else other <= limit
        return int(inside), values[other if inside else lane]

    def compute(registers: Registers, mask: int) -> list[Lanes]:
        values, steps, bounds = (source(registers) for source in sources)
        return list(zip(*(fetch(values, n, steps[n], bounds[n]) for n in range(WARP))))

    return Effect(i.operands[:2], compute)


def reduction(i: Instruction) -> Effect:
    source = word(i.operands[1])
    join = next((REDUCTIONS[name] for name in i.modifiers if name in REDUCTIONS), operator.and_)

    def compute(registers: Registers, mask: int) -> list[Lanes]:
        values = active(source(registers), mask)
        unknown = first_unknown(values)
        if unknown is not None:
            return [same(unknown)]
        return [same(reduce(join, map(signed, values) if "S32" in i.modifiers else values) & WORD)]

    return Effect(i.operands[:1], compute)


def match(i: Instruction) -> Effect:
    if i.modifiers != ["ANY"]:
        raise NotModelled
    source = word(i.operands[1])

    def compute(registers: Registers, mask: int) -> list[Lanes]:
        values = source(registers)
        unknown = first_unknown(active(values, mask))
        if unknown is not None:
            return [same(unknown)]
        return [tuple(sum(1 << n for n in lanes_in(mask) if values[n] == own) for own in values)]

    return Effect(i.operands[:1], compute)


OPERATIONS: dict[str, Callable[[Instruction], Effect]] = {
    "S2R": read_special,
    "S2UR": read_special,
    "R2UR": first_lane,
    "VOTE": vote,
    "VOTEU": vote,
    "SHFL": shuffle,
    "REDUX": reduction,
    "MATCH": match,
}
