"""The summary page's tables of what the vendors measured: problems, variation and machines."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from .audit import Audit, Fields, Submission
from .markup import (
    MISSING,
    Html,
    bar,
    count,
    exact,
    join,
    key,
    lines,
    number,
    percent,
    product,
    quoted,
    ratio,
    table,
    tag,
    thousands,
    with_unit,
)

RATE = "measured_cell_steps_per_second"
PURPOSES = {
    "bench-eddies": "Memory bandwidth and arithmetic",
    "bench-coast": "The full physics, with land and ten tracers",
    "bench-solver": "The network’s latency, and global sums",
    "bench-network": "The network’s bandwidth",
    "bench-pressure": "A 3-D solver: memory, messages and global sums",
}


def section(anchor: str, heading: str, about: str, *content: str) -> Html:
    return tag("section", tag("h2", heading), tag("p.about", about), *content, id=anchor)


def name_of(one: Submission, most: int = 60) -> Html:
    name = quoted(one.part("machine").text("name"), most) or quoted(one.text("file"), most, "ltr")
    return join([tag("span.tag", one.tag), "\u00a0", name])


def date_of(report: Fields) -> Html:
    return quoted(re.sub(r"^([\d-]{10})T(\d\d:\d\d):\d\dZ$", r"\1 \2 UTC", report.text("date")), 40)


def bodies(audit: Audit, cells: Callable[[Submission], list[Html]], name: int = 36) -> list[Html]:
    """A row for each submission. Each rejected row is marked, since a page may end anywhere."""

    def row(one: Submission) -> Html:
        mark = "" if one.accepted else tag("span.claim", "Rejected: claims only")
        return tag("tr", tag("th", name_of(one, name), mark, scope="row"), *cells(one))

    groups = {"tbody": audit.accepted, "tbody.rejected": audit.rejected}
    return [tag(element, *map(row, group)) for element, group in groups.items() if group]


# Problems


def energy(result: Fields) -> str:
    joules = result.number("joules")
    if joules is None:
        return tag("small", "not measured")
    steps = product(result.number("rounds"), result.number("steps"))
    watts = ratio(joules, product(steps, result.number("seconds_per_step")))
    source = quoted(result.text("joules_source"), 60) or "no source given"
    each = ratio(joules, product(steps, result.number("cells")))
    return lines(join([with_unit(each, "J"), with_unit(watts, "W")], ", "), source)


def reference_of(problem: Fields) -> float | None:
    """A reference of 1 is the default, and a rate against it would only repeat the rate."""
    return None if problem.number("reference") == 1 else problem.number("reference")


def result_cells(problem: Fields, end: float, one: Submission) -> list[Html]:
    result = one.result(problem)
    if result is None:
        return [tag("td.absent", "Not in the report", colspan=7)]
    rate, share = result.number(RATE), result.number("memory_share")
    floor = problem.number("min_score")
    marks = {"floor": floor, "reference": reference_of(problem)}
    below = rate is not None and floor is not None and rate < floor
    memory = "" if share is None else join([percent(share), " of memory"])
    return [
        tag("td", bar(rate, end, marks) if one.accepted else ""),
        tag("td.number.strong", number(rate, 3, thousands(end) if end >= 1e6 else None)),
        tag("td.number", number(ratio(rate, marks["reference"]))),
        tag("td.number", lines(number(ratio(rate, floor)), tag("b", "below") if below else "")),
        tag("td.number", number(result.number("simulated_years_per_day"))),
        tag("td.number", lines(number(result.number("cells")), memory)),
        tag("td.number", energy(result)),
    ]


def problem_table(audit: Audit, problem: Fields) -> Html:
    marks = {"floor": problem.number("min_score"), "reference": reference_of(problem)}
    # A claim has no bar, so a false one cannot shrink the bars of the others.
    rates = [result.number(RATE) for one in audit.accepted if (result := one.result(problem))]
    end = max((value for value in [*rates, *marks.values()] if value), default=0)
    legend = [
        join([key(name) if audit.accepted else "", f"{name} ", exact(value)])
        for name, value in marks.items()
        if value
    ]
    name = problem.text("problem")
    columns = [
        ("Submission", 19, "th"),
        ("", 11, "th"),
        ("Cell-steps a second", 12, "th.number"),
        ("Rate ÷ reference", 10, "th.number"),
        ("Rate ÷ floor", 7, "th.number"),
        ("Simulated years a day", 11, "th.number"),
        ("Cells", 13, "th.number"),
        ("Energy a cell-step, and mean power", 17, "th.number"),
    ]
    return tag(
        "div.problem",
        tag(
            "h3",
            quoted(name, 60),
            tag("small", PURPOSES.get(name, "")),
            tag("small.legend", join(legend, "\u2003")),
        ),
        table(columns, *bodies(audit, partial(result_cells, problem, end))),
    )


def problems(audit: Audit) -> Html:
    about = (
        "The simulated years in one day of computing fall as the grid grows, so compare them only "
        "between runs with equal cells. Under each energy is its source. Different sources cover "
        "different parts of a machine, so compare only energies from the same source. A dash "
        f"({MISSING}) means that there is no figure."
    )
    tables = (problem_table(audit, problem) for problem in audit.problems)
    return section("problems", "Each problem", about, *tables)


# Variation


def variation_cell(result: Fields | None) -> Html:
    if result is None:
        return tag("td.number", MISSING)
    rounds, times = result.number("rounds"), result.part("round_seconds")
    if rounds == 1:
        return tag("td.number", lines(MISSING, "only 1 round"))
    low, high, deviation = (
        ratio(times.number(name), times.number("mean")) for name in ("min", "max", "deviation")
    )
    extremes = ""
    if low is not None and high is not None:
        extremes = join([percent(low - 1, 1, "+"), " to ", percent(high - 1, 1, "+")])
    duration = result.number("duration")
    seconds = "" if duration is None else join([number(duration), "\u00a0s"])
    length = join([count(rounds, "round"), seconds], ", ")
    return tag("td.number", lines(tag("b", percent(deviation, 1)), extremes, length))


def variation(audit: Audit) -> Html:
    about = (
        "Each problem runs in rounds that do the same work, so a steady machine takes the same "
        "time for each. The first figure is the standard deviation of a round’s time, as a share "
        "of its mean. Lower is steadier. Under it are the fastest and the slowest round against "
        "the mean, and the length of the run."
    )
    width = 80 // max(1, len(audit.problems))
    columns = [("Submission", 20, "th")]
    columns += [(quoted(one.text("problem"), 60), width, "th.number") for one in audit.problems]
    rows = bodies(audit, lambda one: [variation_cell(one.result(p)) for p in audit.problems])
    return section("variation", "Variation between rounds", about, table(columns, *rows))


# Machines


def gibibytes(size: float | None) -> str:
    return join([number(size / 2**30), "\u00a0GiB"]) if size else ""


def machine_cells(one: Submission) -> list[Html]:
    machine, build = one.part("machine"), one.part("build")

    def facts(*pairs: tuple[str, str]) -> Html:
        given = [join([tag("dt", name), tag("dd", value)]) for name, value in pairs if value]
        return tag("td", tag("dl", *given) if given else MISSING)

    def listed(*parts: str) -> Html:
        return join(parts, ", ")

    threads = count(one.number("threads"), "thread")
    job = listed(
        count(one.number("nodes"), "node"),
        count(one.number("gpus") or None, "GPU"),
        join([count(one.number("ranks"), "rank"), threads], " of "),
    )
    node = listed(count(machine.number("cores"), "core"), gibibytes(machine.number("memory")))
    gpu = listed(quoted(machine.text("gpu"), 200), gibibytes(machine.number("gpu_memory")))
    unlike = machine.flag("uniform") is False
    hardware = facts(
        ("Job", job),
        ("CPU", quoted(machine.text("cpu"), 200)),
        ("Node", node),
        ("GPU", gpu),
        ("Network", quoted(", ".join(machine.texts("adapters")), 400, "ltr")),
        ("Note", tag("b", "The nodes are not all alike") if unlike else ""),
        ("Date", date_of(one)),
    )
    software = facts(
        ("Label", quoted(machine.text("label"), 20)),
        ("Source", listed(quoted(build.text("version"), 20), quoted(build.text("commit"), 48))),
        ("Back end", quoted(one.text("backend"), 20)),
        ("Compiler", quoted(build.text("compiler"), 200)),
        ("Flags", quoted(build.text("flags"), 400, "ltr")),
        ("MPI", quoted(build.text("mpi"), 200)),
    )
    return [hardware, software]


def machines(audit: Audit) -> Html:
    about = (
        "As each report describes its machine. The vendor chooses the name and the label: base, "
        "ported or optimised. Text that ends in “…” is cut short, and is whole in the audit’s "
        "report."
    )
    columns = [("Submission", 20, "th"), ("Hardware", 46, "th"), ("Software", 34, "th")]
    rows = bodies(audit, machine_cells, name=200)
    return section("machines", "The machines", about, table(columns, *rows))
