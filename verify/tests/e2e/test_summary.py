"""halocline-plot summary: what the page says, that a vendor's text stays text, and its refusals."""

import json
import random
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from audit_cases import PROBLEMS, audit, submission, with_leaves

RUN = Path(__file__).resolve().parents[3] / "run"
sys.path.insert(0, str(RUN))

from halocline_plot import command


class Element:
    def __init__(self, name, attributes):
        self.name, self.attributes, self.children = name, dict(attributes), []

    def all(self, selector=""):
        """The descendants that match "name", "name.class" or "#id", or else all of them."""
        found = []
        for child in self.children:
            if isinstance(child, Element):
                classes = child.attributes.get("class", "").split()
                names = [child.name, f"#{child.attributes.get('id')}"]
                if selector in ["", *names, *(f"{child.name}.{name}" for name in classes)]:
                    found.append(child)
                found += child.all(selector)
        return found

    def one(self, selector):
        (found,) = self.all(selector)
        return found

    @property
    def raw(self):
        text = "".join(child if isinstance(child, str) else child.raw for child in self.children)
        return {"sup": "^", "small": " | ", "dd": ": ", "dt": " "}.get(self.name, "") + text

    @property
    def text(self):
        return " ".join(self.raw.split())

    def rows(self):
        rows = [row for body in self.all("tbody") for row in body.all("tr")]
        return [[cell.text for cell in row.children] for row in rows]


class Parser(HTMLParser):
    """Insists that each element is closed in its turn."""

    def __init__(self, text):
        super().__init__()
        self.open = [Element("", [])]
        self.feed(text)
        (self.root,) = self.open

    def handle_starttag(self, name, attributes):
        element = Element(name, attributes)
        self.open[-1].children.append(element)
        if name != "meta":
            self.open.append(element)

    def handle_endtag(self, name):
        assert self.open.pop().name == name

    def handle_data(self, text):
        self.open[-1].children.append(text)


@pytest.fixture
def summarise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def page(report, encoding="utf-8"):
        Path("audit.json").write_text(json.dumps(report), encoding)
        assert command.main(["summary", "audit.json", "-o", "page.html"]) == 0
        return Parser(Path("page.html").read_text("utf-8")).root

    return page


def three():
    return audit(
        submission("A", 1.0, notes=["a note on A"]),
        submission("B", 9.0, reasons=["first reason", "second reason"], notes=["a note on B"]),
        submission("C", 1.25),
    )


def test_the_accepted_are_ranked_and_the_rejected_are_not(summarise):
    page = summarise(three())
    assert page.one("#ranking").rows() == [
        ["1", "S3 Vendor C | vendor-c.json", "base", "512", "", "1.250", "100.0%", "0"],
        ["2", "S1 Vendor A | vendor-a.json", "base", "512", "", "1.000", "80.0%", "1"],
    ]
    verdict = "2 of 3 submissions were accepted. In first place: S3 Vendor C"
    assert page.one("div.verdict").text == verdict
    assert "S2 Vendor B: 2 reasons" in page.one("#ranking").one("div.rejected").text
    assert "forged consistently" in page.one("#ranking").text


def test_ties_show_and_close_scores_do_not_look_like_ties(summarise):
    speeds = [0.99999e12, 2e12, 1e12, 2e12]
    page = summarise(audit(*map(submission, "ABCD", speeds)))
    assert [(row[0], row[1][:2], row[5]) for row in page.one("#ranking").rows()] == [
        ("1 tie", "S2", "2.00000 × 10^12"),
        ("1 tie", "S4", "2.00000 × 10^12"),
        ("3", "S3", "1.00000 × 10^12"),
        ("4", "S1", "0.99999 × 10^12"),
    ]
    assert "share first place: S2 Vendor B, S4 Vendor D" in page.one("div.verdict").text


def test_with_none_accepted_nobody_wins(summarise):
    page = summarise(audit(*(submission(letter, 1, reasons=["wrong"]) for letter in "AB")))
    assert page.one("div.verdict").text == "Both submissions were rejected."
    assert page.one("#ranking").all("table") == [] and page.all("svg") == []


