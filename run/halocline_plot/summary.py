"""The page for a committee: the verdict, the ranking, the tender and what the audit found."""

from __future__ import annotations

import os
from pathlib import Path

from . import measurements
from .audit import Audit, Fields, Submission, read_audit
from .markup import (
    MISSING,
    Html,
    bar,
    count,
    exact,
    join,
    lines,
    magnitude,
    number,
    percent,
    quoted,
    ratio,
    table,
    tag,
)
from .measurements import name_of, section
from .reports import BadInput

# The browser itself then refuses any script, and any load from a file or a network.
HEAD = Html(
    '<meta charset="utf-8">\n'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
)
LIMITS = (
    "The audit checks that each accepted report has the right answers, meets the tender and "
    "agrees with itself. It cannot prove that the times are true or that they come from the "
    "machine named: times that were forged consistently show only in a run that the buyer "
    "witnesses."
)


def verdict(audit: Audit) -> Html:
    total, accepted = len(audit.submissions), len(audit.accepted)
    if total == 1:
        outcome = f"The only submission was {'accepted' if accepted else 'rejected'}."
    elif accepted in (0, total):
        which = "Both" if total == 2 else f"All {total}"
        outcome = f"{which} submissions were {'accepted' if accepted else 'rejected'}."
    else:
        outcome = (
            f"{accepted} of {total} submissions {'was' if accepted == 1 else 'were'} accepted."
        )
    first = [name_of(one) for one in audit.accepted if one.number("place") == 1]
    if total == 1 or not first:
        leader = Html()
    elif len(first) == 1:
        leader = join(["In first place: ", first[0]])
    else:
        leader = join(["These share first place: ", join(first, ", ")])
    return tag("div.verdict", tag("p.outcome", outcome), leader and tag("p", leader))


def cautions(audit: Audit) -> list[Html]:
    found = []
    if audit.tender.flag("official") is False:
        found.append("This tender does not require the run rules, so the scores are not official.")
    if len({one.part("machine").text("label") for one in audit.accepted} - {""}) > 1:
        found.append(
            "The ranking mixes different labels. Only a base result claims to come from the "
            "unchanged source."
        )
    return [tag("p.caution", tag("b", "Note. "), text) for text in found]


