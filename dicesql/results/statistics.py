"""Summaries of rows that DuckDB has counted."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any


def mean_and_variance(values: Iterable[Any], ways: Iterable[int], total: int) -> tuple[Fraction, Fraction]:
    first = second = 0
    for value, count in zip(values, ways, strict=True):
        first += (weighted := value * count)
        second += value * weighted
    return Fraction(first, total), Fraction(second * total - first * first, total * total)
