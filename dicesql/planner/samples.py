"""Single dice, and taking elements from a collection one at a time."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dicesql.core import tree as t
from dicesql.core.binding import fresh
from dicesql.core.operators import identity
from dicesql.core.ranges import number
from dicesql.core.tree import Const, If, Let, Node, Var, apply
from dicesql.engine.columns import INT
from dicesql.planner import contexts
from dicesql.planner.tables import VALUE, Flow, Table
from dicesql.rewrite.algebra import combine, whole_constant

if TYPE_CHECKING:
    from dicesql.planner.planner import Names, Planner


def die(planner: Planner, node: t.Die | t.Faces) -> Table:
    if isinstance(node, t.Faces):
        values, ways = zip(*node.faces, strict=True)
        note = "A die with the given faces, and the ways to roll each."
        return planner.relations.constants({VALUE: values}, ways, "faces", note, sum(ways), span=node.span)
    sides = whole_constant(node.sides)
    return planner.relations.series(1, sides, f"d{sides}", f"One d{sides}: one way to roll each face.", span=node.span)


def sized_die(planner: Planner, flow: Flow, name: str, node: t.Die, keep: Names) -> Flow:
    """A die whose size was rolled. Smaller dice are scaled up to the least common multiple of the sizes."""
    relations, size = planner.relations, fresh("%sides", flow.env, keep | {name})
    flow = planner.compute(flow, size, node.sides, keep)
    sizes = contexts.occurring_numbers(planner, flow, node, size)
    if not sizes:
        return flow.join(relations.nothing().called(name))
    apart = planner.settings.apart
    planner.reader.afford(sum(sizes), 1 if apart else min(sum(map(math.log2, sizes)), 1.5 * max(sizes)), node.span)
    total = max(sizes) if apart else math.lcm(*sizes)
    note = "The sizes of die that occur, each with the factor that brings it to the common total."
    scales = relations.constants(
        {size: sizes}, [1 if apart else total // sides for sides in sizes], "sizes", note, total
    )
    fields = relations.fields({size: INT, VALUE: INT}, {size: scales.fields[size].range, VALUE: number(1, max(sizes))})
    params = {"sizes": scales.step, "largest": max(sizes)}
    step = {"total": total, "rows": sum(sizes), "params": params, "strategy": "die of a rolled size", "span": node.span}
    dice = relations.table("sized_die", fields, "dice", "Every face of each of those dice.", **step)
    return contexts.joined(flow, name, dice, [size], len(sizes))


def one_by_one(planner: Planner, flow: Flow, node: t.Each | t.Pick) -> Node:
    """The same roll as a fixed number of steps, each skipped by the collections that are too short for it."""
    items = node.items
    steps = apply("count", items) if isinstance(node, t.Each) else apply("min", apply("count", items), node.count)
    known = planner.ranges.of(steps, flow.env)
    most = known.hi
    if node.fallible or not known.fixed:
        probe = planner.compute(flow, "%steps", steps, frozenset())
        most = max(contexts.occurring_numbers(planner, probe, node, "%steps"), default=0)
    if most > planner.session.limits.nesting:
        message = f"this takes {most:,} elements one at a time"
        raise planner.session.limits.exceeded("nesting", message, node.span)
    if isinstance(node, t.Pick):
        return _drawn(node, steps, max(most, 0), known.lo)
    terms: list[Node] = []
    for index in range(max(most, 0)):
        term = Let(node.name, apply("item", items, Const(index + 1)), node.body)
        terms.append(
            term if index < known.lo else If(apply(">", steps, Const(index)), term, Const(identity(node.fold)))
        )
    while len(terms) > 2 and node.fold.op not in ("add", "union", "max", "min"):
        terms[:2] = [combine(node.fold, terms[:2])]
    return combine(node.fold, terms)


def _drawn(node: t.Pick, steps: Node, most: int, surely: int) -> Node:
    hand, rest = Var(fresh("%hand", node.free)), Var(fresh("%rest", node.free))
    chosen = apply("item", rest, t.Die(apply("count", rest)))
    draw = Let(rest.name, apply("minus", node.items, hand), apply("union", hand, chosen))
    result: Node = t.EMPTY
    for index in range(most):
        result = Let(hand.name, result, draw if index < surely else If(apply(">", steps, Const(index)), draw, hand))
    return result if most else Let(hand.name, steps, result)
