"""What the page offers to choose from: the languages, and the catalogue."""

from __future__ import annotations

from typing import Any

from dicesql import catalogue
from dicesql.languages.mechanic.file import read_mechanic
from dicesql.languages.table import TABLE


def _entry(name: str) -> dict[str, str]:
    text = catalogue.show(name)
    mechanic = read_mechanic(text, name)
    return {"name": name, "title": mechanic.title, "about": mechanic.about, "kind": mechanic.kind, "text": text}


def menus() -> dict[str, Any]:
    entries = list(map(_entry, catalogue.names()))
    return {
        "languages": [{"name": own.name, "title": own.title} for own in TABLE if own.is_expression],
        "catalogue": [
            {"kind": kind, "entries": [own for own in entries if own["kind"] == kind]} for kind in catalogue.KINDS
        ],
    }
