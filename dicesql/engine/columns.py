"""How values lie in SQL columns, and the way there and back."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from dicesql.core.limits import LARGEST, too_large
from dicesql.core.operators import text_of
from dicesql.core.quoting import identifier, quote
from dicesql.core.values import Record, Value, collection, elements

# NEVER is the shape of an error, BOOL of a comparison, and OPT of a number that may be absent (NULL).
# ANY is for values whose shape differs from roll to roll: a text that begins with its tag, see `encode`.
NEVER, BOOL, INT, OPT, LIST, FRAC, TEXT, ANY = "never", "bool", "int", "opt", "list", "frac", "text", "any"
_WIDENING = (NEVER, BOOL, INT, OPT, LIST)
Shape: TypeAlias = "str | tuple[Shape, ...]"


class Sql(NamedTuple):
    shape: str
    text: str


# A record takes one column for each of its fields.
Layout: TypeAlias = "Sql | list[Layout]"


def own_name(name: str, taken: set[str]) -> str:
    """A plain column name close to a variable's, which is added to `taken`."""
    stem = re.sub(r"[^a-z0-9_]", "", name.split("'")[0].lower()).lstrip("_0123456789")[:24] or "value"
    if identifier(stem) != stem or stem.startswith("ways"):
        stem = f"the_{stem}"
    chosen, number = stem, 1
    while chosen in taken:
        number += 1
        chosen = f"{stem}{number}"
    taken.add(chosen)
    return chosen


def leaves(layout: Layout) -> list[Sql]:
    return [layout] if isinstance(layout, Sql) else [leaf for part in layout for leaf in leaves(part)]


def map_leaves(layout: Layout, change: Callable[[Sql], str]) -> Layout:
    if isinstance(layout, Sql):
        return Sql(layout.shape, change(layout))
    return [map_leaves(part, change) for part in layout]


def shape_of(layout: Layout) -> Shape:
    return layout.shape if isinstance(layout, Sql) else tuple(map(shape_of, layout))


def lay_out(shape: Shape, name: str, taken: set[str]) -> Layout:
    if isinstance(shape, str):
        return Sql(shape, own_name(name, taken))
    return [lay_out(part, f"{name.split(chr(39))[0]}_{index + 1}", taken) for index, part in enumerate(shape)]


def stored(shape: Shape) -> Shape:
    """The shape in which a value is kept in a table."""
    if isinstance(shape, tuple):
        return tuple(map(stored, shape))
    return INT if shape == BOOL else shape


def join(a: Shape, b: Shape) -> Shape:
    """The narrowest shape that holds both."""
    if a == b or NEVER in (a, b):
        return b if a == NEVER else a
    if isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
        return tuple(map(join, a, b))
    if a in _WIDENING and b in _WIDENING:
        return max(a, b, key=_WIDENING.index)
    return FRAC if {a, b} <= {BOOL, INT, FRAC} else ANY


def shape_holding(values: Iterable[Value], depth: int = 0) -> Shape:
    def one(value: Value) -> Shape:
        if isinstance(value, Record):
            return ANY if depth > 4 else tuple(shape_holding([item], depth + 1) for item in value.items)
        if isinstance(value, tuple):
            return LIST if value else OPT
        return INT if isinstance(value, int) else TEXT if isinstance(value, str) else FRAC

    shapes: set[Shape] = {NEVER, *map(one, values)}
    return reduce(join, shapes)


def encode(value: Value) -> str:
    """C and the elements; T and the text; or P, then a pair's text and first part, each after its length."""
    if isinstance(value, Record):
        text, (first, second) = text_of(value), map(encode, value.items)
        return f"P{len(text):09}{text}{len(first):09}{first}{second}"
    return ("T" if isinstance(value, str) else "C") + text_of(value)


def decode(code: str) -> Value:
    if code[0] != "P":
        return code[1:] if code[0] == "T" else collection(map(int, code[1:].split()))
    rest = code[10 + int(code[1:10]) :]
    split = 9 + int(rest[:9])
    return Record((decode(rest[9:split]), decode(rest[split:])))


def sql_type(shape: str, whole: str) -> str:
    """`whole` is the type of whole numbers."""
    if shape in (TEXT, ANY):
        return "VARCHAR"
    return {BOOL: "BOOLEAN", LIST: f"{whole}[]", FRAC: f"STRUCT(n {whole}, d {whole})"}.get(shape, whole)


def literals(value: Any, shape: Shape, whole: str) -> list[str]:
    """A value as one literal for each of its columns."""
    if isinstance(shape, tuple):
        return [text for item, part in zip(value.items, shape, strict=True) for text in literals(item, part, whole)]
    if shape in (TEXT, ANY):
        return [quote(value if shape == TEXT else encode(value))]
    if any(abs(number.numerator) > LARGEST or number.denominator > LARGEST for number in elements(value)):
        raise too_large()
    if shape == FRAC:
        return [f"CAST({{'n': {value.numerator}, 'd': {value.denominator}}} AS {sql_type(FRAC, whole)})"]
    if shape == LIST:
        listed = f"[{', '.join(map(str, elements(value)))}]"
        return [f"CAST({listed if len(listed) < 200 else quote(listed)} AS {whole}[])"]
    if value == ():
        return [f"CAST(NULL AS {whole})"]
    return [f"CAST({value} AS {whole})" if whole != "BIGINT" else f"({value})" if value < 0 else str(value)]


_READERS: dict[str, Callable[[Any], Value]] = {
    OPT: lambda cell: () if cell is None else cell,
    LIST: lambda cell: cell[0] if len(cell) == 1 else tuple(cell),
    FRAC: lambda cell: cell["n"] if cell["d"] == 1 else Fraction(cell["n"], cell["d"]),
    ANY: decode,
}


def read_values(shape: Shape, rows: Sequence[Sequence[Any]], positions: Iterator[int]) -> list[Value]:
    """The values that lie in the next columns of `rows`."""
    if isinstance(shape, tuple):
        return list(map(Record, zip(*[read_values(part, rows, positions) for part in shape], strict=True)))
    position = next(positions)
    cells = [row[position] for row in rows]
    return list(map(_READERS[shape], cells)) if shape in _READERS else cells
