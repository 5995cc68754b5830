"""The build's checks of other software, and its installation. No test compiles the project."""

import json
import re
import shutil
import subprocess
import sys
import tarfile

import audit_cases
import pytest

# Entries of the build's cache that lead to the same compiler and libraries, and save searching.
FOUND = r"CMAKE_C_COMPILER|CMAKE_PREFIX_PATH|HALOCLINE_MPI|(MPI|HDF5|JANSSON|HWLOC|OpenMP)_\w+"


def configure(build, folder, *options):
    cache = (build.folder / "CMakeCache.txt").read_text()
    found = [f"-D{line[0]}" for line in re.finditer(rf"^({FOUND}):\w+=.*", cache, re.MULTILINE)]
    query = folder / ".cmake/api/v1/query"
    query.mkdir(parents=True)
    (query / "codemodel-v2").touch()
    cmake = re.search(r"^CMAKE_COMMAND:\w+=(.*)", cache, re.MULTILINE)[1]
    generator = re.search(r"^CMAKE_GENERATOR:\w+=(.*)", cache, re.MULTILINE)[1]
    command = [cmake, "-S", build.source, "-B", folder, "-G", generator, "-DHALOCLINE_TESTS=OFF"]
    return subprocess.run([*command, *found, *options], capture_output=True, text=True, timeout=300)


def links(folder):
    """Maps each program to the language of its linker, and the words of its link line."""
    targets = [json.loads(path.read_text()) for path in folder.glob(".cmake/api/v1/reply/target-*")]
    return {
        target["name"]: (
            target["link"]["language"],
            [part["fragment"] for part in target["link"]["commandFragments"]],
        )
        for target in targets
        if target["type"] == "EXECUTABLE"
    }


def test_an_old_jansson_is_refused_by_name(build, tmp_path):
    (tmp_path / "jansson.h").write_text('#define JANSSON_VERSION "2.12"\n')
    result = configure(build, tmp_path / "build", f"-DJANSSON_INCLUDE_DIR={tmp_path}")
    assert result.returncode != 0 and "jansson 2.13 or later" in result.stderr


def test_the_python_tools_work_in_a_prefix_that_was_moved(build, tmp_path):
    folder, prefix = tmp_path / "build", tmp_path / "first prefix"
    result = configure(build, folder, "-DCMAKE_INSTALL_DATADIR=some/data")
    assert result.returncode == 0, result.stderr
    install = [result.args[0], "--install", folder, "--prefix", prefix, "--component", "tools"]
    (prefix / "bin").mkdir(parents=True)
    (prefix / "bin/halocline-plot").write_text("an earlier version")
    subprocess.run(install, check=True, timeout=60)
    program = prefix.rename(tmp_path / "moved") / "bin/halocline-plot"
    report = audit_cases.audit(audit_cases.submission("A", 1))
    (tmp_path / "audit.json").write_text(json.dumps(report))
    summary = [sys.executable, program, "summary", "audit.json"]
    subprocess.run(summary, cwd=tmp_path, check=True, timeout=60)
    assert "Vendor A" in (tmp_path / "summary.html").read_text("utf-8")
    subprocess.run([sys.executable, program.with_name("halocline-import"), "-h"], check=True)


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_source_package_holds_only_what_git_tracks(build, tmp_path):
    source, folder = tmp_path / "my source", tmp_path / "build"
    for name in "memory", "grid", "comm", "physics", "verify", "app", "inputs", "run", "docs":
        shutil.copytree(build.source / name, source / name)
    shutil.copy(build.source / "CMakeLists.txt", source)
    for words in ["init", "-q"], ["add", "."]:
        subprocess.run(["git", *words], cwd=source, check=True)
    strays = {"map.png", "gpu-check/summary.txt", "docs/notes.txt"}
    for name in strays:
        (source / name).parent.mkdir(exist_ok=True)
        (source / name).touch()

    result = configure(build, folder, "-S", source)
    assert result.returncode == 0, result.stderr
    pack = [result.args[0], "--build", folder, "--target", "package_source"]
    subprocess.run(pack, check=True, timeout=120)
    with tarfile.open(next(folder.glob("halocline-*.tar.gz"))) as package:
        packed = {name.partition("/")[2] for name in package.getnames()}
    assert {"app/main.c", "docs/eddies.png", "run/cmake/commit.h"} <= packed
    assert packed & strays == set()
    assert all((source / name).exists() for name in strays)


@pytest.fixture(scope="module")
def cuda_build(build, tmp_path_factory):
    """With an nvcc that knows no Hopper, as in CUDA 11.7."""
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    folder = tmp_path_factory.mktemp("cuda")
    nvcc = folder / "nvcc"
    nvcc.write_text(
        "#!/bin/sh\n"
        'case "$*" in\n'
        "--list-gpu-arch) echo compute_80 compute_86 compute_87; exit ;;\n"
        "*compute_90*) echo Unsupported gpu architecture >&2; exit 1 ;;\n"
        "esac\n"
        f'exec {shutil.which("nvcc")} "$@"\n'
    )
    nvcc.chmod(0o755)
    result = configure(build, folder, "-DHALOCLINE_GPU=cuda", f"-DCMAKE_CUDA_COMPILER={nvcc}")
    assert result.returncode == 0, result.stderr
    return folder


def test_a_toolkit_without_hopper_builds_for_ampere(cuda_build):
    assert "\nCMAKE_CUDA_ARCHITECTURES:STRING=80\n" in (cuda_build / "CMakeCache.txt").read_text()


def test_the_c_compiler_links_every_program(cuda_build):
    languages = {name: language for name, (language, _) in links(cuda_build).items()}
    assert {"halocline", "exercise_corners"} <= set(languages)
    assert set(languages.values()) == {"C"}


@pytest.fixture(scope="module")
def rocm_links(build, tmp_path_factory):
    """With the files of a ROCm that has both the old and the new library for ranges."""
    if shutil.which("hipcc") != "/usr/bin/hipcc":
        pytest.skip("needs Debian's hipcc")
    rocm = tmp_path_factory.mktemp("rocm")
    headers = [f"include/{name}/roctx.h" for name in ("roctracer", "rocprofiler-sdk-roctx")]
    libraries = [f"lib/lib{name}.so" for name in ("roctx64", "rocprofiler-sdk-roctx")]
    for name in headers + libraries:
        (rocm / name).parent.mkdir(parents=True, exist_ok=True)
        (rocm / name).touch()
    options = [f"-DHIP_INCLUDE_DIR={rocm}/include", f"-DCMAKE_LIBRARY_PATH={rocm}/lib"]
    result = configure(build, rocm / "build", "-DHALOCLINE_GPU=hip", *options)
    assert result.returncode == 0, result.stderr
    return links(rocm / "build")


def test_ranges_come_from_the_library_that_is_not_deprecated(rocm_links):
    (library,) = (word for word in rocm_links["halocline"][1] if "roctx" in word)
    assert "rocprofiler-sdk-roctx" in library


def test_openmps_flag_is_on_the_link_line(build, rocm_links):
    cache = (build.folder / "CMakeCache.txt").read_text()
    flag = re.search(r"^OpenMP_C_FLAGS:\w+=(-\S+)", cache, re.MULTILINE)
    if not flag:
        pytest.skip("this build has no OpenMP")
    assert {flag[1] in words for _, words in rocm_links.values()} == {True}
