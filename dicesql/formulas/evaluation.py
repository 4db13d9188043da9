"""The exact value of a formula, with a bound on the size of its numbers and on the work it takes."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from dicesql.core.errors import DiceError, LimitError
from dicesql.core.values import Number
from dicesql.formulas.expressions import CHAIN, OUTCOME, Expr, Piece

_BITS = 200_000  # of any one number: about 60,000 digits
_STEPS = 1_000_000  # for one value
_PLAIN: dict[str, Callable[..., Any]] = {
    "neg": operator.neg,
    "*": operator.mul,
    "/": Fraction,
    "//": operator.floordiv,
    "%": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "not": operator.not_,
    "holds": int,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "min": min,
    "max": max,
}


class Undefined(DiceError):
    """The formula has no value here."""


def free_names(expr: Expr, bound: frozenset[str] = frozenset()) -> Iterator[Expr]:
    if expr.op == "name" and expr.value not in bound:
        yield expr
    for index, arg in enumerate(expr.args):
        yield from free_names(arg, bound | {expr.args[1].value} if expr.op == "sum" and index < 2 else bound)


def _bits(value: Number) -> int:
    return value.numerator.bit_length() + value.denominator.bit_length()


def _too_large(expr: Expr) -> LimitError:
    return LimitError("this part of the formula has more than 60,000 digits, so it was not worked out", expr.span)


def _whole(value: Number, expr: Expr, what: str) -> int:
    if value.denominator != 1:
        raise Undefined(f"{what} must be a whole number", expr.span)
    return value.numerator


class Evaluator:
    """`tick` is called now and then, and may raise. `probability` answers the function of that name."""

    def __init__(
        self, tick: Callable[[], None] = lambda: None, probability: Callable[[Number], Fraction] | None = None
    ) -> None:
        self.tick, self.probability = tick, probability
        self._steps = self._next_tick = 0
        self.spent = 0  # steps, for all values so far

    def value(self, expr: Expr, names: Mapping[str, Number]) -> Number:
        self._steps = self._next_tick = 0
        found = self._value(expr, names)
        self.spent += self._steps
        return found

    def piecewise(self, pieces: Sequence[Piece], names: Mapping[str, Number]) -> Number:
        """That of the first piece that holds the outcome, or 0."""
        outcome = names[OUTCOME]
        for low, high, formula, when in pieces:
            if (low and outcome < self.value(low, names)) or (high and outcome > self.value(high, names)):
                continue
            if when is None or self.value(when, names):
                return self.value(formula, names)
        return 0

    def _spend(self, expr: Expr, result: Number) -> Number:
        """Arithmetic on long numbers counts as many steps."""
        bits = _bits(result)
        if bits > _BITS:
            raise _too_large(expr)
        self._steps += 1 + (bits >> 10) ** 2 // 4
        if self._steps > self._next_tick:
            self._next_tick = self._steps + 10_000
            self.tick()
            if self._steps > _STEPS:
                raise LimitError(f"this formula takes more than {_STEPS:,} steps for one value", expr.span)
        return result.numerator if result.denominator == 1 else result

    def _value(self, expr: Expr, names: Mapping[str, Number]) -> Number:
        op, args, result = expr.op, expr.args, expr.value
        if op == "name":
            result = names[expr.value]
        elif op in ("and", "or"):
            result = (all if op == "and" else any)(self._value(arg, names) for arg in args)
        elif op in ("add", "sum"):
            result = 0
            for term in (self._value(arg, names) for arg in args) if op == "add" else self._terms(expr, names):
                result = self._spend(expr, result + term)
        elif op == CHAIN:
            sides = pairwise(self._value(arg, names) for arg in args)
            result = all(_PLAIN[sign](*pair) for sign, pair in zip(expr.value, sides, strict=True))
        elif op != "number":
            values = [self._value(arg, names) for arg in args]
            try:
                result = _PLAIN[op](*values) if op in _PLAIN else self._function(expr, *values)
            except ZeroDivisionError:
                raise Undefined("this divides by zero", expr.span) from None
        return self._spend(expr, result)

    def _terms(self, expr: Expr, names: Mapping[str, Number]) -> Iterator[Number]:
        term, counter, low, high = expr.args
        first, last = math.ceil(self._value(low, names)), math.floor(self._value(high, names))
        if last - first > _STEPS:
            raise LimitError(f"this sum has more than {_STEPS:,} terms", expr.span)
        inner = dict(names)
        for inner[counter.value] in range(first, last + 1):
            yield self._value(term, inner)

    def _function(self, expr: Expr, first: Number, second: Number = 0) -> Number:
        if expr.op == "probability":
            if self.probability is None:
                raise DiceError("probability(...) needs a roll with one result, whose chances are all known", expr.span)
            return self.probability(first)
        if expr.op == "**":
            if second.denominator != 1:
                raise DiceError("a power must be a whole number, to keep the arithmetic exact", expr.span)
            exponent, size = second.numerator, max(abs(first.numerator), first.denominator)
            if size == 1:
                exponent = exponent and (2 - exponent % 2) * (1 if exponent > 0 else -1)
            elif abs(exponent) > _BITS / math.log2(size):
                raise _too_large(expr)
            return Fraction(first) ** exponent
        a, b = (_whole(value, expr, f"each argument of {expr.op}") for value in (first, second))
        return self._binomial(expr, a, b) if expr.op == "binomial" else self._valuation(expr, a, b)

    def _binomial(self, expr: Expr, top: int, chosen: int) -> int:
        """The ways to choose, so 0 unless 0 <= chosen <= top."""
        chosen = min(chosen, top - chosen)
        if chosen > 0 and chosen > _BITS / (math.log2(top) - math.log2(chosen)):
            raise _too_large(expr)
        self._steps += max(chosen, 0) // 16
        return math.comb(top, chosen) if chosen >= 0 else 0

    def _valuation(self, expr: Expr, value: int, base: int) -> int:
        if value == 0 or base < 2:
            raise Undefined("valuation needs a number other than 0, and a divisor of at least 2", expr.span)
        times = 0
        while value % base == 0:
            value, times = int(self._spend(expr, value // base)), times + 1
        return times
