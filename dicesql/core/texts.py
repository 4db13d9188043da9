"""Troll's texts: rectangles of characters that are put beside and above each other."""

from __future__ import annotations

import operator
from functools import reduce

from dicesql.core.values import Record, Value, check_length, elements


def text_of(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Record):
        first, second = map(text_of, value.items)
        return reduce(beside, ["[", first, " , ", second, "]"])
    return " ".join(map(str, elements(value)))


def beside(left: str, right: str) -> str:
    a, b = left.split("\n"), right.split("\n")
    height = max(len(a), len(b))
    check_length(height * (len(a[0]) + len(b[0])))
    a, b = (lines + [" " * len(lines[0])] * (height - len(lines)) for lines in (a, b))
    return "\n".join(map(operator.add, a, b))


def above(halves: int, top: str, bottom: str) -> str:
    """Stack two texts, with none, half or all of each line's padding on its left."""
    lines = f"{top}\n{bottom}".split("\n")
    width = max(map(len, lines))
    check_length(width * len(lines))
    return "\n".join((" " * ((width - len(line)) * halves // 2) + line).ljust(width) for line in lines)
