"""Columns of known values, as the template of constants takes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from dicesql.core.intervals import Range, hull, number, of_value
from dicesql.core.shapes import Shape
from dicesql.core.values import elements
from dicesql.engine.columns import Shapes, literals, shape_holding


class Cells(NamedTuple):
    """One variable's values: a list for each of its columns, of plain numbers and lists or else of SQL literals."""

    shape: Shapes
    range: Range
    columns: list[list[Any]]
    plain: bool


def cells_of(values: Sequence[Any], shape: Shapes | None, whole: str) -> Cells:
    """`whole` is the SQL type of whole numbers."""
    kinds = set(map(type, values))
    if kinds == {int} and shape in (None, Shape.INT):
        known = number(min(values), max(values))
        if _fits_64_bits(known):
            return Cells(Shape.INT, known, [list(values)], True)
    known, shape = hull(map(of_value, set(values))), shape or shape_holding(values)
    if shape is Shape.LIST and _fits_64_bits(known):
        return Cells(shape, known, [[list(elements(value)) for value in values]], True)
    rows = [literals(value, shape, whole) for value in values]
    return Cells(shape, known, [list(column) for column in zip(*rows, strict=True)], False)


def _fits_64_bits(known: Range) -> bool:
    return bool(max(-known.lo, known.hi) < 2**63)
