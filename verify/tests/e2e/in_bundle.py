"""The tarball of run/gpu-bundle works in any folder, with no library but the C library."""

import re
import subprocess

import pytest

RUN = ["run", "channel", "grid.nx=17", "grid.ny=13", "grid.nz=3", "time.steps=3"]
OF_THE_HOST = r"lib(c|m|dl|rt|pthread|util|resolv|mvec|cuda|nvidia-ml)\.so"


@pytest.fixture(scope="module")
def bundle(build, tmp_path_factory):
    tarball = build.folder / "halocline-gpu.tar.gz"
    if not tarball.exists():
        pytest.skip("run/gpu-bundle has not run")
    folder = tmp_path_factory.mktemp("host")
    subprocess.run(["tar", "-C", folder, "-xzf", tarball], check=True)
    return folder / "halocline-gpu"


def test_it_holds_every_library_that_it_loads(bundle):
    files = [path for path in bundle.rglob("*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert {"halocline", "unit_device", "diffusion", "mca_accelerator_cuda.so"} <= {
        p.name for p in binaries
    }
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True, check=True).stdout
    loads = set(re.findall(r"(\S+) => (\S+)", listing))
    outside = {name for name, path in loads if not path.startswith(str(bundle))}
    assert loads and {name for name in outside if not re.match(OF_THE_HOST, name)} == set()


@pytest.mark.parametrize("method", ["isend", "rma"])
def test_its_mpi_starts_two_ranks(halocline, bundle, method):
    keys = [*RUN, "device.backend=cpu", f"comm.method={method}", "report.file=two.json"]
    launch = ["--oversubscribe", "-n", 2, bundle / "build/halocline"]
    two = halocline(*launch, *keys, program=bundle / "bin/mpiexec", expect=0).report
    assert (two["ranks"], two["build"]["gpu"]) == (2, "cuda")
    assert two["digest"] == halocline(*RUN, expect=0).report["digest"]


def test_its_check_finds_its_launcher_and_its_binary(halocline, bundle):
    run = halocline(program=bundle / "run/gpu-check", env={"MPIEXEC": None}, timeout=500)
    assert "Open MPI" in run.stdout
    assert run.status == (3 if "no GPU was found" in run.stderr else 0)
