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


def blocks(page):
    """The fenced blocks, as (language, text)."""
    return re.findall(r"^```(.*?)\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def comparable(text, figures):
    """The words, without the host's name, and perhaps without figures. Digests always stay."""
    text = re.sub(r"\bon\s+host\s+\S+:", "on host:", text)
    if not figures:
        text = re.sub(rf"(?<!\S)(?!{DIGEST})\d[\d.e+-]*(%| ([mu]?s|[KM]iB|B))?(?!\S)", "#", text)
    return text.split()


def in_precision(text, precision):
    """The pages show double precision. The index gives their digests in single precision."""
    if precision == "double":
        return text
    index = (COURSE / "README.md").read_text("utf-8")
    single = dict(re.findall(rf"^\| `({DIGEST})` \| `({DIGEST})` \|$", index, re.MULTILINE))
    return re.sub(DIGEST, lambda match: single[match[0]], text)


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
    for name in ("check", "small.ini"):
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
    assert all(name in result.stderr for name in EXERCISES)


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
    folders = ("memory", "grid", "comm", "physics")
    sources = [path for folder in folders for path in (ROOT / folder).rglob("*.[ch]")]
    known = set(re.findall(r"\w+", "".join(path.read_text("utf-8") for path in sources)))
    for page in PAGES:
        text = page.read_text("utf-8")
        links = re.findall(r"\]\(([^)#]+)", text)
        assert [link for link in links if not (COURSE / link).exists()] == [], page.name
        assert set(re.findall(r"`(\w+_\w+)`", text)) <= known, page.name
