"""Whole numbers: worked out at once where they are known, and else built as trees.

Unless a function says otherwise, its operands may be the totals of dice, because it reads each only once. No tree made
here can fail on a roll that it is not meant for, so it may be moved out of its branch.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dicesql.core import tree as t
from dicesql.core.folds import ADD
from dicesql.core.intervals import number as between
from dicesql.core.intervals import operated
from dicesql.core.limits import LARGEST, too_large
from dicesql.core.node import Node
from dicesql.core.operators import COMPARISONS, MIRRORED, Op, operate
from dicesql.core.tree import Apply, Const, If
from dicesql.languages.anydice.scope import Scope, without_offset
from dicesql.languages.anydice.values import Number, node_of, rolls


class Sum(NamedTuple):
    """A rolled number is multiplied by its count in `terms`, and a die is rolled that many times."""

    terms: Counter[Node]
    constant: int


def make(scope: Scope, op: Op, *args: Number) -> Number:
    if all(isinstance(arg, int) for arg in args):
        value = operate(op, [arg for arg in args if isinstance(arg, int)], scope.span)
        assert isinstance(value, int)
        return value
    return scope.settled(Apply(op, tuple(map(node_of, args)), span=scope.span))


def as_sum(numbers: Iterable[Number]) -> Sum:
    terms, constant = Counter[Node](), 0
    for number in numbers:
        for term in number.args if isinstance(number, Apply) and number.op is Op.ADD else [number]:
            match term:
                case int(value) | Const(int(value)):
                    constant += value
                case Apply(Op.MUL, (Const(int(times)), one)) if not one.random:
                    terms[one] += times
                case Apply(Op.NEG, (one,)) if not one.random:
                    terms[one] -= 1
                case t.Many(Const(int(times)), one, fold) if fold == ADD:
                    terms[one] += times
                case Node():
                    terms[term] += 1
    return Sum(terms, constant)


def from_sum(scope: Scope, total: Sum) -> Number:
    if abs(total.constant) > LARGEST or any(abs(times) > LARGEST for times in total.terms.values()):
        raise too_large(scope.span)
    terms = [_multiple(scope, term, times) for term, times in total.terms.items() if times]
    if not terms:
        return total.constant
    terms += [Const(total.constant)] if total.constant else []
    return make(scope, Op.ADD, *terms) if terms[1:] else scope.settled(terms[0])


def _multiple(scope: Scope, term: Node, times: int) -> Node:
    if times == 1:
        return term
    if term.random:
        return scope.shared(t.Many(Const(times), term, ADD, span=scope.span))
    return scope.shared(Apply(Op.NEG, (term,)) if times == -1 else Apply(Op.MUL, (Const(times), term)))


def add(scope: Scope, *numbers: Number) -> Number:
    return from_sum(scope, as_sum(numbers))


def subtract(scope: Scope, a: Number, b: Number) -> Number:
    return add(scope, a, negate(scope, b))


def negate(scope: Scope, a: Number) -> Number:
    return make(scope, Op.NEG, a) if rolls(a) else multiply(scope, -1, a)


def multiply(scope: Scope, a: Number, b: Number) -> Number:
    if isinstance(b, int):
        a, b = b, a
    if a in (0, 1):
        return b if a else 0
    if not isinstance(a, int) or isinstance(b, int) or b.random:
        return make(scope, Op.MUL, a, b)
    terms, constant = as_sum([b])
    return from_sum(scope, Sum(Counter({term: a * times for term, times in terms.items()}), a * constant))


def least_of(scope: Scope, a: Number) -> float:
    """On every roll, whether or not it gets here."""
    least: float = a if isinstance(a, int) else scope.range_of(a).lo
    return least


def at_least(scope: Scope, a: Number, least: int) -> Number:
    return a if least_of(scope, a) >= least else extreme(scope, Op.MAX, a, least)


def absolute(scope: Scope, a: Number) -> Number:
    return a if least_of(scope, a) >= 0 else make(scope, Op.ABS, a)


def extreme(scope: Scope, op: Op, *numbers: Number) -> Number:
    """The MAX or the MIN."""
    parts = [own.args if isinstance(own, Apply) and own.op is op and own.args[1:] else [own] for own in numbers]
    return make(scope, op, *[part for own in parts for part in own])


def divide(scope: Scope, a: Number, b: Number) -> Number:
    """Toward zero, and 0 for a divisor of 0. It may read its operands twice."""
    size = make(scope, Op.QUOTIENT, absolute(scope, a), at_least(scope, absolute(scope, b), 1))
    signed = size if least_of(scope, a) >= 0 else multiply(scope, make(scope, Op.SGN, a), size)
    return multiply(scope, make(scope, Op.SGN, b), signed)


def power(scope: Scope, base: Number, exponent: Number) -> Number:
    """Cut toward zero. It may read its operands twice."""
    if least_of(scope, exponent) >= 0:
        return make(scope, Op.POWER, base, exponent)
    is_whole = either(scope, compare(scope, Op.GE, exponent, 0), compare(scope, Op.EQ, absolute(scope, base), 1))
    return make(scope, Op.POWER, choose(scope, is_whole, base, 0), absolute(scope, exponent))


def compare(scope: Scope, op: Op, a: Number, b: Number) -> Number:
    if isinstance(a, int):
        if isinstance(b, int):
            return int(COMPARISONS[op](a, b))
        return compare(scope, MIRRORED[op], b, a)
    verdict = operated(op, between(*scope.bounds(a)), between(*scope.bounds(b)))
    if verdict.fixed:
        return int(verdict.lo)
    if isinstance(b, int) and not a.random:
        a, offset = without_offset(a)
        return make(scope, op, scope.shared(a), b - offset)
    return make(scope, op, a, b)


def is_test(scope: Scope, a: Number) -> bool:
    """Whether it is 0 or 1 on every roll."""
    return a in (0, 1) if isinstance(a, int) else 0 <= scope.range_of(a).lo <= scope.range_of(a).hi <= 1


def truth(scope: Scope, a: Number) -> Number:
    """1 for anything but 0."""
    return scope.settled(a) if is_test(scope, a) else compare(scope, Op.NE, a, 0)


def choose(scope: Scope, test: Number, then: Number, otherwise: Number) -> Number:
    """`test` is 1 or 0."""
    test = scope.settled(test)
    if isinstance(test, int):
        return then if test else otherwise
    if then == otherwise:
        return then
    if (then, otherwise) == (1, 0):
        return test
    return scope.settled(If(test, node_of(then), node_of(otherwise), span=scope.span))


def fails(scope: Scope, test: Number) -> Number:
    return choose(scope, test, 0, 1)


def both(scope: Scope, first: Number, second: Number) -> Number:
    """Of two tests."""
    return make(scope, Op.MIN, first, second) if rolls(second) else choose(scope, first, second, 0)


def either(scope: Scope, first: Number, second: Number) -> Number:
    return make(scope, Op.MAX, first, second) if rolls(second) else choose(scope, first, 1, second)


def look_up(scope: Scope, place: Number, values: Sequence[Number], first: int = 1) -> Number:
    """The value at a place, which must be among them. Halving keeps the tree shallow."""
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    early = compare(scope, Op.LT, place, first + half)
    then = look_up(scope, place, values[:half], first) if early != 0 else 0
    return choose(scope, early, then, look_up(scope, place, values[half:], first + half) if early != 1 else 0)
