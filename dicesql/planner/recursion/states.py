"""Find the states that a recursion reaches, and have DuckDB count the moves out of each."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from dicesql.core import tree as t
from dicesql.core.errors import DiceError, Span
from dicesql.core.operators import identity
from dicesql.core.ranges import RECORD, TEXT, WHOLE, Range, number
from dicesql.core.tree import Const, Var, apply
from dicesql.core.values import Value
from dicesql.engine import columns as c
from dicesql.engine.steps import Step
from dicesql.planner.reading import NotYetKnown
from dicesql.planner.tables import VALUE, Flow, Table
from dicesql.rewrite.tail_form import DONE, FUNCTION, TailForm

if TYPE_CHECKING:
    from dicesql.planner.planner import Planner

State = tuple[Value, ...]  # the function's number, then its arguments


class Moves(NamedTuple):
    """The ways out of one state, in lowest terms: on to (state, added), or out with a result."""

    onward: dict[tuple[State, Any], int]
    results: dict[Value, int]
    total: int


def _shape(known: Range) -> c.Shape:
    if known.kind == RECORD:
        return tuple(map(_shape, known.parts))
    return c.INT if known.integer else {WHOLE: c.LIST, TEXT: c.TEXT}.get(known.kind, c.ANY)


class States:
    def __init__(self, planner: Planner, form: TailForm, span: Span | None) -> None:
        self.planner, self.form, self.span = planner, form, span
        self.moves: dict[State, Moves] = {}
        self.stages: list[Step] = []
        self.lossy = False
        self._names = [FUNCTION, *form.params]
        self._ranges = dict(zip(self._names, [number(1, len(form.functions)), *form.ranges], strict=True))
        self._shapes = {name: _shape(known) for name, known in self._ranges.items()}
        self._guessing = not planner.settings.portable

    def edges(self) -> dict[State, set[State]]:
        return {state: {target for target, _ in moves.onward} for state, moves in self.moves.items()}

    def _table(self, states: list[State]) -> Table:
        values = dict(zip(self._names, zip(*states, strict=True), strict=True))
        table = self.planner.relations.constants(
            values, [1] * len(states), "calls", "The calls met so far.", shapes=self._shapes
        )
        return Table(
            table.step, {name: field._replace(range=self._ranges[name]) for name, field in table.fields.items()}
        )

    def explore(self, states: list[State]) -> None:
        """Count the moves out of these states."""
        planner, names = self.planner, frozenset(self._names)
        table = planner.single(
            planner.bind(Flow((self._table(states),)), VALUE, self.form.step, names), names | {VALUE}
        )
        values, ways, total = planner.reader.rows(table)
        columns: dict[str, Any] = dict(zip(table.fields, values, strict=True))
        found = {state: Moves({}, {}, total) for state in states}
        for *state, move, count in zip(*[columns[name] for name in (*self._names, VALUE)], ways, strict=True):
            function, result, added, *args = move.items
            moves = found[tuple(state)]
            counts: dict[Any, int] = moves.results if function == DONE else moves.onward
            key = result if function == DONE else ((function, *args), added)
            counts[key] = counts.get(key, 0) + count
        self.moves |= {state: self._reduced(state, moves) for state, moves in found.items()}
        self.stages.append(table.step)
        self.lossy |= table.step.lossy

    def _reduced(self, state: State, moves: Moves) -> Moves:
        onward, results, total = moves
        idle = state, identity(self.form.fold or t.ADD)
        if self.planner.settings.depth is None and 0 < onward.get(idle, 0) < total:
            total -= onward.pop(idle)  # a move that changes nothing only repeats the roll
        common = math.gcd(total, *onward.values(), *results.values())
        return Moves(
            {k: n // common for k, n in onward.items()}, {k: n // common for k, n in results.items()}, total // common
        )

    def explore_ahead(self, frontier: list[State], most: int) -> None:
        """As `explore`, and also up to `most` states beyond, which one recursive query finds.

        That query knows only the pool sizes met so far, so it may miss states; they turn up in the next frontier.
        """
        if self._guessing:
            try:
                ahead = [state for state in self._beyond(frontier, most) if state not in self.moves]
                return self.explore(list(dict.fromkeys([*frontier, *ahead])))
            except (NotYetKnown, DiceError):  # an error far out, such as an overflow, may never be needed
                self.planner.session.check_time()
                self._guessing = False
        self.explore(frontier)

    def _beyond(self, frontier: list[State], most: int) -> list[State]:
        planner, move = self.planner, Var(VALUE)

        def advance(state: Table) -> Table:
            flow = planner.bind(Flow((state,), conditional=True), VALUE, self.form.step, frozenset())
            following = {name: t.field_of(move, index + 2 if index else 0) for index, name in enumerate(self._names)}
            flow = flow.where(apply("!=", t.field_of(move, 0), Const(DONE)))
            return planner.relations.select(flow, following, (), "next_calls", "The calls that follow.", self._shapes)

        note = "The calls that these lead to."
        table = planner.relations.iterate(self._table(frontier), advance, {}, "ahead", note, 1, most, 1, distinct=True)
        return planner.reader.distinct(table, most)
