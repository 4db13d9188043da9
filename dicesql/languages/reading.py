"""What every front end needs: parameters, whole numbers, and the limits on a source."""

from __future__ import annotations

import re
from decimal import Decimal
from typing import Protocol

from dicesql.core.errors import DiceError, Span, shorten
from dicesql.core.limits import LARGEST, Limits, too_large
from dicesql.core.program import Param
from dicesql.core.tree import Apply, Node

_WHOLE = re.compile(r"\s*([+\-−–]?)\s*([0-9]+)(?:\.0*)?\s*")


def as_param(name: str, value: object) -> Param:
    """A parameter as typed, in a file or on a command line, or as passed from Python."""
    if isinstance(value, str):
        whole = _WHOLE.fullmatch(value)
        if whole:
            return whole_number(whole[2], None) * (-1 if whole[1] not in ("", "+") else 1)
        if value.strip():
            return {"true": 1, "false": 0}.get(value.strip().lower(), value.strip())
    elif hasattr(value, "__index__"):
        if abs(value.__index__()) > LARGEST:
            raise too_large()
        return int(value.__index__())
    elif isinstance(value, float | Decimal) and Decimal(str(value)).is_finite():
        if abs(Decimal(str(value)).adjusted()) > 400:
            raise too_large()
        return as_param(name, format(Decimal(str(value)), "f"))
    hint = "for a list of values, use dicesql.sweep" if isinstance(value, list | tuple | range) else ""
    raise DiceError(f"the parameter '{shorten(name)}' needs a number or a roll, not {shorten(repr(value))}", hint=hint)


def whole_number(digits: str, span: Span | None) -> int:
    digits = digits.lstrip("0") or "0"
    if len(digits) > 40 or int(digits) > LARGEST:
        raise too_large(span)
    return int(digits)


class SqlService(Protocol):
    """What a front end may ask DuckDB about a query. Nothing is evaluated."""

    def type_of(self, query: str) -> str: ...

    def syntax_of(self, query: str) -> str: ...


def open_terms(node: Node) -> tuple[Node, ...]:
    """The terms of a sum that may take one more. A long one is closed, since each new term copies them all."""
    return node.args if isinstance(node, Apply) and node.op == "add" and len(node.args) < 100 else ()


def check_size(text: str, limits: Limits) -> None:
    if len(text) > limits.size:
        raise limits.exceeded("size", f"the source has {len(text):,} characters; the limit is {limits.size:,}")


def check_nesting(depth: int, limits: Limits, span: Span | None) -> None:
    if depth > limits.nesting:
        raise limits.exceeded("nesting", f"this is nested more than {limits.nesting:,} levels deep", span)
