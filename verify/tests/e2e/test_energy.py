"""The joules of `run` and `bench`, on a sample tree. mpi/test_meter.c tests each source."""

import pytest

BENCH = ["bench", "bench.size=tiny", "bench.duration=0.4", "bench.rounds=3"]
RUN = ["run", "channel", "grid.nx=16", "grid.ny=16", "grid.nz=2", "time.steps=3"]
KEYS = ["device.backend=cpu", "diagnose.sysfs=sys"]
JOULES_A_READING = 20  # of preload/sample_counter.c, whose counter wraps at 50 J


def make_tree(node):
    zone = node / "sys/class/powercap/intel-rapl:0"
    zone.mkdir(parents=True)
    (zone / "name").write_text("package-0\n")
    (zone / "max_energy_range_uj").write_text("50000000\n")


def readings(node):
    """The times of the readings, without the first, which only tests that there is a counter."""
    return [float(line) for line in (node / "readings.txt").read_text().split()[1:]]


def true_watts(node):
    times = readings(node)
    return JOULES_A_READING * (len(times) - 1) / (times[-1] - times[0])


def timed_seconds(report):
    return next(timer["max"] for timer in report["timers"] if timer["name"] == "step")


def test_the_timed_steps_are_charged_at_the_mean_power(halocline, tmp_path):
    make_tree(tmp_path)
    job = halocline(*BENCH, *KEYS, ranks=2, preload=["sample_counter"], expect=0)
    report = job.report
    assert JOULES_A_READING * (len(readings(tmp_path)) - 1) > 2 * 50  # it wrapped twice or more
    assert report["watts"] == pytest.approx(true_watts(tmp_path), rel=0.2)
    assert report["joules"] == pytest.approx(report["watts"] * timed_seconds(report))
    assert report["joules_source"] == "RAPL without DRAM"
    assert f"{report['joules']:.4g} J at a mean of {report['watts']:.0f} W, from RAPL" in job.stdout


def test_a_run_has_joules_too(halocline, tmp_path):
    make_tree(tmp_path)
    report = halocline(*RUN, *KEYS, preload=["sample_counter"], expect=0).report
    assert report["joules"] == pytest.approx(report["watts"] * timed_seconds(report))
    assert report["joules"] > 0


@pytest.mark.parametrize("with_counter", [["0", "1"], ["0"]], ids=["both", "one"])
def test_nodes_add_up_only_if_all_can_be_read(halocline, build, tmp_path, with_counter):
    if "MPICH" not in halocline("--version").stdout:
        pytest.skip("only MPICH can be told to take each rank for a node")
    for node in "01":
        (tmp_path / node).mkdir()
    for node in with_counter:
        make_tree(tmp_path / node)
    words = " ".join([*(BENCH if len(with_counter) == 2 else RUN), *KEYS])
    script = f"cd $PMI_RANK && exec {build.binary} {words} report.file=../report.json"
    how = {"ranks": 2, "env": {"MPIR_CVAR_NOLOCAL": 1}, "preload": ["sample_counter"]}
    report = halocline("-c", script, program="sh", expect=0, **how).report
    if len(with_counter) == 2:
        both = true_watts(tmp_path / "0") + true_watts(tmp_path / "1")
        assert report["watts"] == pytest.approx(both, rel=0.2)
    else:
        assert report["joules"] is None


@pytest.mark.parametrize("key", ["diagnose.sysfs=elsewhere", "diagnose.sysfs=none", "time.steps=1"])
def test_it_is_null_with_no_sensor_or_no_timed_step(halocline, tmp_path, key):
    make_tree(tmp_path)
    job = halocline(*RUN, *KEYS, key, preload=["sample_counter"], expect=0)
    assert [job.report[name] for name in ("joules", "watts", "joules_source")] == [None] * 3
    assert " J " not in job.stdout
