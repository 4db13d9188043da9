"""Where a rule asks only which faces show, it can do with their set, and there are far fewer sets than sorted rolls."""

from __future__ import annotations

from typing import TypeAlias

from dicesql.core.building import apply
from dicesql.core.names import Name, Names
from dicesql.core.node import Node
from dicesql.core.operators import SELECTIONS, Op
from dicesql.core.tree import Apply, Call, Each, Functions, If, Var, map_children

_BLIND_TO_REPEATS = (Op.MAX, Op.MIN, Op.DIFFERENT)
_Parameter: TypeAlias = tuple[Name, int]  # a function, and a place among its parameters


def with_sets(node: Node, pools: Names, functions: Functions, assumed: frozenset[_Parameter] = frozenset()) -> Node:
    """With `different` around each collection from the pools of which this one node reads only the set."""

    def as_set(items: Node) -> Node:
        is_plain = bool(items.free) and items.free <= pools and not _is_set(items)
        return apply(Op.DIFFERENT, items) if is_plain else items

    match node:
        case Apply(Op.KEEP | Op.DROP, (chosen, _)):
            return node.with_child(0, as_set(chosen))
        case If(Apply(Op.COUNT, (Apply(op, (_, items)) as selected,)) as test) if op in SELECTIONS:
            return node.but(test=test.with_child(0, selected.with_child(1, as_set(items))))
        case Each(_, items, body, fold) if fold.op in _BLIND_TO_REPEATS and not body.random:
            return node.but(items=as_set(items))
        case Call(function, args):
            places = [place for place, arg in enumerate(args) if isinstance(arg, Var) and arg.name in pools]
            sets = [place for place in places if _takes_a_set((function, place), functions, assumed)]
            return node.with_children([as_set(arg) if place in sets else arg for place, arg in enumerate(args)])
    return node


def _is_set(node: Node) -> bool:
    return isinstance(node, Apply) and node.op is Op.DIFFERENT


def _takes_a_set(parameter: _Parameter, functions: Functions, assumed: frozenset[_Parameter]) -> bool:
    """By induction on the depth of calls, it may be assumed of the calls that the function makes itself."""
    function = functions[parameter[0]]
    pool = Var(function.params[parameter[1]])

    def reads_more(node: Node) -> bool:
        if pool.name not in node.free or (_is_set(node) and node.children == (pool,)):
            return False
        node = with_sets(node, pool.free, functions, assumed | {parameter})
        return node == pool or any(map(reads_more, node.children))

    return parameter in assumed or not reads_more(_unchecked(function.body, pool))


def _unchecked(node: Node, pool: Var) -> Node:
    """Without the checks that a selection from the pool is a collection, which it always is."""
    if pool.name not in node.free:
        return node
    if isinstance(node, Apply) and node.op is Op.COLLECTION:
        (inner,) = node.args
        if inner == pool or (isinstance(inner, Apply) and inner.op in SELECTIONS):
            return _unchecked(inner, pool)
    return map_children(node, lambda child: _unchecked(child, pool))
