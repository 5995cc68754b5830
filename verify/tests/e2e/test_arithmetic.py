"""The probe of the arithmetic, compiled with each flag that it is meant to find."""

import platform
import shutil
import subprocess

import pytest

FLAWS = ["reassociated", "reciprocal", "finite only", "contracted", "flushed"]
PROGRAM = """
#include "grid/arithmetic.h"
#include <float.h>
int main(void) {
    const volatile hc_probe_arithmetic_args hidden = {1 + HC_EPSILON, 1 - HC_EPSILON, 5,
        HC_R(1.0 / 3), sizeof(hc_real) == 8 ? DBL_MIN : FLT_MIN, NAN};
    const hc_probe_arithmetic_args args = hidden;
    return hc_flaws_of(&args);
}
"""

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("gcc"), reason="the flags are GCC's, for x86"
)


@pytest.mark.parametrize(
    ("flags", "flaws"),
    [
        ("", []),
        ("-ffp-contract=fast", ["contracted"]),
        ("-freciprocal-math", ["reciprocal"]),
        ("-ffinite-math-only", ["finite only"]),
        ("-fassociative-math -fno-signed-zeros -fno-trapping-math", ["reassociated"]),
        ("-ffast-math", ["reassociated", "reciprocal", "finite only", "flushed"]),
    ],
)
def test_each_liberty_is_found(build, tmp_path, flags, flaws):
    single = ["-DHC_SINGLE"] * (build.precision == "single")
    command = ["gcc", "-O2", "-mfma", "-ffp-contract=off", *single, *flags.split()]
    command += [f"-I{build.source}", "-xc", "-", "-o", tmp_path / "probe"]
    subprocess.run(command, input=PROGRAM, text=True, check=True)
    bits = subprocess.run([tmp_path / "probe"], check=False).returncode
    assert [flaw for n, flaw in enumerate(FLAWS) if bits >> n & 1] == flaws


def test_a_library_that_flushes_denormals_stops_the_job(halocline):
    result = halocline("bench", "bench.size=tiny", preload=["flush"], expect=3)
    assert "denormals are flushed" in result.stderr
    assert "-ffast-math" in result.stderr
