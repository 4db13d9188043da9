"""Sums of many fair dice, by inclusion and exclusion and with no convolution."""

from __future__ import annotations

import math
from collections import Counter
from typing import NamedTuple

from dicesql.core import tree as t
from dicesql.core.building import apply
from dicesql.core.errors import Span
from dicesql.core.folds import ADD
from dicesql.core.intervals import number
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.tree import Apply, Const, Var
from dicesql.engine.steps import Caption
from dicesql.planner.binomials import alternating, binomial_row, multiset_row
from dicesql.planner.cost import Cost
from dicesql.planner.relations import DENSE, Size
from dicesql.planner.scope import whole_numbers
from dicesql.planner.strategy import Closed, Task, bits_of
from dicesql.planner.tables import VALUE, Table, over


class _Pool(NamedTuple):
    dice: int  # negative for dice that are subtracted
    sides: int


def _fair(node: Node) -> _Pool | None:
    match node:
        case t.Die(Const(int(sides))) if sides > 1:
            return _Pool(1, sides)
        case t.Many(Const(int(count)), t.Die(Const(int(sides))), fold) if sides > 1 and fold == ADD:
            return _Pool(count, sides)
        case Apply(Op.NEG, (inner,)) if pool := _fair(inner):
            return _Pool(-pool.dice, pool.sides)
    return None


class FairSum(Closed):
    """Pools of several sizes multiply their overruns. A subtracted die is an added one less a constant."""

    name = "uniform sum"
    reason = "Every face of every die is as likely as the next, so the ways are sums of binomials."
    nodes = (t.Many, Apply)
    subtracts = True

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        node = task.node
        terms = node.args if isinstance(node, Apply) and node.op is Op.ADD else [node]
        self.pools = {index: pool for index, term in enumerate(terms) if (pool := _fair(term))}
        self.terms = [terms[index] for index in self.pools]
        self.others = [term for index, term in enumerate(terms) if index not in self.pools]
        self.counts: Counter[int] = Counter()
        for dice, sides in self.pools.values():
            self.counts[sides] += abs(dice)
        self.dice = self.counts.total()
        self.width = sum(dice * (sides - 1) for sides, dice in self.counts.items())
        self.bits = sum(bits_of(sides, dice) for sides, dice in self.counts.items())

    def fits(self) -> bool:
        if self.context.settings.portable and self.bits < 63:
            return False  # its terms are larger than its answer, and some databases stop at 64 bits
        if isinstance(self.task.node, t.Many):
            return bool(self.pools)
        # A sum of different terms has no rival to be costed against. A few small dice are quicker to join.
        worthwhile = self.dice > 4 or sum(dice for sides, dice in self.counts.items() if sides > 40) > 1
        return len(self.pools) > 1 and (worthwhile or FairSum in self.context.settings.forced)

    @property
    def corrections(self) -> int:
        """Rows of `overruns`."""
        half = self.width // 2
        return min(math.prod(min(half // sides, dice) + 1 for sides, dice in self.counts.items()), half + 1)

    def cost(self) -> Cost:
        half = self.width // 2  # the join keeps half of its pairs
        return Cost(
            half * (self.corrections // 2 + 1),
            self.bits,
            steps=3,
            constants=half + self.corrections,
            listed=0 if self.others else self.width,
        )

    @property
    def span(self) -> Span | None:
        """The largest pool is the one to point at."""
        _, largest = max(zip(self.pools.values(), self.terms, strict=True), key=lambda pair: abs(math.prod(pair[0])))
        return largest.span or self.task.node.span

    def table(self) -> Table:
        node, half = self.task.node, self.width // 2
        if self.others:
            return self.context.table(node.but(args=(node.but(args=tuple(self.terms)), *self.others)))
        shared = multiset_row(self.dice, half)
        bars = self.dice - 1
        note = f"C(pips + {bars}, {bars}): the ways to share pips among {self.dice} dice with no top face."
        unbounded = self.relations.constants({"pips": range(half + 1)}, shared, Caption("unbounded", note))
        low = sum(dice if dice > 0 else dice * sides for dice, sides in self.pools.values())
        total = math.prod(sides**dice for sides, dice in self.counts.items())
        work = half * (self.corrections // 2 + 1)
        params = {"unbounded": unbounded, "overruns": self._overruns(half), "low": low, "high": low + self.width}
        size = Size(total, self.width + 1, work, peak=shared[-1] << self.dice)
        caption = self.caption(f"sum_of_{self.dice}", "The lower half of the sums, and its mirror image.")
        fields = whole_numbers({VALUE: number(low, low + self.width)})
        return self.relations.table(
            "sum/fair_dice", caption, fields, size, params | {"dense": self.corrections > 2 * DENSE}
        )

    def _overruns(self, half: int) -> Table:
        """The product of (1 - x^s)^n over the sizes of die, as far as x^half."""
        tables = [self._overruns_of(dice, sides, half) for sides, dice in self.counts.items()]
        product, lost = tables[0], apply(Op.ADD, Var("lost"), Var("more"))
        for table in tables[1:]:
            flow = over(product, table.renamed({"lost": "more"})).where(apply(Op.LE, lost, Const(half)))
            caption = Caption("overruns", "The same, for these sizes of die together.")
            product = self.relations.select(flow, {"lost": lost}, (), caption, peak=2**self.dice, at_most=half + 1)
        return product

    def _overruns_of(self, dice: int, sides: int, half: int) -> Table:
        signed = alternating(binomial_row(dice, min(half // sides, dice)))
        note = (
            f"(-1)^k C({dice}, k): inclusion and exclusion of k dice that go past {sides}, and so lose that many pips."
        )
        return self.relations.constants(
            {"lost": range(0, len(signed) * sides, sides)}, signed, Caption("overruns", note)
        )
