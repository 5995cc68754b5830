"""Finds a Python that has the libraries of halocline-plot or halocline-import."""

import importlib
import os
import sys


def require_libraries(program: str, modules: list[str], packages: str) -> None:
    """Starts again under the system's Python, or exits, if one of the modules is missing."""
    try:
        for module in modules:
            importlib.import_module(module)
    except ImportError as missing:
        # Debian's packages belong to its own Python, which may not be the first on the PATH.
        system = "/usr/bin/python3"
        retried = program.upper().replace("-", "_") + "_RETRIED"
        if os.path.exists(system) and retried not in os.environ:
            os.execve(system, [system, *sys.argv], {**os.environ, retried: "1"})
        print(f"{program}: {missing}. Install {packages}.", file=sys.stderr)
        sys.exit(3)
