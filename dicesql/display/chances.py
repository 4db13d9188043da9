"""A chance that may only be known within bounds. What may happen is never shown as 0%, nor what may not as 100%."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import NamedTuple

from dicesql.display.sheets import Own, Style
from dicesql.results import numbers
from dicesql.results.odds import Odds


class Chance(NamedTuple):
    low: Fraction
    high: Fraction
    approximate: bool = False  # counted in floating point, which loses what is rarer than 1e-308

    @property
    def exact(self) -> bool:
        return self.low == self.high and not self.approximate

    @property
    def share(self) -> float:
        """The lower bound, for a chart."""
        if self.exact and self.low in (0, 1):
            return float(self.low)
        return min(max(float(self.low), math.nextafter(0, 1)), math.nextafter(1, 0))

    def text(self, style: Style, alone: bool = False) -> Own:
        """`alone`, it has room for both the rounded and the exact number."""
        low, high = (style.chance(end.numerator, end.denominator) for end in (self.low, self.high))
        if not self.low and self.high:
            return Own(f"up to {high}")
        if style.format == "csv":
            return low
        if self.approximate and self.low in (0, 1):
            return Own(">99.99%" if self.low else "0% or below 1e-306%")
        if self.low != self.high:
            return Own(f"{low} to {high}" if style.fractions else self._percent_range(low, high, alone))
        if alone and self.exact and not style.fractions and 1 < self.low.denominator < 10**40:
            return Own(f"{low} ({numbers.exact_text(self.low)})")
        return low

    def _percent_range(self, low: str, high: str, alone: bool) -> str:
        """`low` and `high` are the ends as they would be shown by themselves."""
        precise = numbers.percent_range(self.low, self.high)
        if low == high or (low, high) == (">99.99%", "100%"):
            return f"{low} ({precise})" if alone and self.high < 1 else low
        return precise if alone or self.high - self.low > 1e-4 else f"{low} to {high}"


def listed_chance(own: Odds, ways: int) -> Chance:
    """Of something that has these ways among the listed rows, and may have more in the tail."""
    return Chance(Fraction(ways, own.total), Fraction(ways + own.unlisted, own.total), own.approximate)
