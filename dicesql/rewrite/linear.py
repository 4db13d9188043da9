"""Rewrite a chain so that what it adds up has the mean and variance that are asked for."""

from __future__ import annotations

import math
from collections.abc import Callable, Container
from fractions import Fraction

from dicesql.core import tree as t
from dicesql.core.binding import substitute
from dicesql.core.building import record
from dicesql.core.folds import ADD, record_fold
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.tree import ZERO, Apply, Const, If, Let, Var
from dicesql.rewrite.steps import map_ends


def read_through(chain: t.Chain, result: Var, value: Node, accepted: Node) -> t.Chain | None:
    """A chain that gives (value, accepted), which both read the `result` of this one.

    None unless `value` is linear in the sums of this one, and `accepted` reads none of them.
    """
    if chain.fold is None or not chain.fold.sums:
        return None
    added = [end.args[0] for end in t.walk(chain.step) if isinstance(end, t.Go)]
    fields = range(len(chain.fold.parts))
    summed = {i for i in fields if any(own.children[i] not in (ZERO, Const("")) for own in added)}
    gain = _linear_part(value, result, summed)
    if gain is None or _reads_a_sum(accepted, result, summed):
        return None

    def read(end: Node) -> Node:
        both = record(gain, ZERO) if isinstance(end, t.Go) else record(value, If(accepted, t.ONE, ZERO))
        return end.with_child(0, Let(result.name, end.children[0], both))

    return chain.but(args=(*chain.start, map_ends(chain.step, read)), fold=record_fold([ADD, ADD]))


def _reads_a_sum(node: Node, result: Var, summed: Container[int]) -> bool:
    match node:
        case Apply(Op.FIELD, (record, Const(int(index)))) if record == result:
            return index in summed
    return node == result or any(_reads_a_sum(child, result, summed) for child in node.children if child.free)


def _linear_part(node: Node, result: Var, summed: Container[int]) -> Node | None:
    """What is left without the terms that read no sum."""
    if not _reads_a_sum(node, result, summed):
        return ZERO
    match node:
        case Var() | Apply(Op.FIELD, (Var(), _)):
            return node
        case Apply(Op.ADD | Op.NEG, terms):
            parts = [part for term in terms if (part := _linear_part(term, result, summed))]
            return node.with_children(parts) if len(parts) == len(terms) else None
        case Apply(Op.MUL, (Const() as factor, term) | (term, Const() as factor)):
            part = _linear_part(term, result, summed)
            return part and node.with_children([factor, part])
    return None


def with_lines_inlined(node: Node) -> Node:
    while isinstance(node, Let) and not node.value.random:
        node = substitute(node.body, {node.name: node.value})
    return node


def with_finite_gains(chain: t.Chain, moments_of: Callable[[Node], tuple[Fraction, Fraction]]) -> t.Chain:
    """An endless roll that is only ever added gives way to a finite one with the same mean and variance.

    It is independent of all else, so the mean and variance of the whole depend on no more of it than that.
    """

    in_fields = bool(chain.fold and chain.fold.parts)

    def finite(node: Node) -> Node:
        if not node.looping:
            return node
        match node:
            case Apply(Op.ADD | Op.NEG | Op.MUL) | t.Stop():
                return t.map_children(node, finite)
            case If(_, then, otherwise):
                return node.but(then=finite(then), otherwise=finite(otherwise))
            case Let(_, _, body) if node.free:
                return node.but(body=finite(body))
            case t.Go((added, *_)):
                return node.with_child(0, t.map_children(added, finite) if in_fields else finite(added))
        return node if node.free else _die_with(*moments_of(node))

    return chain.with_child(-1, finite(chain.step))


def _die_with(mean: Fraction, variance: Fraction) -> Node:
    """Mix the two whole numbers around the mean with two that lie further out than the variance needs."""
    low, reach = math.floor(mean), math.isqrt(math.ceil(variance)) + 1
    near, far = (low, low + 1), (low - reach, low + 1 + reach)
    least, most = ((mean - below) * (above - mean) for below, above in (near, far))
    far_share = (variance - least) / (most - least)
    chances: dict[int, Fraction] = {}
    for (below, above), share in ((near, 1 - far_share), (far, far_share)):
        chances |= {below: share * (above - mean) / (above - below), above: share * (mean - below) / (above - below)}
    total = math.lcm(*[chance.denominator for chance in chances.values()])
    return t.Faces(tuple((face, int(chance * total)) for face, chance in sorted(chances.items()) if chance))
