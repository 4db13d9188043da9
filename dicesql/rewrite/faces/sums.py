"""Sums of features are one feature, and so are the comparisons of two pools that are paired off by rank.

Of two dice, the one that is placed on an earlier face *leads*. Any test of one against the other is a constant plus
multiples of "a leads b" and "b leads a". And over a run of places, the leads on one face are an overlap of intervals.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

from dicesql.core.building import apply, minus, whole_constant
from dicesql.core.folds import ADD
from dicesql.core.node import Node
from dicesql.core.operators import COMPARISONS, Op
from dicesql.core.tree import ONE, ZERO, Apply, Const, If, map_children
from dicesql.rewrite.faces.features import Feature
from dicesql.rewrite.faces.views import Needs, View, Views, overlap


class Lead(NamedTuple):
    """How many of `first`'s places from `start` to `stop` lead the place `offset` further on in `second`."""

    first: View
    second: View
    offset: Node
    start: Node
    stop: Node

    def as_feature(self) -> Feature:
        first, second = self.first, self.second
        assert first.before and first.after and second.after
        each = overlap([first.before, self.start, minus(second.after, self.offset)], [first.after, self.stop])
        ends = replace(first, stop=self.stop), replace(second, stop=apply(Op.ADD, self.stop, self.offset))
        return Feature(each, ADD, ends[0].needs | ends[1].needs)


class Sum(NamedTuple):
    """`constant` plus a multiple of each term."""

    terms: list[tuple[int, Feature | Lead]]
    constant: int = 0

    def times(self, factor: int) -> Sum:
        return Sum([(factor * multiple, term) for multiple, term in self.terms], factor * self.constant)

    def as_feature(self) -> Feature:
        """Without the constant."""
        terms = [
            (n, term.as_feature() if isinstance(term, Lead) else term) for n, term in _with_runs_merged(self.terms)
        ]
        each = apply(Op.ADD, *[apply(Op.MUL, Const(multiple), term.each) for multiple, term in terms])
        supports = [term.support for _, term in terms if term.support is not None]
        support = frozenset[int]().union(*supports) if len(supports) == len(terms) else None
        return Feature(each, ADD, reduce(Needs.__or__, [term.needs for _, term in terms]), support)


def total_of(sums: Sequence[Sum]) -> Sum:
    return Sum([term for own in sums for term in own.terms], sum(own.constant for own in sums))


def _with_runs_merged(terms: Sequence[tuple[int, Feature | Lead]]) -> list[tuple[int, Feature | Lead]]:
    merged = [
        (multiple, term) for multiple, term in terms if not isinstance(term, Lead) or not isinstance(term.start, Const)
    ]
    leads = [(multiple, term) for multiple, term in terms if isinstance(term, Lead) and isinstance(term.start, Const)]
    runs: dict[Any, Lead] = {}  # by what would carry each one on
    for multiple, lead in sorted(leads, key=lambda pair: whole_constant(pair[1].start)):
        kind = multiple, lead.first, lead.second, lead.offset
        run = runs.pop((kind, lead.start), lead)._replace(stop=lead.stop)
        if (kind, run.stop) in runs:  # the same place is compared twice
            merged.append((multiple, runs[kind, run.stop]))
        runs[kind, run.stop] = run
    return [*merged, *[(kind[0], run) for (kind, _), run in runs.items()]]


def as_leads(node: Node, views: Views, simplify: Callable[[Node], Node]) -> Sum | None:
    """`node`, if it is a whole number that depends only on how one ranked die compares with another."""
    pair = _first_comparison(node, views) if node.free <= views.pools else None
    a, b = (views.rank(side) for side in pair) if pair else (None, None)
    if pair is None or a is None or b is None:
        return None
    values = [simplify(_with_order(node, pair, sign)) for sign in views.signs]
    if not all(isinstance(value, Const) and isinstance(value.value, int) for value in values):
        return None
    a_leads, tied, b_leads = map(whole_constant, values)
    terms = [(a_leads - tied, _lead(a, b, simplify)), (b_leads - tied, _lead(b, a, simplify))]
    return Sum([term for term in terms if term[0]], tied) if (a_leads, b_leads) != (tied, tied) else None


def _lead(a: View, b: View, simplify: Callable[[Node], Node]) -> Lead:
    whole_a, whole_b = (replace(view, start=ZERO, stop=None) for view in (a, b))
    offset, start, stop = map(simplify, (minus(b.start, a.start), a.start, apply(Op.ADD, a.start, ONE)))
    return Lead(whole_a, whole_b, offset, start, stop)


def _compared(node: Node) -> tuple[Node, ...] | None:
    """The two sides, if `node` depends only on the sign of the first less the second."""
    match node:
        case Apply(op, (Apply(Op.ADD, (a, Apply(Op.NEG, (b,)))), *bar)) if op is Op.SGN or (
            op in COMPARISONS and bar == [ZERO]
        ):
            return a, b
        case Apply(op, sides) if op in COMPARISONS:
            return sides
    return None


def _first_comparison(node: Node, views: Views) -> tuple[Node, ...] | None:
    while isinstance(node, Apply | If):
        readers = [child for child in node.children if not child.free.isdisjoint(views.pools)]
        pair = _compared(node)
        if pair and pair[0] != pair[1] and not any(side.free.isdisjoint(views.pools) for side in pair):
            return pair
        node = readers[0]
    return None


def _with_order(node: Node, pair: tuple[Node, ...], sign: int) -> Node:
    """With each comparison of the pair settled, given the sign of the first less the second."""
    if isinstance(node, Apply) and (own := _compared(node)) in (pair, pair[::-1]):
        sign = sign if own == pair else -sign
        return Const(sign if node.op is Op.SGN else int(COMPARISONS[node.op](sign, 0)))
    return map_children(node, lambda child: _with_order(child, pair, sign)) if node.free else node
