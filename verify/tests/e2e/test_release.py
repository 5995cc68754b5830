"""What users of the first release rely on: its keys, report fields, digests and files.

The data in data/release/ came from that release's binary. Later versions may add keys, choices,
fields, checks, timers, datasets and attributes, but may not drop or change those that it had.
"""

import re
import shutil

import pytest
import release_cases as cases
from file_cases import assert_same_bits, attributes, h5py, load, np

# A given value keeps its meaning. The default now follows the noise.
NOW_AUTO = {"diagnose.slowdown": "1.35", "diagnose.link_slowdown": "1.7"}


def released_facts(table, name, precision):
    """A table lists facts under the names of all the cases that have them."""
    groups = cases.stored(table, precision)
    facts = {fact for names in groups if name in names.split(" | ") for fact in groups[names]}
    assert facts, f"nothing is recorded for {name}"
    return facts


def takes_as_much(now, released):
    """Compares two ranges, such as "1 to 1e+07 m", or two lists of choices."""
    old, new = (re.fullmatch(r"(\S+) to (\S+)(.*)", text) for text in (released, now))
    if old and new:
        return float(new[1]) <= float(old[1]) <= float(old[2]) <= float(new[2]) and new[3] == old[3]
    return set(released.split(", ")) <= set(now.split(", "))


def test_keys_keep_their_defaults_and_take_what_they_took(halocline, precision):
    keys = cases.keys_of(halocline)
    listing = [line.strip() for line in halocline("keys", expect=0).stdout.splitlines()]
    for name, (default, takes) in cases.stored("keys", precision).items():
        default = "auto" if name in NOW_AUTO else default
        assert name in keys
        assert keys[name][0] == default, name
        assert takes_as_much(keys[name][1], takes), f"{name} took {takes}, now {keys[name][1]}"
        assert f"{name} = {default}" in listing


@pytest.mark.parametrize("deck", cases.DECKS)
def test_built_in_decks_keep_their_settings(halocline, precision, deck):
    now = set(map(" = ".join, cases.settings_of(halocline, deck).items()))
    changed = released_facts("decks", deck, precision) - now
    assert changed == set(map(" = ".join, NOW_AUTO.items()))


@pytest.mark.parametrize("name", cases.REPORTS)
def test_reports_keep_their_fields_checks_and_timers(halocline, precision, name):
    now = cases.report_facts(halocline, name)
    assert sorted(released_facts("reports", name, precision) - now) == []


def test_compare_keeps_its_columns_in_their_places(halocline, precision):
    released = cases.stored("compare", precision)["columns"]
    assert cases.csv_header(halocline)[: len(released)] == released


@pytest.mark.parametrize("ocean", cases.OCEANS)
def test_oceans_keep_their_digests(halocline, precision, ocean):
    assert cases.digest_of(halocline, ocean) == cases.stored("digests", precision)[ocean]


def assert_holds_datasets(path, released):
    old, new = load(released), load(path)
    assert_same_bits({name: new[name] for name in new if name in old}, old)


@pytest.mark.parametrize("solver", cases.HISTORIES)
@pytest.mark.parametrize(("ranks", "backend"), [(1, "cpu"), (2, "emulated")])
def test_released_files_restart(halocline, tmp_path, precision, solver, ranks, backend):
    output = cases.stored_file("output", solver, precision)
    shutil.copy(output, tmp_path / "out.h5")
    shutil.copy(cases.stored_file("checkpoint", solver, precision), tmp_path / "saved.h5")
    job = cases.HISTORIES[solver].split()
    resume = [*job, "init.restart=saved.h5", "output.file=out.h5", f"device.backend={backend}"]

    # A restart that stops short of the file's end keeps the records that lie beyond.
    halocline(*resume, f"time.steps={cases.OUTPUT_STEP - 2}", ranks=ranks, expect=0)
    assert_holds_datasets(tmp_path / "out.h5", output)

    end = f"time.steps={cases.OUTPUT_STEP + 3}"
    resumed = halocline(*resume, end, ranks=ranks, expect=0).report
    whole = halocline(*job, end, "output.file=whole.h5", expect=0).report
    assert resumed["first_step"] == cases.CHECKPOINT_STEP
    assert (resumed["digest"], resumed["model_time"]) == (whole["digest"], whole["model_time"])
    assert_same_bits(load(tmp_path / "out.h5"), load(tmp_path / "whole.h5"))
    assert not list(tmp_path.glob("*.h5.*")), "the released output was set aside"


def layout(path):
    """Each dataset's type, the limits of its shape, and the names of its dimensions."""
    with h5py.File(path) as file:
        return {
            name: (data.dtype, data.maxshape, [[s.name for s in d.values()] for d in data.dims])
            for name, data in file.items()
        }


@pytest.mark.parametrize("solver", cases.HISTORIES)
def test_new_files_hold_all_that_released_ones_do(halocline, precision, solver):
    for kind, path in cases.write_files(halocline, solver).items():
        released = cases.stored_file(kind, solver, precision)
        assert_holds_datasets(path, released)
        old, new = layout(released), layout(path)
        assert {name: new[name] for name in old} == old

        now = attributes(path)
        for key, value in attributes(released).items():
            if key == ("/", "Conventions"):  # untrue of this form; output.cf=on makes it true
                assert key not in now
                continue
            assert key in now, kind
            if key == ("/", "settings"):
                assert set(value.splitlines()) <= set(now[key].splitlines()), kind
            elif key in [("/", "source"), ("/", "checksum")]:
                # One names the version, and the other covers the settings, which may grow.
                assert type(now[key]) is type(value), (kind, key)
            else:
                assert np.array_equal(now[key], value), (kind, key)
                assert np.asarray(now[key]).dtype == np.asarray(value).dtype, (kind, key)
