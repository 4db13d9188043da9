"""A chart's values, each able to say in words what it stands for. The words keep the bounds that a float loses."""

from __future__ import annotations

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from fractions import Fraction
from typing import Any, Self

from dicesql.display.chances import Chance, listed_chance
from dicesql.display.figures import Reading
from dicesql.display.sheets import Style
from dicesql.results.odds import Odds, Side
from dicesql.results.outcomes import Outcome, as_text


class Point(float):
    """Its lines are worked out only if they are asked for."""

    describe: Callable[[], list[str]]

    def saying(self, describe: Callable[[], list[str]]) -> Self:
        self.describe = describe
        return self


def reading_point(reading: Reading, value: float | None) -> Point | None:
    return None if value is None else Point(value).saying(lambda: [f"{reading.figure}: {reading.text(Style())}"])


def outcome_point(own: Odds, name: str, ways: int) -> Point:
    """For an outcome that has no order."""
    return Point(ways / own.total).saying(lambda: [name, f"exactly: {listed_chance(own, ways).text(Style())}"])


def range_point(own: Odds, ways: int, low: Outcome, high: Outcome) -> Point:
    """For the outcomes from `low` to `high`, which are numbers or ordered labels. It is drawn at these `ways`."""

    def describe() -> list[str]:
        first, last = own.rank(low), own.rank(high)
        if low == high:
            name, inside, above, below = f"{own.results[0]} {as_text(low)}", "exactly", "at least", "at most"
        else:
            name, inside = f"{own.results[0]} {as_text(low)} to {as_text(high)}", "any of these"
            above, below = f"at least {as_text(low)}", f"at most {as_text(high)}"
        ranges = {inside: (first, last), above: (first, math.inf), below: (-math.inf, last)}
        return [name, *[f"{words}: {_between(own, *ends)}" for words, ends in ranges.items()]]

    return Point(ways / own.total).saying(describe)


def layer_point(own: Odds, ways: int, bar: Point, label: int) -> Point:
    """For the part of a `bar` from `range_point` that has one value of the result at the index `label`."""

    def describe() -> list[str]:
        name, *chances = bar.describe()
        whole = [f"any {own.results[label]}, {chance}" for chance in chances]
        return [f"{name}: {listed_chance(own, ways).text(Style())}", *whole]

    return Point(ways / own.total).saying(describe)


def _between(own: Odds, low: Any, high: Any) -> str:
    """The tail counts if it lies wholly in the range, and makes an upper bound if it may lie partly there."""
    listed = own.below[bisect_right(own.ranks, high)] - own.below[bisect_left(own.ranks, low)]
    start, end = -math.inf, math.inf
    if own.side and own.exact_rows:
        start, end = (own.floor, end) if own.side is Side.ABOVE else (start, own.floor)
    wholly, partly = low <= start and end <= high, low <= end and start <= high
    return _text(own, listed + (own.unlisted if wholly else 0), listed + (own.unlisted if partly else 0))


def _text(own: Odds, least: int, most: int) -> str:
    return Chance(Fraction(least, own.total), Fraction(most, own.total), own.approximate).text(Style())
