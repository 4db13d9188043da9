"""The exact mean and variance of what a chain adds up, such as its rounds, with no table of outcomes."""

from __future__ import annotations

import math
from fractions import Fraction

from dicesql.core.building import apply, field_of, whole_constant
from dicesql.core.folds import ADD, record_fold
from dicesql.core.intervals import INF, number
from dicesql.core.names import NO_NAMES
from dicesql.core.operators import Op
from dicesql.core.shapes import Shape
from dicesql.core.tree import Const, Var
from dicesql.core.values import Value
from dicesql.engine.steps import Caption, Stored
from dicesql.engine.weights import Weights
from dicesql.planner.chains.cycles import Cycles
from dicesql.planner.chains.moves import END, ONE_COLUMN, Moves
from dicesql.planner.chains.reach import reach_of
from dicesql.planner.chains.routes import Merge, routes_of
from dicesql.planner.chains.walking import Start, Walk, depths_of
from dicesql.planner.context import Context
from dicesql.planner.relations import Size
from dicesql.planner.scope import whole_numbers
from dicesql.planner.strategy import Task
from dicesql.planner.tables import VALUE, Table, over

_SUMS = ((ADD, Shape.INT), (record_fold([ADD, ADD]), (Shape.INT, Shape.INT)))
_REJECTED = 3  # the value under which the ways of the rolls that are not accepted end


def chain_moments(task: Task) -> tuple[Fraction, Fraction] | None:
    """The mean and the mean square. None unless the chain has finitely many states, and adds whole numbers.

    A chain may give (sum, accepted). Then they are those of the rolls that are accepted.
    """
    context = task.context
    reach, start = reach_of(task)
    moves, value = reach.moves, reach.moves.table.fields["value"]
    if reach.states.frontier or moves.table.step.lossy or (moves.fold, value.shape) not in _SUMS:
        return None
    largest = _largest_value(context, moves)
    if not isinstance(moves.table.step, Stored) or 2 * max(moves.totals) * largest**2 >= ONE_COLUMN:
        return None
    tripled, entries = _tripled(context, moves, largest), 3 * reach.entries
    cycles = Cycles(context, tripled)
    routes = routes_of(context, cycles, Merge.COMPONENTS, entries)
    if routes is None:
        cycles = Cycles(context, tripled, use_trends=False)
        routes = routes_of(context, cycles, Merge.ALL, entries)
    if routes is None:
        return None
    first = context.relations.select(
        start.flow,
        {start.state: apply(Op.MUL, Const(3), Var(start.state))},
        (),
        Caption("entries", "Nothing is added yet."),
    )
    depths = depths_of(routes, cycles, entries)
    rounds = max(depths.values())
    # From any state the mean number of moves is at most rounds * visits, and the mean square twice the square of that.
    bound = 2 * math.ceil(rounds * routes.visits * (largest + 1)) ** 2
    walk = Walk(context, tripled, routes, Start(over(first), start.state, NO_NAMES, entries), rounds, depths, bound)
    sums = _signed(context, walk.ended(VALUE), bound)
    accepted = sums.get(0, 0)
    assert accepted + sums.get(_REJECTED, 0) == walk.total, "the ways counted do not add up to the total"
    return (Fraction(sums.get(1, 0), accepted), Fraction(sums.get(2, 0), accepted)) if accepted else None


def _largest_value(context: Context, moves: Moves) -> int:
    added = Var("value") if moves.fold == ADD else field_of(Var("value"), 0)
    values = context.relations.distinct(moves.table, {VALUE: added}, Caption("values", "What a move may add."))
    return max(abs(whole_constant(Const(value))) for (value,) in context.executor.distinct(values))


def _tripled(context: Context, moves: Moves, largest: int) -> Moves:
    relations = context.relations
    trends = [*moves.trends, "trend"]
    added, *accepted = (f"m.{column}" for column in moves.table.fields["value"].columns)
    peak = 2 * max(moves.totals) * max(largest, 1) ** 2
    states, sign = number(END, 3 * len(moves.totals)), number(-1, 1)
    fields = whole_numbers(
        {
            "source": states,
            "target": states,
            "value": number(0, 2 * _REJECTED),
            **dict.fromkeys(trends, sign),
            "total": number(1, peak),
        }
    )
    caption = Caption("moments", "Each move, for each power of what was added.", moves.table.step.caption.span)
    table = relations.table(
        "chains/moments",
        caption,
        fields,
        Size(1, 6 * moves.table.step.rows, peak=peak),
        {"moves": moves.table, "trends": trends, "added": added, "accepted": next(iter(accepted), "1")},
    )
    coordinates = [[value for value in column for _ in range(3)] for column in moves.coordinates]
    coordinates.append([0, 1, 2] * len(moves.totals))
    totals = [total for total in moves.totals for _ in range(3)]
    return Moves(relations.stored(table), trends, coordinates, totals, 1, None)


def _signed(context: Context, table: Table, bound: int) -> dict[Value, int]:
    """Weights of either sign, none beyond `bound` times the total.

    Residues give one below 0 as the modulus less its size.
    """
    weights = Weights.exact(table.step.peak, 2 * bound * table.step.total)
    columns, found = context.executor.fetch(table.step, weights)
    modulus = math.prod(weights.primes) if weights.primes else INF
    return {
        value: ways - modulus if 2 * ways > modulus else ways for value, ways in zip(columns[0], found, strict=True)
    }
