"""The shape of the source tree: which folder may include which."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
ORDER = ["memory", "grid", "comm", "physics", "verify", "app"]


def read_includes():
    """Maps each product source to what it includes."""
    return {
        path.relative_to(ROOT).as_posix(): re.findall(
            r'^\s*#\s*include\s*["<]([^">]+)', path.read_text(encoding="utf-8"), re.MULTILINE
        )
        for folder in ORDER
        for path in (ROOT / folder).rglob("*.[ch]")
        if ROOT / "verify/tests" not in path.parents
    }


INCLUDES = read_includes()


def reached_from(source):
    reached, waiting = set(), [source]
    while waiting:
        new = set(INCLUDES.get(waiting.pop(), [])) - reached
        reached |= new
        waiting += new
    return reached


def rank(name):
    return ORDER.index(name.split("/")[0])


def test_a_folder_includes_only_from_those_before_it():
    pairs = [(a, b) for a, names in INCLUDES.items() for b in names if b in INCLUDES]
    assert pairs
    assert [(a, b) for a, b in pairs if rank(b) > rank(a)] == []


def test_includes_are_written_from_the_root():
    """A relative one would slip past the test above."""
    relative = [
        (source, name)
        for source, names in INCLUDES.items()
        for name in names
        if (ROOT / source).parent.joinpath(name).exists() or name.startswith("verify/tests/")
    ]
    assert relative == []


def test_kernels_never_see_mpi():
    kernels = [source for source in INCLUDES if source.endswith("_kernel.c")]
    assert kernels
    for kernel in kernels:
        seen = {name for name in reached_from(kernel) if name.startswith(("comm/", "mpi"))}
        assert not seen, kernel


def test_only_kernels_use_the_kernel_vocabulary():
    """Any other file would be compiled for the CPU alone."""
    users = [s for s in INCLUDES if s.endswith(".c") and "grid/kernel.h" in reached_from(s)]
    assert [source for source in users if not source.endswith("_kernel.c")] == []
