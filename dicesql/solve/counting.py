"""From a tree to its table of outcomes, going as deep as a roll without an end needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import accumulate
from typing import Any, TypeVar

from dicesql.core import tree as t
from dicesql.core.errors import DiceError, LimitError
from dicesql.core.ranges import INF, NEVER, RECORD, Range, Ranges
from dicesql.core.settings import Settings
from dicesql.core.tree import Const, Node, Var, apply
from dicesql.engine.columns import Shape
from dicesql.engine.session import Session, ValueOverflow
from dicesql.engine.stack import with_room_to_recurse
from dicesql.planner import loops
from dicesql.planner.loops import Endless
from dicesql.planner.planner import Planner
from dicesql.planner.reading import SMALLER
from dicesql.planner.tables import VALUE, Table, over
from dicesql.results.odds import Side
from dicesql.rewrite.caps import Caps

Result = TypeVar("Result")
_FAR, _STILL_FAR = 2**100, 2**40
_NAMED_JOIN = 20_000  # a few named dice with no more combinations than this stay one plain cross join


@dataclass
class Counted:
    """Outcomes and their ways. What they lack of `total` is the tail."""

    values: list[Any]
    ways: list[int]
    total: int
    table: Table
    shape: Shape
    exact: bool = True  # no listed probability is too low
    side: Side | None = None
    floor: Any = None  # for a tail above: no unlisted outcome is lower; for one below, higher
    divisor: int = 1  # the table's ways are this many times ours
    listed: Node | None = None  # which of the table's rows are listed, if not all


@with_room_to_recurse
def with_planner(
    session: Session,
    tree: Node,
    functions: Mapping[str, t.Function],
    settings: Settings,
    use: Callable[[Planner], Result],
) -> Result:
    """Values are 64 bits wide, unless that overflows."""
    tuned = is_tuned(tree, settings)
    try:
        return use(Planner(session, functions, settings, tuned))
    except ValueOverflow:
        return use(Planner(session, functions, replace(settings, wide=True), tuned))
    except LimitError as error:
        if SMALLER in error.hint and not settings.approximate:
            floating = Planner(session, functions, replace(settings, approximate=True), tuned)
            error.hint = (
                error.hint.replace(SMALLER, "add --float for approximate odds") if _fits(floating, tree) else error.hint
            )
        raise


def _fits(planner: Planner, tree: Node) -> bool:
    try:
        step = planner.closed(planner.rewriter.rewrite(tree, {})).step
        planner.reader.afford(planner.reader.cost(step), 1, None, rows=step.rows)
    except (DiceError, Endless):
        return False
    return True


def is_tuned(tree: Node, settings: Settings) -> bool:
    return tree.looping or not (settings.plain or _few_named_dice(tree))


def _few_named_dice(tree: Node) -> bool:
    combinations, ranges = 1.0, Ranges({})
    while isinstance(tree, t.Let):
        match tree.value:
            case t.Apply("sum", (t.Many(count, t.Die(sides)),)) if not (
                tree.value.free or count.random or sides.random
            ):
                combinations *= ranges.of(sides, {}).hi if ranges.of(count, {}).hi == 1 else INF
            case value if value.random:
                return False
        tree = tree.body
    return not tree.random and 1 < combinations <= _NAMED_JOIN


def count(planner: Planner, tree: Node, reach: Any = None) -> Counted:
    """`tree` must be rewritten. If it only rises or falls, every outcome as far as `reach` is listed."""
    try:
        return read(planner, planner.closed(tree))
    except Endless as endless:
        ceiling = endless.ceiling + math.ceil(1.5 * max(endless.mean, 0) * _other_dice(tree))
    try:
        return _capped(planner, tree, max(ceiling, 1), reach)
    except Endless:
        return _dropped(planner, tree)


def _other_dice(tree: Node) -> float:
    """About how many endless dice are added to the one that rolls high. A good guess saves a second count."""
    sizes = [1.0]
    for node in t.walk(tree):
        match node:
            case t.Many(Const(int(size)), body, t.ADD) if body.looping:
                sizes.append(size)
            case t.Keep(Const(int(size)), die, Const(int(start)), Const(int(stop)), _, t.ADD) if die.looping:
                sizes.append((stop - start + min(size, 3 * (stop - start))) / 2 + 1)
    return max(sizes) - 1


def read(planner: Planner, table: Table) -> Counted:
    (values,), ways, total = planner.reader.rows(table, final=True)
    if 0 in ways:  # too unlikely for a float
        values, ways = [v for v, count in zip(values, ways, strict=True) if count], list(filter(None, ways))
    return checked(Counted(values, ways, total, table, table.value.shape))


def checked(counted: Counted) -> Counted:
    listed = sum(counted.ways)
    sound = listed <= counted.total if counted.table.step.lossy else listed == counted.total
    if not sound or min(counted.ways, default=1) < 0:
        raise DiceError(
            "the ways counted do not add up to the total, so no result is given", hint="this is a fault in dicesql"
        )
    counted.exact = listed == counted.total
    return counted


def _direction(differs: Range) -> tuple[int | None, int] | None:
    """Which field, if it is a record, moves out of sight with the ceiling, and whether up (1) or down (-1)."""
    for index, part in enumerate(differs.parts) if differs.kind == RECORD else [(None, differs)]:
        if part.single and (part.lo > _STILL_FAR or part.hi < -_STILL_FAR):
            return index, 1 if part.lo > 0 else -1
    return None


def _learn_which_loops_rise(planner: Planner, tree: Node) -> None:
    """A loop whose last round may subtract still rises, if no other round does."""
    for node in t.walk(tree):
        if isinstance(node, t.Loop) and node.fold == t.ADD and not node.free and planner.ranges.of(node, {}).lo == -INF:
            parts = loops.split_if_known(planner, node)
            if parts and min(parts[1], default=0) >= 0:
                planner.ranges.learn_rising(node.round)


def _capped(planner: Planner, tree: Node, ceiling: int, reach: Any) -> Counted:
    _learn_which_loops_rise(planner, tree)

    def at(ceiling: int) -> tuple[Node, Range]:
        return Caps(planner.ranges, ceiling).visit(tree, {}, {})

    def blind(ceiling: int) -> bool:
        caps = Caps(planner.ranges, ceiling)
        caps.visit(tree, {}, {})
        return caps.blind

    if blind(_FAR):
        raise Endless
    lowest = next(2**bits for bits in range(101) if not blind(2**bits))
    far, ceiling = at(_FAR)[1], max(ceiling, lowest)
    if far.kind == NEVER:  # past some ceiling the result no longer depends on the sums, as in d6! >= 8
        enough = next(2**bits for bits in range(101) if 2**bits >= lowest and at(2**bits)[1].kind == NEVER)
        try:
            return _lowest_terms(read(planner, planner.closed(at(enough)[0])))
        except LimitError as error:
            if enough <= ceiling or isinstance(error, ValueOverflow):
                raise
            raise Endless from None
    direction = _direction(far)
    if direction is None:
        raise Endless
    index, sign = direction

    def edge(differs: Range) -> Any:
        part = differs if index is None else differs.parts[index]
        return part.lo if sign > 0 else -part.hi

    def ceiling_for(goal: Any) -> int:
        low, high = ceiling, ceiling
        while edge(at(high)[1]) < goal and high < _FAR:
            low, high = high, 2 * high
        while high - low > 1 + high // 50:
            middle = (low + high) // 2
            low, high = (middle, high) if edge(at(middle)[1]) < goal else (low, middle)
        return high

    needed = -INF if reach is None or index is not None else sign * reach + 1
    multiplies = any(isinstance(n, t.Apply) and n.op == "mul" and all(a.looping for a in n.args) for n in t.walk(tree))
    ceiling = ceiling_for(max(needed, -_STILL_FAR))
    while True:
        capped, differs = at(ceiling)
        table = planner.closed(capped)
        if multiplies and reach is None and planner.reader.cost(table.step) > planner.reader.limits.work / 100:
            raise Endless  # as in d6! * d6!, where a sum far out can give a low result: lower bounds cost far less
        counted, bar = read(planner, table), edge(differs)
        heights = [sign * (value if index is None else value.items[index]) for value in counted.values]
        beyond: dict[Any, int] = {bar: 0}
        for height, ways in zip(heights, counted.ways, strict=True):
            beyond[min(height, bar)] = beyond.get(min(height, bar), 0) + ways
        downward = sorted(beyond, reverse=True)
        tails = list(accumulate(beyond[height] for height in downward))
        allowed = Fraction(planner.settings.tolerance) * counted.total
        if tails[0] <= allowed:
            break
        ceiling = max(ceiling_for(bar + _further(downward, tails, allowed)), ceiling + 1)
    bar = min(h for h, tail in zip(downward, tails, strict=True) if tail <= allowed and (h >= needed or h == bar))
    kept = [row for row, height in enumerate(heights) if height < bar]
    value = Var(VALUE) if index is None else t.field_of(Var(VALUE), index)
    counted.values, counted.ways = [counted.values[row] for row in kept], [counted.ways[row] for row in kept]
    counted.listed = apply("<" if sign > 0 else ">", value, Const(sign * bar))
    if index is None:
        counted.side, counted.floor = Side.ABOVE if sign > 0 else Side.BELOW, sign * bar
    return _lowest_terms(counted)


def _further(downward: list[Any], tails: list[int], allowed: Fraction) -> Any:
    """How much further out the tail falls within the tolerance, going by how fast it has been falling."""
    extent = downward[0] - downward[-1] + 1
    back = max(index for index, height in enumerate(downward) if downward[0] - height <= extent / 4)
    fall = math.log(tails[back]) - math.log(tails[0])
    lacking = math.log(tails[0] * allowed.denominator) - math.log(allowed.numerator)
    return math.ceil(
        min(extent, 1.05 * float(downward[0] - downward[back]) * lacking / fall + extent / 30) if fall else extent
    )


def _dropped(planner: Planner, tree: Node) -> Counted:
    """Drop the longest loops. Every listed probability is then a lower bound."""
    goal = math.log(planner.settings.tolerance)
    planner.chance, before = planner.settings.tolerance / 20, 0.0
    while True:
        counted = read(planner, planner.closed(tree))
        tail = counted.total - sum(counted.ways)
        reached = math.log(tail) - math.log(counted.total) if tail else -INF
        if reached <= goal:
            planner.chance = None
            return _lowest_terms(counted)
        chance = planner.chance ** min(2, (goal - 1) / min(reached, -1e-9))
        if chance < 1e-300 or (before and reached > before - 0.05):
            message = f"a chance of {math.exp(reached):.2g} stays unresolved however deep this roll is followed"
            raise LimitError(f"{message}; it may never stop", hint="set --depth, or allow a larger --tolerance")
        planner.chance, before = chance, reached or -1e-9


def _lowest_terms(counted: Counted) -> Counted:
    """The total of a roll without an end only says how deep we went, so it may as well be small."""
    common = math.gcd(counted.total, *counted.ways)
    return replace(
        counted, ways=[ways // common for ways in counted.ways], total=counted.total // common, divisor=common
    )


def listed_table(planner: Planner, counted: Counted) -> Table:
    if counted.listed is None:
        return counted.table
    note = "Leave out the far end, which deeper rounds could still change."
    return planner.relations.select(over(counted.table).where(counted.listed), {}, {VALUE}, "listed", note)
