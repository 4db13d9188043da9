"""A round may read `rounds`, which never stops growing. Often only a little of it matters, and the states stay finite.

`rounds = 0` is the same from the second round on, and `rounds % 2` repeats. So a round reads a *clock* in its place,
which counts up to where the pattern begins, and then goes round its period.
"""

from __future__ import annotations

import math
from bisect import bisect_left

from dicesql.core.building import apply
from dicesql.core.intervals import INF, number
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.ranges import Ranges
from dicesql.core.tree import ONE, Apply, Const, If, Var

_LATEST = 10_000  # round at which a pattern is looked for: more states than that would be refused anyway


def tick(clock: Var, round: Node, ranges: Ranges) -> Node:
    """The clock's next value, if `round` is all that reads it."""

    def period_from(first: int) -> int | None:
        return _period(round, clock, first, ranges)

    onward, period = apply(Op.ADD, clock, ONE), period_from(_LATEST)
    if period is None:
        return onward
    first = bisect_left(range(_LATEST), True, key=lambda first: period_from(first) == period)
    return If(apply(Op.GE, onward, Const(first + period)), Const(first), onward)


def _period(node: Node, clock: Var, first: int, ranges: Ranges) -> int | None:
    """A number of rounds after which `node` is always the same again, from round `first` on."""
    if clock.name not in node.free:
        return 1
    if node.free == {clock.name} and not (node.random or node.fallible):
        known = ranges.of(node, {clock.name: number(first, INF)})
        if known.single and known.fixed:
            return 1
    match node:
        case Var():
            return None
        case Apply(Op.MOD, (steady, Const(int(modulus)))) if modulus and _rises_steadily(steady, clock):
            return abs(modulus)
    periods = [_period(child, clock, first, ranges) for child in node.children]
    return None if None in periods else math.lcm(*filter(None, periods))


def _rises_steadily(node: Node, clock: Var) -> bool:
    """Whether it is the clock, give or take what does not read it."""
    if isinstance(node, Apply) and node.op in (Op.ADD, Op.NEG):
        return all(_rises_steadily(arg, clock) for arg in node.args)
    return node == clock or clock.name not in node.free
