"""The course's five steps, and its exercises on a device: what fails, what passes, and why."""

import re
from pathlib import Path

import pytest
from course_cases import LESSON_MISTAKES, STEP_MISTAKES

COURSE = Path(__file__).resolve().parents[3] / "docs/course"
STEPS = range(1, 6)


def sections(half):
    """The heading, the given start, the five steps and the given end."""
    text = (COURSE / half / "diffusion.cu").read_text("utf-8")
    return re.split(r"(?=^// ---- )", text, flags=re.MULTILINE)


def solved_up_to(step):
    return sections("solutions")[: step + 2] + sections("exercises")[step + 2 :]


def changed(text, pairs):
    for old, new in zip(pairs[::2], pairs[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


@pytest.fixture
def check(halocline, build, tmp_path):
    def run(name, text, expect):
        source = tmp_path / ("mine.cu" if name.startswith("step") else "mine.c")
        source.write_bytes(text.encode())
        how = {"program": COURSE / "check", "env": {"HALOCLINE_BUILD": build.folder}}
        result = halocline(name, source, expect=expect, timeout=300, **how)
        return " ".join((result.stdout + result.stderr * (expect != 1)).split())

    return run


def test_the_starter_and_the_solution_differ_only_in_the_steps():
    same = [a == b for a, b in zip(sections("exercises"), sections("solutions"), strict=True)]
    assert same == [True, True, *[False] * len(STEPS), True]


@pytest.mark.parametrize("step", STEPS)
def test_the_starter_fails_and_the_solution_passes_as_the_page_shows(check, step):
    (page,) = COURSE.glob(f"step-{step}-*.md")
    shown = re.findall(r"^```text\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    before = check(f"step{step}", "".join(solved_up_to(step - 1)), expect=1)
    after = check(f"step{step}", "".join(solved_up_to(step)), expect=0)
    assert "FAIL" in before and "FAIL" not in after
    assert [before, after] == [" ".join(text.split()) for text in shown]


def test_a_file_as_an_editor_on_windows_saves_it_passes(check):
    text = changed("".join(solved_up_to(1)), ["<<<", " << <", ">>>", " >> > ", "\n", "\r\n"])
    assert check("step1", "\ufeff" + text, expect=0).endswith("verdict: pass")


@pytest.mark.parametrize("mistake", STEP_MISTAKES)
def test_a_mistake_in_a_step_is_explained(check, mistake):
    step, words, *pairs = STEP_MISTAKES[mistake]
    parts = solved_up_to(step)
    parts[step + 1] = changed(parts[step + 1], pairs)
    assert words in check(f"step{step}", "".join(parts), expect=1)


@pytest.mark.parametrize("mistake", LESSON_MISTAKES)
def test_a_lucky_order_does_not_pass_a_lesson(check, mistake):
    name, words, *pairs = LESSON_MISTAKES[mistake]
    solution = (COURSE / f"solutions/{name}.c").read_text("utf-8")
    assert words in check(name, changed(solution, pairs), expect=1)


def test_each_name_of_the_lessons_is_mapped_to_hip_and_is_on_the_stand_in(build):
    def names(*files):
        text = "".join((build.source / file).read_text("utf-8") for file in files)
        return set(re.findall(r"(?:\bcuda|\bAPI\(|API_EITHER\()([A-Z]\w+)", text))

    headers = "verify/tests/stand_in/runtime.h", "verify/tests/stand_in/include/cuda_runtime.h"
    mapped, lessons = names("docs/course/gpu.h"), build.source.glob("docs/course/step-*.md")
    assert names(*lessons) <= mapped <= names(*headers)
