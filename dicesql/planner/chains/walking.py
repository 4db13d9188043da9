"""Walk a chain forward, one round after another, from wherever the earlier rolls start it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from dicesql.core.building import apply, combine
from dicesql.core.intervals import folded, number
from dicesql.core.names import Name, Names, Symbol, in_order
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.shapes import Shape
from dicesql.core.tree import ZERO, Const, Var
from dicesql.core.values import Value
from dicesql.engine.columns import accumulator, join, shape_holding
from dicesql.engine.steps import Caption
from dicesql.planner.chains.cycles import Cycles
from dicesql.planner.chains.moves import END, Moves
from dicesql.planner.chains.routes import Routes
from dicesql.planner.chains.states import blank_for, nothing_yet
from dicesql.planner.context import Context
from dicesql.planner.cost import Cost
from dicesql.planner.relations import Relations, Size
from dicesql.planner.scope import fields_for, whole_numbers
from dicesql.planner.tables import Field, Flow, Table, over

_EMPTY_ROUND = 1_500  # rows that take as long as setting up the operators of one round, for each weight column
_ROUND, _STATE, _SO_FAR = "round", "state", "so_far"


class Start(NamedTuple):
    """The rolls so far, each with the `state` at which it enters the chain, and the variables in `keep`."""

    flow: Flow
    state: Name
    keep: Names
    entries: int


def depths_of(routes: Routes, cycles: Cycles, entries: int) -> dict[int, int]:
    """The round of each block and of the END: the longest way to it.

    A round to spare would lengthen every weight, and without cycles it would change the total that the user sees.
    """
    relations, turns = cycles.context.relations, cycles.turns()
    columns: dict[Name, Sequence[int]] = {"state": range(END, len(turns)), "block": [END, *routes.blocks]}
    columns["turn"] = [max(turns) + 1, *[turns[block] for block in routes.blocks]]
    params = {
        "moves": cycles.moves.table,
        "turns": relations.constants(columns, None, Caption("turns", "An order of the blocks.")),
        "start": first_states(relations, entries),
    }
    fields = whole_numbers({"block": number(END, len(turns)), "depth": number(0, len(turns))})
    caption = Caption("levels", "The longest way to each block.")
    table = relations.table("chains/levels", caption, fields, Size(1, len(turns) + 1), params)
    rows: list[Any] = cycles.context.executor.distinct(table)
    return dict(rows)


def first_states(relations: Relations, entries: int) -> Table:
    return relations.constants(
        {"state": range(entries)}, None, Caption("entries", "The states that the chain starts in.")
    )


class Walk:
    """With `depths`, each move waits for its round. That is quickest where rolls of different lengths can merge."""

    def __init__(
        self,
        context: Context,
        moves: Moves,
        routes: Routes,
        start: Start,
        rounds: int,
        depths: Mapping[int, int] | None = None,
        bound: int = 1,
    ) -> None:
        self.context = context
        self.relations = context.relations
        self.moves = moves
        self.routes = routes
        self.rounds, self.depths, self.span = rounds, depths, moves.table.step.caption.span
        self.total = start.flow.total * routes.whole**rounds
        self._peak = self.total // routes.whole * max(routes.whole, routes.shares.step.peak) * bound
        self._earlier = {name: Symbol("earlier", index) for index, name in enumerate(in_order(start.keep))}
        self._rows = self._rows_a_round(start)
        self._walk = self._walked(self._first(start))

    def _rows_a_round(self, start: Start) -> int:
        """States spread over the rounds, and sums so far over a quarter of what the rounds could add."""
        gains = self.routes.moves.fields["value"].range.cardinality() if self.moves.fold else 1
        sums = 1 + (min(gains, 10) - 1) * self.rounds // 4
        rows = len(self.routes.blocks) * sums // min(self.rounds, 8) + 1
        rows *= math.prod(table.step.rows for table in start.flow.tables) // start.entries**2 + 1 if start.keep else 1
        # It is a guess, and too rough to refuse by.
        return int(min(rows, self.context.limits.work / self.total.bit_length() / self.rounds / 4 + 1))

    def _first(self, start: Start) -> Table:
        fold, value, env = self.moves.fold, self.routes.moves.fields["value"], start.flow.env
        values: dict[Name, Node] = {
            _ROUND: ZERO,
            _STATE: Var(start.state),
            _SO_FAR: Const(nothing_yet(fold, value.range)),
        }
        values |= {own: Var(name) for name, own in self._earlier.items()}
        shapes = {name: field.shape for table in start.flow.tables for name, field in table.fields.items()}
        own_shape = (
            accumulator(fold, value.shape) if fold else join(value.shape, shape_holding([blank_for(value.range)]))
        )
        so_far = folded(fold, number(0, self.rounds), value.range) if fold else value.range
        fields = fields_for(
            {_ROUND: Shape.INT, _STATE: Shape.INT, _SO_FAR: own_shape}
            | {own: shapes[name] for name, own in self._earlier.items()},
            {_ROUND: number(0, self.rounds), _STATE: number(END, len(self.routes.blocks)), _SO_FAR: so_far}
            | {own: env[name] for name, own in self._earlier.items()},
        )
        return self.relations.select(
            start.flow, values, (), Caption("at_first", "Where the chain starts."), like=fields, grouped=True
        )

    def _walked(self, first: Table) -> Table:
        self._fields = first.fields
        self._held = {name: field for name, field in first.fields.items() if name not in (_ROUND, _STATE)}
        # With a schedule each move is made once. Without one, about an eighth of the states are in play in each round.
        moved = self.routes.moves.step.rows // (self.rounds if self.depths else 8)
        self._size = Size(1, self._rows, max(self._rows, moved))
        work = Cost((self._size.work + _EMPTY_ROUND) * self.rounds, self.total.bit_length())
        self.context.work_limit.require(work, self.span)
        if self.depths:
            return self._on_schedule(first, self.depths)
        hops = self.routes.hops(self.relations)
        return self._iterated(first, lambda walk: self._moved(walk, hops))

    def _on_schedule(self, first: Table, depths: Mapping[int, int]) -> Table:
        relations, schedule = self.relations, self._schedule(depths)
        routes = self.routes.table(relations)
        fields = whole_numbers({"state": schedule.fields["source"].range, "due": number(0, self.rounds)})
        caption = Caption("last_due", "How long each state must wait.")
        size = Size(1, len(self.routes.blocks))
        last_due = relations.table("chains/last_due", caption, fields, size, {"schedule": schedule})

        def advance(walk: Table) -> Table:
            arrived = self._moved(walk, schedule)
            params = {"walk": walk, "arrived": arrived, "passed": self._passed(arrived, routes), "last_due": last_due}
            caption = Caption("next_round", "One round further.")
            return self._step("chains/wait", caption, Size(1, self._rows), params | {"whole": self.routes.whole})

        return self._iterated(self._passed(first, routes, first.step.peak * self.routes.shares.step.peak), advance)

    def _schedule(self, depths: Mapping[int, int]) -> Table:
        moves, blocks = self.moves.table, self.routes.blocks
        columns: dict[Name, Sequence[int]] = {"state": range(len(blocks)), "depth": [depths.get(b, 0) for b in blocks]}
        params = {
            "moves": moves,
            "depths": self.relations.constants(columns, None, Caption("depths", "The longest way to each state.")),
        }
        fields: dict[Name, Field] = {name: moves.fields[name] for name in ("source", "target", "value")}
        fields |= whole_numbers({"due": number(0, self.rounds)})
        caption = Caption("schedule", "The round in which each move is made.")
        size = Size(1, moves.step.rows)
        return self.relations.table("chains/schedule", caption, fields, size, params)

    def _passed(self, walk: Table, routes: Table, peak: int = 0) -> Table:
        params = {"walk": walk, "routes": routes, "shares": self.routes.shares, "rounds": self.rounds}
        caption = Caption("passed", "Pass through a block of states.")
        return self._step("chains/pass_through", caption, Size(1, self._rows, peak=peak), params)

    def _moved(self, leaving: Table, moves: Table) -> Table:
        fold, value = self.moves.fold, Table(moves.step, {"value": moves.fields["value"]})
        scope = self.relations.scope(e=Table(leaving.step, self._held), m=value)
        so_far = combine(fold, [Var(_SO_FAR), Var("value")]) if fold else Var("value")
        values = scope.project({_SO_FAR: so_far}, self._held, self._held).values
        params = {"leaving": leaving, "moves": moves, "values": values, "rounds": self.rounds}
        params["scheduled"] = "due" in moves.fields
        return self._step("chains/step", Caption("moved", "Make a move.", self.span), self._size, params)

    def _step(self, template: str, caption: Caption, size: Size, params: Mapping[str, Any]) -> Table:
        held = [column for field in self._held.values() for column in field.columns]
        return self.relations.table(template, caption, self._fields, size, {**params, "held": held})

    def _iterated(self, first: Table, advance: Callable[[Table], Table]) -> Table:
        caption = Caption("walk", f"Where the chain stands after each round; state {END} is its end.")
        return self.relations.iterate(first, advance, caption, self.rounds, Size(1, self._rows, peak=self._peak))

    def ended(self, name: Name, lossy: bool = False) -> Table:
        """The results, with the variables that were to be kept."""
        note = "Results that come sooner are scaled to the total of the last."
        scales = self.relations.scales(Symbol("rounds"), self.routes.whole, self.rounds, note)
        flow = (
            over(self._walk)
            .join(scales, {_ROUND: Symbol("rounds")}, self.rounds + 1)
            .where(apply(Op.EQ, Var(_STATE), Const(END)))
        )
        return self._with_earlier(flow, name, Var(_SO_FAR), Caption("ended", "The results.", self.span), lossy)

    def unfinished(self, name: Name, cap: Value) -> Table:
        flow = over(self._walk).where(
            apply(Op.EQ, Var(_ROUND), Const(self.rounds)), apply(Op.NE, Var(_STATE), Const(END))
        )
        return self._with_earlier(
            flow,
            name,
            Const(cap),
            Caption("beyond", "What is still on its way ends at the cap or beyond, and is counted as the cap."),
            False,
        )

    def _with_earlier(self, flow: Flow, name: Name, value: Node, caption: Caption, lossy: bool) -> Table:
        computed = {original: Var(own) for original, own in self._earlier.items()} | {name: value}
        return self.relations.select(flow, computed, (), caption, grouped=True, total=self.total, lossy=lossy)
