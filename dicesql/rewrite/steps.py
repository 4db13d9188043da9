"""What a chain's step does with each of its parameters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from dicesql.core import tree as t
from dicesql.core.building import apply
from dicesql.core.folds import ADD
from dicesql.core.intervals import Env
from dicesql.core.names import NO_NAMES, Name, Names
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.tree import ZERO, Apply, If, Let, Var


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


def with_counters_folded(chain: t.Chain, inside: Env) -> t.Chain:
    """`f(left - d6, n + 1)`, ending in `n`, as `1 + f(left - d6, 0)`. A counter would make new states for ever."""
    if not any(isinstance(part, t.Stop) for part in t.walk(chain.step)):
        return chain
    for index, name in enumerate(chain.params):
        if chain.fold in (None, ADD) and inside[name].integer and _is_counter(chain.step, name, index):
            step = map_ends(chain.step, partial(_counter_added, index))
            chain = chain.but(args=(*chain.start, step), fold=ADD)
    return chain


def _counter_added(index: int, end: Node) -> Node:
    if not isinstance(end, t.Go):
        return end
    added, counter = end.args[0], end.args[index + 1]
    return end.with_child(0, apply(Op.ADD, added, counter)).with_child(index + 1, ZERO)


def _is_counter(step: Node, name: Name, index: int) -> bool:
    """Whether the parameter is only ever added to, and is added to every result."""
    match step:
        case If(test, then, otherwise):
            return name not in test.free and _is_counter(then, name, index) and _is_counter(otherwise, name, index)
        case Let(_, value, body):
            return name not in value.free and _is_counter(body, name, index)
        case t.Go(args):
            others = [arg for place, arg in enumerate(args) if place != index + 1]
            return _adds_once(args[index + 1], name) and all(name not in arg.free for arg in others)
    return _adds_once(step.children[0], name)


def _adds_once(node: Node, name: Name) -> bool:
    """Whether `node` is the variable plus something that does not read it."""
    match node:
        case Apply(Op.ADD, args):
            readers = [arg for arg in args if name in arg.free]
            return len(readers) == 1 and _adds_once(readers[0], name)
        case If(test, then, otherwise):
            return name not in test.free and _adds_once(then, name) and _adds_once(otherwise, name)
        case Let(bound, value, body):
            return bound != name and name not in value.free and _adds_once(body, name)
    return node == Var(name)
