"""A query's rows as text."""

from __future__ import annotations

import json

import duckdb

from dicesql.display.sheets import Own, Sheet, render
from dicesql.export.standalone import unused_name

_NUMBERS = ("tinyint", "smallint", "integer", "bigint", "hugeint", "bignum", "decimal", "float", "double")
_PAST_JSON = ("hugeint", "uhugeint", "bignum")  # many readers would round these, so they are strings


def rows_text(relation: duckdb.DuckDBPyRelation, format: str) -> str:
    return _json(relation) if format == "json" else render([rows_sheet(relation, format)], format)


def rows_sheet(relation: duckdb.DuckDBPyRelation, format: str) -> Sheet:
    """DuckDB spells each value, so that every type reads as it does in the shell."""
    kinds: list[str] = [type_.id for type_ in relation.types]
    rows = relation.project(", ".join(f"CAST(#{i} AS VARCHAR)" for i in range(1, len(kinds) + 1))).fetchall()
    wrappers = [Own if kind.removeprefix("u") in _NUMBERS else str for kind in kinds]
    null = Own("" if format == "csv" else "NULL")
    cells = [[null if cell is None else wrap(cell) for wrap, cell in zip(wrappers, row, strict=True)] for row in rows]
    return Sheet(relation.columns, cells)


def _json(relation: duckdb.DuckDBPyRelation) -> str:
    kinds: list[str] = [type_.id for type_ in relation.types]
    taken: set[str] = set()
    names = [unused_name(name, "_", taken) for name in relation.columns]
    cells = [
        f"CAST(to_json(CAST(#{i} AS VARCHAR)) AS VARCHAR)" if kind in _PAST_JSON else f"CAST(to_json(#{i}) AS VARCHAR)"
        for i, kind in enumerate(kinds, 1)
    ]
    rows = relation.project(", ".join(cells)).fetchall()
    values = [[None if cell is None else json.loads(cell, parse_constant=str) for cell in row] for row in rows]
    return json.dumps([dict(zip(names, row, strict=True)) for row in values])
