"""The field `machine`, on this machine and on sample trees."""

import re
from pathlib import Path

import pytest

RUN = ["run", "channel", "grid.nx=16", "grid.ny=16", "grid.nz=2", "time.steps=1"]
CPU_INFO = {
    "AMD EPYC 7763": "cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC 7763\n",
    "POWER9, altivec supported": "cpu\t\t: POWER9, altivec supported\nclock\t\t: 3800MHz\n",
    "Arm Neoverse V2": "CPU implementer\t: 0x41\nCPU part\t: 0xd4f\n",
    "Arm, implementer 0xc0, part 0xac3": "CPU implementer\t: 0xc0\nCPU part\t: 0xac3\n",
    None: "cpu family\t: 25\nmodel name\t: \ncpu MHz\t\t: 2450\n",
}
SYSFS = {
    "class/infiniband/mlx5_0/ports/1": {
        "rate": "200 Gb/sec (4X HDR)",
        "state": "4: ACTIVE",
        "link_layer": "InfiniBand",
    },
    "class/infiniband/mlx5_0/ports/2": {"rate": "10", "state": "1: DOWN", "link_layer": "Ethernet"},
    "class/net/ib0": {"device/infiniband/mlx5_0/node_type": "1: CA", "operstate": "up"},
    "class/net/eth0": {"device/vendor": "", "type": 1, "operstate": "up", "speed": 2500},
    "class/net/hsn0": {"device/cxi/cxi0/dev": "", "type": 1, "operstate": "up", "speed": 200000},
    "class/net/lo": {"type": 772, "operstate": "unknown"},
    "class/net/veth0": {"type": 1, "operstate": "up", "speed": 10000},
    "devices/system/cpu": {
        **{f"cpu{n}/topology/thread_siblings_list": f"{n % 6},{n % 6 + 6}" for n in range(12)},
        "cpu12/online": 0,
    },
}


def put(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


def test_a_sample_node_is_described(halocline, tmp_path):
    for folder, files in SYSFS.items():
        for name, text in files.items():
            put(tmp_path / "sys" / folder / name, text)
    put(tmp_path / "proc/cpuinfo", CPU_INFO["AMD EPYC 7763"])
    keys = ["machine.name=Big {cpu} %s", "machine.label=optimized", "diagnose.sysfs=sys"]
    how = {"ranks": 2, "env": {"SAMPLE_NODE": tmp_path}, "preload": ["sample_node"]}
    job = halocline(*RUN, *keys, "device.backend=emulated", expect=0, **how)
    kibibytes = re.search(r"MemTotal: +(\d+)", Path("/proc/meminfo").read_text())[1]
    assert job.report["machine"].pop("memory") >= 1024 * int(kibibytes)  # a container may show less
    assert job.report["machine"] == {
        "name": "Big {cpu} %s",
        "label": "optimised",
        "cpu": "AMD EPYC 7763",
        "cores": 6,
        "gpu": None,
        "gpu_memory": None,
        "adapters": [
            "mlx5_0, InfiniBand, 200 Gb/s",
            "mlx5_0/2, Ethernet, down",
            "eth0, Ethernet, 2.5 Gb/s",
            "hsn0, Slingshot, 200 Gb/s",
        ],
        "uniform": True,
    }
    for text in ["Big {cpu} %s, optimised", "AMD EPYC 7763, 6-core, ", "mlx5_0, InfiniBand"]:
        assert text in job.stdout


@pytest.mark.parametrize("cpu", list(CPU_INFO)[1:])
def test_other_processors_are_named_and_the_unknown_is_null(halocline, tmp_path, cpu):
    put(tmp_path / "proc/cpuinfo", CPU_INFO[cpu])
    how = {"env": {"SAMPLE_NODE": tmp_path}, "preload": ["sample_node"]}
    job = halocline(*RUN, "diagnose.sysfs=none", "device.backend=cpu", expect=0, **how)
    names = ["cpu", "name", "label", "cores", "adapters"]
    assert [job.report["machine"][name] for name in names] == [cpu, None, None, None, []]


def test_a_node_with_another_processor_is_noticed(halocline, build, tmp_path):
    if "MPICH" not in halocline("--version").stdout:
        pytest.skip("only MPICH can be told to take each rank for a node")
    put(tmp_path / "1/proc/cpuinfo", "model name\t: Another")
    words = " ".join([*RUN, "device.backend=cpu", "report.file=report.json"])
    script = f"SAMPLE_NODE=$PMI_RANK exec {build.binary} {words}"
    how = {"ranks": 2, "env": {"MPIR_CVAR_NOLOCAL": 1}, "preload": ["sample_node"]}
    job = halocline("-c", script, program="sh", expect=0, **how)
    assert job.report["machine"]["uniform"] is False
    assert "other nodes differ" in " ".join(job.stdout.split())
