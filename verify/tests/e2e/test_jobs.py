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
IN_A_JOB = {"SLURM_JOB_ID": 7, "PBS_JOBID": 7, "PBS_O_WORKDIR": ".", "PBS_NODEFILE": "nodes"}


# Job scripts


def run_script(halocline, name, launcher, env, *words, expect=0):
    """Returns the arguments of the one launch. `launcher` is what the stand-ins then do."""
    folder = halocline.directory
    for program in "srun", "mpiexec", "sbatch", "qsub":
        (folder / program).write_text(f'#!/bin/bash\nprintf "%s\\n" "$@" >launch\n{launcher}\n')
        (folder / program).chmod(0o755)
    (folder / "nodes").write_text("a\nb\n")
    env = {"PATH": f"{folder}:/usr/bin:/bin", "HALOCLINE": halocline.build.binary, **env}
    halocline(JOBS / name, *words, program="bash", env=env, expect=expect)
    return (folder / "launch").read_text().splitlines() if (folder / "launch").exists() else None


def test_srun_is_given_a_core_for_each_thread(halocline):
    env = {**IN_A_JOB, "SLURM_CPUS_PER_TASK": 6}
    launch = run_script(halocline, "acceptance.slurm", '[ "$OMP_NUM_THREADS" = 6 ]', env)
    assert "--cpus-per-task=6" in launch and launch[launch.index("suite") + 1] == "standard"


@pytest.mark.parametrize("name", ["acceptance.slurm", "acceptance.pbs"])
def test_a_job_file_runs_all_five_problems(halocline, name):
    launcher = 'until [ "$1" = "$HALOCLINE" ]; do shift; done; exec "$@"'
    run_script(
        halocline, name, launcher, {**IN_A_JOB, "BACKEND": "cpu", "SIZE": "tiny", "DURATION": 0}
    )
    report = json.loads((halocline.directory / "suite-7.json").read_text())
    assert [problem["problem"] for problem in report["problems"]] == PROBLEMS


@pytest.mark.parametrize(
    "name, asked",
    [
        ("acceptance.slurm", {"--time=128", "--nodes=12"}),
        ("acceptance.pbs", {"walltime=7680", "select=12:ncpus=4:mpiprocs=4:ngpus=4"}),
    ],
)
def test_a_job_file_submits_itself_with_the_tenders_nodes_and_time(halocline, name, asked):
    """Two hours, three minutes of set-up and five of warning. The job gets the same words."""
    (halocline.directory / "a b.ini").write_text("[tender]\nnodes=12\n[bench-coast]\nduration=2 h")
    words = ["a b.ini", "machine.name=The 'big' one, 2"]
    assert asked <= set(run_script(halocline, name, "", {}, *words))
    job = " ".join(f"{key}={value}" for key, value in IN_A_JOB.items())
    scheduler = f'[ "$SLURM_JOB_ID" ] && exit; until [ -f "$1" ]; do shift; done; {job} bash "$@"'
    launch = run_script(halocline, name, scheduler, {}, *words)
    assert [launch[launch.index("suite") + 1], launch[-1]] == words


@pytest.mark.parametrize("name", ["acceptance.slurm", "acceptance.pbs"])
def test_a_wrong_tender_is_not_submitted(halocline, name):
    assert run_script(halocline, name, "", {}, "absent.ini", expect=2) is None


def test_the_limit_in_the_job_files_is_that_of_the_standard_tender(halocline):
    minutes = int(halocline("tender", "standard", "--minutes", expect=0).stdout)
    for name in "acceptance.slurm", "acceptance.pbs":
        assert f"time=00:{minutes}:00" in (JOBS / name).read_text()


def test_the_pbs_job_waits_for_its_run_after_sigterm(halocline):
    assert run_script(halocline, "acceptance.pbs", "kill $PPID; exit 3", IN_A_JOB, expect=3)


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
def reframe_test(monkeypatch, tmp_path, build):
    """Gives the test's attributes after its hooks have run, and a function that judges a report."""
    hooks, sanity = [], []
    unset = {"num_tasks": 1, "num_gpus_per_node": None, "num_tasks_per_node": None}
    base = type("Base", (), {**unset, "stagedir": tmp_path})
    builtins = SimpleNamespace(
        variable=lambda kind, value: value,
        run_before=lambda stage: hooks.append if stage == "run" else id,
        sanity_function=sanity.append,
    )
    sn = SimpleNamespace(assert_eq=assert_eq)
    reframe = SimpleNamespace(
        simple_test=lambda test: test,
        RunOnlyRegressionTest=base,
        utility=SimpleNamespace(sanity=sn),
    )
    modules = {"reframe": reframe, "reframe.utility.sanity": sn, "reframe.core.builtins": builtins}
    test = load(monkeypatch, "reframe_halocline.py", modules)["HaloclineBench"]()

    def prepare(**variables):
        vars(test).update(variables, executable=str(build.binary))
        for hook in hooks:
            hook(test)
        return test

    def judge(backend="gpu", reasons=(), blind=False):
        problem = {"problem": "bench-coast", "unofficial_reasons": reasons, "blind": blind}
        report = {"verdict": "pass", "ranks": test.num_tasks, "backend": backend}
        report |= {"tender": {"official": True}, "problems": [problem]}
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


def test_reframe_takes_its_time_limit_from_the_tender(reframe_test):
    assert reframe_test.prepare(tender="standard", duration=600).time_limit == 60 * (5 * 13 + 5)


@pytest.mark.parametrize("wrong", [{"backend": "cpu"}, {"reasons": ["too short"]}])
def test_reframe_accepts_only_an_official_run_on_the_back_end(reframe_test, wrong):
    assert reframe_test.judge() and reframe_test.judge(reasons=["blind"], blind=True)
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
