"""Move sums, counts, filters and keeps inside the pools they read, so that no collection is ever built.

These are the linear and homomorphic functions of Mogensen's Troll: f(a U b) = f(a) + f(b) for some fold +.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from typing import Any

from dicesql.core import tree as t
from dicesql.core.binding import fresh, renamed, substitute
from dicesql.core.operators import WINDOWS, identity
from dicesql.core.ranges import WHOLE, Range
from dicesql.core.tree import UNION, Apply, Const, Fold, Let, Node, Var, apply
from dicesql.core.values import elements
from dicesql.rewrite.algebra import combine, minus

HOLE = "%items"  # stands for the collection, in a measure
# The values that stop a loop and those that let it go on, if they can be had before it is planned.
Splitter = Callable[[t.Loop], tuple[Collection[Any], Collection[Any]] | None]
_DERIVATIONS = 3  # a function that filters its own result would otherwise derive new functions for ever


def measure_fold(node: Apply) -> Fold | None:
    """The fold by which this operation on a union comes from the same operation on its parts."""
    op, args = node.op, node.args
    if op.startswith("where") or op in ("keep", "drop"):
        return UNION
    if op in ("sum", "count"):
        return t.ADD
    if op in ("max", "min", "different") and len(args) == 1:
        return Fold(op)
    if op in ("largest", "least") and isinstance(args[0], Const) and isinstance(args[0].value, int):
        return Fold(op, args[0].value)
    return None


def with_values(nodes: list[Node], taken: frozenset[str], build: Callable[..., Node]) -> Node:
    """`build` on these nodes, with those that roll dice rolled once beforehand."""
    names = {i: fresh(f"%given{i}", taken) for i, node in enumerate(nodes) if node.random}
    result = build(*[Var(names[i]) if i in names else node for i, node in enumerate(nodes)])
    for i, name in names.items():
        result = Let(name, nodes[i], result)
    return result


def unrolled(node: t.Each) -> Node:
    """A foreach over known elements, as one term for each."""
    assert isinstance(node.items, Const)
    copies = Counter(elements(node.items.value))
    terms = [t.Many(Const(n), substitute(node.body, {node.name: Const(x)}), node.fold) for x, n in copies.items()]
    return combine(node.fold, terms)


def is_deck(die: Node) -> bool:
    return isinstance(die, t.Faces) and die.deck


def going_on_and_last(pool: t.Many, loop: t.Loop) -> tuple[Node, Node]:
    """Exploding dice as two independent pools: how a chain ends does not depend on how long it went on."""
    round = Var("%round")
    last, adds = t.field_of(round, 0), t.field_of(round, 1)
    going_on = Let(round.name, loop.round, apply("record", last, t.If(last, t.EMPTY, adds)))
    return pool.but(body=loop.but(round=going_on)), pool.but(body=t.Until(loop.round, span=loop.span), fold=UNION)


class Pushdown:
    def __init__(self, functions: dict[str, t.Function], split: Splitter) -> None:
        self._split = split
        self.functions = functions
        self._derived: dict[tuple[str, Node], str] = {}

    def operation(self, node: Apply, range_of: Callable[[Node], Range]) -> Node | None:
        *params, items = node.args
        if node.op in (*WINDOWS, "median", "max", "min") and (kept := _ranked(node, range_of)):
            return kept
        if node.op == "drop_least" and (apart := self._dropped_from_last_throws(params[0], items)):
            return apart
        if node.op == "sum" and isinstance(items, Apply) and items.op.startswith("drop_") and items.random:
            pool = Var(fresh("%pool", node.free))
            lost = apply("sum", apply(items.op.removeprefix("drop_"), items.args[0], pool))
            return Let(pool.name, items.args[1], minus(apply("sum", pool), lost))
        fold = measure_fold(node)
        if fold is None:
            return None
        if isinstance(items, Apply) and items.op == "union" and fold.op in ("largest", "least", "different"):
            return _trimmed_union(node, items, fold, range_of)
        if not self._opens(items, False) or (isinstance(items, t.Call) and any(p.free or p.random for p in params)):
            return None
        return with_values(
            params, node.free, lambda *known: self._push(node.but(args=(*known, Var(HOLE))), fold, items)
        )

    def _dropped_from_last_throws(self, size: Node, pool: Node) -> Node | None:
        """Where only high faces explode, the lowest dice are all among the last throws."""
        match size, pool:
            case Const(int(lost)), t.Many(Const(int(count)), t.Loop(fold=t.UNION) as loop, t.UNION) if lost <= count:
                stop, go = self._split(loop) or ((), ())
                if stop and go and all(isinstance(value, int) for value in (*stop, *go)) and max(stop) <= min(go):
                    going_on, last_throws = going_on_and_last(pool, loop)
                    return apply("union", going_on, apply("drop_least", size, last_throws))
        return None

    def each(self, node: t.Each, range_of: Callable[[Node], Range]) -> Node | None:
        name, items, body, fold = node.name, node.items, node.body, node.fold
        known = range_of(items)
        if known.single:
            return Let(name, items, body)
        if isinstance(items, Const):
            return unrolled(node) if body.random or not node.free else None
        if not isinstance(items, t.Call) and self._opens(items, body.random):
            return self._push(node.but(items=Var(HOLE)), fold, items)
        if known.kind == WHOLE and known.most <= 1:
            maybe = Var(fresh("%maybe", node.free))
            present = Let(name, apply("item", maybe, t.ONE), body)
            return Let(maybe.name, items, t.If(apply("count", maybe), present, Const(identity(fold))))
        return None

    def _opens(self, items: Node, measure_rolls: bool) -> bool:
        match items:
            case t.Many(fold=fold) | t.Loop(fold=fold) | t.Each(fold=fold):
                return fold == UNION
            case t.Keep(fold=fold):
                return fold == UNION and not measure_rolls
            case t.Call(function):
                return function.count("|") < _DERIVATIONS
        return isinstance(items, Let | t.If | t.Until) or (isinstance(items, Apply) and items.op == "union")

    def _push(self, measure: Node, fold: Fold, items: Node) -> Node:
        def of(part: Node) -> Node:
            return substitute(measure, {HOLE: part})

        match items:
            case t.Many(_, body):
                return items.but(body=of(body), fold=fold)
            case t.Keep(each=each):
                return items.but(each=of(each), fold=fold)
            case t.Each() | Let():
                binding = renamed(items, measure.free)
                inner: Node = binding.but(body=of(binding.body), fold=fold)
                return inner
            case t.Loop(round) | t.Until(round):
                return items.but(round=_on_value(round, of, measure.free), fold=fold)
            case t.If(_, then, otherwise):
                return items.but(then=of(then), otherwise=of(otherwise))
            case t.Call(function):
                if (function, measure) not in self._derived:
                    name = self._derived[function, measure] = f"{function}|{len(self._derived)}"
                    params, body, _ = self.functions[function]
                    self.functions[name] = t.Function(params, of(body))
                return items.but(function=self._derived[function, measure])
        return combine(fold, [of(part) for part in items.children])


def _on_value(round: Node, of: Callable[[Node], Node], taken: frozenset[str]) -> Node:
    """A loop's round with a measure applied to its value."""
    if isinstance(round, Let):
        binding: Let = renamed(round, taken)
        return binding.but(body=_on_value(binding.body, of, taken))
    if isinstance(round, Apply) and round.op == "record":
        return apply("record", round.args[0], of(round.args[1]))
    both = Var(fresh("%round", taken))
    return Let(both.name, round, apply("record", t.field_of(both, 0), of(t.field_of(both, 1))))


