"""`sql` and `explain`: the plan, as a query to take away and as a list of steps."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar, Unpack

from dicesql.core.limits import Limits
from dicesql.core.program import Program
from dicesql.core.settings import Settings
from dicesql.display.sheets import Own, Page, Sheet, Title, render
from dicesql.engine.session import Session
from dicesql.engine.steps import STATE, Query
from dicesql.engine.weights import DOUBLE
from dicesql.export.dialects import DUCKDB, dialect_named
from dicesql.export.standalone import stages_of, standalone_sql
from dicesql.planner.loops import Endless
from dicesql.planner.planner import Planner
from dicesql.results import numbers
from dicesql.solve.counting import Counted, count, with_planner
from dicesql.solve.request import Options, Params, SourceName, request_for

Result = TypeVar("Result")


def sql(source: SourceName, params: Params | None = None, *, dialect: str = DUCKDB, **options: Unpack[Options]) -> str:
    """SQL that gives the distribution by itself: the results, then `ways` and `probability`.

    `dialect` is duckdb, postgres or sqlite; or oracle or spark, whose SQL the tests do not run.
    """
    request, other = request_for(options), dialect_named(dialect)
    with Session(request.limits) as session:
        roll = request.read(session, request.find(source), params)
    if other is None:
        return sql_of(roll, request.settings, request.limits)
    from dicesql.export.exporting import exported

    return exported(roll, request, other)


def sql_of(roll: Program, settings: Settings, limits: Limits) -> str:
    def use(planner: Planner) -> str:  # it is run first, so that what is printed is known to work
        return standalone_sql(planner, count(planner, planner.rewriter.rewrite(roll.tree, {})), roll)

    return _planned(roll, settings, limits, use)


def _planned(roll: Program, settings: Settings, limits: Limits, use: Callable[[Planner], Result]) -> Result:
    with Session(limits) as session:
        return with_planner(session, roll.tree, roll.functions, settings, use)


def explain(source: SourceName, params: Params | None = None, **options: Unpack[Options]) -> str:
    """The plan: its steps, their strategies and their estimated sizes."""
    request = request_for(options)
    with Session(request.limits) as session:
        roll = request.read(session, request.find(source), params)

    def use(planner: Planner) -> str:
        tree = planner.rewriter.rewrite(roll.tree, {})
        try:
            table = planner.closed(tree)
            counted = Counted([], [], table.step.total, table, table.value.shape)
        except Endless:
            counted = count(planner, tree)
        return render(
            [Title(f"{' '.join(roll.source.split())} ({roll.language})"), roll.words, *_plan(planner, counted)], "table"
        )

    return _planned(roll, request.settings, request.limits, use)


def _plan(planner: Planner, counted: Counted) -> Page:
    page: Page = []
    stages, strategies, work = stages_of(counted.table.step), [], 0
    for number, stage in enumerate(stages, 1):
        final = number == len(stages)
        query = Query([stage], DOUBLE if planner.settings.approximate and final else planner.reader.weights(stage))
        steps = [step for step in query.steps if step.template != STATE]
        strategies += [step.strategy for step in steps if step.strategy]
        work += sum(map(query.work, steps))
        rows = [
            [query.names[s], s.strategy, Own(numbers.count(s.rows)), query.kind(s).describe(), s.note] for s in steps
        ]
        if final or number <= 3:
            page += [Title(f"Stage {number} of {len(stages)}")] * (len(stages) > 1)
            page.append(Sheet(["step", "strategy", "rows, at most", "weights", "what it does"], rows))
    used = ", ".join(dict.fromkeys(strategies)) or "a single table"
    return [
        *page,
        f"Strategies: {used}.",
        f"Estimated work: {work:,} of the {planner.reader.limits.work:,.0f} allowed.",
    ]
