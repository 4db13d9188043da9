"""Sums as powers of a polynomial, each coefficient from the few before it.

A convolution joins every outcome with every other. This takes one round for each outcome, whatever the number of dice.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from dicesql.core import tree as t
from dicesql.core.building import apply, whole_constant
from dicesql.core.caching import cached_property
from dicesql.core.folds import ADD
from dicesql.core.intervals import number
from dicesql.core.operators import Op
from dicesql.core.shapes import Shape
from dicesql.core.tree import ONE, Const, Var
from dicesql.engine.modular import PRIME_BITS, is_invertible
from dicesql.engine.steps import Caption
from dicesql.planner.cost import Cost
from dicesql.planner.relations import Size
from dicesql.planner.rounds import Throws, require_rounds, throws_of
from dicesql.planner.scope import whole_numbers
from dicesql.planner.strategy import Closed, Strategy, Task, bits_of
from dicesql.planner.tables import VALUE, Table, over

_RESIDUES = 2**127  # a peak that makes the query use residues, in which alone the recurrence can divide
_LARGEST = 2**62  # of a coefficient, which goes in as a literal
_DEGREE = 200  # each degree is a column of the recursive query
_WORK_BY_ROWS = 8  # for each coefficient and prime: two passes, a join and a sort, with a row for each prime


class _Polynomial(NamedTuple):
    """The sum of `coefficients[k]` x^(low + k * stride)."""

    coefficients: list[int]
    low: int
    stride: int

    @property
    def degree(self) -> int:
        return len(self.coefficients) - 1


def _polynomial(terms: Mapping[int, int]) -> _Polynomial | None:
    """None if the recurrence cannot take it."""
    low = min(terms, default=0)
    stride = math.gcd(*[power - low for power in terms])
    if not stride or (max(terms) - low) // stride > _DEGREE or max(map(abs, terms.values())) > _LARGEST:
        return None
    coefficients = [terms.get(power, 0) for power in range(low, max(terms) + 1, stride)]
    return _Polynomial(coefficients, low, stride) if is_invertible(coefficients[0]) else None


def _cost(degree: int, last: int, bits: float, steps: int) -> Cost:
    bits = max(bits, 127)
    return Cost(
        last * (_WORK_BY_ROWS + 2 * degree) + last * 1000 * (1 + degree / 3) / (bits / PRIME_BITS),
        bits,
        steps=steps + degree // 20,
        certain=0.5,
    )


def _power(
    strategy: Strategy, base: _Polynomial, exponent: int, last: int, first: int, low: int, total: int, note: str
) -> Table:
    """The first terms of base^exponent, scaled so that the one at `low` has the weight `first`."""
    relations = strategy.relations
    params = {
        "p": base.coefficients,
        "exponent": exponent,
        "last": last,
        "low": low,
        "stride": base.stride,
        "first": first,
        "factors": math.factorial(last) * base.coefficients[0] ** last,
        "whole": relations.scalars.whole,
    }
    size = Size(total, last + 1, last * (_WORK_BY_ROWS + 2 * base.degree), peak=_RESIDUES)
    fields = whole_numbers({VALUE: number(low, low + last * base.stride)})
    return relations.table("sum/power", strategy.caption("recurrence", note), fields, size, params)


class PowerOfDie(Closed):
    name, reason = "convolution by recurrence", "The dice are many, and each has few faces."
    nodes = (t.Many,)
    subtracts = True

    def fits(self) -> bool:
        node, settings = self.task.node, self.context.settings
        assert isinstance(node, t.Many)
        if (
            node.fold != ADD
            or settings.portable
            or self.die.value.shape is not Shape.INT
            or self.die.step.rows > _DEGREE
        ):
            return False
        large = bits_of(self.die.step.total, self.dice) >= 127 or PowerOfDie in settings.forced
        return large and not self.die.step.lossy and self.base is not None

    @cached_property
    def dice(self) -> int:
        return whole_constant(self.task.node.children[0])

    @cached_property
    def die(self) -> Table:
        return self.context.table(self.task.node.children[1])

    @cached_property
    def base(self) -> _Polynomial | None:
        faces = self.context.rows_of(self.die)
        return _polynomial(dict(zip(faces.numbers, faces.ways, strict=True)))

    def cost(self) -> Cost:
        assert self.base is not None
        return _cost(self.base.degree, self.dice * self.base.degree, bits_of(self.die.step.total, self.dice), 2)

    def table(self) -> Table:
        base, dice = self.base, self.dice
        assert base is not None
        note = f"The sums of {dice} dice: the coefficients of one die's polynomial to the power {dice}."
        first, total = base.coefficients[0] ** dice, self.die.step.total**dice
        return _power(self, base, dice, dice * base.degree, first, dice * base.low, total, note)


class ExplodingSum(Closed):
    """With G the rounds that go on and S those that stop, each out of T, n dice are (S / T)^n (1 - G / T)^-n."""

    name = "series by recurrence"
    reason = "The dice explode and are added, so their chances obey a short recurrence."
    nodes = (t.Loop, t.Many)
    subtracts = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        assert isinstance(task.node, t.Loop | t.Many)
        self.fold = task.node.fold
        self.loop, count = (task.node, ONE) if isinstance(task.node, t.Loop) else (task.node.body, task.node.count)
        self.count = count

    def fits(self) -> bool:
        loop, settings = self.loop, self.context.settings
        if settings.portable or settings.depth or not isinstance(loop, t.Loop) or loop.round.looping:
            return False
        if not all(fold.op is Op.ADD and fold.cap is not None for fold in (self.fold, loop.fold)):
            return False
        if not self.context.ranges.of(loop, {}).integer or min(self.throws.go, default=0) <= 0:
            return False
        assert self.fold.cap is not None and loop.fold.cap is not None
        own_cap_hidden = self.fold.cap <= loop.fold.cap + (self.dice - 1) * min(self.throws.stop)
        return own_cap_hidden and self.room > 0 and self.base is not None

    @property
    def dice(self) -> int:
        return whole_constant(self.count)

    @cached_property
    def throws(self) -> Throws:
        assert isinstance(self.loop, t.Loop)
        return throws_of(self.context, self.loop).without_idle(0)

    @cached_property
    def base(self) -> _Polynomial | None:
        """T - G."""
        return _polynomial({0: self.throws.total} | {adds: -ways for adds, ways in self.throws.go.items()})

    @property
    def room(self) -> int:
        """What the rounds that go on may add, and still leave a sum below the cap."""
        return int((self.fold.cap or 0) - self.dice * min(self.throws.stop))

    @property
    def rounds(self) -> int:
        """The most that go on in such a sum."""
        return int((self.room - 1) // min(self.throws.go))

    def cost(self) -> Cost:
        assert self.base is not None
        last = (self.room - 1) // self.base.stride
        stops = self.dice * (max(self.throws.stop) - min(self.throws.stop)) + 1
        cost = _cost(self.base.degree, last, bits_of(self.throws.total, self.dice + self.rounds), 8)
        return cost._replace(rows=cost.rows + last * stops)

    def table(self) -> Table:
        relations = self.relations
        base = self.base
        dice = self.dice
        whole = self.throws.total
        cap = self.fold.cap
        assert base is not None and cap is not None
        require_rounds(self.context, self.rounds, self.task.node.span)
        note = "What the rounds that go on add: the coefficients of (1 - going on)^-n."
        going_on = _power(
            self, base, -dice, (self.room - 1) // base.stride, whole**self.rounds, 0, whole**self.rounds, note
        )
        last_throws = self.context.table(
            self.context.rewriter.simplify(
                t.Many(self.count, t.Faces(tuple(sorted(self.throws.stop.items()))), ADD), {}
            )
        )
        both = apply(Op.ADD, Var("gone_on"), Var("last_throws"))
        total = whole ** (dice + self.rounds)
        below = over(going_on.called("gone_on"), last_throws.called("last_throws")).where(
            apply(Op.LT, both, Const(cap))
        )
        sums = relations.select(
            below, {VALUE: both}, (), Caption("below_cap", "Add the last throws."), total=total, at_most=self.room
        )
        caption = self.caption("looped", f"Sums of {cap} and more are all counted as {cap}.")
        fields = whole_numbers({VALUE: number(sums.value.range.lo, cap)})
        return relations.table(
            "relational/remainder",
            caption,
            fields,
            Size(total, self.room + 1),
            {"source": sums, "value": cap, "total": total},
        )
