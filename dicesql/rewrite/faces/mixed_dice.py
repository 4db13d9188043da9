"""Fair dice of several sizes, read only as one pool, are one source.

Going down the faces, a d12 that has shown neither 12 nor 11 is as good as a d10. So it does not matter which dice are
placed, only how many: the smaller dice join the rest when their highest face comes.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from dicesql.core.building import apply, whole_constant
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.tree import ZERO, Apply, Const, Die, Var, map_children, walk
from dicesql.rewrite.faces.sources import Source


def with_mixed_dice_merged(sources: Sequence[Source], rule: Node) -> tuple[list[Source], Node]:
    """A merged source takes the name of the first of its parts."""
    rule = _with_ends_united(rule, {Var(source.name) for source in sources})
    groups: dict[object, list[Source]] = {}
    for source in sources:
        groups.setdefault(_unions_reading(source, rule) or source.name, []).append(source)
    absorbed = {Var(source.name) for group in groups.values() for source in group[1:]}
    return [_merged(group) if group[1:] else group[0] for group in groups.values()], _without(rule, absorbed)


def _with_ends_united(node: Node, pools: set[Var]) -> Node:
    """The best of the best dice of several pools is the best of their union."""
    if isinstance(node, Apply) and node.op in (Op.MAX, Op.MIN) and node.args[1:]:
        ends = [pool for arg in node.args for pool in pools if arg == apply(node.op, pool)]
        if len(ends) == len(node.args):
            return apply(node.op, apply(Op.UNION, *ends))
    return map_children(node, lambda child: _with_ends_united(child, pools)) if node.free else node


def _unions_reading(source: Source, rule: Node) -> tuple[Node, ...]:
    """Nothing, unless the source is fair dice and is read only in unions."""
    if not (source.whole and isinstance(source.die, Die) and isinstance(source.die.sides, Const)):
        return ()
    readers = [node for node in walk(rule) for child in node.children if child == Var(source.name)]
    only_unions = all(isinstance(node, Apply) and node.op is Op.UNION for node in readers)
    return tuple(readers) if only_unions and isinstance(source.dice, Const) else ()


def _merged(group: Sequence[Source]) -> Source:
    dice: Counter[int] = Counter()
    for source in group:
        dice[whole_constant(source.die.children[0])] += whole_constant(source.dice)
    count = Const(dice.total())
    return Source(group[0].name, count, Die(Const(max(dice))), ZERO, count, mixed=tuple(sorted(dice.items())))


def _without(node: Node, absorbed: set[Var]) -> Node:
    if node.free.isdisjoint(variable.name for variable in absorbed):
        return node
    if isinstance(node, Apply) and node.op is Op.UNION:
        node = node.but(args=tuple(arg for arg in node.args if arg not in absorbed))
    return map_children(node, lambda child: _without(child, absorbed))
