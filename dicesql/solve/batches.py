"""Work that the settings of a sweep have in common."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from dicesql.core import tree as t
from dicesql.core.errors import DiceError
from dicesql.core.operators import WINDOWS
from dicesql.core.settings import Settings
from dicesql.core.tree import Const, Node, Var, apply
from dicesql.core.values import Record
from dicesql.engine.session import Session
from dicesql.engine.steps import ancestry
from dicesql.planner.loops import Endless
from dicesql.planner.planner import Planner
from dicesql.planner.tables import VALUE, Field, Table
from dicesql.rewrite.algebra import whole_constant
from dicesql.rewrite.pushdown import measure_fold
from dicesql.solve.counting import Counted, checked, with_planner

_SETTING = Var("%setting")
_WORTH_SHARING = 5_000  # rows of work
_FIXED_ARGUMENTS = frozenset({"field", "component", "at_least", "power", *WINDOWS})
_SIZE_CHECKS = frozenset({"at_least", "number"})
# Bonuses and targets may always differ within a batch. So may the sizes of pools, or else those of dice.
BONUSES, POOLS, DICE = "bonuses", "pools", "dice"
Members = list[tuple[int, list[int]]]  # each tree's index, and its numbers


class _Unlike(Exception):
    """This tree must be counted by itself."""


def _is_number(node: Node) -> bool:
    return isinstance(node, Const) and isinstance(node.value, int)


def _varying(node: Node, mode: str) -> Sequence[int]:
    """The children within which the trees of a batch may differ."""
    every = range(len(node.children))
    match node:
        case t.Apply(op, args):
            if op in WINDOWS and mode != BONUSES:
                return ()
            if op in _FIXED_ARGUMENTS or (mode == POOLS and measure_fold(node)):
                return [i for i in every if args[i].random or (op in _SIZE_CHECKS and i == 0)]
            return every
        case t.Let():
            return every
        case t.If() | t.Each() if not any(child.random for child in node.children[1:]):
            pooled = isinstance(node, t.Each)
            return every if not pooled else [0] * node.children[0].random + [1] * (mode != POOLS)
        case t.Many() if mode != BONUSES:
            return [0] if mode == POOLS else [1]
        case t.Die() if mode == DICE:
            return every
    if node.random and node.free:
        raise _Unlike
    return ()


def _outline(node: Node, mode: str, numbers: list[int]) -> Any:
    """What two trees must share to be counted together. The numbers in which they may differ go to `numbers`."""
    if _is_number(node):
        numbers.append(whole_constant(node))
        return None
    varying = _varying(node, mode)
    if not varying:
        return node
    names = [part for part in node.key if not isinstance(part, Node) and part is not node.children]
    return *names, *[_outline(child, mode, numbers) if i in varying else child for i, child in enumerate(node.children)]


def _filled(node: Node, mode: str, next_number: Callable[[], Node]) -> Node:
    if _is_number(node):
        return next_number()
    varying = _varying(node, mode)
    return node.with_children(
        [_filled(c, mode, next_number) if i in varying else c for i, c in enumerate(node.children)]
    )


def _size(node: Node) -> int:
    while isinstance(node, t.Apply) and node.op in _SIZE_CHECKS:
        node = node.args[0]
    if not _is_number(node) or not 0 <= whole_constant(node) < 10_000:
        raise _Unlike
    return whole_constant(node)


def _total(node: Node) -> int:
    """The total of a tree that always rolls the same dice."""
    match node:
        case _ if not node.random:
            return 1
        case t.Die(sides):
            return _size(sides)
        case t.Faces(faces):
            return sum(ways for _, ways in faces)
        case t.Many(count, body) if _total(body).bit_length() < 100:
            return int(_total(body) ** _size(count))
        case t.Apply() | t.Let():
            return math.prod(map(_total, node.children))
        case t.If() | t.Each() if not any(child.random for child in node.children[1:]):
            return _total(node.children[0])
    raise _Unlike


def _groups(trees: Sequence[Node], mode: str) -> list[Members]:
    groups: dict[Any, Members] = {}
    for index, tree in enumerate(trees):
        numbers: list[int] = []
        try:
            if tree.looping or not (mode == BONUSES or _total(tree)):
                raise _Unlike
            groups.setdefault(_outline(tree, mode, numbers), []).append((index, numbers))
        except _Unlike:
            groups[index] = [(index, [])]
    return list(groups.values())


def count_alike(session: Session, trees: Sequence[Node], settings: Settings) -> dict[int, Counted]:
    """Trees that differ only in some numbers become one query, with a table of those numbers as one more die."""
    if settings.approximate or settings.plain:
        return {}
    mode, groups = BONUSES, _groups(trees, BONUSES)
    for other in (POOLS, DICE):
        if len(groups) > 3 and len(fewer := _groups(trees, other)) * 1.5 < len(groups):
            mode, groups = other, fewer
    found: dict[int, Counted] = {}
    for members in groups:
        try:
            if len(members) > 1:
                found |= _count_group(session, trees, members, mode, settings)
        except DiceError:  # each is then counted alone, which also finds the one at fault
            session.check_time()
    return found


def _count_group(
    session: Session, trees: Sequence[Node], members: Members, mode: str, settings: Settings
) -> dict[int, Counted]:
    indexes = tuple(index for index, _ in members)
    columns, places = {indexes: 0}, list[Node]()
    for column in zip(*[numbers for _, numbers in members], strict=True):
        same = len(set(column)) == 1
        places.append(Const(column[0]) if same else t.field_of(_SETTING, columns.setdefault(column, len(columns))))
    table = t.Faces(tuple((Record(row), 1) for row in zip(*columns, strict=True)))
    body = _filled(trees[indexes[0]], mode, iter(places).__next__)
    tree = t.Let(_SETTING.name, table, apply("record", t.field_of(_SETTING, 0), body))

    def use(planner: Planner) -> dict[int, Counted]:
        result = planner.closed(planner.rewriter.rewrite(tree, {}))
        assert isinstance(result.value.layout, list)  # a tree that fails on every roll has raised its error by now
        parts = dict(zip(("index", VALUE), map(Field, result.value.layout, result.value.range.parts), strict=True))
        rows = planner.reader.rows(Table(result.step, parts))
        shared, shape = rows.total // len(members), parts[VALUE].shape
        found = {i: Counted([], [], shared if mode == BONUSES else _total(trees[i]), result, shape) for i in indexes}
        for index, value, ways in zip(rows.numbers, rows.values[1], rows.ways, strict=True):
            found[index].values.append(value)
            found[index].ways.append(ways)
        return {index: checked(own) for index, own in found.items()}

    return with_planner(session, tree, {}, replace(settings, apart=mode != BONUSES), use)


def count_common_parts(planner: Planner, trees: Sequence[Node]) -> None:
    """Count the largest parts that several trees share, and let each of them read the answer."""
    uses = Counter(part for tree in trees for part in set(t.walk(tree)) if part.random and not part.free)
    pending, seen = list(trees), set()
    while pending and not planner.settings.approximate:
        node = pending.pop()
        if node in seen or not node.random:
            continue
        seen.add(node)
        if uses[node] < 2 or node.fallible:
            pending += node.children
            continue
        try:
            table = planner.closed(node)
        except Endless:
            continue
        if sum(step.work for step in ancestry(table.step)) > _WORTH_SHARING:
            planner.remember(node, planner.relations.settled(table, "shared", lowest_terms=False))
