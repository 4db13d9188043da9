"""The moves between a chain's states, counted once and kept in DuckDB."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from dicesql.core.building import apply, minus
from dicesql.core.folds import Fold, identity
from dicesql.core.intervals import number
from dicesql.core.names import Name, Symbol, spelling
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.shapes import Shape
from dicesql.core.tree import ONE, Const, If, Var
from dicesql.engine.columns import Sql
from dicesql.engine.steps import Caption
from dicesql.planner.chains.states import GIVES, STOPS, States
from dicesql.planner.context import Context
from dicesql.planner.relations import Size
from dicesql.planner.tables import Field, Table

END = -1  # the target of a move that stops
ONE_COLUMN = 2**127  # weights below this can be divided and stored as they are


@dataclass(frozen=True)
class Moves:
    """`table` has source, target, value, and in each of the `trends` the sign of the change in one coordinate."""

    table: Table
    trends: list[str]
    coordinates: list[list[int]]  # each parameter that is a whole number, in each explored state
    totals: list[int]  # of the ways out of each explored state
    out_of: int  # what floating-point weights in `table` are shares of
    fold: Fold | None  # combines the values; with None, only that of the last move counts

    @property
    def quiet(self) -> Node:
        """Whether a move that goes on adds nothing."""
        return ONE if self.fold is None else apply(Op.SAME, Var("value"), Const(identity(self.fold)))


def moves_of(states: States) -> Moves:
    context, chain = states.context, states.chain
    whole_numbers = [index for index, name in enumerate(chain.params) if states.ranges[name].integer]
    table, trends = _counted(states, [chain.params[index] for index in whole_numbers])
    coordinates: list[Any] = [[state[index] for state in states.explored] for index in whole_numbers]
    total, totals = table.step.total, [table.step.total] * len(states.explored)
    if table.step.peak < ONE_COLUMN:
        table, totals = _in_lowest_terms(context, table, len(totals))
    if context.settings.portable:
        table = _as_constants(context, table, total)
    return Moves(table, trends, coordinates, totals, total, chain.fold)


def _counted(states: States, whole_numbers: Sequence[Name]) -> tuple[Table, list[str]]:
    relations, params = states.context.relations, states.chain.params
    source, target = Symbol("source"), Symbol("target")
    sources = states.table(list(states.explored), source)
    flow = states.stepped(sources, frozenset([source, *whole_numbers]))
    theirs: dict[Name, Name] = {name: Symbol("next", index) for index, name in enumerate(params)}
    targets = (states.table(states.numbered, source) if states.frontier else sources).renamed(
        {**theirs, source: target}
    )
    arrives = [apply(Op.SAME, states.following[name], Var(theirs[name])) for name in params]
    trends: dict[Name, Node] = {
        f"trend{index}": apply(Op.SGN, minus(Var(theirs[name]), Var(name))) for index, name in enumerate(whole_numbers)
    }
    computed: dict[Name, Node] = {
        "source": Var(source),
        "target": If(STOPS, Const(END), Var(target)),
        "value": GIVES,
        **trends,
    }
    joined = flow.join(targets, keys=targets.step.rows).where(*arrives)
    caption = Caption("moves", f"The ways from each state to the next; {END} is the end.", states.chain.span)
    # A table has each move of a state once, and so nothing to merge.
    return relations.select(joined, computed, (), caption, grouped=bool(flow.tables[1:])), list(map(spelling, trends))


def _in_lowest_terms(context: Context, table: Table, states: int) -> tuple[Table, list[int]]:
    relations, step = context.relations, table.step
    fields = {**table.fields, "total": Field(Sql(Shape.INT, "total"), number(1, step.total))}
    caption = Caption("moves", "Each state's moves in lowest terms.", step.caption.span)
    reduced = relations.stored(
        relations.table(
            "chains/lowest_terms", caption, fields, Size(step.total, step.rows), {"moves": table, "total": step.total}
        )
    )
    own: dict[Name, Node] = {"source": Var("source"), "total": Var("total")}
    rows: list[Any] = context.executor.distinct(
        relations.distinct(reduced, own, Caption("totals", "The ways out of each state."))
    )
    found = dict(rows)
    totals = [found.get(state, 1) for state in range(states)]
    return narrowed_to(reduced, max(totals)), totals


def narrowed_to(stored: Table, peak: int) -> Table:
    """A stored table whose rows are out of totals of their own, none above `peak`."""
    return Table(replace(stored.step, total=1, peak=peak), stored.fields)


def _as_constants(context: Context, table: Table, out_of: int) -> Table:
    """Another database has neither the scratch table nor DuckDB's lists, so it gets the moves as constants."""
    step, (values, ways, _) = table.step, context.executor.exact_rows(table)
    columns = {name: column for name, column in zip(table.fields, values, strict=True) if name != "total"}
    return context.relations.constants(
        columns, ways, step.caption, per=[out_of] * len(ways), lossy=step.lossy, stages=[step]
    )
