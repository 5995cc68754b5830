"""The command line: help, keys, and input that is refused before any work."""

import shutil

import pytest

TINY = ["channel", "grid.nx=17", "grid.ny=13", "grid.nz=3", "time.steps=2"]


@pytest.mark.parametrize(
    ("command", "word"), [("--help", "lock-exchange"), ("--version", "hdf5"), ("keys", "grid.nx")]
)
def test_information_is_printed_once_within_80_columns(halocline, command, word):
    alone = halocline(command, expect=0).stdout
    assert word in alone
    assert max(map(len, alone.splitlines())) <= 80
    assert halocline(command, ranks=2, expect=0).stdout == alone


def test_the_page_of_keys_is_current(halocline, build):
    if build.precision != "double":
        pytest.skip("the page gives the defaults of double precision")
    page = (build.source / "docs/keys.md").read_text()
    printed = halocline("keys", "--markdown", expect=0).stdout
    assert printed == page, "run: halocline keys --markdown > docs/keys.md"


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], ["--help"]),
        (["walk"], ["walk", "--help"]),
        (["run"], ["deck", "gyre"]),
        (["run", "chanel"], ["chanel", "channel"]),
        (["run", "/dev/zero"], ["1 MiB"]),
        (["run", *TINY, "time.stpes=3"], ["stpes", "time.steps"]),
        (["run", *TINY, "partition.px=3", "partition.py=1"], ["3", "partition"]),
        (["run", *TINY, "partition.x=5,5"], ["17", "partition.x"]),
        (["run", *TINY, "partition.x=1,16"], ["halo", "partition"]),
        (["run", *TINY, "output.file=nowhere/out.h5"], ["output.file", "nowhere"]),
        (["run", *TINY, "checkpoint.file=."], ["checkpoint.file"]),
        (["run", *TINY, "report.file=nowhere/r.json"], ["report.file", "nowhere"]),
        (["run", *TINY, "output.file=a", "checkpoint.file=./a"], ["output.file", "same file"]),
        (["run", *TINY, "init.file=missing.h5"], ["missing.h5"]),
        (["run", *TINY, "verify.inject=leak", "verify.inject_rank=2"], ["0 to 1"]),
        (["run", *TINY, "verify.inject=skip_sync", "device.backend=cpu"], ["emulated"]),
    ],
)
def test_bad_input_is_refused_once(halocline, tmp_path, args, words):
    result = halocline(*args, ranks=2, expect=2)
    assert result.stderr.count("halocline: error") == 1
    for word in words:
        assert word in result.stderr
    assert not list(tmp_path.iterdir())


def test_the_last_argument_for_a_key_wins(halocline):
    assert halocline("run", *TINY, "grid.nx=5", expect=0).report["cells"] == 5 * 13 * 3


def test_no_file_replaces_the_deck(halocline, build, tmp_path):
    deck = shutil.copy(build.source / "inputs/gyre.ini", tmp_path)
    result = halocline("run", deck, "report.file=gyre.ini", report=False, expect=2)
    assert "the deck" in result.stderr
    assert (tmp_path / "gyre.ini").read_text() == (build.source / "inputs/gyre.ini").read_text()


def test_a_model_too_large_for_memory_is_refused(halocline):
    huge = ["grid.nx=65536", "grid.ny=65536", "grid.nz=640", "device.backend=cpu"]
    result = halocline("run", "channel", *huge, expect=3)
    assert "not enough memory" in result.stderr
    assert "nodes" in result.stderr
    assert result.report["verdict"] == "fail"


def test_a_deck_from_windows_with_an_odd_name(halocline, build, tmp_path):
    text = (build.source / "inputs/channel.ini").read_text()
    text = text.replace("= 4000", "= 4 km").replace("= 300", "= 5 min").replace("1e-4", "1.0d-4")
    name = 'a="b\\\udce9.ini'  # the last letter is a Latin-1 byte
    (tmp_path / name).write_bytes(text.upper().replace("\n", "\r\n").encode("utf-16"))
    report = halocline("run", name, *TINY[1:], ranks=2, expect=0).report
    assert report["deck"] == 'a="b\\.ini'
    assert report["digest"] == halocline("run", *TINY, expect=0).report["digest"]


@pytest.mark.parametrize(
    ("keys", "viscosity", "warnings"),
    [
        (["closure.lateral=laplacian"], 1e9 * 8 / 4000**2, 1),
        (["closure.lateral=leith"], 1e9 * 8 / 4000**2, 1),
        (["closure.lateral=leith", "closure.viscosity=7"], 7, 0),
        (["closure.lateral=biharmonic"], 1e9, 0),
    ],
)
def test_another_closure_damps_the_shortest_wave_alike(halocline, keys, viscosity, warnings):
    result = halocline("run", *TINY, "time.steps=6", *keys, expect=0)
    assert float(result.report["settings"]["closure.viscosity"]) == pytest.approx(viscosity)
    assert result.stderr.count("warning") == warnings
