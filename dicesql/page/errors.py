"""An error as the page shows it, with the field and the characters that it points at."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

from dicesql.core.errors import DiceError, Span, printable
from dicesql.languages.mechanic.keys import Keys
from dicesql.languages.sources import Source
from dicesql.page.form import Form
from dicesql.page.parts import flags_explained

_IN_A_MECHANIC = re.compile(r", (?:\[(?P<section>\w+)\] )?(?P<key>\w+)$")


def error_json(error: DiceError, form: Form, sources: Sequence[Source]) -> dict[str, Any]:
    """If the place is in no field, the lines that a terminal shows for it are given instead."""
    place = _place(error.span, form, sources) if error.span else None
    excerpt = str(DiceError("", error.span)).strip("\n") if place is None else ""
    return {
        "message": printable(error.message),
        "hint": printable(error.hint),
        "flags": flags_explained(error.hint),
        "place": place,
        "excerpt": excerpt,
    }


def _place(span: Span, form: Form, sources: Sequence[Source]) -> dict[str, Any] | None:
    """`index` tells the fields for sources apart. `start` and `end` count characters."""
    editors = [(index, text) for index, text in enumerate(form.sources) if text.strip()]
    for (index, text), source in zip(editors, sources, strict=False):
        if (offset := _offset_in(text, span, source.origin)) is not None:
            return {"field": "source", "index": index, "start": offset + span.start, "end": offset + span.end}
    for name, text in form.fields.items():
        if (name == "given" or name == "target" or name.startswith("p.")) and text.strip() == span.text:
            offset = text.find(span.text)
            return {"field": name, "index": 0, "start": offset + span.start, "end": offset + span.end}
    return None


def _offset_in(text: str, span: Span, origin: str) -> int | None:
    """Where the span's text begins. It is either all of a source, or the value of one key in a mechanic."""
    if span.text == text.strip():
        return text.find(span.text)
    named = _IN_A_MECHANIC.fullmatch(span.origin.removeprefix(origin))
    key = named and Keys(text, origin).place(named["key"], named["section"] or "")
    if not key:
        return None
    value = re.compile(rf"[^\n]*?[\"']\s*?({re.escape(span.text)})").match(text, key.end)
    return value.start(1) if value else None
