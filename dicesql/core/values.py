"""The values that a roll can have."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from dicesql.core.errors import LimitError
from dicesql.core.limits import LARGEST, too_large


@dataclass(frozen=True, slots=True)
class Record:
    """Several values held together: a Troll pair, the symbols of a pool, a joint result."""

    items: tuple[Value, ...]


Number: TypeAlias = int | Fraction
# A tuple is a sorted collection of any size but one: a collection of one is the number itself.
Value: TypeAlias = int | Fraction | tuple[int, ...] | str | Record
LONGEST = 1_000_000  # elements of one collection, or characters of one text


def elements(value: Any) -> tuple[Any, ...]:
    return value if isinstance(value, tuple) else (value,)


def fields_of(values: Collection[Any]) -> list[tuple[Value, ...]]:
    """A column for each field, if these are all records of one size; else no columns."""
    alike = set(map(type, values)) == {Record} and len({len(value.items) for value in values}) == 1
    return list(zip(*[value.items for value in values], strict=True)) if alike else []


def collection(items: Iterable[Any]) -> Value:
    ordered = tuple(sorted(items))
    check_length(len(ordered))
    result: Value = ordered[0] if len(ordered) == 1 else ordered
    return result


def check_length(length: int) -> None:
    if length > LONGEST:
        raise LimitError(f"one collection or text would be longer than {LONGEST:,}", hint="use a smaller one")


def exact(number: Number) -> Number:
    """The number in its plainest type, if it is small enough to be a value."""
    if abs(number.numerator) > LARGEST or number.denominator > LARGEST:
        raise too_large()
    return number.numerator if number.denominator == 1 else number
