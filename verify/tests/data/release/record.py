"""Records the files of this folder from two builds, for e2e/test_release.py.

    python3 record.py DOUBLE_BUILD_FOLDER SINGLE_BUILD_FOLDER

The files came from commit 7520fdf, and are a promise to users. To add a case, record again from
that commit. Never record from a later one to make a test pass.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "e2e"))

import conftest
import file_cases
import release_cases as cases


def observe(folder, scratch):
    """Stores the HDF5 files of one build, and returns its tables."""
    os.environ["HALOCLINE_BUILD"] = folder
    build = conftest.build.__wrapped__()

    def fresh():
        return conftest.Runner(build, Path(tempfile.mkdtemp(dir=scratch)))

    for solver in cases.HISTORIES:
        for kind, path in cases.write_files(fresh(), solver).items():
            shutil.copy(path, cases.stored_file(kind, solver, build.precision))
    keys = cases.keys_of(fresh())
    decks = {deck: cases.settings_of(fresh(), deck) for deck in cases.DECKS}
    facts = {name: cases.report_facts(fresh(), name) for name in cases.REPORTS}
    return build.precision, {
        "keys": keys,
        "decks": factor({deck: set(map(" = ".join, decks[deck].items())) for deck in decks}),
        "reports": factor(facts),
        "compare": {"columns": cases.csv_header(fresh())},
        "digests": {ocean: cases.digest_of(fresh(), ocean) for ocean in cases.OCEANS},
    }


def factor(facts):
    """Lists each fact once, under the names of all the cases that have it."""
    groups = {}
    for fact in sorted(set().union(*facts.values())):
        names = " | ".join(name for name in facts if fact in facts[name])
        groups.setdefault(names, []).append(fact)
    return groups


def write(name, double, single):
    rows = []
    for key in double | single:
        a, b = double.get(key, []), single.get(key, [])
        text = json.dumps(a if a == b else {"double": a, "single": b})
        if len(key) + len(text) > 100:
            text = json.dumps(json.loads(text), indent=1).replace("\n", "\n ")
        rows.append(f" {json.dumps(key)}: {text}")
    (cases.STORED / f"{name}.json").write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    fields = file_cases.state(nx=11, ny=9)
    file_cases.save(cases.STORED / "init.h5", {name: fields[name].astype("f4") for name in fields})
    with tempfile.TemporaryDirectory() as scratch:
        tables = dict(observe(folder, scratch) for folder in sys.argv[1:])
    for name in tables["double"]:
        write(name, tables["double"][name], tables["single"][name])
