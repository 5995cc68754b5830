"""Fixtures that run the binary of the build folder named by HALOCLINE_BUILD (default: build/).

def test_digest(halocline):
    one = halocline("run", "channel", "time.steps=3", expect=0)
    four = halocline("run", "channel", "time.steps=3", ranks=4, expect=0)
    assert one.report["digest"] == four.report["digest"]
"""

import configparser
import json
import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
REPORTING_COMMANDS = {"run", "verify", "bench", "suite", "audit", "diagnose", "plan"}


@dataclass
class Build:
    folder: Path
    binary: Path
    precision: str  # "double" or "single"
    gpu: str  # "none", "cuda" or "hip"
    sanitized: bool
    mpiexec: list  # to be followed by the number of ranks
    environment: dict
    source: Path = ROOT


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str
    report: dict  # None if none was written


class Runner:
    """Runs the binary in a directory of its own."""

    def __init__(self, build, directory):
        self.build = build
        self.directory = directory

    def start(self, *args, ranks=1, threads=1, env=None, preload=(), program=None):
        """Returns the running process, or mpiexec's, in a process group of its own.

        A None in `threads` or `env` unsets the variable. `preload` names libraries of preload/.
        """
        settings = {"UCX_TLS": "self,sm", **os.environ}  # looking for networks slows each launch
        settings.update(self.build.environment, OMP_NUM_THREADS=threads)
        settings.update(env or {})
        libraries = [str(self.build.folder / f"tests/lib{name}.so") for name in ("yield", *preload)]
        command = ["env", "LD_PRELOAD=" + ":".join(libraries), program or self.build.binary, *args]
        if ranks > 1:
            command = [*self.build.mpiexec, ranks, *command]
        return subprocess.Popen(
            [str(word) for word in command],
            cwd=self.directory,
            env={name: str(value) for name, value in settings.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,
        )

    def finish(self, process, timeout=120):
        """Waits for a started process, and kills it and fails the test at the timeout."""
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            stdout, stderr = process.communicate(timeout=30)
            pytest.fail(f"killed after {timeout} s: {process.args}\n{stdout}\n{stderr}")
        return Result(process.returncode, stdout, stderr, None)

    def __call__(self, *args, expect=None, report=True, timeout=120, **how):
        """Runs to the end. Asks for a report unless `args` do, and asserts the status `expect`."""
        args = [str(word) for word in args]
        named = [word.partition("=")[2] for word in args if word.startswith("report.file=")]
        path = self.directory / (named[-1] if named else "report.json")
        if report and not named and args and args[0] in REPORTING_COMMANDS:
            path.unlink(missing_ok=True)
            args.append(f"report.file={path.name}")
        result = self.finish(self.start(*args, **how), timeout)
        if expect is not None:
            assert result.status == expect, f"{args}\n{result.stdout}\n{result.stderr}"
        if report and path.is_file():
            result.report = json.loads(path.read_text(encoding="utf-8"))
        return result


@pytest.fixture(scope="session")
def build():
    folder = Path(os.environ.get("HALOCLINE_BUILD", ROOT / "build")).resolve()
    parser = configparser.ConfigParser(interpolation=None)
    if not parser.read(folder / "tests/build.ini"):
        pytest.exit(f"no build with tests in {folder}: make one, or set HALOCLINE_BUILD", 2)
    facts = parser["build"]
    return Build(
        folder=folder,
        binary=Path(os.environ.get("HALOCLINE_BINARY", folder / "halocline")).resolve(),
        precision=facts["precision"],
        gpu=facts["gpu"],
        sanitized=bool(facts["sanitize"]),
        mpiexec=[word for word in facts["mpiexec"].split(";") if word],
        environment=dict(pair.split("=", 1) for pair in facts["environment"].split(";")),
    )


@pytest.fixture(scope="session")
def precision(build):
    return build.precision


@pytest.fixture(scope="session")
def epsilon(precision):
    return 2.0**-52 if precision == "double" else 2.0**-23


@pytest.fixture
def halocline(build, tmp_path):
    return Runner(build, tmp_path)


@pytest.fixture(scope="module")
def shared_halocline(build, tmp_path_factory):
    """For module-scoped fixtures, such as a reference run that several tests compare with."""
    return Runner(build, tmp_path_factory.mktemp("shared"))
