"""The manual lists the fields that reports really have, and all that it cites exists."""

import re
from pathlib import Path

import pytest
import release_cases as cases

ROOT = Path(__file__).resolve().parents[3]
README, REPORTS = ROOT / "README.md", ROOT / "docs/reports.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]
COMMANDS = {"run", "verify", "bench", "suite", "audit", "diagnose", "plan", "compare"}
SOURCE_FOLDERS = ("memory", "grid", "comm", "physics", "verify", "app")
FOLDERS = (*SOURCE_FOLDERS, "run", "inputs", "docs", ".ci")
# Only a long run has these. test_burn_in.py and bring_up_on_hosts.py read them.
TAKE_TIME = ("slow_hosts[]", "rate_changes[]")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


# Report fields


def listed_fields(command):
    """Maps each field that reports.md lists for a command to its description.

    A section applies to the commands that its heading names, or else to every JSON report.
    """
    fields = {}
    for section in REPORTS.read_text("utf-8").split("\n## ")[1:]:
        named = set(re.findall(r"`(\w+)`", section.partition("\n")[0])) or COMMANDS - {"compare"}
        if command in named:
            for names, meaning in re.findall(r"^\| (`.*?) \| (.*) \|$", section, re.MULTILINE):
                fields.update(dict.fromkeys(re.findall(r"`(.*?)`", names), meaning))
    return fields


def leaves(value, path=""):
    """Yields the path of each number, text, boolean and null, such as "checks[].name"."""
    if isinstance(value, dict):
        for name, member in value.items():
            yield from leaves(member, f"{path}.{name}" if path else name)
    elif isinstance(value, list):
        for member in value:
            yield from leaves(member, f"{path}[]")
    else:
        yield path


def matches(field, path):
    return re.fullmatch(re.escape(field).replace(r"\*", ".+"), path) is not None


@pytest.fixture(scope="module")
def reports(shared_halocline):
    """Reports of every command, passed and failed. The last have an adapter, sensors and advice."""
    adapter = shared_halocline.directory / "sys/class/net/eth0"
    (adapter / "device").mkdir(parents=True)
    (adapter / "operstate").write_text("up\n")
    (adapter / "speed").write_text("1000\n")
    for sensor in "class/hwmon/hwmon0/temp1_input", "devices/system/edac/mc/mc0/ce_count":
        path = shared_halocline.directory / "sys" / sensor
        path.parent.mkdir(parents=True)
        path.write_text("1\n")
    sensed = f"{cases.DIAGNOSE} diagnose.sysfs=sys diagnose.only=ranks,links,memory,noise,network"
    more = [
        (2, 1, f"{sensed} verify.inject=stuck_bit report.file=old.json"),
        (2, 1, f"{sensed} verify.inject=halo_stale diagnose.baseline=old.json"),
        (1, 0, f"{cases.DIAGNOSE} diagnose.only=ranks diagnose.baseline=old.json"),
    ]
    saved = (1, 0, "run gyre time.steps=1 output.file=start.h5")
    from_file = (1, 0, "run gyre time.steps=1 init.file=start.h5")
    race = (2, 0, f"diagnose diagnose.only=methods diagnose.budget=0.01 grid.nz=1 {cases.EMULATED}")
    (shared_halocline.directory / "t.ini").write_text("[bench-coast]\nsize = tiny\nduration = 0")
    tendered = [(1, 0, "suite t.ini report.file=suite.json"), (1, 1, "audit t.ini suite.json")]
    link = "plan.bandwidth=1e9 plan.latency=1e-6"
    tendered.append((1, 0, f"plan bench-coast --ranks=2 plan.from=suite.json {link}"))
    found = []
    for ranks, status, line in [*cases.REPORTS.values(), saved, from_file, race, *tendered, *more]:
        backend = [] if cases.EMULATED in line else ["device.backend=cpu"]
        found.append(shared_halocline(*line.split(), *backend, ranks=ranks, expect=status).report)
    return found


@pytest.mark.parametrize("command", sorted(COMMANDS - {"compare"}))
def test_each_field_is_listed_and_each_listed_field_is_written(reports, command):
    listed = listed_fields(command)
    written = {path for r in reports if r["command"] == command for path in leaves(r)}
    assert written
    missing = [path for path in written if not any(matches(field, path) for field in listed)]
    assert sorted(missing) == [], "add these to docs/reports.md"

    written_by_any = {path for report in reports for path in leaves(report)}
    expected = [name for name, meaning in listed.items() if not re.match(r"GPU \w+ only", meaning)]
    unseen = [name for name in expected if not any(matches(name, path) for path in written_by_any)]
    unseen = [name for name in unseen if not name.startswith(TAKE_TIME)]
    assert unseen == [], "no report has these"


def test_the_page_lists_every_timer(reports):
    table = REPORTS.read_text("utf-8").partition("\n### Timers\n")[2].partition("\n## ")[0]
    listed = set(", ".join(re.findall(r"^\| (.*?) \|", table, re.MULTILINE)).split(", "))
    names = {timer["name"] for report in reports for timer in report.get("timers", [])}
    assert {re.sub(r"^level \d+$", "level 0", name) for name in names} - listed == set()


def test_the_page_lists_exactly_the_columns_of_compare(halocline):
    assert sorted(cases.csv_header(halocline)) == sorted(listed_fields("compare"))


# Links and paths


def prose_of(page):
    return re.sub(r"^```.*?^```$", "", page.read_text("utf-8"), flags=re.MULTILINE | re.DOTALL)


def links_of(text):
    """The targets within the repository, as (path, anchor)."""
    targets = re.findall(r"\]\(([^)\s]+)\)", text)
    return [target.partition("#")[::2] for target in targets if "://" not in target]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def paths_of(page, folders):
    """The cited paths that start with one of these folders. Expands a/{b,c}.c, and NAME to *."""
    start = "|".join(map(re.escape, folders))
    for cited in re.findall(rf"(?<![\w./-])(?:{start})/[\w./*{{}},-]*", page.read_text("utf-8")):
        path = cited.rstrip(".,").replace("NAME", "*")
        braces = re.fullmatch(r"(.*)\{(.*)\}(.*)", path)
        if braces:
            yield from (braces[1] + choice + braces[3] for choice in braces[2].split(","))
        else:
            yield path


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in links_of(prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"


@each_page
def test_cited_paths_exist(page):
    assert [path for path in paths_of(page, FOLDERS) if not any(ROOT.glob(path.rstrip("/")))] == []


def test_the_readme_lists_every_page():
    listed = {ROOT / path for path, _ in links_of(prose_of(README).partition("\n## Manual\n")[2])}
    assert set(ROOT.glob("docs/*.md")) - listed == set()


def test_pages_for_users_cite_no_source():
    table = prose_of(README).partition("\n### For users\n")[2].partition("\n### ")[0]
    pages = [ROOT / path for path, _ in links_of(table)]
    assert pages
    # The binary prints keys.md, whose first lines say where to change it.
    for page in {README, *pages} - {ROOT / "docs/keys.md"}:
        assert list(paths_of(page, SOURCE_FOLDERS)) == [], page.name
