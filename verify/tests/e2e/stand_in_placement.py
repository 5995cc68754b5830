"""`diagnose` on a sample node of two packages, of which the second has the GPU."""

import os

import pytest
from stand_in import runner

if not {0, 1} <= os.sched_getaffinity(0):
    pytest.skip("the sample node has the cores 0 and 1", allow_module_level=True)

GPU = (
    '<object type="Bridge" bridge_type="0-1" bridge_pci="ffff:[00-0f]">'
    '<object type="PCIDev" pci_busid="ffff:00:00.0" pci_type="0302 [10de:2330] [0000:0000] 00"/>'
    "</object>"
)


def part(kind, index, mask, inside=""):
    sets = (f'{whole}{of}set="{mask:#x}"' for whole in ("", "complete_") for of in ("cpu", "node"))
    return f'<object type="{kind}" os_index="{index}" {" ".join(sets)}>{inside}</object>'


def package(n, devices=""):
    core = part("Core", n, 1 << n, part("PU", n, 1 << n))
    return part("Package", n, 1 << n, part("NUMANode", n, 1 << n) + core + devices)


@pytest.mark.parametrize("core, suspects", [(0, 1), (1, 0)], ids=["far", "near"])
def test_a_rank_that_is_bound_far_from_its_gpu_is_named(halocline, tmp_path, core, suspects):
    node = part("Machine", 0, 3, package(0) + package(1, GPU))
    (tmp_path / "node.xml").write_text(f'<topology version="2.0">{node}</topology>')
    sample = {"HWLOC_XMLFILE": "node.xml", "HWLOC_COMPONENTS": None}  # which would override it
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {core})
    try:
        run = runner(halocline, "cuda")
        job = run("diagnose", "diagnose.only=placement", expect=suspects, **sample)
    finally:
        os.sched_setaffinity(0, before)
    rank = job.report["probes"]["placement"]["ranks"][0]
    assert (rank["numa"], rank["gpu_numa"], rank["far_from_gpu"]) == (core, 1, core == 0)
    reasons = [suspect["reason"] for suspect in job.report["suspects"]]
    assert ["far from its GPU" in reason for reason in reasons] == [True] * suspects
    assert job.report["drain"] == []
