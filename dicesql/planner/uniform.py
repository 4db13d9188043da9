"""Sums of many fair dice, with no convolution."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from dicesql.core import tree as t
from dicesql.core.tree import Const, Node, Var, apply
from dicesql.planner.binomials import binomial_row
from dicesql.planner.tables import VALUE, Flow, Table, over
from dicesql.rewrite.algebra import minus

if TYPE_CHECKING:
    from dicesql.planner.planner import Planner

Pool = tuple[int, int]  # count and sides; the count is negative for dice that are subtracted


def _fair(node: Node) -> Pool | None:
    match node:
        case t.Die(Const(int(sides))) if sides > 1:
            return 1, sides
        case t.Many(Const(int(count)), t.Die(Const(int(sides))), t.ADD) if sides > 1:
            return count, sides
        case t.Apply("neg", (inner,)) if pool := _fair(inner):
            return -pool[0], pool[1]
    return None


def fair_terms(planner: Planner, node: Node) -> list[Node]:
    """The terms of a sum that are fair dice, if there are enough for this strategy to beat joining them."""
    terms = [term for term in (node.args if isinstance(node, t.Apply) and node.op == "add" else [node]) if _fair(term)]
    pools, settings = list(filter(None, map(_fair, terms))), planner.settings
    sizes = [sides for count, sides in pools for _ in range(min(abs(count), 5))]
    if settings.portable and sum(abs(count) * math.log2(sides) for count, sides in pools) < 63:
        return []  # its terms are larger than its answer, and some databases stop at 64 bits
    worthwhile = len(sizes) > 4 or sum(sides > 40 for sides in sizes) > 1
    return terms if worthwhile and not (settings.plain or settings.approximate) else []


def uniform_sum(planner: Planner, node: Node, terms: Sequence[Node]) -> Table:
    """The ways for n dice of s sides are the coefficients of (1 - x^s)^n / (1 - x)^n, and several pools multiply.

    A subtracted die is an added one less a constant, and the upper half of the sums mirrors the lower.
    """
    relations, pools = planner.relations, list(filter(None, map(_fair, terms)))
    span = max(zip(pools, terms, strict=True), key=lambda pair: abs(math.prod(pair[0])))[1].span or node.span
    counts: Counter[int] = Counter()
    for count, sides in pools:
        counts[sides] += abs(count)
    dice, width = counts.total(), sum(count * (sides - 1) for sides, count in counts.items())
    low, half = sum(count if count > 0 else count * sides for count, sides in pools), width // 2
    corrections = min(math.prod(min(half // sides, count) + 1 for sides, count in counts.items()), half + 1)
    bits = sum(count * math.log2(sides) for sides, count in counts.items())
    planner.reader.afford(half * (corrections // 2 + 50), bits, span, rows=width)
    free = [1]
    for shared in range(1, half + 1):
        free.append(free[-1] * (dice - 1 + shared) // shared)
    note = f"C(pips + {dice - 1}, {dice - 1}): the ways to share pips among {dice} dice with no top face."
    unbounded = relations.constants({"pips": range(half + 1)}, free, "unbounded", note)
    overruns, peak = _overruns(planner, counts, half), free[-1] << dice
    pips = apply("add", Var("pips"), Var("lost"))
    lower = relations.select(
        Flow((unbounded, overruns), (apply("<=", pips, Const(half)),), thinning=min(corrections, 2)),
        {VALUE: apply("add", pips, Const(low))},
        (),
        "lower_half",
        "The lower half of the sums.",
        total=math.prod(sides**count for sides, count in counts.items()),
        peak=peak,
        at_most=half + 1,
        strategy="uniform sum",
        span=span,
    )
    both_ends = Const(2 * low + width)
    below_middle = over(lower).where(apply("<", apply("mul", Var(VALUE), Const(2)), both_ends))
    note = "The upper half is its mirror image."
    upper = relations.select(below_middle, {VALUE: minus(both_ends, Var(VALUE))}, (), "upper_half", note, grouped=False)
    table = relations.branches([lower, upper], f"sum_of_{dice}", "Both halves.", False, span=span)
    return table.within(planner.ranges.of(node, {}))


def _overruns(planner: Planner, counts: Counter[int], half: int) -> Table:
    """The product of (1 - x^s)^n over the sizes of die, as far as x^half."""
    relations, tables, dice = planner.relations, list[Table](), 0
    for sides, count in counts.items():
        signs = [-ways if k % 2 else ways for k, ways in enumerate(binomial_row(count, min(half // sides, count)))]
        note = (
            f"(-1)^k C({count}, k): inclusion and exclusion of k dice that go past {sides}, and so lose that many pips."
        )
        table = relations.constants({"lost": range(0, len(signs) * sides, sides)}, signs, "overruns", note)
        dice += count
        if tables:
            lost = apply("add", Var("%a"), Var("%b"))
            flow = over(tables[-1].renamed({"lost": "%a"}), table.renamed({"lost": "%b"}))
            flow, note = flow.where(apply("<=", lost, Const(half))), "The same, for these sizes of die together."
            table = relations.select(flow, {"lost": lost}, (), "overruns", note, peak=2**dice, at_most=half + 1)
        tables.append(table)
    return tables[-1]
