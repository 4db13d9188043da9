"""`dicesql list`, and the table of the catalogue in the manual."""

import re
import tomllib
from pathlib import Path

import dicesql
from dicesql import catalogue

FILES = {name: tomllib.loads(dicesql.show(name)) for name in dicesql.list()}
GROUPS = [(kind, [name for name, file in FILES.items() if file["kind"] == kind]) for kind in catalogue.KINDS]


def test_every_entry_has_a_known_kind_and_a_rule():
    assert {file["kind"] for file in FILES.values()} == set(catalogue.KINDS)
    assert all(file["about"] for file in FILES.values())


def test_list_shows_each_entry_under_its_kind(cli):
    out = cli("list").out
    *groups, _hint = out.split("\n\n")
    assert [(group.splitlines()[0], re.findall(r"(?m)^  (\w+)", group)) for group in groups] == GROUPS
    assert max(map(len, out.splitlines())) <= 120
    for name, file in FILES.items():
        words = [name, *file["title"].split(), *(f"{key}={value}" for key, value in file.get("params", {}).items())]
        assert " ".join(words) in " ".join(out.split())


def test_the_manual_has_the_same_groups():
    page = (Path(__file__).parents[2] / "docs/mechanics.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| (.+?) \| (`.+`) \|$", page.partition("## The catalogue")[2])
    assert [(kind, sorted(re.findall(r"`(\w+)`", names))) for kind, names in rows] == GROUPS