def _trimmed_union(node: Apply, union: Apply, fold: Fold, range_of: Callable[[Node], Range]) -> Node | None:
    """The best few of a union are among the best few of each part."""
    if fold.size < 2:
        return None
    parts = list(union.args)
    if sum(part.random for part in parts) > 2 and len(parts) > fold.size + 1:
        parts = [apply(fold.op, node.args[0], apply("union", *parts[:-1])), parts[-1]]
    else:
        parts = [apply(fold.op, node.args[0], p) if p.random and range_of(p).most > fold.size else p for p in parts]
    return None if tuple(parts) == union.args else apply(fold.op, node.args[0], apply("union", *parts))


def plain_pool(node: Node, range_of: Callable[[Node], Range]) -> t.Keep | None:
    """`node` as some ranks of a number of like dice, if that is what it is."""
    if isinstance(node, t.Many) and node.fold == UNION and range_of(node.body).integer:
        return t.Keep(node.count, node.body, t.ZERO, node.count, Var(t.FACE), span=node.span)
    return node if isinstance(node, t.Keep) and node.fold == UNION and node.each == Var(t.FACE) else None


def narrowed(op: str, size: Node, start: Node, stop: Node) -> tuple[Node, Node]:
    """The ranks left by keeping or dropping `size` of those from `start` to `stop`."""
    from_low, from_high = apply("min", stop, apply("add", start, size)), apply("max", start, minus(stop, size))
    ends = {"largest": (from_high, stop), "least": (start, from_low), "drop_least": (from_low, stop)}
    return ends.get(op, (start, from_high))


def _ranked(node: Apply, range_of: Callable[[Node], Range]) -> Node | None:
    *params, items = node.args
    pool = plain_pool(items, range_of)
    if pool is None or (node.op == "median" and range_of(items).few < 1):
        return None
    if node.op in ("max", "min") and (params or isinstance(items, t.Many)):
        return None

    def build(count: Node, size: Node) -> Node:
        start, stop = pool.start, count if isinstance(items, t.Many) else pool.stop
        if node.op == "median":
            start = apply("floordiv", apply("add", start, stop), Const(2))
            stop = apply("add", start, t.ONE)
        else:
            start, stop = narrowed({"max": "largest", "min": "least"}.get(node.op, node.op), size, start, stop)
        return pool.but(count=count, start=start, stop=stop)

    return with_values([pool.count, params[0] if params else t.ONE], node.free, build)
