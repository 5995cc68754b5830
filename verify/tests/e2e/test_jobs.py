"""The files of run/jobs, with stand-ins for the schedulers, ReFrame and Spack."""

import ast
import json
import re
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

JOBS = Path(__file__).resolve().parents[3] / "run/jobs"
PROBLEMS = ["bench-eddies", "bench-coast", "bench-solver", "bench-network", "bench-pressure"]


# Job scripts


def run_script(halocline, name, launcher, env, expect=0):
    """Returns the arguments of each launch. `launcher` is what srun and mpiexec then do."""
    folder = halocline.directory
    for program in folder / "srun", folder / "mpiexec":
        program.write_text(f'#!/bin/bash\necho run "$@" >>launches\n{launcher}\n')
        program.chmod(0o755)
    (folder / "nodes").write_text("a\nb\n")
    scheduler = {"SLURM_JOB_ID": 7, "PBS_JOBID": 7, "PBS_O_WORKDIR": ".", "PBS_NODEFILE": "nodes"}
    env = {**scheduler, "PATH": f"{folder}:/usr/bin:/bin", **env}
    halocline(JOBS / name, program="bash", env=env, expect=expect)
    return [line.split() for line in (folder / "launches").read_text().splitlines()]


def test_srun_is_given_a_core_for_each_thread(halocline):
    launcher = '[ "$OMP_NUM_THREADS" = 6 ]'
    launches = run_script(halocline, "acceptance.slurm", launcher, {"SLURM_CPUS_PER_TASK": 6})
    assert [words[words.index("bench") + 1] for words in launches] == PROBLEMS
    assert all("--cpus-per-task=6" in words for words in launches)


@pytest.mark.parametrize("name", ["acceptance.slurm", "acceptance.pbs"])
def test_no_problem_starts_after_one_was_stopped(halocline, name):
    launcher = """for last; do :; done; echo '"stopped_by_signal": true' >"${last#*=}"; exit 3"""
    assert len(run_script(halocline, name, launcher, {}, expect=3)) == 1


def test_the_pbs_job_waits_for_its_run_after_sigterm(halocline):
    launcher = """kill $PPID; echo '"stopped_by_signal": true' >bench-eddies-7.json; exit 3"""
    assert len(run_script(halocline, "acceptance.pbs", launcher, {}, expect=3)) == 1


def test_pbs_is_told_to_pass_the_environment_on():
    header = (JOBS / "acceptance.pbs").read_text().partition("\nset ")[0]
    assert "#PBS -V" in header.splitlines()


def test_no_recipe_hides_a_ranks_neighbours_gpus():
    """With --gpus-per-task, Slurm confines each rank to its own GPU, and CUDA's IPC fails."""
    pages = [JOBS / "acceptance.slurm", *JOBS.parents[1].glob("docs/*.md")]
    lines = [line for page in pages for line in page.read_text("utf-8").splitlines()]
    recipes = [line for line in lines if re.search(r"(srun|sbatch|#SBATCH) [^`]*--gpus", line)]
    assert recipes
    assert [line for line in recipes if "--gpu-bind=none" not in line] == []


# ReFrame


def load(monkeypatch, name, modules):
    """Runs a file of run/jobs, whose imports find `modules` and their parents."""
    for path, module in modules.items():
        monkeypatch.setitem(sys.modules, path, module)
    return runpy.run_path(str(JOBS / name))


def assert_eq(a, b, message=None):
    assert a == b, message
    return True