def test_the_figures_of_a_problem(summarise):
    report = three()
    report["submissions"][0]["problems"].reverse()
    report["submissions"][0]["problems"][-1].update(joules=None, joules_source=None)
    page = summarise(report)
    eddies = page.all("div.problem")[0]
    best, other, _ = eddies.rows()
    assert best[2:6] == ["1.88 × 10^12", "1.25", "2.08", "5.14"]
    assert best[6:] == ["300 × 10^9 | 61% of memory", "800 nJ, 1.50 MW | NVML and RAPL"]
    assert (other[2], other[7]) == ("1.50 × 10^12", "| not measured")

    # The rejected claim, of 9 times the reference, has no bar and does not set the scale.
    widths = [float(bar.attributes["width"][:-1]) for bar in eddies.all("rect")]
    assert widths == pytest.approx([98, 98 / 1.25])
    for name, share in ("floor", 0.6), ("reference", 1):
        line = eddies.all("svg.bar")[0].one(f"line.{name}")
        assert float(line.attributes["x1"][:-1]) == pytest.approx(share * widths[1])
    assert page.one("#variation").rows()[0][1] == "1.2% | −1.0% to +8.0% | 375 rounds, 600 s"


def test_the_tender_and_the_machines_are_described(summarise):
    report = three()
    report["tender"]["official"] = False
    report["submissions"][2]["machine"].update(label="optimised", uniform=False)
    page = summarise(report, "utf-16")
    eddies = page.one("#tender").rows()[0]
    assert eddies[1:3] == ["large | 60% of memory", "8128 | 00112233445566ff"]
    assert eddies[3:] == ["600 s", "2 | 31%", "1.5 × 10^12", "900 × 10^9"]
    assert "double precision, on at least 500 nodes" in page.one("#tender").text
    unofficial, mixed = page.all("p.caution")
    assert "not official" in unofficial.text and "different labels" in mixed.text
    _, hardware, software = page.one("#machines").rows()[0]
    for fact in "512 nodes", "64 cores, 512 GiB", "GPU C, 96.0 GiB", "net1", "not all alike":
        assert fact in hardware
    assert "Label: optimised" in software and "Flags: -O3 -fopenmp" in software


def test_each_finding_is_given_and_each_claim_is_marked(summarise):
    page = summarise(three())
    found = {tag: [item.text for item in page.one(tag).all("li")] for tag in ("#S1", "#S2", "#S3")}
    assert found == {
        "#S1": ["a note on A"],
        "#S2": ["first reason", "second reason", "a note on B"],
        "#S3": [],
    }
    names = [row[0] for row in page.rows()]
    assert sum("claims" in name for name in names) == len(PROBLEMS) + 2
    assert all(("claims" in name) == ("Vendor B" in name) for name in names)


def test_the_page_needs_nothing_else(summarise):
    page = summarise(three())
    elements = page.all()
    assert not {"script", "link", "img", "iframe", "object"} & {one.name for one in elements}
    assert not re.search(r"url\(|@import", page.one("style").text)
    for element in elements:
        assert "src" not in element.attributes
        if "href" in element.attributes:
            assert page.one(element.attributes["href"])
    assert any("default-src 'none'" in one.attributes.get("content", "") for one in elements)


@pytest.mark.parametrize(
    "text, shown",
    [
        ("</title><b x='\">&lt;", "</title><b x='\">&lt;"),
        ("<!--<script>", "<!--<script>"),
        ("\u202ea\u2069", "[U+202E]a[U+2069]"),
        ("\0\x1b\ud800", "[U+0000][U+001B][U+D800]"),
        ("a" + 5 * "\u0301", "a" + 4 * "\u0301" + "[U+0301]"),
        ("\u05d0\u05d1 12", "\u05d0\u05d1 12"),
        ("w" * 5000, "w" * 5000),
    ],
    ids=["markup", "comment", "override", "controls", "accents", "right-to-left", "long"],
)
def test_text_stays_text(summarise, text, shown):
    def with_text(new):
        def change(value):
            kept = not isinstance(value, str) or value in ("audit", *PROBLEMS)
            return value if kept else new

        return summarise(with_leaves(three(), change))

    plain, page = with_text("plain"), with_text(text)
    assert [(e.name, e.attributes) for e in page.all()] == [
        (e.name, e.attributes) for e in plain.all()
    ]
    assert [item.one("bdi").text for item in page.one("#S2").all("li")] == 3 * [shown]
    assert len(page.one("#ranking").rows()[0][1]) < 200
    # All of it is in <bdi>, so that its direction cannot reorder the text around it.
    isolated = "".join(element.raw for element in plain.all("bdi"))
    assert plain.one("body").raw.count("plain") == isolated.count("plain") > 50


