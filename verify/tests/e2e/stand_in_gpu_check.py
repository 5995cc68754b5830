"""run/gpu-check, with the stand-in in the GPU's place."""

import json
import re

import pytest


def gpu_check(halocline, build, binary, expect, launcher=None):
    env = {"MPIEXEC": launcher or " ".join(build.mpiexec)}
    script = build.source / "run/gpu-check"
    halocline(binary, program=script, env=env, expect=expect, timeout=500)
    return (halocline.directory / "gpu-check/results/summary.txt").read_text()


def rows(summary, status):
    return re.findall(rf"^  {status} +(\S.{{33}})", summary, re.MULTILINE)


def test_it_passes_and_leaves_labelled_reports(halocline, build):
    summary = gpu_check(halocline, build, build.folder / "stand-in/cuda/halocline", expect=0)
    assert "Verdict on the gpu back end (STAND-IN): pass" in summary
    assert "cell-steps/s" not in summary and max(map(len, summary.splitlines())) <= 80
    skipped = {name.strip() for name in rows(summary, "not run") if "rma, direct" not in name}
    assert skipped == {"verify", "joules, within 10%", "other tiles", "compute-sanitizer"}
    passed = rows(summary, "pass")
    assert any("unit test" in name for name in passed)
    assert sum(name.startswith("diffusion, ") for name in passed) == 5
    assert sum(", staged, " in name for name in passed) == 15
    assert sum(", direct, " in name for name in passed) == (9 if "Open MPI" in summary else 12)

    reports = sorted((halocline.directory / "gpu-check/results").glob("*.json"))
    assert [path.stem for path in reports if not path.stem.startswith("bench-")] == [
        "health",
        "methods",
        "roofline-pressure",
        "roofline",
        "speed-16",
        "speed-32",
    ]
    assert all(json.loads(path.read_text())["stand_in"] for path in reports)


@pytest.mark.parametrize(
    "fault, where, fails",
    [
        ("STAND_IN_FAULT=lost_kernel", "*leith*", ["Leith", "nonhydrostatic, Leith, Richardson"]),
        ("STAND_IN_MPI_TAKES=host", "*=split*method=neighbor*", ["neighbor, direct, split"]),
    ],
)
def test_it_fails_on_a_planted_fault(halocline, build, fault, where, fails):
    """To save time, the launcher refuses the runs without the fault, with a status of its own."""
    launcher = halocline.directory / "faulty"
    launch = f'{fault} exec {" ".join(build.mpiexec)} "$@"'
    launcher.write_text(
        f'#!/bin/sh\ncase "$*" in\n*--version | *=cpu* | {where}) {launch} ;;\nesac\nexit 77\n'
    )
    launcher.chmod(0o755)
    binary = build.folder / "stand-in/hip/halocline"
    summary = gpu_check(halocline, build, binary, expect=1, launcher=str(launcher))
    failed = re.findall(r"^  FAIL +(\S.{33})(?!.*status 77)", summary, re.MULTILINE)
    assert [name.strip() for name in failed] == fails
