"""The GPU's kernel vocabulary, run by blocks of coroutines, gives the CPU's bits."""

import pytest

# Full tiles of open sea and of coast, and part tiles to the east and north.
SIZE = ["grid.nx=40", "grid.ny=27", "grid.nz=4", "time.steps=2", "init.noise=0.1"]


@pytest.mark.parametrize(
    "problem",
    [
        "channel tracers.passive=1",
        "channel advection.tracers=centered2 advection.momentum=upwind3 closure.diffusivity=1e8",
        "global free_surface.solver=implicit free_surface.fixed_iterations=2",
    ],
)
def test_blocks_give_the_bits_of_the_cpu(halocline, build, problem):
    program = build.folder / "tests/halocline_in_blocks"
    if build.sanitized or build.precision != "double":
        pytest.skip("only the plain build in double precision has the program")
    args = ["run", *problem.split(), *SIZE]
    cpu = halocline(*args, "device.backend=cpu", expect=0).report
    blocks = halocline(*args, "device.backend=emulated", program=program, expect=0).report
    assert blocks["digest"] == cpu["digest"]
    assert blocks["checks"] == cpu["checks"]
