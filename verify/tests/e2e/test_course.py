"""The course in docs/course: its commands print what its pages say, and its exercises work."""

import os
import re
import shlex
import sys
from itertools import pairwise
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
COURSE = ROOT / "docs/course"
LESSONS = sorted(COURSE.glob("[1-9]-*.md"))
PAGES = sorted(COURSE.glob("*.md"))
EXERCISES = sorted(path.stem for path in COURSE.glob("exercises/*.c"))
DIGEST = r"\b[0-9a-f]{16}\b"
TWO_DIGESTS = rf"{DIGEST}\s+and\s+{DIGEST}"  # the evidence of diagnose


def blocks(page):
    """The fenced blocks, as (language, text)."""
    return re.findall(r"^```(.*?)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def comparable(text, figures):
    """The words, without the host's name, and perhaps without figures. A run's digest stays."""
    text = re.sub(r"\bon\s+host\s+\S+:", "on host:", text)
    text = re.sub(r"^(  rank \d+ +on|  drain) +\S+", r"\1 host", text, flags=re.MULTILINE)
    if not figures:
        text = re.sub(TWO_DIGESTS, "two digests", text)
        text = re.sub(rf"(?<!\S)(?!{DIGEST})\d[\d.e+-]*(%| ([mu]?s|[KM]iB|B))?(?!\S)", "#", text)
    return text.split()


def in_precision(text, precision):
    """The pages show double precision. The index gives their digests in single precision."""
    if precision == "double":
        return text
    index = (COURSE / "README.md").read_text("utf-8")
    single = dict(re.findall(rf"^\| `({DIGEST})` \| `({DIGEST})` \|$", index, re.MULTILINE))
    return re.sub(DIGEST, lambda match: single.get(match[0], match[0]), text)


@pytest.fixture
def shell(halocline, build, tmp_path):
    """Runs a script as a student would, but in a scratch folder and with this build's programs."""
    programs = {
        "halocline": [build.binary],
        "halocline-plot": [sys.executable, ROOT / "run/halocline-plot"],
        "mpiexec": build.mpiexec[:-1],
    }
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, command in programs.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        (folder / name).chmod(0o755)
    for name in ("check", "mystery", "small.ini"):
        (tmp_path / name).symlink_to(COURSE / name)
    env = {"PATH": f"{folder}:{os.environ['PATH']}", "HALOCLINE_BUILD": build.folder}
    return lambda script: halocline.finish(
        halocline.start("-eo", "pipefail", "-c", script, program="bash", env=env), timeout=300
    )


@pytest.mark.parametrize("name", EXERCISES)
def test_the_starter_fails_and_the_solution_passes(shell, name):
    starter, solution = shell(f"./check {name}"), shell(f"./check {name} solution")
    assert starter.status == 1 and "FAIL" in starter.stdout, starter
    assert solution.status == 0 and solution.stdout.endswith("verdict: pass\n"), solution


@pytest.mark.parametrize("words", ["", "nothing", "corners answer"])
def test_check_explains_itself(shell, words):
    result = shell(f"./check {words}")
    assert result.status == 2
    assert all(name in result.stderr for name in [*EXERCISES, "step1", "step5"])


@pytest.mark.parametrize("page", [*LESSONS, COURSE / "instructor.md"], ids=lambda page: page.stem)
def test_commands_print_what_the_page_shows(shell, precision, page):
    if "halocline-plot" in page.read_text("utf-8"):
        pytest.importorskip("h5py")
        pytest.importorskip("matplotlib")
    pairs = [pair for pair in pairwise([*blocks(page), ("", "")]) if pair[0][0] == "sh"]
    assert pairs
    for (_, script), (kind, shown) in pairs:
        assert kind in ("text", "text timed"), f"no output is shown for {script}"
        result = shell(script)
        figures = kind == "text" and (precision == "double" or "./check" in script)
        context = f"{script}\nprinted\n{result.stdout}{result.stderr}"
        expected = comparable(in_precision(shown, precision), figures)
        assert comparable(result.stdout, figures) == expected, context
        assert (result.status != 0) == ("verdict: fail" in shown or "error:" in shown), context


# What each case of lesson 9 plants, and its answer.
MYSTERIES = {
    "1": ("slow_rank", "slow 3"),
    "2": ("none", "healthy"),
    "3": ("bit_flip", "arithmetic 2"),
    "4": ("jitter", "disturbed 1"),
    "5": ("stuck_bit", "memory 1"),
}


@pytest.mark.parametrize("case", MYSTERIES)
def test_a_mystery_accepts_only_the_fault_that_it_plants(shell, tmp_path, case):
    fault, answer = MYSTERIES[case]
    (tmp_path / "bin/mpiexec").write_text('#!/bin/sh\necho "$@"\n')
    keys = shell(f"./mystery {case} probe noise").stdout.split()
    assert {"diagnose.only=noise", f"verify.inject={fault}"} <= set(keys)
    assert fault == "none" or f"verify.inject_rank={answer[-1]}" in keys
    for guess in {"healthy", "slow 0", *(right for _, right in MYSTERIES.values())}:
        assert shell(f"./mystery {case} answer {guess}").status == (guess != answer), guess


def test_a_mystery_shows_the_evidence_but_not_the_fault(shell):
    result = shell("./mystery 5 probe memory diagnose.budget=0.01")
    assert result.status != 0 and re.search(r"rank 1 +on \S+\s+bad\s+host", result.stdout), result
    assert not re.search("FAULT|inject|stuck_bit", result.stdout + result.stderr)


@pytest.mark.parametrize(
    "words",
    ["", "one", "1 probe", "1 probe ranks,noise", "1 probe ranks report.file=r", "1 answer slow"],
)
def test_mystery_explains_itself(shell, words):
    result = shell(f"./mystery {words}")
    assert result.status == 2 and "./mystery CASE answer KIND RANK" in result.stderr


def test_each_lesson_has_its_parts_and_an_exercise_of_its_own():
    texts = [lesson.read_text("utf-8") for lesson in LESSONS]
    for text in texts:
        assert re.findall(r"^## (.*)", text, re.MULTILINE) == ["Predict", "Run", "Exercise"]
    assert sorted(re.findall(r"^\./check (\w+)$", "".join(texts), re.MULTILINE)) == EXERCISES


def test_quoted_code_is_in_the_source():
    quotes = [text for page in PAGES for kind, text in blocks(page) if kind == "c"]
    assert quotes
    for quote in quotes:
        heading, code = quote.split("\n", 1)
        source = (ROOT / heading.removeprefix("// ")).read_text("utf-8")
        assert " ".join(code.split()) in " ".join(source.split()), quote


def test_links_and_names_lead_somewhere():
    folders = ("memory", "grid", "comm", "physics", "verify/tests/stand_in")
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")]
    sources += [path for path in COURSE.rglob("*") if path.suffix in (".c", ".h", ".cu")]
    sources.append(Path(__file__).with_name("course_cases.py"))  # calls that lessons warn of
    known = set(re.findall(r"\w+", "".join(path.read_text("utf-8") for path in sources)))
    for page in PAGES:
        text = page.read_text("utf-8")
        links = re.findall(r"\]\(([^)#]+)", text)
        local = [link for link in links if "://" not in link]
        assert [link for link in local if not (COURSE / link).exists()] == [], page.name
        assert set(re.findall(r"`(\w+_\w+)`", text)) <= known, page.name


def test_each_figure_of_the_lessons_is_shown_with_a_description():
    text = "".join(page.read_text("utf-8") for page in PAGES)
    shown = set(re.findall(r"!\[[^]]+\]\(figures/([^)]+)\)", text))
    assert {path.name for path in COURSE.glob("figures/*")} == shown
