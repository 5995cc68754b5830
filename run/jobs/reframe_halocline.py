"""A ReFrame test of the four benchmark problems, with a binary that is already built.

reframe -c run/jobs/reframe_halocline.py -S executable=$PWD/build/halocline -S num_tasks=8 -r
"""

import json
from pathlib import Path

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import (
    parameter,
    performance_function,
    run_before,
    sanity_function,
    variable,
)


@rfm.simple_test
class HaloclineBench(rfm.RunOnlyRegressionTest):
    problem = parameter(["bench-eddies", "bench-coast", "bench-solver", "bench-network"])
    size = variable(str, value="small")
    duration = variable(int, value=60)
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    executable = "halocline"
    sourcesdir = None
    keep_files = ["report.json"]

    @run_before("run")
    def choose_case(self) -> None:
        self.executable_opts = [
            "bench",
            self.problem,
            f"bench.size={self.size}",
            f"bench.duration={self.duration}",
            "report.file=report.json",
        ]

    def field(self, name: str) -> object:
        return json.loads(Path(self.stagedir, "report.json").read_text(encoding="utf-8"))[name]

    @sanity_function
    def is_right_to_the_bit(self) -> object:
        passed = sn.assert_found(r"^verdict: pass$", self.stdout)
        return passed and sn.assert_eq(self.field("ranks"), self.num_tasks)

    @performance_function("cell-steps/s")
    def score(self) -> object:
        return self.field("cell_steps_per_second")
