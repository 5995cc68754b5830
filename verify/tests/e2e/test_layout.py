"""The shape of the source tree: which folder may include which, and which file may call what."""

import re
import subprocess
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


def reached_from(source, edges=INCLUDES):
    reached, waiting = set(), [source]
    while waiting:
        new = set(edges.get(waiting.pop(), [])) - reached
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


def read_calls(folder):
    """Maps each product .c file to those whose functions or variables its objects refer to."""
    objects = {
        str(path): "/".join(path.relative_to(folder).parts[2:]).removesuffix(".o")
        for path in folder.glob("CMakeFiles/*.dir/**/*.c.o")
    }
    listing = subprocess.run(["nm", "-gPA", *objects], capture_output=True, text=True, check=True)
    defined_in, used = {}, {}
    for path, name, kind in re.findall(r"^(.*): (\S+) (\S)", listing.stdout, re.MULTILINE):
        source = objects[path]
        if source not in INCLUDES:  # generated, or left from a source that has been deleted
            continue
        if kind == "U":
            used.setdefault(source, set()).add(name)
        elif kind in "BCDGRST":
            defined_in[name] = source
    return {
        source: {defined_in[name] for name in names if name in defined_in} - {source}
        for source, names in used.items()
    }


def circles_in(calls):
    """The groups of files in which each file reaches every other."""
    reach = {source: reached_from(source, calls) for source in calls}
    groups = {tuple(sorted(b for b in reach[a] if a in reach.get(b, ()))) for a in calls}
    return sorted(group for group in groups if group)


def test_no_files_call_each_other_in_a_circle(build):
    assert circles_in({"a": {"b"}, "b": {"c"}, "c": {"a", "d"}, "d": {"e"}}) == [("a", "b", "c")]
    calls = read_calls(build.folder)
    assert "memory/device_cpu.c" in calls["memory/device.c"]  # only through a table of functions
    assert circles_in(calls) == []


COMMUNICATES = re.compile(
    r"""\bP?MPI_(
        I?[bsr]?send\w* | I?m?recv\w* | I?m?probe | Start(all)? | (Wait|Test)(all|any|some)?
        | I?(barrier | bcast | (ex)?scan)(_init)?
        | I?(neighbor_)?(all)?(gather|scatter|reduce|toall)(?!_local)\w*
        | Comm_(i?dup|split|create(?!_errhandler|_keyval)|free(?!_keyval)|spawn|connect|accept)\w*
        | Intercomm_\w+ | (Cart|Graph|Dist_graph)_(create|sub)\w*
        | Win_\w+ | R?(put|get|accumulate|get_accumulate) | Fetch_and_op | Compare_and_swap
    )\s*\(""",
    re.VERBOSE | re.IGNORECASE,
)


def test_only_comm_sends_messages():
    """Its calls have a deadline, and a direct call of MPI has none."""
    calls = {
        (source, match[1])
        for source in INCLUDES
        for match in COMMUNICATES.finditer((ROOT / source).read_text(encoding="utf-8"))
    }
    assert {"Isend", "Irecv", "Iallreduce", "Comm_dup", "Comm_free"} <= {name for _, name in calls}
    assert sorted(call for call in calls if not call[0].startswith("comm/")) == []
