"""Calls of recursive functions: a chain of states if they are tail calls, else one count for each set of arguments."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from dicesql.core import tree as t
from dicesql.core.binding import fresh, substitute
from dicesql.core.errors import DiceError
from dicesql.core.ranges import NEVER
from dicesql.core.tree import Const
from dicesql.core.values import Value
from dicesql.planner import contexts
from dicesql.planner.loops import Endless
from dicesql.planner.recursion.chains import ONLY_CALLS_ITSELF, Chain
from dicesql.planner.recursion.states import States
from dicesql.planner.tables import Flow, Table
from dicesql.rewrite.tail_form import NotTail, TailForm

if TYPE_CHECKING:
    from dicesql.planner.planner import Names, Planner

Key = tuple[str, tuple[Value, ...]]
_LOWER_BOUND_BITS = (
    120  # branching squares the total at each level, so results that are lower bounds anyway are rounded down
)


class _Needs(Exception):
    """These calls must be counted before the one in hand."""

    def __init__(self, calls: list[Key]) -> None:
        self.calls = calls


class _TooDeep(Endless):
    """No call came back to itself, but they go deeper than the limit."""


class Calls:
    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.remaining: float | None = None  # inside a function's body: how many calls deeper it may go
        self._states: dict[Any, States | None] = {}
        self._counted: dict[Any, Table] = {}
        self._endless: set[str] = set()

    def bind(self, flow: Flow, name: str, node: t.Call, keep: Names) -> Flow:
        planner = self.planner
        args = [fresh(f"%given{index}", flow.env, keep | {name}) for index in range(len(node.args))]
        given = planner.relations.select(
            flow, dict(zip(args, node.args, strict=True)), keep, "arguments", "The arguments."
        )
        known = tuple(arg.value for arg in node.args if isinstance(arg, Const))
        constant = len(known) == len(args) and not flow.tables
        flow = flow.then(given)
        found = [known] if constant else contexts.occurring(planner, flow, node, args)
        if not found:
            return flow.join(planner.relations.nothing().called(name))
        if states := self._tail_states(node, tuple(given.fields[arg].range for arg in args)):
            padding = [0] * (len(states.form.params) - len(args))
            chain = Chain(planner, states, node, [(1, *values, *padding) for values in found])
            return chain.bind(flow, name, args, keep)
        if constant:
            return Flow((self._result((node.function, known), node).called(name),))
        table = contexts.by_context(planner, args, found, lambda values: self._result((node.function, values), node))
        return contexts.joined(flow, name, table, args, len(found))

    def _tail_states(self, node: t.Call, ranges: Any) -> States | None:
        if node.function in self._states:
            return None
        key = node.function, ranges, self.planner.chance
        if key not in self._states:
            try:
                self._states[key] = States(
                    self.planner, TailForm(self.planner.rewriter, node.function, ranges), node.span
                )
            except NotTail:
                self._states[key] = self._states[node.function] = None
        return self._states[key]

    def all_of(self, plan: Callable[[Any], Table], items: Sequence[Any]) -> list[Table]:
        """Plan each item, and ask for all the calls that they lack at once."""
        tables, lacking = [], []
        for item in items:
            try:
                tables.append(plan(item))
            except _Needs as needs:
                lacking += needs.calls
        if lacking:
            raise _Needs(lacking)
        return tables

    def _known(self, call: Key, depth: float) -> Table | None:
        if depth <= 0:
            return self.planner.relations.nothing(lossy=True)
        whole = self._counted.get(call) if self.planner.settings.depth is None else None
        return whole or self._counted.get((call, depth, self.planner.chance))

    def _result(self, call: Key, node: t.Call) -> Table:
        planner = self.planner
        if self.remaining is not None:
            if table := self._known(call, self.remaining):
                return table
            raise _Needs([call])
        if planner.settings.depth:
            return self._count(call, planner.settings.depth)
        if node.function not in self._endless:
            try:
                return self._count(call, math.inf)
            except Endless as endless:
                if planner.ranges.of(t.Call(call[0], tuple(map(Const, call[1]))), {}).kind != NEVER:
                    self._endless.add(node.function)
                elif isinstance(endless, _TooDeep):
                    raise planner.session.limits.exceeded("recursion", ONLY_CALLS_ITSELF, node.span) from None
                else:
                    raise DiceError("this recursion can never stop: no call of it gives a result", node.span) from None
        if planner.chance is None:
            raise Endless
        return self._count(call, math.ceil(-math.log(planner.chance, 4)))

    def _count(self, first: Key, depth: float) -> Table:
        """Depth first, on a stack of our own. With no `depth`, meeting a call inside itself means there is no end."""
        planner, stack, started = self.planner, [(first, depth)], set[Key]()
        while stack:
            call, depth = stack[-1]
            if self._known(call, depth):
                stack.pop()
                continue
            params, body, _ = planner.rewriter.functions[call[0]]
            body = substitute(body, {name: Const(value) for name, value in zip(params, call[1], strict=True)})
            self.remaining = depth - 1
            try:
                table = planner.closed(planner.rewriter.rewrite(body, {}))
            except _Needs as needs:
                started.add(call)
                if depth == math.inf and started & set(needs.calls):
                    raise Endless from None
                if depth == math.inf and len(started) > planner.session.limits.recursion / 10:
                    raise _TooDeep from None
                stack += [(needed, depth - 1) for needed in needs.calls]
                continue
            finally:
                self.remaining = None
            started.discard(call)
            lossy = table.step.lossy
            table = planner.relations.settled(table, "called", _LOWER_BOUND_BITS if lossy else None)
            self._counted[call, depth, planner.chance] = table
            if not lossy:
                self._counted[call] = table
        result = self._known(first, depth)
        assert result is not None
        return result
