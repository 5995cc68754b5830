"""A GPU build against the vendor's real runtime, on a machine without a GPU."""

import re
import subprocess

import pytest

TINY = ["run", "channel", "grid.nx=8", "grid.ny=8", "grid.nz=2", "time.steps=1"]
DRIVERS = {
    "cuda": ("dev/nvidiactl", "nvidia", "CUDA_VISIBLE_DEVICES"),
    "hip": ("dev/kfd", "amdgpu", "ROCR_VISIBLE_DEVICES"),
}


@pytest.fixture
def run_with_driver(halocline, build, tmp_path):
    """Runs on a node whose driver is loaded, but gives the runtime no GPU."""
    plain = halocline(*TINY)
    if plain.status != 0 or plain.report["backend"] != "cpu":
        pytest.skip("this machine has a GPU's driver")
    device_file, module, variable = DRIVERS[build.gpu]

    def run(*keys, version="6.12.34\n", visible=None, expect):
        for name, text in (device_file, ""), (f"sys/module/{module}/version", version):
            if text is not None:
                (tmp_path / name).parent.mkdir(parents=True)
                (tmp_path / name).write_text(text)
        env = {"SAMPLE_NODE": tmp_path, variable: visible}
        return halocline(*TINY, *keys, preload=["sample_node"], env=env, expect=expect)

    return run


@pytest.mark.parametrize("visible", [None, "0,1", "GPU-4f2a"])
def test_auto_does_not_take_the_cpu_beside_a_broken_driver(run_with_driver, build, visible):
    run = run_with_driver(visible=visible, expect=3)
    assert "driver does not work" in run.stderr and DRIVERS[build.gpu][0] in run.stderr


@pytest.mark.parametrize("version, named", [("550.54.15\n", "550.54.15"), (None, "unknown")])
def test_the_driver_is_named_by_its_own_version(run_with_driver, version, named):
    assert f"driver {named}, API " in run_with_driver(version=version, expect=3).stderr


@pytest.mark.parametrize("visible", ["", "-1", "NoDevFiles"])
def test_hidden_gpus_leave_the_cpu(run_with_driver, visible):
    assert run_with_driver(visible=visible, expect=0).report["backend"] == "cpu"


def test_the_cpu_can_be_chosen_beside_a_broken_driver(run_with_driver):
    assert run_with_driver("device.backend=cpu", expect=0).report["backend"] == "cpu"


def test_the_timeline_uses_host_functions_if_the_runtime_has_them(build):
    def output(*command):
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    runtime = re.search(r"=> (\S*lib(cudart|amdhip64)\S*)", output("ldd", build.binary))[1]
    has_them = "LaunchHostFunc" in output("nm", "-D", runtime)
    calls = re.findall("LaunchHostFunc|StreamAddCallback", output("nm", "-D", build.binary))
    assert calls == ["LaunchHostFunc" if has_them else "StreamAddCallback"]


@pytest.mark.parametrize("where", ["argument", "deck", "nowhere"])
def test_a_job_on_the_cpu_never_touches_the_gpu(halocline, build, tmp_path, where):
    """The loader tells of each function when it is first called."""
    deck = (build.source / "inputs/channel.ini").read_text()
    (tmp_path / "deck").write_text(deck + "[device]\nbackend = cpu\n" * (where == "deck"))
    keys = [*TINY[2:], *["device.backend=cpu"] * (where == "argument")]
    said = halocline("run", "deck", *keys, env={"LD_DEBUG": "bindings"}).stderr
    asked = re.search(r"halocline \[0\] to .*`(cuda|hip)GetDeviceCount'", said)
    assert bool(asked) == (where == "nowhere")


def test_the_courses_program_reaches_the_real_runtime(halocline, build):
    run = halocline("overlap", 64, 3, ranks=2, program=build.folder / "tests/diffusion")
    if run.status == 0:  # this machine has a GPU
        assert run.stdout.endswith(" 0 wrong cells\n")
    else:
        assert "cudaGetDeviceCount(&gpus): " in run.stderr
