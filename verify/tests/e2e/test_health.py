"""`halocline diagnose` reads sensors before and after its probes, on sample trees.

A counter that must rise during a probe is a link to /proc/uptime, which rises every 10 ms.
"""

import pytest

QUICK = ["diagnose.budget=0.5", "diagnose.slowdown=1e6", "diagnose.link_slowdown=1e6"]
PORT = "class/infiniband/mlx5_0/ports/1"
QUIET = {
    "class/hwmon/hwmon0/name": "k10temp",
    "class/hwmon/hwmon0/temp1_input": 61500,
    "class/hwmon/hwmon0/temp3_input": 72250,
    "class/hwmon/hwmon1/name": "nvme",
    "class/hwmon/hwmon1/temp1_input": 99000,
    "devices/system/cpu/cpu0/thermal_throttle/core_throttle_count": 7,
    "devices/system/edac/mc/mc0/ce_count": 3,
    "devices/system/edac/mc/mc1/ce_count": 4,
    "devices/system/edac/mc/mc0/ue_count": 0,
    "class/net/hsn0/device/vendor": "0x17db",
    "class/net/docker0/statistics/tx_errors": None,
    f"{PORT}/counters/symbol_error": 12,
    f"{PORT}/counters/link_downed": "N/A (no PMA)",
}


def diagnose(halocline, only, rising=None, expect=0):
    clocks = {f"devices/system/cpu/cpu{n}/cpufreq/scaling_cur_freq": 2450000 for n in range(256)}
    for name, text in {**QUIET, **clocks, **({rising: None} if rising else {})}.items():
        path = halocline.directory / "sys" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to("/proc/uptime") if text is None else path.write_text(f"{text}\n")
    keys = [f"diagnose.only={only}", "diagnose.sysfs=sys", "device.backend=cpu"]
    return halocline("diagnose", *QUICK, *keys, ranks=2, expect=expect)


def test_retransmissions_and_errors_of_bridges_accuse_nobody(halocline):
    report = diagnose(halocline, "network", f"{PORT}/hw_counters/packet_seq_err").report
    (sensors,) = report["probes"]["network"]["sensors"]
    assert sensors["retransmissions"] > 0 and sensors["errors"] == 0


def test_old_errors_accuse_nobody(halocline):
    job = diagnose(halocline, "ranks,memory,network")
    ranks, memory, network = (probe["sensors"] for probe in job.report["probes"].values())
    throttling = {"throttling_events": 0, "throttling_events_ever": 7}
    assert ranks == [
        {"rank": 0, "temperature": 72.25, "clock": 2.45e9, **throttling},
        {"rank": 1, "clock": 2.45e9},
    ]
    assert (memory[0]["corrected_errors"], memory[0]["corrected_errors_ever"]) == (0, 7)
    assert (network[0]["errors"], network[0]["errors_ever"]) == (0, 12)
    assert "hottest CPU 72 C (rank 0); lowest clock 2.45 GHz" in job.stdout


@pytest.mark.parametrize(
    "probe, counter, words",
    [
        ("ranks", "devices/system/cpu/cpu1/thermal_throttle/package_throttle_count", "throttled"),
        ("memory", "devices/system/edac/mc/mc1/ce_count", "corrected errors"),
        ("network", "class/net/hsn0/statistics/rx_errors", "adapters counted"),
    ],
)
def test_a_counter_that_rises_drains_its_host(halocline, probe, counter, words):
    report = diagnose(halocline, probe, counter, expect=1).report
    (suspect,) = report["suspects"]
    assert words in suspect["reason"] and counter in suspect["reason"]
    assert report["drain"] == [suspect["host"]]