@pytest.fixture
def reframe_test(monkeypatch, tmp_path):
    """Gives the test's attributes after its hooks have run, and a function that judges a report."""
    hooks, sanity = [], []
    unset = {"num_tasks": 1, "num_gpus_per_node": None, "num_tasks_per_node": None}
    base = type("Base", (), {**unset, "stagedir": tmp_path, "stdout": "verdict: pass"})
    builtins = SimpleNamespace(
        parameter=lambda values: values[0],
        variable=lambda kind, value: value,
        run_before=lambda stage: hooks.append,
        sanity_function=sanity.append,
        performance_function=lambda unit: lambda function: function,
    )
    sn = SimpleNamespace(assert_found=re.search, assert_eq=assert_eq)
    reframe = SimpleNamespace(
        simple_test=lambda test: test,
        RunOnlyRegressionTest=base,
        utility=SimpleNamespace(sanity=sn),
    )
    modules = {"reframe": reframe, "reframe.utility.sanity": sn, "reframe.core.builtins": builtins}
    test = load(monkeypatch, "reframe_halocline.py", modules)["HaloclineBench"]()

    def prepare(**variables):
        vars(test).update(variables)
        for hook in hooks:
            hook(test)
        return test

    def judge(**fields):
        report = {"ranks": test.num_tasks, "backend": "gpu", "official": True, **fields}
        (tmp_path / "report.json").write_text(json.dumps(report))
        return sanity[0](test)

    return SimpleNamespace(prepare=prepare, judge=judge)


@pytest.mark.parametrize(
    "variables, backend, gpus",
    [
        ({}, "gpu", 1),
        ({"num_gpus_per_node": 4}, "gpu", 4),
        ({"num_tasks_per_node": 8}, "gpu", 8),
        ({"backend": "cpu"}, "cpu", None),
    ],
)
def test_reframe_asks_for_a_gpu_for_each_rank(reframe_test, variables, backend, gpus):
    test = reframe_test.prepare(**variables)
    assert f"device.backend={backend}" in test.executable_opts
    assert test.num_gpus_per_node == test.num_tasks_per_node == gpus


@pytest.mark.parametrize("wrong", [{"backend": "cpu"}, {"official": False}])
def test_reframe_accepts_only_an_official_run_on_the_back_end(reframe_test, wrong):
    assert reframe_test.judge()
    with pytest.raises(AssertionError):
        reframe_test.judge(**wrong)


# Spack


class Spec(dict):
    def satisfies(self, word):
        return word in self["words"]


def cmake_args(monkeypatch, *words):
    def directive(*args, **how):
        pass

    class CMakePackage:
        mpi = SimpleNamespace(prefix="/opt/cray/pe/mpich/8.1.28/ofi/gnu/12.3")
        spec = Spec(words=words, mpi=mpi)
        define = define_from_variant = staticmethod(lambda name, value: f"-D{name}={value}")

    package = SimpleNamespace(
        **dict.fromkeys(["conflicts", "depends_on", "variant", "version"], directive),
        **{name: type(name, (), {}) for name in ("CudaPackage", "ROCmPackage")},
        CMakePackage=CMakePackage,
    )
    recipe = load(monkeypatch, "spack_package.py", {"spack": package, "spack.package": package})
    return " ".join(recipe["Halocline"]().cmake_args())


@pytest.mark.parametrize("gpu, library", [("+cuda", "mpi_gtl_cuda"), ("+rocm", "mpi_gtl_hsa")])
def test_spack_links_the_library_that_crays_mpi_needs_for_gpus(monkeypatch, gpu, library):
    args = cmake_args(monkeypatch, gpu, "^cray-mpich")
    assert f"-l{library}" in args and "-L/opt/cray/pe/mpich/8.1.28/gtl/lib " in args
    assert "gtl" not in cmake_args(monkeypatch, gpu) + cmake_args(monkeypatch, "^cray-mpich")


@pytest.mark.parametrize("name", ["spack_package.py", "reframe_halocline.py"])
def test_the_recipes_suit_python_3_6(name):
    """Its grammar, and no list[str] or `int | None`, which it parses but cannot run."""
    tree = ast.parse((JOBS / name).read_text(), feature_version=(3, 6))
    for node in ast.walk(tree):
        for annotation in getattr(node, "returns", None), getattr(node, "annotation", None):
            text = ast.unparse(annotation) if annotation else ""
            assert not re.search(r"\b(list|dict|tuple|set|type)\[|\|", text), text
