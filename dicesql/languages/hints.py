"""Hints that show a user's own text with the fault put right, ready to copy."""

from __future__ import annotations

import re
from functools import reduce
from typing import NamedTuple

from dicesql.core.errors import Span

_CONTEXT, _LONGEST = 80, 400  # characters shown on each side of the edits, and in all
_OPEN_NAME = re.compile(r"@[\w.]+\Z")


class Edit(NamedTuple):
    """Put `text` in place of `span`."""

    span: Span
    text: str


def before(span: Span, text: str) -> Edit:
    return Edit(span._replace(end=span.start), text)


def after(span: Span, text: str) -> Edit:
    return Edit(span._replace(start=span.end), text)


def around(span: Span, opening: str = "(", closing: str = ")") -> tuple[Edit, Edit]:
    return before(span, opening), after(span, closing)


def through(first: Span, last: Span) -> Span:
    return Span(first.text, first.start, last.end, first.origin)


def offer(purpose: str, *edits: Edit) -> str:
    """One way forward, or nothing if the edits are not all in one text, as when a parameter's value holds some."""
    if len({(edit.span.origin, edit.span.text) for edit in edits}) != 1:
        return ""
    return f"{purpose}, write {_edited(sorted(edits, key=lambda edit: (edit.span.start, edit.span.end)))}"


def either(*offers: str) -> str:
    return "; ".join(filter(None, offers))


def _edited(edits: list[Edit]) -> str:
    """The lines that the edits touch, after them."""
    text, position = edits[0].span.text, edits[0].span.start
    head = text[max(position - _CONTEXT - 1, 0) : position].rpartition("\n")[2]
    pieces = [head if len(head) <= _CONTEXT else f"...{head[1:]}"]
    for span, new in edits:
        pieces += [text[position : span.start], new]
        position = span.end
    tail = text[position : position + _CONTEXT + 1].partition("\n")[0]
    pieces.append(tail if len(tail) <= _CONTEXT else f"{tail[:-1]}...")
    whole = reduce(_joined, pieces).strip()
    return whole if len(whole) <= _LONGEST else f"{whole[: _LONGEST // 2]}...{whole[-_LONGEST // 2 :]}"


def _joined(left: str, right: str) -> str:
    """With a space, if the right piece would otherwise lengthen the name of a parameter."""
    runs_on = right[:1].isalnum() and _OPEN_NAME.search(left[-_CONTEXT:])
    return f"{left} {right}" if runs_on else left + right