def test_a_damaged_submission_still_gives_a_page(summarise):
    odd = [None, 0, -1, 5e-324, 1e-300, 1.7976931348623157e308, 10**400, float("nan"), 1]
    for seed in range(8):
        choose = random.Random(seed).choice

        def damage(value, choose=choose):
            if isinstance(value, (str, bool)):
                return choose([None, value, value])
            return choose(odd)

        report = three()
        for one in report["submissions"]:
            kept = {name: one[name] for name in ("file", "accepted", "reasons", "notes")}
            one.update(with_leaves(one, damage), **kept)
            one[choose(["machine", "build"])] = None
            choose(one["problems"])["round_seconds"] = None
        page = summarise(report)
        assert not re.search(r"\b(None|nan|inf)\b", Path("page.html").read_text("utf-8")), seed
        assert len(page.one("#machines").rows()) == 3


def changed(**fields):
    return json.dumps(audit(submission("A", 1) | fields))


REFUSALS = {
    "report of 'suite', and not of audit": '{"schema": 1, "command": "suite", "problems": []}',
    "report of 'bench', and not of audit": '{"schema": 1, "command": "bench"}',
    "report that is not of audit": "{}",
    "is not a report": changed()[:-9],
    "the report is not an object": "[]",
    "schema 1": json.dumps(three() | {"schema": 2}),
    "no submissions ('no tender')": json.dumps(audit() | {"error": "no tender"}),
    'the tender has no "problems"': json.dumps(three() | {"tender": None}),
    'submission 1 has no "accepted"': changed(accepted=None),
    '"accepted" is not a boolean': changed(accepted="no"),
    '"nodes" is not a number': changed(nodes=True),
    'an item of "reasons" is not text': changed(reasons=[3]),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_bad_input_is_refused_and_the_old_page_stays(tmp_path, capsys, cause):
    report, page = tmp_path / "audit.json", tmp_path / "page.html"
    report.write_text(REFUSALS[cause])
    page.write_text("old")
    assert command.main(["summary", str(report), "-o", str(page)]) == 2
    assert cause in capsys.readouterr().err and page.read_text() == "old"


@pytest.mark.parametrize("name", ["audit.json", "link.html", "vendor.json", "none/page.html"])
def test_no_report_is_overwritten(tmp_path, capsys, name):
    for report in "audit.json", "vendor.json":
        (tmp_path / report).write_text(changed())
    (tmp_path / "link.html").symlink_to("audit.json")
    assert command.main(["summary", str(tmp_path / "audit.json"), "-o", str(tmp_path / name)]) == 2
    assert name in capsys.readouterr().err
    assert {path.read_text() for path in tmp_path.iterdir()} == {changed()}


def test_the_standard_library_is_enough_and_a_link_to_the_program_works(tmp_path):
    (tmp_path / "audit.json").write_text(changed())
    (tmp_path / "plot").symlink_to(RUN / "halocline-plot")
    # -S hides all installed packages, and the variable forbids a retry with another Python.
    how = {"cwd": tmp_path, "env": {"HALOCLINE_PLOT_RETRIED": "1"}, "timeout": 60}
    python = [sys.executable, "-S", "-B", "plot"]
    subprocess.run([*python, "summary", "audit.json"], check=True, **how)
    assert "Vendor A" in (tmp_path / "summary.html").read_text("utf-8")
    picture = subprocess.run([*python, "timers", "audit.json"], capture_output=True, **how)
    assert picture.returncode == 3 and b"Install h5py and Matplotlib" in picture.stderr
