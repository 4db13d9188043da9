"""Test a formula against DuckDB's counts."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from dicesql.core.values import Number
from dicesql.formulas.evaluation import Evaluator, Undefined
from dicesql.formulas.expressions import MOMENTS, OUTCOME, Generating
from dicesql.formulas.fits import Finding, NoFormula
from dicesql.results.odds import Odds, Side

_OUTCOMES = 1_000  # of one setting; of more, a sample is tested
_SAMPLE = 100


class Trial(NamedTuple):
    holds: bool
    points: int
    complete: bool  # no outcome was left out


def numbers_of(counted: Odds) -> dict[str, int]:
    return {name: value for name, value in counted.params.items() if isinstance(value, int)}


def trial(finding: Finding, counted: Odds, tick: Callable[[], None]) -> Trial:
    """At one setting."""
    evaluator, names = Evaluator(tick), numbers_of(counted)
    try:
        if finding.quantity in MOMENTS:
            return Trial(
                evaluator.value(finding.pieces[0].formula, names) == moment(counted, finding.quantity), 1, False
            )
        outcomes, complete = _outcomes(finding, counted, evaluator, names)
        truth: Callable[[int], Number] = {
            "ways": lambda n: counted.ways.get(n, 0),
            "probability": counted.probability,
            "at_least": counted.at_least,
        }[finding.quantity]
        holds = finding.total is None or evaluator.value(finding.total, names) == counted.total
        holds = holds and all(evaluator.piecewise(finding.pieces, {**names, OUTCOME: n}) == truth(n) for n in outcomes)
    except Undefined:
        return Trial(False, 0, False)
    return Trial(holds, sum(n in counted.ways for n in outcomes), complete)


def moment(counted: Odds, quantity: str) -> Fraction:
    value = counted.mean if quantity == "mean" else counted.variance
    if value is None:
        raise NoFormula(f"the {quantity} of this roll is not known exactly")
    return value


def _outcomes(
    finding: Finding, counted: Odds, evaluator: Evaluator, names: Mapping[str, int]
) -> tuple[Sequence[int], bool]:
    """All that the roll or the formula gives a value to, and one more at each end."""
    if not counted.exact or (counted.tail and counted.side != Side.ABOVE):
        raise NoFormula("the chances of this roll are only known as lower bounds")
    ends = [evaluator.value(end, names) for piece in finding.pieces for end in (piece.low, piece.high) if end]
    ends += [*counted.outcomes[:1], *counted.outcomes[-1:]]
    first = math.floor(min(ends)) - 1
    if counted.tail:
        return range(first, min(int(counted.floor), first + _SAMPLE)), False
    stop = math.ceil(max(ends)) + 2
    if stop - first <= _OUTCOMES or not finding.derived:
        return range(first, stop), True
    return sorted({first, stop - 1, *counted.outcomes[:: len(counted.outcomes) // _SAMPLE + 1]}), False


def generates(function: Generating, counted: Odds, in_ways: bool, tick: Callable[[], None]) -> bool:
    """At x = 1/2. What is not listed of a roll without an end can add only so much."""
    if not counted.exact or (counted.tail and counted.side != Side.ABOVE):
        return False
    half, last = Fraction(1, 2), max(counted.ways, default=0)
    try:
        value = Evaluator(tick).value(function.formula, {**numbers_of(counted), function.variable: half})
    except Undefined:
        return False
    listed = sum(ways << (last - n) for n, ways in counted.ways.items()) * half**last
    rest = (value if in_ways else value * counted.total) - listed
    return bool(0 <= rest <= (counted.unlisted * half ** int(counted.floor) if counted.tail else 0))
