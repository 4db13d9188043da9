"""What a chain's step does with each of its parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from dicesql.core import tree as t
from dicesql.core.binding import substitute
from dicesql.core.building import apply, record
from dicesql.core.folds import Fold, identity
from dicesql.core.intervals import Env, Range, adding_fold
from dicesql.core.names import NO_NAMES, Name, Names
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.tree import ZERO, Apply, Const, If, Let, Var

_INLINED_DEPTH = 12  # of a value that is written out at each of its uses


def map_ends(step: Node, change: Callable[[Node], Node]) -> Node:
    """Change each Go and Stop of a step."""
    if isinstance(step, If):
        return step.but(then=map_ends(step.then, change), otherwise=map_ends(step.otherwise, change))
    return step.but(body=map_ends(step.body, change)) if isinstance(step, Let) else change(step)


def steering(chain: t.Chain) -> list[int]:
    """Which parameters can change where the chain goes. The others only end up in its result."""
    steers: Names = frozenset(chain.params[:1] if chain.functions else ())
    while not (found := _steered_by(chain.step, chain.params, steers)) <= steers:
        steers |= found
    return [index for index, name in enumerate(chain.params) if name in steers]


def _steered_by(step: Node, params: Sequence[Name], steers: Names) -> Names:
    match step:
        case If(test, then, otherwise):
            return test.free | _steered_by(then, params, steers) | _steered_by(otherwise, params, steers)
        case Let(name, value, body):
            inner = _steered_by(body, params, steers)
            return (inner - {name}) | value.free if name in inner else inner
        case t.Go((_, *following)):
            return NO_NAMES.union(*[arg.free for name, arg in zip(params, following, strict=True) if name in steers])
    return NO_NAMES


def with_counters_folded(chain: t.Chain, inside: Env, results: Range) -> t.Chain:
    """`f(left - d6, n + 1)`, ending in `n`, as `1 + f(left - d6, 0)`. A counter would make new states for ever.

    If the results are records, each counter is added to its own field.
    """
    fold = adding_fold(results)
    if fold is None or chain.fold not in (None, fold):
        return chain
    for index, name in enumerate(chain.params):
        if not inside[name].integer:
            continue
        step = _with_readers_inlined(chain.step, name)
        for field in range(len(fold.parts)) if fold.parts else [None]:
            if _is_counter(step, name, index, field):
                step = map_ends(step, partial(_counter_added, index, field, fold, chain.fold is None))
                chain = chain.but(args=(*chain.start, step), fold=fold)
                break
    return chain


def _with_readers_inlined(step: Node, name: Name) -> Node:
    """`total := n + d; f(total)` as `f(n + d)`."""
    match step:
        case If(_, then, otherwise):
            return step.but(then=_with_readers_inlined(then, name), otherwise=_with_readers_inlined(otherwise, name))
        case Let(bound, value, body) if bound != name:
            if name in value.free and not (value.random or value.fallible) and value.depth < _INLINED_DEPTH:
                return _with_readers_inlined(substitute(body, {bound: value}), name)
            return step.but(body=_with_readers_inlined(body, name))
    return step


def _counter_added(index: int, field: int | None, fold: Fold, is_first: bool, end: Node) -> Node:
    if not isinstance(end, t.Go):
        return end
    added, counter = end.args[0], end.args[index + 1]
    if field is None:
        return end.with_child(0, apply(Op.ADD, added, counter)).with_child(index + 1, ZERO)
    added = record(*[Const(identity(part)) for part in fold.parts]) if is_first else added
    added = added.with_child(field, apply(Op.ADD, added.children[field], counter))
    return end.with_child(0, added).with_child(index + 1, ZERO)


def _is_counter(step: Node, name: Name, index: int, field: int | None) -> bool:
    """Whether the parameter is only ever added to, and is added to every result, or to that field of it."""
    match step:
        case If(test, then, otherwise):
            return name not in test.free and all(_is_counter(side, name, index, field) for side in (then, otherwise))
        case Let(bound, value, body):
            return bound != name and name not in value.free and _is_counter(body, name, index, field)
        case t.Go():
            return _adds_once(step, name, index + 1)
    return _adds_once(step.children[0], name, field)


def _adds_once(node: Node, name: Name, field: int | None = None) -> bool:
    """Whether `node`, or else just that field of it, is the variable plus something that does not read it."""
    match node:
        case If(test, then, otherwise):
            return name not in test.free and _adds_once(then, name, field) and _adds_once(otherwise, name, field)
        case Let(bound, value, body):
            return bound != name and name not in value.free and _adds_once(body, name, field)
        case t.Fail():
            return True
    readers = [place for place, child in enumerate(node.children) if name in child.free]
    if field is not None:
        has_fields = isinstance(node, t.Go) or (isinstance(node, Apply) and node.op is Op.RECORD)
        return has_fields and readers == [field] and _adds_once(node.children[field], name)
    if isinstance(node, Apply) and node.op is Op.ADD:
        return len(readers) == 1 and _adds_once(node.args[readers[0]], name)
    return node == Var(name)
