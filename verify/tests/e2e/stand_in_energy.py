"""A GPU's name, memory, joules and health reach the report, with a mock in place of NVML."""

import pytest
from stand_in import TINY, runner


def test_a_run_finds_its_gpu_in_nvml(halocline, tmp_path):
    (tmp_path / "nvml").mkdir()
    (tmp_path / "nvml/FFFF:00:00.0").write_text("1000\n")
    run = runner(halocline, "cuda")
    report = run(*TINY, "diagnose.sysfs=sys", preload=["mock_nvml"], NVML_MILLIJOULES=5000).report
    assert report["joules_source"] == "NVML"
    assert report["joules"] > 0
    assert report["machine"]["gpu"] == "stand-in (not a GPU)"
    assert report["machine"]["gpu_memory"] > 0


@pytest.mark.parametrize("reasons, status", [("0x4", 0), ("0x40", 1)], ids=["power cap", "heat"])
def test_a_diagnosis_reads_the_health_of_its_gpu(halocline, tmp_path, reasons, status):
    (tmp_path / "nvml").mkdir()
    (tmp_path / "nvml/FFFF:00:00.0").write_text("1000\n")
    keys = ["diagnose.only=ranks,memory", "diagnose.budget=0.01", "diagnose.sysfs=sys"]
    keys += ["grid.nx=8", "grid.ny=8", "grid.nz=1", "time.steps=1"]
    run = runner(halocline, "cuda")
    job = run("diagnose", *keys, expect=status, preload=["mock_nvml"], NVML_THROTTLED=reasons)
    ranks, memory = job.report["probes"].values()
    gpu = {"gpu_temperature": 83, "gpu_clock": 1.41e9, "gpu_throttled": status}
    assert job.status == len(job.report["drain"]) == status
    assert ranks["sensors"] == [{"rank": 0, **gpu}]
    assert memory["sensors"][0]["corrected_errors_ever"] == 5
    assert memory["device"]["ranks"][0]["wrong_words"] == 0