def score_texts(scores: list[float]) -> dict[float, str]:
    """With the same power of ten and decimals, and enough digits that only a tie looks like one."""
    best = magnitude(max(scores, default=0))
    exponent = 3 * (best // 3) if best >= 6 else None
    for digits in range(4, 18):
        kept = {score: max(3, digits - best + magnitude(score)) for score in scores}
        if len({float(f"{score:.{n - 1}e}") for score, n in kept.items()}) == len(kept):
            break
    return {score: number(score, n, exponent) for score, n in kept.items()}


def ranking_table(audit: Audit) -> Html:
    scores = [score for one in audit.accepted if (score := one.number("score")) is not None]
    places = [one.number("place") for one in audit.accepted]
    best, texts = max(scores, default=0), score_texts(scores)
    rows = []
    for one in audit.accepted:
        place, score, notes = one.number("place"), one.number("score"), len(one.texts("notes"))
        tied = place is not None and places.count(place) > 1
        cells = [
            tag("td.place", count(place), tag("span", " tie") if tied else ""),
            tag("th", lines(name_of(one), quoted(one.text("file"), 80, "ltr")), scope="row"),
            tag("td", quoted(one.part("machine").text("label"), 20) or MISSING),
            tag("td.number", count(one.number("nodes"))),
            tag("td", bar(score, best, {})),
            tag("td.number.strong", MISSING if score is None else texts[score]),
            tag("td.number", percent(ratio(score, best), 1)),
            tag("td.number", tag("a", str(notes), href=f"#{one.tag}") if notes else "0"),
        ]
        rows.append(tag("tr", *cells))
    columns = [
        ("Place", 7, "th"),
        ("Submission", 28, "th"),
        ("Label", 10, "th"),
        ("Nodes", 8, "th.number"),
        ("", 15, "th"),
        ("Score", 15, "th.number"),
        ("Of the best", 10, "th.number"),
        ("Notes", 7, "th.number"),
    ]
    return table(columns, tag("tbody", *rows))


def rejected_box(audit: Audit) -> Html:
    items = [
        tag(
            "li",
            name_of(one),
            ": ",
            tag("a", count(len(one.texts("reasons")), "reason"), href=f"#{one.tag}"),
        )
        for one in audit.rejected
    ]
    return tag(
        "div.box.rejected",
        tag("h3", "Rejected, and not ranked"),
        tag("ul.names", *items),
        tag("p", "Their figures on this page are the vendors’ claims, and are marked as such."),
    )


def ranking(audit: Audit) -> Html:
    about = (
        "The score is the weighted geometric mean, over the problems, of the rate divided by the "
        "reference. Higher is better."
    )
    if not audit.accepted:
        about = "There is no ranking, because the audit accepted no submission."
    return section(
        "ranking",
        "Ranking",
        about,
        ranking_table(audit) if audit.accepted else "",
        *cautions(audit),
        rejected_box(audit) if audit.rejected else "",
        tag("div.box", tag("h3", "What an audit cannot prove"), tag("p", LIMITS)),
    )


def requirement_row(problem: Fields, weights: float) -> Html:
    seed, weight, fill = problem.number("seed"), problem.number("weight"), problem.number("fill")
    digest = quoted(problem.text("patch_digest"), 32)
    revision = join(["revision ", count(problem.number("revision"))])
    grid = [
        join([percent(fill), " of memory"]) if fill else "",
        problem.text("copies") and join([quoted(problem.text("copies"), 20), " copies"]),
    ]
    floor = problem.number("min_score")
    return tag(
        "tr",
        tag("th", lines(quoted(problem.text("problem"), 60), revision), scope="row"),
        tag("td", lines(quoted(problem.text("size"), 20), *grid)),
        tag(
            "td", lines(MISSING if seed is None else f"{seed:.0f}", digest and tag("code", digest))
        ),
        tag("td.number", exact(problem.number("duration")), "\u00a0s"),
        tag("td.number", lines(exact(weight), percent(ratio(weight, weights)))),
        tag("td.number", exact(problem.number("reference"))),
        tag("td.number", exact(floor) if floor else "none"),
    )


def tender(audit: Audit) -> Html:
    rules = "need not" if audit.tender.flag("official") is False else "must"
    about = join(
        [
            "A submission must run every problem in ",
            quoted(audit.tender.text("precision"), 20) or "the stated",
            " precision, on at least ",
            count(audit.tender.number("nodes") or 1, "node"),
            f". The run rules {rules} hold. The reference is the rate that counts as 1 in the "
            "score, and the floor is the lowest rate that is accepted. Both are in cell-steps a "
            "second: one cell-step advances one cell of the ocean by one time step.",
        ]
    )
    columns = [
        ("Problem", 17, "th"),
        ("Size", 15, "th"),
        ("Seed, and digest of the right answer", 20, "th"),
        ("Least duration", 10, "th.number"),
        ("Weight", 10, "th.number"),
        ("Reference", 14, "th.number"),
        ("Floor", 14, "th.number"),
    ]
    weights = sum(problem.number("weight") or 0 for problem in audit.problems)
    rows = (requirement_row(problem, weights) for problem in audit.problems)
    return section("tender", "The tender", about, table(columns, tag("tbody", *rows)))


def findings_of(one: Submission) -> Html:
    def listed(heading: str, element: str, texts: list[str]) -> Html:
        # A finding is an English sentence, even if it starts with a name in another script.
        items = (tag("li", quoted(text, direction="ltr")) for text in texts)
        return join([tag("h4", heading), tag(element, *items)]) if texts else Html()

    found = join(
        [
            listed("Reasons for the rejection", "ol", one.texts("reasons")),
            listed("Notes, which do not reject", "ul", one.texts("notes")),
        ]
    )
    return tag(
        "div.findings" if one.accepted else "div.findings.rejected",
        tag(
            "h3",
            tag("span.status", "Accepted" if one.accepted else "Rejected"),
            tag("span", name_of(one)),
            tag("small", quoted(one.text("file"), 200, "ltr")),
            "" if found else tag("small.nothing", "Nothing found"),
        ),
        found,
        id=one.tag,
    )


def findings(audit: Audit) -> Html:
    about = "Every reason and every note, in the audit’s own words."
    blocks = map(findings_of, audit.rejected + audit.accepted)
    return section("findings", "What the audit found", about, *blocks)


def page(audit: Audit) -> str:
    report, build = audit.report, audit.report.part("build")
    name = audit.tender.text("name") or report.text("deck") or "Tender"
    origin = [
        join(["Tender file ", quoted(report.text("deck"), 200, "ltr") or MISSING]),
        join(["audited ", measurements.date_of(report) or MISSING]),
        join(["Halocline", quoted(build.text("version"), 20)], " "),
        build.text("commit") and join(["commit ", quoted(build.text("commit"), 48)]),
    ]
    header = tag(
        "header",
        tag("p.kind", "Halocline benchmark: summary of the audit"),
        tag("h1", quoted(name, 200)),
        tag("p.origin", join(origin, " · ")),
        verdict(audit),
    )
    body = [
        header,
        ranking(audit),
        tender(audit),
        findings(audit),
        measurements.problems(audit),
        measurements.variation(audit),
        measurements.machines(audit),
    ]
    style = Html(Path(__file__).with_name("summary.css").read_text("utf-8"))
    head = tag("head", HEAD, tag("title", f"Halocline audit: {name[:200]}"), tag("style", style))
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', tag('main', *body)), lang='en')}\n"


def write_summary(report: str, path: str) -> None:
    if os.path.exists(report) and os.path.exists(path) and os.path.samefile(report, path):
        raise BadInput(f"{path} is the audit's report. Give -o another name.")
    # This also protects the tender and the vendors' reports from a slip of the hand.
    if not path.lower().endswith((".html", ".htm")):
        raise BadInput(f"{path} does not end in .html. For a PDF, print the page from a browser.")
    Path(path).write_bytes(page(read_audit(report)).encode("utf-8"))
