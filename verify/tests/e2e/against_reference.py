"""Compares this build with the binary HALOCLINE_REFERENCE, from another compiler or back end."""

import os
from pathlib import Path

import pytest

INPUTS = Path(__file__).resolve().parents[3] / "inputs"
DECKS = sorted(deck.stem for deck in INPUTS.glob("*.ini") if not deck.stem.startswith("bench"))
SMALL = ["grid.nx=37", "grid.ny=29", "grid.nz=7", "time.steps=5"]
CASES = [
    *DECKS,
    "seamount free_surface.solver=implicit",
    "global device.backend=emulated tracers.passive=2 output.file=o.h5 checkpoint.file=c.h5",
]


@pytest.mark.parametrize("case", CASES)
def test_same_digest(halocline, case):
    args = ["run", *case.split(), *SMALL]
    reference = halocline(*args, program=os.environ["HALOCLINE_REFERENCE"], expect=0)
    ours = halocline(*args, ranks=2, expect=0)
    assert ours.report["digest"] == reference.report["digest"]


def test_gpu_is_used_or_refused(halocline):
    has_gpu = halocline("run", "channel", *SMALL, expect=0).report["backend"] != "cpu"
    result = halocline("run", "channel", *SMALL, "device.backend=gpu", ranks=2)
    if has_gpu:
        assert result.status == 0
    else:
        assert result.status == 3
        assert result.stderr.count("error:") == 1 and "device.backend" in result.stderr
