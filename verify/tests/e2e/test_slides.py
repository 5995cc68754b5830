"""The teacher's slides build into files that stand alone, and they cover the whole course."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
COURSE = ROOT / "docs/course"
BUILD = COURSE / "slides/build"
DECKS = [f"day-{day}-{half}" for day in (1, 2) for half in ("morning", "afternoon")]


def source_of(deck):
    return (COURSE / f"slides/{deck}.md").read_text("utf-8")


def headings_of(deck):
    """Each top-level heading starts a slide. A comment in a code block is no heading."""
    prose = re.sub(r"^```.*?^```$", "", source_of(deck), flags=re.MULTILINE | re.DOTALL)
    return re.findall(r"^# (.*)", prose, re.MULTILINE)


def headings_on(topic):
    return [line for deck in DECKS for line in headings_of(deck) if f'topic="{topic}"' in line]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The folder of the decks, built to the default place in an empty build folder."""
    if not shutil.which("pandoc"):
        pytest.skip("needs pandoc")
    folder = tmp_path_factory.mktemp("a build")
    environment = {**os.environ, "HALOCLINE_BUILD": folder.name}
    subprocess.run([BUILD], cwd=folder.parent, env=environment, check=True, timeout=120)
    return folder / "slides"


def test_the_build_makes_one_file_for_each_half_day(built):
    assert {path.name for path in built.iterdir()} == {f"{deck}.html" for deck in DECKS}


@pytest.mark.parametrize("deck", DECKS)
def test_a_deck_has_all_its_slides_and_images_and_loads_nothing(built, deck):
    html = (built / f"{deck}.html").read_text("utf-8")
    assert html.count("<section") == len(headings_of(deck))
    # Some versions of pandoc 3 put an SVG file's own elements into the page.
    images = re.findall(r'<img [^>]*src="data:image/|<svg [^>]*role="img"', html)
    assert len(images) == source_of(deck).count("![")
    assert "scroll-snap-type" in html
    assert re.findall(r'(?:\b(?:src|href)="|url\()(?!data:|#).{0,40}', html) == []
    assert "://" not in re.sub(r'xmlns(:\w+)?="[^"]*"', "", html)


def test_without_pandoc_the_build_says_what_to_install(tmp_path):
    for tool in "bash", "dirname", "realpath":
        (tmp_path / tool).symlink_to(shutil.which(tool))
    result = subprocess.run(
        [BUILD, tmp_path / "slides"],
        env={"PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 2
    assert "install pandoc" in result.stderr


def test_each_lesson_has_a_prediction_then_a_result_and_ends_with_its_exercise():
    for page in COURSE.glob("[1-9]-*.md"):
        headings = headings_on(f"Lesson {page.name[0]}")
        assert any("{.predict" in line for line in headings[1:-2]), page.name
        assert "{.exercise" in headings[-1], page.name


def test_each_step_has_its_calls_and_its_exercise():
    for page in COURSE.glob("step-*.md"):
        headings = headings_on(f"Step {page.name.split('-')[1]}")
        assert len(headings) > 1, page.name
        assert "{.exercise" in headings[-1], page.name


def test_the_slides_name_exactly_the_checks_that_exist():
    exercises = {path.stem for path in COURSE.glob("exercises/*.c")}
    steps = {"step" + page.name.split("-")[1] for page in COURSE.glob("step-*.md")}
    named = {name for deck in DECKS for name in re.findall(r"\./check (\w+)", source_of(deck))}
    assert named - {"NAME"} == exercises | steps


@pytest.mark.parametrize("deck", DECKS)
def test_the_course_files_that_a_deck_names_exist(deck):
    named = re.findall(r"`((?:exercises/|solutions/)[\w.]+|[\w-]+\.md)`", source_of(deck))
    assert [name for name in named if "NAME" not in name and not (COURSE / name).exists()] == []
