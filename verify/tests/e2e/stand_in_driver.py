"""A GPU that is missing, broken or full. These runs together execute all of memory/device_gpu.c."""

import re
import shutil
import subprocess

import pytest
from stand_in import TINY, VISIBLE, one_line, runner

DRIVER_FILES = {"cuda": "dev/nvidiactl", "hip": "dev/kfd"}


def try_everything(run, platform, folder):
    (folder / "dev").mkdir()
    (folder / DRIVER_FILES[platform]).touch()
    driver = {"preload": ["sample_node"], "SAMPLE_NODE": folder}

    def refusal(*keys, **how):
        return one_line(run(*TINY, *keys, expect=3, **how).stderr)

    assert run(*TINY, "comm.method=shared", "trace.file=trace.json", ranks=2).report["gpus"] == 1
    assert "compute stream" in (folder / "trace.json").read_text()
    assert run("diagnose", "diagnose.only=overlap", "diagnose.budget=0.01", ranks=2).status == 0

    assert run(*TINY, STAND_IN_FAULT="no_driver").report["backend"] == "cpu"
    assert run(*TINY, **driver, **{VISIBLE[platform]: ""}).report["backend"] == "cpu"
    assert "no GPU was found" in refusal("device.backend=gpu", STAND_IN_DEVICES=0)
    assert "driver does not work" in refusal(STAND_IN_FAULT="old_driver", **driver)
    assert "driver does not work" in refusal(STAND_IN_FAULT="bad_driver")
    assert "GPU 0 of this node's 1 cannot be used" in refusal(STAND_IN_FAULT="busy")
    assert "the GPU failed: uncorrectable ECC error" in refusal(STAND_IN_FAULT="ecc")

    said = refusal("grid.nx=256", "grid.ny=256", STAND_IN_MEMORY=10 * 2**20)
    assert "out of memory in the device arena" in said
    assert 9.8 <= float(re.search(r"can have ([\d.]+) MiB", said)[1]) <= 10


def line_counts(build, variant, folder):
    """Maps each line of the file that has code to how often it ran, as gcov reports it."""
    objects = f"CMakeFiles/stand_in_covered_{variant}_halocline.dir"
    (notes,) = (build.folder / "verify/tests/stand_in" / objects).rglob("device_gpu.c.gcno")
    (counts,) = (folder / "counts").rglob("device_gpu.c.gcda")
    shutil.copy(notes, counts.parent)
    gcov = ["gcov", "--stdout", counts]
    text = subprocess.run(gcov, capture_output=True, text=True, check=True, cwd=folder).stdout
    (part,) = [part for part in text.split("0:Source:") if "/device_gpu.c\n" in part[:300]]
    return re.findall(r"^ *(\d+|#####|=====)\*?: *(\d+):(.*)", part, re.MULTILINE)


@pytest.mark.parametrize("variant", ["cuda", "hip", "old_hip", "none"])
def test_every_line_of_the_back_end_runs(halocline, build, tmp_path, variant):
    if not (build.folder / "stand-in/covered").exists():
        pytest.skip("it needs a build with GCC")
    plain = runner(halocline, f"covered/{variant}")

    def run(*args, **how):
        return plain(*args, GCOV_PREFIX=tmp_path / "counts", **how)

    if variant == "none":
        assert "without a GPU back end" in run(*TINY, "device.backend=gpu", expect=3).stderr
    else:
        try_everything(run, variant.removeprefix("old_"), tmp_path)
    lines = line_counts(build, variant, tmp_path)
    print(f"{variant}: {len(lines)} lines")
    assert len(lines) > (5 if variant == "none" else 100)
    assert [line for line in lines if not line[0].isdigit()] == []


def test_cuda_tells_of_an_old_driver_itself(halocline):
    run = runner(halocline, "cuda")(*TINY, expect=3, STAND_IN_FAULT="old_driver")
    assert "driver does not work" in run.stderr and "API 11000" in run.stderr


def test_a_kernel_that_never_ends_meets_the_deadline(halocline):
    run = runner(halocline, "cuda")(*TINY, "comm.timeout=1", expect=3, STAND_IN_FAULT="hang")
    assert "a wait for the device" in run.stderr


def test_a_mistyped_setting_is_refused(halocline):
    run = runner(halocline, "cuda")(*TINY, expect=2, STAND_IN_SCHEDULE="eagre")
    assert "must be one of: lazy eager" in run.stderr
