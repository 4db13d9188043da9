"""Lines and tables, as the JSON that the browser sets out. Every value in it is shown as text."""

from __future__ import annotations

import re
from typing import Any, TypeAlias

from dicesql.core.errors import printable
from dicesql.display.sheets import Finding, Note, Page, Sheet, Title

Part: TypeAlias = dict[str, Any]
View: TypeAlias = dict[str, Any]  # the parts `above` and `below` a `chart`; all but the first may be missing
ROWS = 1_000  # of one table
_PARTS = 200
_KINDS: dict[type, str] = {Title: "title", Note: "note", Finding: "finding"}
_FIELDS = {
    "-p": "a field under Parameters",
    "--lang": "the Language menu",
    "--only": "“Only these results”, under More options",
    "--given": "“Given that”, under More options",
}
_FLAG = re.compile(r"(?<!\S)(?:-p|--[a-z]+)\b")


def flags_explained(text: str) -> str:
    """Hints and notes are written for the command line. This says what their flags come to on the page."""
    return " ".join(map(_flag_explained, dict.fromkeys(_FLAG.findall(text))))


def _flag_explained(flag: str) -> str:
    if flag in _FIELDS:
        return f"Here, {flag} is {_FIELDS[flag]}."
    return f"{flag} is an option of dicesql {'serve' if flag == '--limit' else 'run'}."


def line(text: str) -> Part:
    kind, words = _KINDS.get(type(text), "line"), text.replace("--all shows", "“Every row” shows")
    return {"kind": kind, "text": printable(f"{words} {flags_explained(words)}".strip() if kind == "note" else words)}


def code(text: str) -> Part:
    return {"kind": "code", "text": printable(text.strip())}


def _table(sheet: Sheet) -> list[Part]:
    headers, rows = Sheet(sheet.headers, sheet.rows[:ROWS], sheet.figures).cleaned(printable)
    table = {"kind": "table", "headers": headers, "rows": rows, "sides": sheet.alignments()}
    rest = Note(f"These are the first {ROWS:,} of {len(sheet.rows):,} rows. The CSV download has them all.")
    return [table, line(rest)] if len(sheet.rows) > ROWS else [table]


def parts_of(page: Page) -> list[Part]:
    parts = [part for own in page[:_PARTS] for part in (_table(own) if isinstance(own, Sheet) else [line(own)])]
    rest = Note("The rest is too long for this page. The CSV download has every row.")
    return [*parts, line(rest)] if len(page) > _PARTS else parts
