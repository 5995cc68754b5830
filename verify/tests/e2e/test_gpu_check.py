"""run/gpu-check, with the emulated device in the GPU's place."""

import json
import os
import re

import pytest


def gpu_check(halocline, build, *args, expect):
    """The launcher marks what it starts, as if that alone ran on the node with the GPU."""
    launcher = {"MPIEXEC": " ".join(["env", "ON_THE_NODE=yes", *build.mpiexec])}
    script = build.source / "run/gpu-check"
    halocline(*args, program=script, env=launcher, expect=expect, timeout=500)
    return (halocline.directory / "gpu-check/summary.txt").read_text()


def test_the_script_launches_every_run_and_says_that_no_gpu_ran(halocline, build):
    wrapper = halocline.directory / "only-on-the-node"
    wrapper.write_text(f'#!/bin/sh\n[ "$ON_THE_NODE" ] && exec {build.binary} "$@"\n')
    wrapper.chmod(0o755)
    summary = gpu_check(halocline, build, "--emulated", wrapper, expect=0)
    assert re.search(r"^Halocline \d", summary, re.MULTILINE)  # from --version
    assert "EMULATED DEVICE" in summary
    assert "0 failed, 5 not run" in summary  # the vendor's tools; a wrapper has no tests/ beside it
    assert "not run  other tiles" in summary
    assert "GB/s" in summary
    assert "pass     verify" in summary and summary.count("pass     bench-") == 5
    assert len(re.findall(r"(?m)^  pass .*nonhydrostatic", summary)) == 2 + 9  # kernels, paths
    assert summary.count("\nRoofline") == 2
    assert max(map(len, summary.splitlines())) <= 80


def test_the_script_notices_a_device_with_other_bits(halocline, build):
    wrapper = halocline.directory / "other-noise"
    wrapper.write_text(
        "#!/bin/sh\n"
        'case "$*" in\n'
        f'*leith*emulated*) exec {build.binary} "$@" init.seed=99 ;;\n'
        f'*leith*) exec {build.binary} "$@" ;;\n'
        "esac\n"
        "echo broken >&2; exit 3\n"
    )
    wrapper.chmod(0o755)
    summary = gpu_check(halocline, build, "--emulated", wrapper, expect=1)
    assert any("FAIL" in line and "Leith" in line and "CPU" in line for line in summary.split("\n"))
    assert "broken" in summary
    assert "\n0 passed" in summary


def test_the_script_compares_the_builds_for_other_tiles(halocline, build):
    """To save time, the runs of the other sections fail at once."""
    run = f'exec {build.binary} "$@"'
    scripts = {
        "halocline": f'case "$*" in *report.file=gpu-check/tile-*) {run} ;; esac; exit 77',
        "tiles/32x4/halocline": run,
        "tiles/32x6/halocline": f"{run} init.seed=99",
        "tiles/64x4/halocline": "cat; echo too many threads >&2; exit 3",  # as in ask_node
    }
    for name, script in scripts.items():
        path = halocline.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
    summary = gpu_check(halocline, build, "--emulated", "./halocline", expect=1)
    assert re.findall(r"(?m)^  (\w+) +tile (\w+), ", summary) == [
        *[("pass", "32x4"), ("FAIL", "32x6"), ("FAIL", "64x4")],
        *[("pass", "default"), ("pass", "32x4"), ("FAIL", "32x6"), ("FAIL", "64x4")],
    ]
    assert "too many threads" in summary

    def ms_a_step(report, timer):
        text = (halocline.directory / f"gpu-check/results/tile-{report}.json").read_text()
        timers = {entry["name"]: entry for entry in json.loads(text)["timers"]}
        return f"{1000 * timers[timer]['mean'] / timers['step']['calls']:.3f}"

    table = summary.partition("the times mean nothing\n  tile ")[2].partition("\n\n")[0]
    times = {shape: rest for shape, *rest in map(str.split, table.splitlines()[1:])}
    assert list(times) == ["default", "32x4"]
    kernels = [ms_a_step("32x4-kernels", timer) for timer in ("momentum", "tracers")]
    assert times["32x4"] == [ms_a_step("32x4", "step"), *kernels]


def test_the_script_stops_where_there_is_no_gpu(halocline, build):
    tiny = ["channel", "grid.nx=8", "grid.ny=8", "grid.nz=2", "time.steps=1"]
    if halocline("run", *tiny).report["backend"] == "gpu":
        pytest.skip("this machine has a GPU")
    assert "device.backend = gpu, but" in gpu_check(halocline, build, build.binary, expect=3)


@pytest.mark.parametrize(
    "joules, status", [(3290.5, "pass"), (2690.5, "FAIL"), (3310.5, "FAIL"), (None, "FAIL")]
)
def test_the_script_holds_the_joules_to_nvidia_smi(halocline, build, tmp_path, joules, status):
    """Scripts stand for both programs, and for the clock, on which each sample takes 3 s.

    The steps take 10 s at 300 W. The set-up, the exit and the other GPU have other powers.
    """
    report = {"joules": joules, "seconds_per_step": 0.01, "steps": 50, "rounds": 20, "duration": 9}
    report["gpu_of_rank"] = [{"bus_id": "0000:3b:00.0"}]
    (tmp_path / "energy.json").write_text(json.dumps(report, indent=2))
    (tmp_path / "powers").write_text("70\n80\n280\n320\n90\n")
    functions = (build.source / "run/gpu-check").read_text().partition("\ndescribe_machine\n")[0]
    scripts = {
        "launch": 'shift; exec "$@"',
        "only-energy": f"{functions}\ncheck_energy",
        "sleep": "[ -s powers ] || touch sampled; [ -s powers ] && echo >>ticks",
        "date": "case $1 in +%s) echo $((3 * $(wc -l <ticks))) ;; esac",
        "nvidia-smi": '[ "$1" = -L ] && exit; echo "00000000:3B:00.0, $(head -n 1 powers)"\n'
        'echo "00000000:5E:00.0, 55.5"; sed -i 1d powers',
        "halocline": "until [ -e sampled ]; do /bin/sleep 0.01; done; cp energy.json gpu-check",
    }
    (tmp_path / "bin").mkdir()
    for name, script in scripts.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    env = {"MPIEXEC": "launch", "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    job = halocline("bin/halocline", program="bin/only-energy", env=env, expect=0)
    assert re.search(rf"(?m)^  {status} +joules, within 10% .* J, nvidia-smi 3000 J$", job.stdout)
