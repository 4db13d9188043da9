"""Exact polynomials as lists of coefficients, the constant first. `run` uses these, so they do without SymPy."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction

from dicesql.core.values import Number
from dicesql.formulas.expressions import Expr, N, added, call, name, over, power, term

Coefficients = tuple[Fraction, ...]


def trimmed(coefficients: Sequence[Number]) -> Coefficients:
    last = max((index for index, value in enumerate(coefficients) if value), default=-1)
    return tuple(map(Fraction, coefficients[: last + 1]))


def interpolate(xs: Sequence[int], ys: Sequence[Number]) -> Coefficients:
    """The polynomial of the lowest degree through these points, by Newton's divided differences."""
    table = list(map(Fraction, ys))
    for depth in range(1, len(xs)):
        for i in range(len(xs) - 1, depth - 1, -1):
            table[i] = (table[i] - table[i - 1]) / (xs[i] - xs[i - depth])
    result: list[Fraction] = []
    for x, lead in zip(reversed(xs), reversed(table), strict=True):
        result = [lower - x * own for lower, own in zip([lead, *result], [*result, Fraction(0)], strict=True)]
    return trimmed(result)


def value_at(coefficients: Sequence[Fraction], x: int) -> Fraction:
    value = Fraction(0)
    for coefficient in reversed(coefficients):
        value = value * x + coefficient
    return value


def denominator(coefficients: Sequence[Fraction]) -> int:
    return math.lcm(*[coefficient.denominator for coefficient in coefficients])


def _in_order(terms: list[Expr]) -> Expr:
    """The highest power comes first, except in a falling line: people write 41 - 2n."""
    falling = len(terms) == 2 and terms[1].op == "neg" and (terms[0].args or terms)[0].op != "neg" != terms[0].op
    return added(terms if falling else reversed(terms))


def written(coefficients: Sequence[Fraction], variable: Expr = N) -> Expr:
    """With whole coefficients, over one denominator."""
    bottom = denominator(coefficients)
    return over(_in_order([term(int(c * bottom), power(variable, k)) for k, c in enumerate(coefficients) if c]), bottom)


def written_over(coefficients: Sequence[Coefficients], parameter: str) -> Expr:
    """A polynomial in the outcome whose coefficients are polynomials in `parameter`."""
    bottom, terms = denominator([c for own in coefficients for c in own]), []
    for k, own in enumerate(coefficients):
        if not own:
            continue
        factor, sign = power(N, k), -1 if own[-1] < 0 and k else 1
        part = written([c * bottom * sign for c in own], name(parameter))
        if factor is not None:
            part = term(part.value, factor) if part.op == "number" else call("*", part, factor)
        terms.append(part if sign > 0 else call("neg", part))
    return over(_in_order(terms), bottom)
