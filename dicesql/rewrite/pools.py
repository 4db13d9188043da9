"""A pool that is bound to a name, but only ever read through folds, need not be built: roll the folds together.

Folds that look at one die at a time are convolved. Those that look at how many dice show a face go face by face.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from dicesql.core import tree as t
from dicesql.core.binding import fresh, substitute
from dicesql.core.operators import WINDOWS, identity
from dicesql.core.ranges import WHOLE, Env, Range, Ranges
from dicesql.core.tree import UNION, ZERO, Apply, Const, Each, Fold, If, Let, Node, Var, apply
from dicesql.core.values import elements
from dicesql.rewrite.algebra import minus
from dicesql.rewrite.pushdown import measure_fold, narrowed, plain_pool, unrolled, with_values

_FACE, _COPIES, _BEFORE = Var(t.FACE), Var(t.COPIES), Var(t.BEFORE)
_UNROLL = 24  # a foreach over at most this many known elements may be read term by term
Feature = tuple[Node, Fold]  # what one die, or one face, contributes, and how contributions combine


class _Unsuited(Exception):
    """The pool is read in a way that this strategy cannot follow."""


def summarised(node: Let, env: Env, ranges: Ranges, simplify: Callable[[Node, Env], Node]) -> Node | None:
    name, known = node.name, ranges.of(node.value, env)
    if not node.value.random or known.kind != WHOLE or known.most <= 1 or name not in node.body.free:
        return None
    inner = {**env, name: known}
    body = simplify(_inlined(node.body, name, inner, ranges), inner)
    pool = plain_pool(node.value, partial(ranges.of, env=env))

    def by_die(unroll: bool, lists: bool) -> Node:
        die = fresh("%die", node.free)
        features, rest = _extracted(body, name, partial(_die_feature, name, die, lists), unroll)
        return Let(name, Each(die, node.value, *features, span=node.value.span), rest)

    def by_face(unroll: bool) -> Node:
        if pool is None:
            raise _Unsuited

        def scan(count: Node) -> Node:
            faces = _FaceReader(name, count, pool.start, count if isinstance(node.value, t.Many) else pool.stop)
            features, rest = _extracted(body, name, faces.feature, unroll)
            return Let(name, t.Scan(count, pool.die, *features, tuple(sorted(faces.extra)), span=pool.span), rest)

        return with_values([pool.count], node.free | {name}, scan)

    for unroll in (False, True):  # each term of an unrolled foreach is one more accumulator, so that comes last
        for attempt in (partial(by_die, lists=False), by_face, partial(by_die, lists=True)):
            with suppress(_Unsuited):
                return attempt(unroll)
    return None


def bound(node: Node, range_of: Callable[[Node], Range]) -> Let | None:
    """A fold that could not be pushed into its one pool, such as `count maximal 30d10`, with that pool given a name."""
    name, pools = fresh("%pool", node.free), []

    def named(part: Node) -> Node:
        if isinstance(part, t.Many) and part.fold.op == "different":
            return apply("different", named(part.but(fold=UNION)))
        if isinstance(part, Apply | Each) and part.random and not (isinstance(part, Each) and part.body.random):
            return t.map_children(part, named)
        pools.extend([part] * part.random)
        return Var(name) if part.random else part

    if not (
        isinstance(node, Apply | Each)
        and (node.fold if isinstance(node, Each) else measure_fold(node)) not in (None, UNION)
    ):
        return None
    body = named(node)
    return Let(name, pools[0], body) if len(pools) == 1 and plain_pool(pools[0], range_of) else None


def _inlined(node: Node, pool: str, env: Env, ranges: Ranges) -> Node:
    """Write out the collections that are named after being derived from the pool."""
    if pool not in node.free or pool in node.binds:
        return node
    if isinstance(node, Let) and pool in node.value.free and not node.value.random and not node.value.fallible:
        known = ranges.of(node.value, env)
        if known.kind == WHOLE and known.most > 1 and node.value.depth < 12:
            return _inlined(substitute(node.body, {node.name: node.value}), pool, env, ranges)
    scopes = [*[env] * (len(node.children) - 1), ranges.inside(node, env)]
    return node.with_children(
        [_inlined(c, pool, scope, ranges) for c, scope in zip(node.children, scopes, strict=False)]
    )


def _extracted(body: Node, pool: str, feature: Callable[[Node], Feature], unroll: bool) -> tuple[Feature, Node]:
    """All the folds of the pool as one record, and the body reading that record in place of the pool."""
    found: dict[Feature, int] = {}

    def visit(node: Node, later: frozenset[str]) -> Node:
        if pool not in node.free:
            return node
        if isinstance(node, Var):
            raise _Unsuited
        if not node.random and not node.fallible and node.free.isdisjoint(later):
            try:
                return t.field_of(Var(pool), found.setdefault(feature(node), len(found)))
            except _Unsuited:
                known = node.items.value if isinstance(node, Each) and isinstance(node.items, Const) else None
                if unroll and isinstance(node, Each) and known is not None and len(elements(known)) <= _UNROLL:
                    return visit(unrolled(node), later)
        *outer, last = node.children
        inner = last if pool in node.binds else visit(last, later.union(node.binds))
        return node.with_children([*[visit(child, later) for child in outer], inner])

    rest = visit(body, frozenset())
    if not found:
        raise _Unsuited
    return (apply("record", *[each for each, _ in found]), Fold("record", parts=tuple(f for _, f in found))), rest


def _fold_of(node: Node) -> tuple[Fold, Node]:
    """The fold that `node` makes of a collection, and that collection."""
    fold = node.fold if isinstance(node, Each) else measure_fold(node) if isinstance(node, Apply) else None
    if fold is None or fold == UNION:
        raise _Unsuited
    return fold, node.items if isinstance(node, Each) else node.children[-1]


def _die_feature(pool: str, die: str, lists: bool, node: Node) -> Feature:
    fold, items = _fold_of(node)
    if not lists and fold.op not in ("add", "max", "min"):
        raise _Unsuited
    part: Node = node
    while True:
        if sum(pool in child.free for child in part.children) != 1:
            raise _Unsuited
        if items == Var(pool):
            return substitute(node, {pool: Var(die)}), fold
        if isinstance(items, Each) and items.fold == UNION:
            part, items = items, items.items
        elif isinstance(items, Apply) and measure_fold(items) == UNION:
            part, items = items, items.args[-1]
        else:
            raise _Unsuited


class _FaceReader:
    """Says how many copies of the current face each collection derived from the pool holds."""

    def __init__(self, pool: str, count: Node, start: Node, stop: Node) -> None:
        self.pool, self.count, self.start, self.stop = pool, count, start, stop
        self.extra: set[int] = set()

    def feature(self, node: Node) -> Feature:
        fold, items = _fold_of(node)
        copies = self.copies(items)
        if isinstance(node, Each):
            return repeated(fold, copies, self._at_face(node.body, node.name)), fold
        return repeated(fold, copies, node.with_children([*node.children[:-1], _FACE])), fold

    def _at_face(self, node: Node, element: str) -> Node:
        """The body of a foreach, which may read the pool only for the dice that equal its element."""
        if self.pool not in node.free:
            return substitute(node, {element: _FACE})
        if isinstance(node, Apply) and node.op in ("where=", "keep") and node.args[0] == Var(element):
            if element not in node.args[1].free:
                return apply("copies", self.copies(node.args[1]), _FACE)
        elif not isinstance(node, Var) and not {element, self.pool}.intersection(node.binds):
            return t.map_children(node, lambda child: self._at_face(child, element))
        raise _Unsuited

    def _ranks(self, node: Node) -> tuple[Node, Node] | None:
        if node == Var(self.pool):
            return self.start, self.stop
        if isinstance(node, Apply) and node.op in WINDOWS and self.pool not in node.args[0].free:
            ranks = self._ranks(node.args[1])
            return ranks and narrowed(node.op, node.args[0], *ranks)
        return None

    def copies(self, node: Node, listed: bool = True) -> Node:
        """`listed` is false where only the pool's own faces matter, as on the right of a difference."""
        if self.pool not in node.free:
            if listed and not isinstance(node, Const):
                raise _Unsuited
            self.extra.update(elements(node.value) if listed and isinstance(node, Const) else ())
            return apply("count", apply("where=", _FACE, node))
        if ranks := self._ranks(node):
            return kept_copies(self.count, *ranks)
        match node:
            case Apply(op, (bar, items)) if op.startswith("where") and self.pool not in bar.free:
                return If(apply(op.removeprefix("where"), bar, _FACE), self.copies(items), ZERO)
            case Apply("keep", (chosen, items)):
                return If(self.copies(chosen, False), self.copies(items), ZERO)
            case Apply("drop", (chosen, items)):
                return If(self.copies(chosen, False), ZERO, self.copies(items))
            case Apply("minus", (items, others)):
                return apply("max", ZERO, minus(self.copies(items), self.copies(others, False)))
            case Apply("union", parts):
                return apply("add", *map(self.copies, parts))
            case Apply("different", (items,)):
                return apply(">", self.copies(items), ZERO)
            case Apply("maximal", (items,)) if ranks := self._ranks(items):
                return If(apply("<=", _BEFORE, minus(self.count, ranks[1])), self.copies(items), ZERO)
            case Apply("minimal", (items,)) if ranks := self._ranks(items):
                placed = apply("add", _BEFORE, _COPIES)
                return If(apply(">=", placed, minus(self.count, ranks[0])), self.copies(items), ZERO)
        raise _Unsuited


def kept_copies(count: Node, start: Node, stop: Node) -> Node:
    """How many of the dice that show the current face have a rank from `start` to `stop`."""
    if (start, stop) == (ZERO, count):
        return _COPIES
    reach = apply("min", apply("add", _BEFORE, _COPIES), minus(count, start))
    return apply("max", ZERO, minus(reach, apply("max", _BEFORE, minus(count, stop))))


def repeated(fold: Fold, copies: Node, value: Node) -> Node:
    """The fold of several copies of one value."""
    if fold.op == "record":
        parts = [repeated(part, copies, t.field_of(value, index)) for index, part in enumerate(fold.parts)]
        return apply("record", *parts)
    if fold.op == "add":
        return If(copies, apply("mul", copies, value), ZERO) if value.fallible else apply("mul", copies, value)
    if fold.op not in ("max", "min", "different"):
        value = apply("copies", copies, value)
    return If(copies, apply(fold.op, Const(fold.size), value) if fold.op in WINDOWS else value, Const(identity(fold)))
