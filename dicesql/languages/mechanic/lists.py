"""The usual SQL over a Troll collection, as folds that the planner can take without building the collection."""

from __future__ import annotations

from collections.abc import Mapping

from sqlglot import exp

from dicesql.core import tree as t
from dicesql.core.tree import EMPTY, ZERO, If, Var, apply
from dicesql.languages.mechanic.opaque import Lower
from dicesql.languages.mechanic.typed import BOOL, INT, LIST, Typed, either

_FOLDS = {"length": "count", "arraysize": "count", "arraymax": "max", "arraymin": "min", "arraysum": "sum"}
_FOLDS |= {"list_sum": "sum", "list_max": "max", "list_min": "min"}
_FILTERS, _MAPS = ("arrayfilter", "list_filter"), ("transform", "list_transform")


def _call(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
    return (node.name if isinstance(node, exp.Anonymous) else node.key).lower(), list(node.iter_expressions())


def _pool(node: exp.Expr, lower: Lower, local: Mapping[str, Typed]) -> Typed | None:
    value = lower(node, local)
    return value if value.kind == LIST or value.pool else None


def _each(args: list[exp.Expr], lower: Lower, local: Mapping[str, Typed]) -> tuple[Typed, Var, Typed] | None:
    """The pool, the variable and the body of a lambda over a pool."""
    if local or len(args) != 2 or not isinstance(args[1], exp.Lambda) or len(args[1].expressions) != 1:
        return None
    pool, die = _pool(args[0], lower, local), Var("%item")
    if pool is None:
        return None
    return pool, die, lower(args[1].this, {args[1].expressions[0].name.lower(): Typed(die, INT)})


def of_a_pool(node: exp.Expr, lower: Lower, local: Mapping[str, Typed]) -> Typed | None:
    name, args = _call(node)
    if name in _FILTERS and (found := _each(args, lower, local)) and found[2].kind == BOOL:
        source, die, test = found
        return Typed(t.Each(die.name, source.node, If(test.holds, die, EMPTY)), LIST, source.null)
    if name not in _FOLDS or len(args) != 1:
        return None
    op, (inner, inner_args) = _FOLDS[name], _call(args[0])
    if inner in _MAPS and (found := _each(inner_args, lower, local)) and (found[2].kind, found[2].null) == (INT, ZERO):
        source, die, body = found
        items: t.Node = t.Each(die.name, source.node, body.node)
    elif pool := _pool(args[0], lower, local):
        source, items = pool, pool.node
    else:
        return None
    empty = ZERO if op == "count" else apply("=", apply("count", source.node), ZERO)
    value = apply(op, items)
    return Typed(value if op in ("count", "sum") else apply("sum", value), INT, either([source.null, empty]))
