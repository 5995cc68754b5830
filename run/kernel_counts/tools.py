"""Finds and runs the programs that the counts need."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path


class CountError(Exception):
    """Something that the user can act on. It is printed without a traceback."""


def find_tool(name: str, advice: str) -> str:
    """Looks on PATH, then where run/tests installs NVIDIA's tools, then in ROCm."""
    build = Path(os.environ.get("HALOCLINE_BUILD", Path(__file__).resolve().parents[2] / "build"))
    rocm = Path(os.environ.get("ROCM_PATH", "/opt/rocm"))
    folders = [os.environ.get("PATH", ""), str(build / "cuda-tools/bin"), str(rocm / "llvm/bin")]
    found = shutil.which(name, path=os.pathsep.join(folders))
    if not found:
        raise CountError(f"{name} is not on PATH. {advice}")
    return found


def output_of(*command: str | Path, folder: Path | None = None, **variables: str) -> str:
    done = subprocess.run(
        command,
        cwd=folder,
        env={**os.environ, **variables},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
    )
    if done.returncode != 0:
        raise CountError(f"{Path(command[0]).name} failed:\n{done.stderr.strip()}")
    return done.stdout


def cuobjdump(*words: str | Path) -> str:
    advice = "It comes with the CUDA toolkit, and `run/tests counts` installs it."
    nvdisasm = Path(find_tool("nvdisasm", advice))
    return output_of(find_tool("cuobjdump", advice), *words, NVDISASM_PATH=str(nvdisasm.parent))
