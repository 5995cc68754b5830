"""With every halo method, a rank that hangs is named, and no other."""

import re

from test_methods import METHODS

RUN = ["run", "channel", "grid.nx=17", "grid.ny=13", "grid.nz=3", "device.backend=cpu"]


def test_a_hung_rank_is_named(halocline):
    keys = ["output.file=none", "verify.inject=hang", "verify.inject_rank=1", "comm.timeout=2"]
    for method in METHODS:
        job = halocline(*RUN, *keys, f"comm.method={method}", ranks=3, expect=3)
        assert re.findall(r"rank (\d+) stopped answering", job.stderr) == ["1"], method
        assert re.search(r"halo exchange of .*, at step [12]\.", job.stderr), method
        assert [suspect["rank"] for suspect in job.report["suspects"]] == [1], method
