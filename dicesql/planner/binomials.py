"""The small tables of constants that Python supplies."""

from __future__ import annotations

from itertools import accumulate, repeat
from operator import mul


def binomial_row(n: int, last: int) -> list[int]:
    """C(n, 0) to C(n, last)."""
    return list(accumulate(range(last), lambda ways, k: ways * (n - k) // (k + 1), initial=1))


def powers(base: int, last: int, first: int = 0) -> list[int]:
    """base^first to base^last."""
    return list(accumulate(repeat(base, last - first), mul, initial=base**first))


def multiset_row(kinds: int, last: int) -> list[int]:
    """The ways to take 0 to `last` things of so many kinds."""
    return list(accumulate(range(1, last + 1), lambda ways, k: ways * (kinds - 1 + k) // k, initial=1))


def alternating(row: list[int]) -> list[int]:
    return [-ways if k % 2 else ways for k, ways in enumerate(row)]
