"""The values of a register in the 32 lanes of a warp. Each is a number or an Unknown."""

from __future__ import annotations

import itertools
import operator
from dataclasses import dataclass, field
from functools import cache, lru_cache, reduce
from typing import Any, Callable

WARP = 32
ALL_LANES = WORD = 0xFFFFFFFF

Value = Any  # a number or an Unknown
Lanes = tuple[Value, ...]


class Unknown:
    """A value that is not followed. Any use of it as a number raises TypeError.

    Some of its bits may be known: it has all those of `least`, and only those of `most`.
    """

    def __init__(self, origin: str, least: int = 0, most: int = WORD) -> None:
        self.origin, self.least, self.most = origin, least, most

    def __bool__(self) -> bool:
        raise TypeError(self.origin)


COMPUTED = Unknown("floating-point results")
UNSET = Unknown("a value that was never set")


def same(value: Value) -> Lanes:
    return (value,) * WARP


shared_unknown = cache(Unknown)  # equal values are one object, so that the caches below find them


def first_unknown(values: Lanes) -> Unknown | None:
    """What a result is if it depends on these values, and one of them is unknown."""
    return next((shared_unknown(v.origin) for v in values if isinstance(v, Unknown)), None)


def bit_by_bit(function: Callable[..., int]) -> Callable[..., Value]:
    """For logic: a bit of the result is known if no unknown bit changes it.

    The compiler keeps predicates in single bits of a register whose other bits it never sets.
    """

    def result(*values: Value) -> Value:
        unknown = first_unknown(values)
        if unknown is None:
            return function(*values)
        choices = [(v.least, v.most) if isinstance(v, Unknown) else (v,) for v in values]
        results = [function(*choice) for choice in itertools.product(*choices)]
        least, most = reduce(operator.and_, results), reduce(operator.or_, results)
        return least if least == most else shared_unknown(unknown.origin, least, most)

    return result


def in_one_lane(function: Callable[..., Value], arguments: Lanes) -> Value:
    try:
        return function(*arguments)
    except TypeError:
        unknown = first_unknown(arguments)
        if unknown is None:
            raise
        return unknown


# Most of a kernel's work is the same in each warp or at each level, so the cache saves most of it.
@lru_cache(maxsize=1 << 16)
def in_each_lane(function: Callable[..., Value], *arguments: Lanes) -> Lanes:
    if all(lanes.count(lanes[0]) == WARP for lanes in arguments):
        return same(in_one_lane(function, tuple(lanes[0] for lanes in arguments)))
    try:
        return tuple(map(function, *arguments))
    except TypeError:
        rows = list(zip(*arguments))
        results = {row: in_one_lane(function, row) for row in set(rows)}
        return tuple(map(results.__getitem__, rows))


@cache
def lanes_in(mask: int) -> tuple[int, ...]:
    return tuple(lane for lane in range(WARP) if mask >> lane & 1)


@lru_cache(maxsize=1 << 12)
def masks_of(predicate: Lanes) -> tuple[int, int]:
    """The lanes in which a predicate is true, and those in which it is unknown."""
    true = sum(1 << lane for lane, value in enumerate(predicate) if value == 1)
    false = sum(1 << lane for lane, value in enumerate(predicate) if value == 0)
    return true, ALL_LANES & ~(true | false)


@lru_cache(maxsize=1 << 14)
def merged(old: Lanes, new: Lanes, mask: int) -> Lanes:
    return tuple(new[lane] if mask >> lane & 1 else old[lane] for lane in range(WARP))


class Registers(dict[str, Lanes]):
    """A warp's registers and predicates, by their names in SASS."""

    def __missing__(self, name: str) -> Lanes:
        return same(UNSET)

    def write(self, name: str, lanes: Lanes, mask: int) -> None:
        whole_warp = mask == ALL_LANES or name[0] == "U"
        self[name] = lanes if whole_warp else merged(self[name], lanes, mask)


# What an instruction does: from the registers and the active lanes, a value for each destination.
Compute = Callable[[Registers, int], list[Lanes]]


@dataclass
class Effect:
    destinations: list[str] = field(default_factory=list)
    compute: Compute = lambda registers, mask: []


def unknown_result(destinations: list[str], unknown: Unknown) -> Effect:
    results = [same(unknown)] * len(destinations)
    return Effect(destinations, lambda registers, mask: results)
