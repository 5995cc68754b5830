"""A ReFrame test that runs a tender with `halocline suite`, with a binary that is already built.

reframe -c run/jobs/reframe_halocline.py -S executable=$PWD/build/halocline -S num_tasks=8 \\
    -S num_gpus_per_node=4 -S tender=$PWD/tender.ini -r

It runs one rank on each GPU. ReFrame asks the scheduler for GPUs only if the partition defines the
resource _rfm_gpu. For CPUs, give -S backend=cpu in place of the number of GPUs. Without a tender it
runs the built-in one, `standard`, in the size small.
"""

import json
import shlex
import subprocess
from pathlib import Path
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.builtins import run_before, sanity_function, variable


@rfm.simple_test
class HaloclineBench(rfm.RunOnlyRegressionTest):
    tender = variable(str, value="")
    backend = variable(str, value="gpu")
    size = variable(str, value="")  # these two override the tender
    duration = variable(int, value=0)
    num_tasks = 2  # the fewest with which bench-network is official
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    executable = "halocline"
    sourcesdir = None
    keep_files = ["report.json"]

    @run_before("run")
    def choose_case(self) -> None:
        size = self.size or ("" if self.tender else "small")
        words = [self.tender or "standard", f"device.backend={self.backend}"]
        words += [f"bench.size={size}"] if size else []
        words += [f"bench.duration={self.duration}"] if self.duration else []
        self.executable_opts = ["suite", *map(shlex.quote, words), "report.file=report.json"]
        minutes = subprocess.check_output([self.executable, "tender", *words, "--minutes"])
        self.time_limit = 60 * int(minutes)

    @run_before("run")
    def ask_for_gpus(self) -> None:
        if self.backend == "gpu":
            self.num_gpus_per_node: int = self.num_gpus_per_node or self.num_tasks_per_node or 1
            self.num_tasks_per_node: int = self.num_tasks_per_node or self.num_gpus_per_node

    def report(self) -> Any:
        return json.loads(Path(self.stagedir, "report.json").read_text(encoding="utf-8"))

    @sanity_function
    def keeps_the_rules(self) -> object:
        report = self.report()
        # A blind run lists its blindness as a broken rule, and leaves its answer to the audit.
        broken = [
            problem["problem"]
            for problem in report["problems"]
            if report["tender"]["official"]
            and len(problem["unofficial_reasons"]) > problem["blind"]
        ]
        return (
            sn.assert_eq(report["verdict"], "pass")
            and sn.assert_eq(report["ranks"], self.num_tasks)
            and sn.assert_eq(report["backend"], self.backend)
            and sn.assert_eq(broken, [], "these runs are not official: {0}")
        )

    @run_before("performance")
    def list_figures(self) -> None:
        report = self.report()
        figures = [("score", report["score"], "")]
        for problem in report["problems"]:
            figures.append((problem["problem"], problem["cell_steps_per_second"], "cell-steps/s"))
        self.perf_variables = {
            name: sn.make_performance_function(sn.defer(value), unit)
            for name, value, unit in figures
        }
