"""A ReFrame test of the five benchmark problems, with a binary that is already built.

reframe -c run/jobs/reframe_halocline.py -S executable=$PWD/build/halocline -S num_tasks=8 \\
    -S num_gpus_per_node=4 -r

It runs one rank on each GPU. ReFrame asks the scheduler for GPUs only if the partition defines the
resource _rfm_gpu. For CPUs, give -S backend=cpu in place of the number of GPUs.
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
    problem = parameter(
        ["bench-eddies", "bench-coast", "bench-solver", "bench-network", "bench-pressure"]
    )
    backend = variable(str, value="gpu")
    size = variable(str, value="small")
    duration = variable(int, value=60)
    num_tasks = 2  # the fewest with which bench-network is official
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
            f"device.backend={self.backend}",
            f"bench.size={self.size}",
            f"bench.duration={self.duration}",
            "report.file=report.json",
        ]

    @run_before("run")
    def ask_for_gpus(self) -> None:
        if self.backend == "gpu":
            self.num_gpus_per_node: int = self.num_gpus_per_node or self.num_tasks_per_node or 1
            self.num_tasks_per_node: int = self.num_tasks_per_node or self.num_gpus_per_node

    def field(self, name: str) -> object:
        return json.loads(Path(self.stagedir, "report.json").read_text(encoding="utf-8"))[name]

    @sanity_function
    def is_official(self) -> object:
        return (
            sn.assert_found(r"^verdict: pass$", self.stdout)
            and sn.assert_eq(self.field("ranks"), self.num_tasks)
            and sn.assert_eq(self.field("backend"), self.backend)
            and sn.assert_eq(self.field("official"), True, "the run is not official")
        )

    @performance_function("cell-steps/s")
    def score(self) -> object:
        return self.field("cell_steps_per_second")
