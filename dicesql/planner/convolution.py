"""Many like rolls folded into one value: join, combine, group, and square."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from typing import TYPE_CHECKING, Any

from dicesql.core import tree as t
from dicesql.core.operators import identity
from dicesql.core.ranges import Range, folded, number, of_value
from dicesql.core.tree import Const, Fold, Var, apply
from dicesql.engine.columns import INT, leaves
from dicesql.planner import keeps, loops
from dicesql.planner.binomials import multisets, powers
from dicesql.planner.denominators import capped_total
from dicesql.planner.tables import VALUE, Flow, Table, over
from dicesql.rewrite.algebra import accumulator, combine, whole_constant

if TYPE_CHECKING:
    from dicesql.planner.planner import Planner

_STEP = 30_000  # planning one more step costs DuckDB about as much as this many rows
_REDUCE_BITS = 300  # sums that were cut off share most of their totals' factors, which pays to remove past this
_A, _B = "%a", "%b"


def power(planner: Planner, node: t.Many) -> Table:
    count, fold, settings = whole_constant(node.count), node.fold, planner.settings
    apart = loops.stops_apart(planner, node) if count > 2 and not settings.plain else None
    if apart is not None:
        return planner.closed(planner.rewriter.rewrite(apart, {}))
    one = planner.closed(node.body)
    if count == 1:
        return one
    total = None
    if fold.cap is not None and one.value.shape == INT and not settings.approximate:
        planner.reader.afford(count * fold.cap, 1, node.span)
        faces = planner.rows_of(one)
        room = fold.cap - count * min(faces.numbers, default=0)
        total = capped_total(faces, count, room, Fraction(room))
    bits = total.bit_length() if total else count * math.log2(one.step.total)
    planner.reader.afford(1, bits, node.span)
    if settings.plain:
        return cross_join(planner, node, one, count, lambda dice: combine(fold, dice))
    if one.value.shape == INT and not one.step.lossy:
        if fold.op in ("max", "min") and (count > 4 or one.step.rows > 200) and not settings.approximate:
            return keeps.rank(planner, node, one, count, count - 1 if fold.op == "max" else 0)
        if fold == t.UNION and count > 3:
            return keeps.kept(planner, t.Keep(node.count, node.body, t.ZERO, node.count, Var(t.FACE), span=node.span))

    def part(size: int) -> Table:
        cap = None if fold.cap is None else fold.cap - (count - size) * driver(fold, one.value.range).lo
        return planner.closed(node.but(count=Const(size), fold=fold._replace(cap=cap)))

    rows = _rows(fold, one.value.range, one.step.rows)
    if rows(count) > 10**5 and len(leaves(one.value.layout)) == 1:
        planner.reader.afford(rows(count // 2) * one.step.rows, bits, node.span)
    first = _first_part(count, rows)
    parts = part(first).called(_A), part(count - first).called(_B)
    natural = parts[0].step.total * parts[1].step.total
    table = _convolve(planner, node, over(*parts), (), rows(count), natural // math.gcd(natural, total or natural))
    if fold.cap is not None and fold.parts and natural.bit_length() > _REDUCE_BITS and not settings.approximate:
        return planner.relations.settled(table, f"reduced_{count}")
    return table


def driver(fold: Fold, known: Range) -> Range:
    """The range of the sum that a cap applies to."""
    return known.parts[fold.parts.index(t.ADD)] if fold.parts else known


def _rows(fold: Fold, one: Range, faces: int) -> Callable[[int], Any]:
    @cache
    def rows(count: int) -> Any:
        known = folded(fold, of_value(count), one)
        capped = fold.cap - known.lo + 1 if fold.cap is not None and not fold.parts else math.inf
        return min(known.size(), multisets(faces, count), capped)

    return rows


def _first_part(count: int, rows: Callable[[int], Any]) -> int:
    """Halving takes few steps; adding one roll at a time joins fewer rows where tables grow fast."""
    half = (count + 1) // 2
    if count > 200:
        return half
    one_by_one = sum(rows(size) * rows(1) + _STEP for size in range(half, count))
    return count - 1 if one_by_one < rows(half) * rows(count - half) + _STEP else half


def _convolve(planner: Planner, node: t.Many, flow: Flow, context: Sequence[str], rows: Any, divisor: int = 1) -> Table:
    count, verb = whole_constant(node.count), {"add": "add", "record": "add"}.get(node.fold.op, "combine")
    note = f"{count} rolls: pair every outcome of one part with every outcome of the rest, and {verb} them."
    both = {VALUE: combine(node.fold, [Var(_A), Var(_B)])}
    step = {"at_most": rows, "divisor": divisor, "strategy": "convolution", "span": node.span}
    return planner.relations.select(flow, both, context, f"pool_of_{count}", note, **step)


def power_in_context(planner: Planner, flow: Flow, node: t.Many, names: Sequence[str], contexts: int) -> Table:
    """As `power`, for a roll that depends on earlier ones: their values ride along in every table."""
    relations, keep = planner.relations, frozenset(names)
    domain = relations.distinct(planner.single(flow, keep), contexts)
    one = planner.single(planner.bind(flow.then(domain), VALUE, node.body, keep), keep | {VALUE})
    planner.reader.afford(1, whole_constant(node.count) * math.log2(one.step.total), node.span)
    rows = _rows(node.fold._replace(cap=None), one.value.range, -(-one.step.rows // contexts))
    theirs = {name: f"%their_{name}" for name in names}

    @cache
    def part(count: int) -> Table:
        if count == 1:
            return one
        first = _first_part(count, lambda size: rows(size) * math.isqrt(contexts))
        second = part(count - first).renamed({**theirs, VALUE: _B})
        pairs = over(part(first).called(_A)).join(second, theirs, contexts)
        uncapped = node.but(count=Const(count), fold=node.fold._replace(cap=None))
        return _convolve(planner, uncapped, pairs, names, rows(count) * contexts)

    return part(whole_constant(node.count))


def every_power(planner: Planner, node: t.Many, name: str, most: int) -> Table:
    """A distribution for each number `name` of rolls, from 0 to `most`: each adds one roll to the last."""
    relations, fold, one = planner.relations, node.fold, planner.closed(node.body)
    whole, size = one.step.total, Var(name)
    rising = fold.cap is None or driver(fold, one.value.range).lo >= 0
    fold = fold if rising else fold._replace(cap=None)
    rows = _rows(fold, one.value.range, one.step.rows)(most)
    planner.reader.afford(most * rows * one.step.rows / 3, most * math.log2(whole), node.span)
    shapes = {VALUE: accumulator(fold, one.value.shape)}
    start = relations.select(Flow(), {name: t.ZERO, VALUE: Const(identity(fold))}, (), "start", "No rolls.", shapes)

    def advance(state: Table) -> Table:
        flow = over(state, one.called(_B)).where(apply("<", size, Const(most)))
        following = {name: apply("add", size, t.ONE), VALUE: combine(fold, [Var(VALUE), Var(_B)])}
        return relations.select(flow, following, (), "one_more", "Add one roll.", shapes, at_most=rows)

    ranges = {name: number(0, most), VALUE: folded(fold, number(0, most), one.value.range)}
    note = "The outcomes of each number of rolls."
    pools = relations.iterate(start, advance, ranges, "pools", note, most, rows // 3 + 1, whole**most)
    factors = powers(1 if planner.settings.apart else whole, most)[::-1]
    scales = relations.constants(
        {_A: range(most + 1)}, factors, "scales", "To the total of the largest pool.", per=factors
    )
    flow = over(pools).join(scales, {name: _A}, most + 1)
    step = {"total": whole**most, "strategy": "convolution", "span": node.span}
    return relations.select(
        flow, {}, {name, VALUE}, "any_pool", "Every pool, over the same total.", grouped=False, **step
    )


def cross_join(
    planner: Planner, node: t.Node, one: Table, count: int, result: Callable[[list[t.Node]], t.Node]
) -> Table:
    planner.reader.afford(max(one.step.rows, 2) ** min(count, 1000), 1, node.span)
    names = [f"die{index + 1}" for index in range(count)]
    flow = over(*[one.called(name) for name in names])
    note = f"Every combination of {count} rolls, counted by its result."
    value = {VALUE: result([Var(name) for name in names])}
    return planner.relations.select(flow, value, (), f"pool_of_{count}", note, strategy="cross join", span=node.span)
