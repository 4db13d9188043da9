"""One figure about a distribution: a chance to reach a target, the mean, or the target for a chance."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from dicesql.core.errors import DiceError, LimitError, nearest, shorten
from dicesql.display.pages import mean_text, moments_by_result
from dicesql.display.sheets import Own, Style
from dicesql.results import numbers
from dicesql.results.odds import Odds, Side
from dicesql.results.outcomes import Outcome, as_asked, as_json, as_text

_COLLECTION = re.compile(r"\{\s*(-?[0-9]{1,40}(\s*,\s*-?[0-9]{1,40})*\s*)?\}")


class Figure(NamedTuple):
    kind: str  # at_least, at_most, exactly, mean or chance
    target: Any = None

    def __str__(self) -> str:
        if self.kind == "chance":
            return f"target for {numbers.approximately(self.target * 100)}%"
        return self.kind if self.kind == "mean" else f"{self.kind.replace('_', ' ')} {as_text(self.target)}"


class Reading(NamedTuple):
    """A figure lies from `low` to `high`. A mean that is not known exactly has no `high`."""

    figure: Figure
    low: Fraction
    high: Fraction | None
    approximate: bool = False
    target: Outcome = None  # the one found for a chance

    @property
    def exact(self) -> bool:
        return self.low == self.high and not self.approximate

    def text(self, style: Style, alone: bool = False) -> str:
        """`alone`, it has room for both the rounded and the exact number."""
        low, high = self.low, self.high
        if self.figure.kind == "mean":
            return Own(mean_text(low, self.exact, style.fractions)) if alone else mean_cell(low, self.exact, style)
        text: str = style.chance(low.numerator, low.denominator)
        if self.approximate and not low and style.format != "csv":
            text = "0% or below 1e-306%"
        elif high is not None and high != low and style.format != "csv":
            upper = style.chance(high.numerator, high.denominator)
            if style.fractions:
                text = f"{text} to {upper}"
            elif upper != text:
                text = numbers.percent_range(low, high) if alone or high - low > 1e-4 else f"{text} to {upper}"
            elif alone:
                text = f"{text} ({numbers.percent_range(low, high)})"
        elif alone and self.exact and not style.fractions and 1 < low.denominator < 10**40:
            text = f"{text} ({numbers.exact_text(low)})"
        if self.figure.kind != "chance" or style.format == "csv":
            return Own(text)
        if isinstance(self.target, str):
            return f"{self.target} or better: {text}"
        return Own(f"{as_text(self.target)} or more: {text}")

    def as_json(self) -> dict[str, Any]:
        kind, asked = self.figure
        found: dict[str, Any] = {"kind": kind, "target": as_json(self.target if kind == "chance" else asked)}
        found |= {"value": numbers.exact_text(self.low) if self.exact else None, "value_float": float(self.low)}
        if self.high is not None and self.high != self.low:
            found["bounds"] = [numbers.exact_text(self.low), numbers.exact_text(self.high)]
        return found


def mean_cell(mean: Fraction, exact: bool, style: Style) -> Own:
    if style.fractions and exact:
        return Own(numbers.exact_text(mean))
    if style.format == "csv":
        return Own(numbers.decimal(mean.numerator, mean.denominator))
    return Own(("" if exact else "about ") + numbers.in_column(mean))


def readings(distributions: Sequence[Odds], figures: Sequence[Figure]) -> list[list[Reading]]:
    """Each figure for each distribution. A text that none of them can give is taken for a slip, not for 0%."""
    found = [[read_figure(own, figure) for figure in figures] for own in distributions]
    for column in zip(*found, strict=True):
        asked = column[0].figure.target
        unmet = all(isinstance(reading.target, str) and not reading.low for reading in column)
        if unmet and not any(own.labels for own in distributions):
            known = [as_text(outcome) for outcome in distributions[0].outcomes[:200]]
            hint = nearest(asked, known) or f"outcomes look like this: {shorten('; '.join(known[:3]))}"
            raise DiceError(f"'{shorten(asked)}' is not an outcome of this roll", hint=hint)
    return found


def _outcome_named(distribution: Odds, target: Any) -> Outcome:
    """An outcome that is not a number, typed as a table shows it: hit, {1, 2} or [3, 4]."""
    text = as_text(target)
    if text in distribution.ways:
        return text
    if _COLLECTION.fullmatch(text):
        return as_asked([int(item) for item in re.findall(r"-?[0-9]+", text)])
    spelt = text.replace(" ", "")
    return next((known for known in distribution.ways if as_text(known).replace(" ", "") == spelt), target)


def read_figure(distribution: Odds, figure: Figure) -> Reading:
    kind, target = figure
    approximate = distribution.approximate
    if kind == "mean":
        moments = distribution.listed_moments
        if moments is None:
            hint = next((f"choose one result with --only {name}" for name in moments_by_result(distribution)), "")
            raise DiceError("there is no mean, since the outcomes are not single numbers", hint=hint)
        return Reading(figure, moments[0], distribution.mean, approximate)
    if kind == "chance":
        target = _nearest_target(distribution, target)
    elif kind == "exactly" and (distribution.numeric or distribution.results[1:]):
        distribution.rank(target)
    elif kind == "exactly":
        target = _outcome_named(distribution, target)
    find = {"at_most": distribution.at_most, "exactly": distribution.probability}.get(kind, distribution.at_least)
    try:
        low = find(target)
        placed = distribution.side or (kind == "exactly" and low)  # the tail cannot add to this figure
        high = low if distribution.exact_rows and placed else low + distribution.tail
    except LimitError:  # the target lies too far out in the tail to list
        towards_tail = kind == "exactly" or (kind == "at_most") == (distribution.side == Side.BELOW)
        low, high = (Fraction(0), distribution.tail) if towards_tail else (1 - distribution.tail, Fraction(1))
    return Reading(figure, low, high, approximate, target)


def _nearest_target(distribution: Odds, chance: Fraction) -> Outcome:
    side, rare = distribution.side, min(chance, 1 - chance)
    if distribution.tail and not side and distribution.tail > rare / 100:
        raise DiceError(
            "too much of this roll is unlisted to find that target", hint="lower --tolerance, or raise --depth"
        )
    goal = chance if side == Side.ABOVE else 1 - chance
    if distribution.tail and side and not goal:
        raise DiceError("this roll has no end, so no target has exactly that chance")
    while side and distribution.tail * 1000 > goal:  # the target may lie in the tail
        floor = distribution.floor
        distribution = distribution.deeper(floor + (abs(floor) + 10) * (1 if side == Side.ABOVE else -1))
    if not distribution.ranks:
        raise DiceError("no outcome is listed, so there is no target to give")
    below = distribution.below[:-1]
    wanted = distribution.placed - chance * distribution.total
    index = bisect_left(below, wanted)
    best = min({max(index - 1, 0), min(index, len(below) - 1)}, key=lambda row: (abs(below[row] - wanted), row))
    return distribution.outcomes[best]
