"""Hold a mechanic's own SQL to the longest text or list that a value may be.

A few of DuckDB's functions build a value as long as a number tells them to. They do it in one step that cannot be
interrupted, and outside DuckDB's memory limit. For a roll that calls one, macros of the same names look first.
"""

from __future__ import annotations

import re

from dicesql.core import tree as t
from dicesql.core.errors import LimitError
from dicesql.core.values import LONGEST


def _number(sql: str) -> str:
    return f"TRY_CAST({sql} AS DOUBLE)"


_SPAN = f"({_number('size')} - {_number('start')})"
_SERIES = {
    "size": _number("size"),
    "start, size": _SPAN,
    "start, size, step": f"{_SPAN} / nullif({_number('step')}, 0)",
}
_PADDED = {"text, size, filler": _number("size")}
_RESIZED = {"items, size": _number("size"), "items, size, filler": _number("size")}
# For each function and each of its lists of parameters, the length of what it gives. `size` is what sets that length.
_LENGTHS = {
    "repeat": {
        "items, size": f"len(items) * {_number('size')}",
        "items BLOB, size": f"octet_length(items) * {_number('size')}",
    },
    "range": _SERIES,
    "generate_series": _SERIES,
    "lpad": _PADDED,
    "rpad": _PADDED,
    "list_resize": _RESIZED,
    "array_resize": _RESIZED,
}
_CALL = re.compile(rf"\b({'|'.join(_LENGTHS)})\s*\(", re.IGNORECASE)


def may_build_long_values(tree: t.Node) -> bool:
    nodes = t.walk(tree) if tree.fallible else ()  # as any tree with an Opaque is
    return any(_CALL.search(piece) for node in nodes if isinstance(node, t.Opaque) for piece in node.pieces)


def too_long() -> LimitError:
    return LimitError(f"one list or text would be longer than {LONGEST:,}", hint="use a smaller one")


def checking_macros(refusal: str) -> str:
    """`refusal` is SQL that raises an error. It goes inside the call, or DuckDB would fold a constant call first."""
    statements = []
    for name, lengths in _LENGTHS.items():
        overloads = []
        for parameters, length in lengths.items():
            checked = f"CASE WHEN {length} > {LONGEST} THEN {refusal} ELSE size END"
            arguments = parameters.replace(" BLOB", "").replace("size", checked)
            overloads.append(f"({parameters}) AS system.main.{name}({arguments})")
        statements.append(f"CREATE TEMP MACRO {name}{', '.join(overloads)}")
    return ";\n".join(statements)
