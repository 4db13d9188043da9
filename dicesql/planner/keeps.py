"""Keeps: one rank of a pool, or the sum of its highest or lowest dice."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from dicesql.core import tree as t
from dicesql.core.operators import identity
from dicesql.core.ranges import number
from dicesql.core.tree import FACE, ONE, ZERO, Const, Let, Node, Var, apply
from dicesql.engine.columns import INT
from dicesql.planner import convolution
from dicesql.planner.binomials import binomial_row, powers
from dicesql.planner.faces import face_by_face
from dicesql.planner.tables import VALUE, Table, over
from dicesql.rewrite.algebra import combine, minus, whole_constant
from dicesql.rewrite.pools import kept_copies, repeated
from dicesql.rewrite.pushdown import is_deck

if TYPE_CHECKING:
    from dicesql.planner.planner import Planner

_SMALL = 4_000  # up to this many combinations, listing them all beats the steps of any strategy


def kept(planner: Planner, node: t.Keep) -> Table:
    count, start, stop = map(whole_constant, (node.count, node.start, node.stop))
    settings, simplify, size = planner.settings, planner.rewriter.simplify, stop - start
    if size <= 0:
        nothing = Let(FACE, node.die, Const(identity(node.fold)))
        return planner.closed(simplify(t.Many(node.count, nothing, node.fold._replace(cap=None), span=node.span), {}))
    die = planner.closed(node.die)
    planner.reader.afford(1, count * math.log2(die.step.total) / (1 if node.fold.cap is None else 10), node.span)
    if is_deck(node.die):
        each = repeated(node.fold, kept_copies(node.count, node.start, node.stop), node.each)
        return face_by_face(planner, node, die, each, count, False)
    summed = node.each == Var(FACE) and node.fold.op == "add"
    small = count < 12 and die.step.rows**count <= _SMALL
    if settings.plain or (small and (not settings.portable or (summed and size == count - 1))):
        return convolution.cross_join(planner, node, die, count, lambda dice: _from_dice(node, dice, summed))
    if size == 1 and die.value.shape == INT and not (settings.approximate or die.step.lossy):
        if node.each == Var(FACE):
            return rank(planner, node, die, count, start)
        return planner.closed(Let(FACE, node.but(each=Var(FACE), fold=t.UNION), node.each))
    fair = isinstance(node.die, t.Die) and isinstance(node.die.sides, Const)
    if summed and fair and (start == 0 or stop == count) and not settings.approximate:
        return _at_the_cut(planner, node, count, die.step.total, size, highest=stop == count)
    upward = stop < count - start
    ranks = (count - stop, count - start) if upward else (start, stop)
    each = repeated(node.fold, kept_copies(node.count, Const(ranks[0]), Const(ranks[1])), node.each)
    return face_by_face(planner, node, die, each, count - ranks[0], upward)


def _from_dice(node: t.Keep, dice: list[Node], summed: bool) -> Node:
    start, stop = whole_constant(node.start), whole_constant(node.stop)
    if summed and stop - start == len(dice) - 1:
        return minus(apply("add", *dice), apply("min" if start else "max", *dice))
    ordered = Var("%ordered")
    terms = [Let(FACE, apply("item", ordered, Const(index + 1)), node.each) for index in range(start, stop)]
    return Let(ordered.name, apply("union", *dice), combine(node.fold, terms))


def rank(planner: Planner, node: Node, die: Table, count: int, place: int) -> Table:
    """The die that has `place` dice below it."""
    relations, passing = planner.relations, min(place, count - 1 - place)
    work = die.step.rows * (3 * passing + 2 * count.bit_length())
    planner.reader.afford(work, count * math.log2(die.step.total), node.span)
    factorial = math.factorial(passing)
    params = {
        "die": die.step,
        "face": die.value.columns[0],
        "count": count,
        "factorial": factorial,
        "order": "DESC" if passing == place else "ASC",
        "bits": f"{count - passing:b}",
        "passing": passing,
        "whole": die.step.total,
        "largest": die.step.peak,
    }
    note = f"The die ranked {place + 1} from the bottom of {count}: count the ways that few enough dice pass each face."
    step = {"total": die.step.total**count, "rows": die.step.rows, "work": work, "params": params, "span": node.span}
    fields = relations.fields({VALUE: INT}, {VALUE: die.value.range})
    return relations.table(
        "rank", fields, "ranked", note, strategy="one rank", peak=die.step.total**count * factorial * 2, **step
    )


def _at_the_cut(planner: Planner, node: t.Keep, n: int, sides: int, k: int, highest: bool) -> Table:
    """The best k of n fair dice, by the face t at the cut and the number j of dice that beat it.

    Those j dice add x^j (1 - x^(s-t))^j / (1 - x)^j to x^(kt), and each division by 1 - x is a running sum.
    """
    relations, total = planner.relations, sides**n
    planner.reader.afford(sides * k * (8 * k + 50), total.bit_length(), node.span)
    raised = [ways for base in range(sides + 1) for ways in reversed(powers(base, n, n - k + 1))]
    exponents = {"base": [base for base in range(sides + 1) for _ in range(k)], "i": [*range(k)] * (sides + 1)}
    choices = binomial_row(n, k)
    terms = [(j, j, 0, choices[j]) for j in range(k)]
    terms += [
        (j, j + e, 1, -choices[j] * ways) for j in range(k) for e, ways in enumerate(binomial_row(n - j, k - 1 - j))
    ]
    j, i, lower, ways = zip(*terms, strict=True)
    note = "Choose the j dice above the cut; then take off the rolls with only i dice at the cut or above."
    factors = relations.constants({"j": j, "placed": i, "lower": lower}, ways, "choices", note)
    flow = over(relations.constants(exponents, raised, "powers", f"base^({n} - i).")).join(factors, {"i": "placed"}, k)
    face = apply("add", Var("base"), Var("lower"))
    cuts = relations.select(
        flow.where(apply(">=", face, ONE), apply("<=", face, Const(sides))),
        {"cut": face},
        {"j"},
        "cuts",
        "The ways that the last kept die shows `cut` and j dice beat it, before the faces of those j are chosen.",
        peak=total * 4**k * sides,
        at_most=sides * k,
    )
    j, i, ways = zip(*[(j, i, (-1) ** i * c) for j in range(k) for i, c in enumerate(binomial_row(j, j))], strict=True)
    signs = relations.constants(
        {"above": j, "i": i}, ways, "overruns", "(-1)^i C(above, i): i dice go past the top face."
    )
    overrun = apply("mul", Var("i"), minus(Const(sides), Var("cut")))
    value = apply("add", apply("mul", Const(k), Var("cut")), Var("j"), overrun)
    placed = {"round": minus(Const(k - 1), Var("j")), VALUE: value}
    note = "The terms to add in each round, from the most dice above the cut to none."
    additions = relations.select(over(cuts).join(signs, {"j": "above"}, k), placed, (), "terms", note)
    blank = relations.series(k, k * sides, "totals", "Every total, with no ways yet.", ways=0)
    start = relations.select(over(blank), {"round": ZERO, VALUE: Var(VALUE)}, (), "start", "Round 0.", grouped=False)

    def advance(state: Table) -> Table:
        params = {"state": state.step, "terms": additions.step, "rounds": k}
        step = {"total": 1, "rows": k * sides, "work": 8 * k * sides, "params": params}
        return relations.table("running_sum", state.fields, "spread", "Spread one more die above the cut.", **step)

    note = "Each round spreads one more die over the faces above the cut."
    sums = relations.iterate(
        start, advance, {"round": number(0, k)}, "spread", note, k, k * sides, cuts.step.peak, True
    )
    result = Var(VALUE) if highest else minus(Const(k * (sides + 1)), Var(VALUE))
    note = f"The {k} {'highest' if highest else 'lowest'} of {n}d{sides}, added."
    finished = over(sums).where(apply("=", Var("round"), Const(k)))
    step = {"total": total, "strategy": "keep", "span": node.span}
    return relations.select(finished, {VALUE: result}, (), "kept", note, grouped=False, **step)
