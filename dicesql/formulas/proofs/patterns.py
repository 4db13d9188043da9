"""Where a formula in the outcome n and a parameter s may change its pattern, and its degree in between."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from fractions import Fraction
from functools import reduce
from itertools import combinations, pairwise, product
from typing import NamedTuple

from dicesql.core.errors import DiceError
from dicesql.core.values import Number
from dicesql.formulas.evaluation import Evaluator, free_names
from dicesql.formulas.expressions import CHAIN, COMPARISONS, Expr, N, Piece, call

_TERMS, _FORMS = 50, 64


class NoProof(Exception):
    """This way of proving does not apply."""


class Line(NamedTuple):
    """The linear form `n` n + `s` s + `constant`; or the line on which that is 0."""

    n: Fraction
    s: Fraction
    constant: Fraction

    def plus(self, other: Line) -> Line:
        return Line(self.n + other.n, self.s + other.s, self.constant + other.constant)

    def times(self, factor: Number) -> Line:
        return Line(self.n * factor, self.s * factor, self.constant * factor)


def line(n: Number = 0, s: Number = 0, constant: Number = 0) -> Line:
    return Line(Fraction(n), Fraction(s), Fraction(constant))


class Pattern(NamedTuple):
    """Between the `breaks`, for each remainder of n and s by `period`: a polynomial of this degree, over s^`below`."""

    degree: int
    below: int = 0
    breaks: frozenset[Line] = frozenset()
    period: int = 1

    def beside(self, other: Pattern) -> Pattern:
        """The pattern of a sum or a difference."""
        below = max(self.below, other.below)
        degree = max(own.degree + below - own.below for own in (self, other))
        return Pattern(degree, below, self.breaks | other.breaks, math.lcm(self.period, other.period))

    def times(self, other: Pattern) -> Pattern:
        return self.beside(other)._replace(degree=self.degree + other.degree, below=self.below + other.below)

    def window(self) -> range:
        """Values of s such that a formula of this pattern that is 0 at all of them is 0 at every larger one.

        From the first on, no breaks cross, and each wedge between them holds more outcomes than the degree. Within a
        band of parallel breaks, each outcome moves along a line of its own. So more values than the degree are enough.
        """
        bands: dict[Fraction, list[Fraction]] = {}
        starts = [Fraction(0)]
        for own in self.breaks:
            if own.n:
                bands.setdefault(-own.s / own.n, []).append(-own.constant / own.n)
            elif own.s:
                starts.append(-own.constant / own.s)
        room = (self.degree + 1) * self.period
        starts += [(max(bands[a]) - min(bands[b]) + room) / (b - a) for a, b in pairwise(sorted(bands))]
        first = math.floor(max(starts)) + 1
        return range(first, first + room * math.lcm(*[slope.denominator for slope in bands]))


class _Part(NamedTuple):
    """If it has `forms`, it equals one of them, or lies between two that are parallel."""

    pattern: Pattern
    forms: frozenset[Line] | None = None


def _constant(*values: Number) -> frozenset[Line]:
    return frozenset(line(constant=value) for value in values)


class Reader:
    """Finds the pattern of a formula. `outcome` has the names of n, and `numbers` the values of other names."""

    def __init__(self, outcome: Collection[str], parameter: str, numbers: Mapping[str, Number]) -> None:
        self.outcome, self.parameter, self.numbers = outcome, parameter, numbers

    def of(self, *formulas: Expr | None) -> Pattern:
        return reduce(Pattern.beside, [self._part(own).pattern for own in formulas if own], Pattern(0))

    def of_pieces(self, pieces: Iterable[Piece]) -> Pattern:
        parts = []
        for low, high, formula, when in pieces:
            parts += [formula, when, *[call("<=", N, end) for end in (low, high) if end]]
        return self.of(*parts)

    def _value(self, expr: Expr) -> Number | None:
        """If it is the same for every n and s."""
        if any(own.value in (self.parameter, *self.outcome) for own in free_names(expr)):
            return None
        try:
            return Evaluator().value(expr, self.numbers)
        except DiceError:
            raise NoProof from None

    def _whole(self, expr: Expr) -> int:
        value = self._value(expr)
        if value is None or value.denominator != 1:
            raise NoProof
        return int(value)

    def _part(self, expr: Expr) -> _Part:
        if (value := self._value(expr)) is not None:
            return _Part(Pattern(0), _constant(value))
        op, args = expr.op, expr.args
        if op == "name":
            return _Part(Pattern(1), frozenset([line(s=1) if expr.value == self.parameter else line(n=1)]))
        if op in ("/", "**", "//", "%", "binomial"):
            return self._with_a_fixed_operand(op, self._part(args[0]), args[1])
        if op == "sum":
            return self._sum(*args)
        parts = list(map(self._part, args))
        match op:
            case "add":
                return reduce(_added, parts)
            case "neg":
                return _scaled(parts[0], -1)
            case "*":
                return _multiplied(*parts)
            case "floor" | "ceil":
                return _rounded(parts[0])
            case "min" | "max" | "abs":
                return _one_of([parts[0], _scaled(parts[0], -1)] if op == "abs" else parts)
            case "and" | "or" | "not" | "holds":
                return _test([*parts, _Part(Pattern(0), _constant(0))])
        if op not in (*COMPARISONS, CHAIN):
            raise NoProof
        return _test(parts)

    def _with_a_fixed_operand(self, op: str, part: _Part, operand: Expr) -> _Part:
        if op == "/":
            divisor = self._value(operand)
            return _scaled(part, 1 / Fraction(divisor)) if divisor else self._over(part, self.power_in(operand))
        number, pattern = self._whole(operand), part.pattern
        if number < 0 or (number == 0 and op in ("//", "%")):
            raise NoProof
        if op in ("//", "%"):
            rounded = _rounded(_scaled(part, Fraction(1, number)))
            return rounded if op == "//" else _Part(rounded.pattern._replace(degree=0), _constant(0, number))
        if op == "binomial":  # a polynomial where its top is a whole number of at least 0
            pattern = pattern.beside(_test([_rounded(part), _Part(Pattern(0), _constant(0))]).pattern)
        return _Part(pattern._replace(degree=pattern.degree * number, below=pattern.below * number))

    def _over(self, part: _Part, power: int) -> _Part:
        return _Part(part.pattern.times(Pattern(0, power, frozenset([line(s=1)]))))

    def power_in(self, expr: Expr) -> int:
        """Of a multiple of a power of s. Any other divisor might be 0 somewhere beyond the grid."""
        if self._value(expr):
            return 0
        match expr:
            case Expr("name", value=self.parameter):
                return 1
            case Expr("*" | "neg", factors):
                return sum(map(self.power_in, factors))
            case Expr("**", (base, exponent)) if self._whole(exponent) >= 0:
                return self.power_in(base) * self._whole(exponent)
        raise NoProof

    def _sum(self, term: Expr, index: Expr, low: Expr, high: Expr) -> _Part:
        values = range(self._whole(low), self._whole(high) + 1)
        if not 0 < values.stop - values.start <= _TERMS or index.value in (self.parameter, *self.outcome):
            raise NoProof
        readers = [Reader(self.outcome, self.parameter, {**self.numbers, index.value: own}) for own in values]
        return _Part(reduce(Pattern.beside, [reader.of(term) for reader in readers]))


def _added(a: _Part, b: _Part) -> _Part:
    pattern = a.pattern.beside(b.pattern)
    if not a.forms or not b.forms or len(a.forms) * len(b.forms) > _FORMS:
        return _Part(pattern)
    return _Part(pattern, frozenset(x.plus(y) for x, y in product(a.forms, b.forms)))


def _scaled(part: _Part, factor: Number) -> _Part:
    return _Part(part.pattern, part.forms and frozenset(own.times(factor) for own in part.forms))


def _multiplied(a: _Part, b: _Part) -> _Part:
    for factor, other in ((a, b), (b, a)):
        for form in factor.forms if factor.forms and len(factor.forms) == 1 else ():
            if not form.n and not form.s:
                return _Part(a.pattern.times(b.pattern), _scaled(other, form.constant).forms)
    return _Part(a.pattern.times(b.pattern))


def _rounded(part: _Part) -> _Part:
    if not part.forms:
        raise NoProof
    period = math.lcm(part.pattern.period, *[own.denominator for form in part.forms for own in (form.n, form.s)])
    return _added(_Part(part.pattern._replace(period=period), part.forms), _Part(Pattern(0), _constant(-1, 1)))


def _one_of(parts: list[_Part]) -> _Part:
    """A choice by size, which changes where two of them meet."""
    pattern = reduce(Pattern.beside, [own.pattern for own in parts])
    for a, b in combinations(parts, 2):
        gaps = _added(a, _scaled(b, -1)).forms
        if not gaps:
            raise NoProof
        pattern = pattern._replace(breaks=pattern.breaks | gaps)
    return _Part(pattern, frozenset(form for own in parts for form in own.forms or ()))


def _test(parts: list[_Part]) -> _Part:
    return _Part(_one_of(parts).pattern._replace(degree=0, below=0), _constant(0, 1))
