"""Pools and loops that depend on earlier rolls: find which contexts occur, and plan one table for them all."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from dicesql.core import tree as t
from dicesql.core.binding import fresh, substitute
from dicesql.core.tree import Const, Node, Var
from dicesql.core.values import Value
from dicesql.planner import convolution
from dicesql.planner.tables import VALUE, Flow, Table, over
from dicesql.rewrite.algebra import whole_constant

if TYPE_CHECKING:
    from dicesql.planner.planner import Names, Planner

Context = tuple[Value, ...]
_FEW = 3  # up to this many contexts, a plan for each is no dearer than one that carries them


def sizes(node: Node) -> tuple[Node, ...]:
    """The children that say how many dice there are, or how large."""
    return node.children[:1] if isinstance(node, t.Die | t.Many | t.Keep | t.Scan) else ()


def occurring(planner: Planner, flow: Flow, node: Node, names: Sequence[str]) -> list[Context]:
    """The values that these variables take together. Inside an iteration: those seen at `node` so far."""
    seen = planner.contexts.setdefault(node, {})
    if flow.hypothetical:
        return list(seen)
    table = planner.relations.select(
        flow, {f"%{name}": Var(name) for name in names}, (), "contexts", "Which values occur?"
    )
    found = planner.reader.distinct(table)
    seen.update(dict.fromkeys(found))
    return found


def occurring_numbers(planner: Planner, flow: Flow, node: Node, name: str) -> list[int]:
    return [whole_constant(Const(value)) for (value,) in occurring(planner, flow, node, [name])]


def joined(flow: Flow, name: str, table: Table, names: Sequence[str], contexts: int) -> Flow:
    """Join a table that holds a distribution of VALUE for each context."""
    taken = {**flow.env, name: None}
    theirs = {variable: fresh(f"%same_{variable}", taken) for variable in names}
    return flow.join(table.renamed({**theirs, VALUE: name}), theirs, contexts)


def by_context(
    planner: Planner, names: Sequence[str], contexts: list[Context], plan: Callable[[Context], Table]
) -> Table:
    """One table of each context's own distribution, all over the same total."""
    relations, parts = planner.relations, []
    planner.reader.afford(len(contexts) * 500_000, 1, None)  # each is a plan of its own
    for context, table in zip(contexts, planner.calls.all_of(plan, contexts), strict=True):
        known = {name: Const(value) for name, value in zip(names, context, strict=True)}
        parts.append(relations.select(over(table), known, {VALUE}, "in_context", "The rolls in one context."))
    note = "The rolls of every context, brought to the same total."
    step = {"total": max(part.step.total for part in parts)} if planner.settings.apart else {}
    return relations.branches(parts, "by_context", note, False, strategy="one plan for each context", **step)


def _narrowed(planner: Planner, flow: Flow, node: Node, keep: Names) -> tuple[Flow, Node]:
    """Work out the parts of `node` that only depend on earlier rolls: they take fewer values than those rolls do."""
    parts: dict[Node, str] = {}

    def visit(part: Node, inner: frozenset[str], always: bool) -> Node:
        if not part.free or part.free <= inner:
            return part
        if not part.random and part.free.isdisjoint(inner) and (always or not part.fallible):
            return Var(parts.setdefault(part, f"%context{len(parts)}"))
        if isinstance(part, Var):
            return part
        last = len(part.children) - 1
        scopes = [inner.union(part.binds) if index == last else inner for index in range(last + 1)]
        certain = len(sizes(part)) if part is node else 0
        return part.with_children([visit(child, scopes[i], i < certain) for i, child in enumerate(part.children)])

    narrowed = visit(node, frozenset(), False)
    unique_names = {name: fresh(name, flow.env, keep) for name in parts.values()}
    narrowed = substitute(narrowed, {name: Var(unique) for name, unique in unique_names.items()})
    computed = {unique_names[name]: part for part, name in parts.items()}
    note = "Work out what the next roll depends on."
    return flow.then(planner.relations.select(flow, computed, keep, "sized", note)), narrowed


def for_each_context(planner: Planner, flow: Flow, name: str, node: Node, keep: Names) -> Flow:
    flow, node = _narrowed(planner, flow, node, keep | {name})
    names = sorted(node.free)
    contexts = occurring(planner, flow, node, names)
    if not contexts:
        return flow.join(planner.relations.nothing().called(name))
    if isinstance(node, t.Many) and not node.count.free and len(contexts) > _FEW:
        table = convolution.power_in_context(planner, flow, node, names, len(contexts))
        return joined(flow, name, table, names, len(contexts))

    if isinstance(node, t.Many) and not node.body.free and node.fold.op != "stack" and len(contexts) > _FEW:
        most = max(whole_constant(Const(count)) for (count,) in contexts)
        if most <= 8 * len(contexts) and not planner.settings.plain:
            return joined(flow, name, convolution.every_power(planner, node, names[0], most), names, most + 1)

    def plan(context: Context) -> Table:
        known = {variable: Const(value) for variable, value in zip(names, context, strict=True)}
        return planner.closed(planner.rewriter.rewrite(substitute(node, known), {}))

    return joined(flow, name, by_context(planner, names, contexts, plan), names, len(contexts))
