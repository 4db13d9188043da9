"""Renaming and substitution that never capture a variable."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dicesql.core.tree import Each, Let, Node, Var


def fresh(name: str, *taken: frozenset[str] | Mapping[str, object]) -> str:
    """`name`, or a variant of it that is not taken."""
    variant, number = name, 1
    while any(variant in names for names in taken):
        number += 1
        variant = f"{name}'{number}"
    return variant


def renamed(node: Let | Each, taken: frozenset[str]) -> Any:
    """The same binding under a name outside `taken`."""
    if node.name not in taken:
        return node
    name = fresh(node.name, taken, node.body.free)
    return node.but(name=name, body=substitute(node.body, {node.name: Var(name)}))


def substitute(node: Node, values: Mapping[str, Node]) -> Node:
    """Replace free variables, renaming any binding that would capture one of the newcomers'."""
    if node.free.isdisjoint(values):
        return node
    if isinstance(node, Var):
        return values[node.name]
    if not node.binds:
        return node.with_children([substitute(child, values) for child in node.children])
    if isinstance(node, Let | Each):
        incoming = [values[name].free for name in node.body.free if name in values and name != node.name]
        if any(node.name in names for names in incoming):
            node = renamed(node, frozenset[str]().union(values, *incoming))
    inner = {name: value for name, value in values.items() if name not in node.binds}
    *outer, last = node.children
    return node.with_children([*[substitute(child, values) for child in outer], substitute(last, inner)])
