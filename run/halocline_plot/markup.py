"""Writes text, numbers, tables and bars as HTML.

A plain `str` is always escaped when it goes into an element. Only `Html` goes in as it is.
"""

from __future__ import annotations

import html
import math
import re
import unicodedata
from collections.abc import Iterable

# Controls, marks that change the direction of text, half characters, and codes with no meaning.
UNPRINTABLE = {"Cc", "Cf", "Cs", "Co", "Cn", "Zl", "Zp"}
JOINERS = "\u200c\u200d"  # Persian and the scripts of India need these
MOST_ACCENTS = 4  # on one letter; more would grow into the lines above


class Html(str):
    """Markup that this module has made."""


def printable(text: str) -> str:
    """Shows each character that could hide or move other text as its code, such as [U+202E]."""
    shown, accents = [], 0
    for character in re.sub(r"[ \t\r\n]+", " ", text):
        category = unicodedata.category(character)
        joiner = character in JOINERS
        accents = accents + 1 if joiner or category in ("Mn", "Me") else 0
        if accents > MOST_ACCENTS or (category in UNPRINTABLE and not joiner):
            character = f"[U+{ord(character):04X}]"
        shown.append(character)
    return "".join(shown)


def join(parts: Iterable[str], between: str = "") -> Html:
    """Empty parts are left out."""

    def escaped(part: str) -> str:
        return part if isinstance(part, Html) else html.escape(printable(part))

    return Html(escaped(between).join(escaped(part) for part in parts if part))


def tag(name: str, *children: str, **attributes: object) -> Html:
    """An element. Its name may carry classes, as in "td.number.strong"."""
    name, *classes = name.split(".")
    if classes:
        attributes["class"] = " ".join(classes)
    opening = "".join(f' {key}="{html.escape(str(value))}"' for key, value in attributes.items())
    newline = "\n" * (name in ("tr", "section", "li", "p"))
    return Html(f"<{name}{opening}>{join(children)}</{name}>{newline}")


def quoted(text: str, most: int | None = None, direction: str = "auto") -> Html:
    """Text from a report, cut to `most` characters. Its direction cannot affect its neighbours."""
    text = printable(text).strip()
    if not text:
        return Html()
    cut = most is not None and len(text) > most
    return join([tag("bdi", text[:most], dir=direction), "…" * cut])


def lines(first: str, *others: str) -> Html:
    """A line, and smaller ones under it."""
    return join([first, *(tag("small", other) for other in others if other)])


# Numbers. None stands for a figure that a report does not give.

MISSING = "–"


def ratio(top: float | None, bottom: float | None) -> float | None:
    if top is None or not bottom or not math.isfinite(top / bottom):
        return None
    return top / bottom


def product(*factors: float | None) -> float | None:
    known = [factor for factor in factors if factor is not None]
    return math.prod(known) if len(known) == len(factors) else None


def power_of_ten(exponent: int) -> Html:
    return join(["10", tag("sup", str(exponent).replace("-", "−"))])


def magnitude(value: float) -> int:
    return int(f"{value:.16e}".partition("e")[2])


def thousands(value: float) -> int:
    """The multiple of three that is the exponent of a number in engineering notation."""
    return 3 * (magnitude(value) // 3)


def number(value: float | None, digits: int = 3, exponent: int | None = None) -> str:
    """At least `digits` significant digits, with a power of ten if the number is far from 1."""
    if value is None or not math.isfinite(value):
        return MISSING
    if value == 0:
        return "0"
    mantissa, _, power = f"{value:.{digits - 1}e}".partition("e")
    if exponent is None or abs(int(power) - exponent) > 3:
        exponent = 0 if -4 <= int(power) < 6 else 3 * (int(power) // 3)
    shift = int(power) - exponent
    scaled = float(mantissa) * 10**shift if exponent else value
    text = f"{scaled:,.{max(0, digits - 1 - shift)}f}".replace("-", "−")
    return tag("span.figure", text, *([" × ", power_of_ten(exponent)] if exponent else []))


def exact(value: float | None) -> str:
    """A figure that somebody chose, with all its digits and no more."""
    if value is None:
        return MISSING
    digits = f"{value:.11e}".partition("e")[0].strip("-0").replace(".", "")
    return number(value, max(1, len(digits)))


def count(value: float | None, noun: str = "") -> str:
    """With a noun, a missing count is empty, and so drops out of a list."""
    if value is None:
        return "" if noun else MISSING
    figure = f"{value:,.0f}" if abs(value) < 1e9 else number(value)
    return join([figure, noun and f"\u00a0{noun}{'s' * (value != 1)}"])


def percent(share: float | None, decimals: int = 0, sign: str = "") -> str:
    if share is None:
        return MISSING
    if abs(share) >= 1000:
        return join([number(100 * share), "%"]) if math.isfinite(100 * share) else MISSING
    return f"{100 * share:{sign}.{decimals}f}%".replace("-", "−")


def with_unit(value: float | None, unit: str) -> str:
    """With the SI prefix that suits the value, as in 35.2 nJ."""
    if value is None or not math.isfinite(value):
        return MISSING
    exponent = thousands(value)
    prefixes = dict(zip(range(-12, 13, 3), [*"pnµm", "", *"kMGT"]))
    if exponent not in prefixes:
        return join([number(value), f" {unit}"])
    return join([number(value / 10**exponent), f"\u00a0{prefixes[exponent]}{unit}"])


# Tables and bars


def table(columns: list[tuple[str, int, str]], *bodies: Html) -> Html:
    """Each column is a heading, a width in percent, and its cell, such as "th.number"."""
    headings = (
        tag(cell, heading, scope="col", style=f"width:{width}%") for heading, width, cell in columns
    )
    whole = tag("table", tag("thead", tag("tr", *headings)), *bodies)
    return tag("div.scrolls", whole)


def bar(value: float | None, end: float, marks: dict[str, float | None]) -> Html:
    """A bar on a scale from 0 to `end`, crossed by a line of each class in `marks`.

    It is SVG, because a browser leaves out backgrounds when it prints.
    """

    def position(at: float) -> str:
        return f"{min(98, max(0, 98 * (at / end))):.2f}%"

    if value is None or end <= 0:
        return Html()
    shapes = [tag("rect", y="20%", height="60%", width=position(value))]
    for name, at in marks.items():
        if at:
            shapes.append(tag(f"line.{name}", x1=position(at), x2=position(at), y1=0, y2="100%"))
    return tag("svg.bar", *shapes, **{"aria-hidden": "true"})


def key(name: str) -> Html:
    """A sample of a line that crosses the bars."""
    line = tag(f"line.{name}", x1="50%", x2="50%", y1=0, y2="100%")
    return tag("svg.key", line, **{"aria-hidden": "true"})
