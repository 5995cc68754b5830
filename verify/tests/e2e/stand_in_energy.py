"""A GPU's name, memory and joules reach the report, with a mock in place of NVML."""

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
