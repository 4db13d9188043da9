"""The exact mean and variance of a roll without an end, from its structure and never from its listed rows alone."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

from dicesql.core import tree as t
from dicesql.core.errors import LimitError
from dicesql.core.tree import Const, Node
from dicesql.planner import loops
from dicesql.planner.loops import Endless
from dicesql.planner.planner import Planner
from dicesql.results.statistics import mean_and_variance
from dicesql.solve import counting
from dicesql.solve.recurrences import Polynomial, Recurrences, product, times

_CASES = 400  # of a finite roll that the endless part depends on


class Moments(NamedTuple):
    mean: Fraction
    variance: Fraction

    @property
    def square(self) -> Fraction:
        return self.variance + self.mean**2


class Unknown(Exception):
    """The structure gives no exact answer."""


def of_rows(values: Iterable[Any], ways: Iterable[int], total: int) -> Moments:
    return Moments(*mean_and_variance(values, ways, total))


def exact_moments(planner: Planner, tree: Node) -> Moments | None:
    try:
        return _Solver(planner).of(tree)
    except (Unknown, Endless):
        return None
    except LimitError:
        planner.session.check_time()
        return None


def _mixture(cases: list[tuple[Fraction, Moments]]) -> Moments:
    mean = sum((chance * case.mean for chance, case in cases), Fraction(0))
    return Moments(mean, sum(chance * case.square for chance, case in cases) - mean**2)


class _Solver:
    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.recurrences = Recurrences(planner)
        self._known: dict[Node, Moments] = {}

    def of(self, node: Node) -> Moments:
        if node not in self._known:
            if not self.planner.ranges.of(node, {}).single:
                raise Unknown
            try:
                self._known[node] = self._by_structure(node)
            except (Unknown, Endless):
                self._known[node] = self._by_recurrence(node)
        return self._known[node]

    def _by_structure(self, node: Node) -> Moments:
        if isinstance(node, Const):
            value: Any = node.value
            return Moments(Fraction(value), Fraction(0))
        if (rows := self.recurrences.finite(node)) is not None:
            return of_rows(rows.values, rows.ways, rows.total)
        match node:
            case t.Apply("add", args):
                terms = list(map(self.of, args))
                return Moments(
                    Fraction(sum(term.mean for term in terms)), Fraction(sum(term.variance for term in terms))
                )
            case t.Apply("neg", (arg,)):
                return Moments(-self.of(arg).mean, self.of(arg).variance)
            case t.Apply("mul", (left, right)):
                a, b = self.of(left), self.of(right)
                return Moments(a.mean * b.mean, a.square * b.square - (a.mean * b.mean) ** 2)
            case t.Apply("div", (top, Const(int() | Fraction() as bottom))) if bottom:
                return Moments(self.of(top).mean / bottom, self.of(top).variance / bottom**2)
            case t.Apply("at_least" | "number", (arg, *_)):
                return self.of(arg)
            case t.Many(count, body, t.ADD):
                n, one = self.of(count), self.of(body)
                return Moments(n.mean * one.mean, n.mean * one.variance + n.variance * one.mean**2)
            case t.Loop(_, t.ADD):
                return self._series(loops.split(self.planner, node))
        cases = self.recurrences.cases(node, _CASES)
        if cases is None:
            raise Unknown
        return _mixture([(chance, self.of(case)) for chance, case in cases])

    def _series(self, split: loops.Split) -> Moments:
        """A geometric number of rounds that go on, then one that stops."""
        stops, goes = sum(split.stop.values()), sum(split.go.values())
        last, one = of_rows(split.stop, split.stop.values(), stops), of_rows(split.go, split.go.values(), goes or 1)
        rounds = Moments(Fraction(goes, stops), Fraction(goes * split.total, stops**2))
        spread = rounds.mean * one.variance + rounds.variance * one.mean**2
        return Moments(last.mean + rounds.mean * one.mean, last.variance + spread)

    def _by_recurrence(self, node: Node) -> Moments:
        """The probabilities are the coefficients of a polynomial over a known one, so a few of them fix them all."""
        form = self.recurrences.of(node)
        if form is None:
            raise Unknown
        bottom, low = product(form.factors.elements()), self.planner.ranges.of(node, {}).lo
        last = max(form.irregular, low - 1) + max(bottom)
        counted = counting.count(self.planner, node, reach=last + 8)
        if not counted.exact:
            raise Unknown
        listed = {v - low: Fraction(ways, counted.total) for v, ways in zip(counted.values, counted.ways, strict=True)}
        top = times(listed, bottom, up_to=last + 8 - low)
        if max(top) > last - low or sum(top.values()) != sum(bottom.values()):
            raise Unknown  # the rows do not bear the recurrence out
        (a1, a2), (b1, b2) = _at_one(top), _at_one(bottom)
        return Moments(low + a1 - b1, (a2 - a1**2) - (b2 - b1**2))


def _at_one(polynomial: Polynomial) -> tuple[Fraction, Fraction]:
    """The mean power and mean squared power, weighted by the coefficients."""
    whole = sum(polynomial.values())
    first, second = (Fraction(sum(c * power**k for power, c in polynomial.items())) / whole for k in (1, 2))
    return first, second
