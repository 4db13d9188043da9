"""The Jinja templates in sql/, and the few helpers that they may call."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from functools import cache
from itertools import count, repeat
from operator import eq
from pathlib import Path
from typing import Any

import jinja2

_PACKAGE = Path(__file__).resolve().parent.parent
# A checkout has sql/ beside the package, and a wheel has it inside.
SQL_FOLDER = _PACKAGE / "_sql" if (_PACKAGE / "_sql").is_dir() else _PACKAGE.parent / "sql"


class Precompiled(jinja2.FileSystemBytecodeCache):
    """Jinja's own cache, which only the building of a wheel `writes`. It spares each command 20 to 40 ms.

    Jinja passes over an entry that was made from another text, by another Python, or in a format that it has given up.
    """

    def __init__(self, folder: Path, writes: bool = False) -> None:
        super().__init__(str(folder))
        self._writes = writes

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        return super().get_cache_key(name)  # the file has moved since

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        if self._writes:
            super().dump_bytecode(bucket)


def environment(precompiled: Precompiled) -> jinja2.Environment:
    found = jinja2.Environment(
        loader=jinja2.FileSystemLoader(SQL_FOLDER),
        bytecode_cache=precompiled,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        optimized=False,  # a template is rendered a few times at most, so that would cost more than it saves
    )
    found.globals.update(value_rows=_value_rows, listed=_listed, as_series=_as_series)
    return found


def precompile(folder: Path) -> None:
    """For hatch_build.py, which runs this file by itself. So it may import nothing of ours."""
    writing = environment(Precompiled(folder, writes=True))
    for name in writing.list_templates(extensions=["j2"]):
        writing.get_template(name)


@cache
def template(name: str) -> jinja2.Template:
    """`name` is a path below sql/, such as "sum/convolve"."""
    found = _shared_environment().get_template(f"{name}.sql.j2")
    found.globals = dict(found.globals)  # they are copied at each rendering, and Jinja's ChainMap is slow to copy
    return found


@cache
def _shared_environment() -> jinja2.Environment:
    return environment(Precompiled(_PACKAGE / "_precompiled"))


def _value_rows(columns: list[list[Any]]) -> str:
    """Past 128 bits, and for floats, only a quoted number is read without rounding."""

    def cell(value: Any) -> str:
        return (
            f"'{value}'" if isinstance(value, float) or (isinstance(value, int) and abs(value) >> 127) else str(value)
        )

    return ", ".join(f"({', '.join(map(cell, row))})" for row in zip(*columns, strict=True))


def _listed(column: Sequence[Any]) -> str:
    return json.dumps(list(column), separators=(",", ":"))


def _as_series(columns: Sequence[Sequence[Any]], types: Sequence[str]) -> list[str | None]:
    """SQL for each column of constants that counts up or never changes, and so need not be written out."""

    def series(column: Sequence[Any]) -> str | None:
        first = column[0]
        if all(map(eq, column, count(first))):
            return f"unnest(range({first}, {first + len(column)}))"
        sets_length = column is columns[0]  # a table of nothing but constants would have one row
        return f"CAST({first} AS BIGINT)" if not sets_length and all(map(eq, column, repeat(first))) else None

    return [series(column) if type_ == "BIGINT" else None for column, type_ in zip(columns, types, strict=True)]


def comment(text: str) -> str:
    return "-- " + re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


def indent(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")  # text literals never hold a raw line break
