"""Find the states that a chain can reach."""

from __future__ import annotations

from collections.abc import Sequence
from operator import itemgetter
from typing import TypeAlias

from dicesql.core import tree as t
from dicesql.core.building import field_of, negated, record
from dicesql.core.errors import DiceError
from dicesql.core.folds import Fold, identity
from dicesql.core.intervals import Env, Range
from dicesql.core.names import NO_NAMES, Name, Names, Symbol
from dicesql.core.node import Node
from dicesql.core.shapes import Shape
from dicesql.core.tree import ONE, ZERO, Const, Var
from dicesql.core.values import Record, Value
from dicesql.engine.columns import Shapes
from dicesql.engine.steps import Caption
from dicesql.planner.context import Context
from dicesql.planner.relations import Size
from dicesql.planner.tables import Flow, Table
from dicesql.rewrite.steps import map_ends

State: TypeAlias = tuple[Value, ...]  # a value for each parameter
MOVE = Var(Symbol("move"))  # a record: whether the chain stops, its result or what is added, then the next state
STOPS, GIVES = field_of(MOVE, 0), field_of(MOVE, 1)
_FIRST_WAVE = 1_000  # states that are looked for at first
# A later wave looks for so many times the states that are known. Those of a wide chain take few rounds to find.
_NARROW_GROWTH, _WIDE_GROWTH = 3, 25
_NARROW = 100  # states on the frontier
_STATES_A_LEVEL = 30  # the recursion limit bounds the depth, and this many times it the states


def shape_for(known: Range) -> Shapes:
    """A shape that holds every value of a range."""
    if known.parts:
        return tuple(map(shape_for, known.parts))
    if known.single:
        return known.kind
    return {Shape.INT: Shape.LIST, Shape.TEXT: Shape.TEXT}.get(known.kind, Shape.ANY)


def blank_for(known: Range) -> Value:
    """A stand-in that nothing reads, and that does not widen the column it stands in."""
    if known.parts:
        return Record(tuple(map(blank_for, known.parts)))
    return "" if known.kind is Shape.TEXT else 0


def nothing_yet(fold: Fold | None, results: Range) -> Value:
    """What a roll has gathered before its first move."""
    return identity(fold) if fold else blank_for(results)


def next_state(chain: t.Chain) -> dict[Name, Node]:
    """Each parameter after a MOVE."""
    return {name: field_of(MOVE, index) for index, name in enumerate(chain.params, 2)}


def step_as_record(chain: t.Chain, results: Range) -> Node:
    """The step as a roll that gives a MOVE. A move that stops leaves the state as it is."""

    def as_record(end: Node) -> Node:
        if isinstance(end, t.Stop):
            return record(ONE, end.result, *map(Var, chain.params))
        added, *following = end.children
        return record(ZERO, added if chain.fold else Const(blank_for(results)), *following)

    return map_ends(chain.step, as_record)


def step_from_record(chain: t.Chain, move: Node) -> Node:
    """The reverse of `step_as_record`."""

    def as_end(end: Node) -> Node:
        stops, gives, *following = end.children
        return t.Stop(gives) if stops == ONE else t.Go((gives if chain.fold else ZERO, *following))

    return map_ends(move, as_end)


class States:
    """The `explored` states have all their targets among themselves and the `frontier`. The entries come first."""

    def __init__(self, context: Context, chain: t.Chain, env: Env, entries: Sequence[State]) -> None:
        self.context, self.chain, self.entries = context, chain, entries
        inside = context.ranges.inside(chain, env)
        self.ranges = {name: inside[name] for name in chain.params}
        self.step_range = context.ranges.step(chain, env)
        self.step = step_as_record(chain, self.step_range.result)
        self.following = next_state(chain)
        self.explored: dict[State, None] = {}
        self.frontier = list(dict.fromkeys(entries))
        self.waves = 0
        self.can_end = False  # some state explored so far can stop, or lose part of its chance
        # A recursive query cannot hold another, be written for other databases, or stop at a --depth.
        settings, rolls = context.settings, [part for part in t.walk(self.step) if part.ROLLS]
        open_loop = any(roll.free and isinstance(roll, t.Call | t.Loop) for roll in rolls)
        self._looks_ahead = not (settings.portable or settings.depth or open_loop)
        # Inside that query, a roll that depends on the state or may fail is planned only for the cases met so far.
        loops = any(isinstance(part, t.Each) and part.random for part in t.walk(self.step))
        self._sees_all = not (loops or any(roll.free or roll.fallible for roll in rolls))

    @property
    def numbered(self) -> list[State]:
        """A state's number is its place in this list."""
        return [*self.explored, *self.frontier]

    @property
    def is_narrow(self) -> bool:
        """A chain that spreads passes the limit on states before that on depth, which is costly to measure."""
        return len(self.frontier) <= _NARROW

    @property
    def most(self) -> int:
        return int(self.context.limits.recursion * _STATES_A_LEVEL)

    def table(self, states: Sequence[State], number: Name | None = None, ways: Sequence[int] | None = None) -> Table:
        values: dict[Name, Sequence[Value]] = {
            name: list(map(itemgetter(index), states)) for index, name in enumerate(self.chain.params)
        }
        values |= {number: range(len(states))} if number else {}
        shapes = {name: shape_for(known) for name, known in self.ranges.items()}
        table = self.context.relations.constants(
            values, ways, Caption("states", "The states that the chain reaches."), shapes=shapes
        )
        return Table(
            table.step,
            {name: own._replace(range=self.ranges.get(name, own.range)) for name, own in table.fields.items()},
        )

    def stepped(self, states: Table, keep: Names = NO_NAMES, conditional: bool = False) -> Flow:
        return self.context.bind(Flow((states,), conditional=conditional), MOVE.name, self.step, keep)

    def widen(self) -> None:
        """Explore the frontier, and as many states beyond it as one recursive query finds.

        Any states that the query misses turn up in the next frontier.
        """
        self.waves += 1
        if self._looks_ahead:
            try:
                growth = _NARROW_GROWTH if self.is_narrow else _WIDE_GROWTH
                wanted = min(growth * len(self.explored), self.most) + len(self.frontier) + _FIRST_WAVE
                return self._explore_ahead(wanted)
            except DiceError:  # an error far out, such as an overflow, may never be needed
                self.context.executor.session.check_time()
                self._looks_ahead = False
        self._explore(self.frontier)

    def _explore_ahead(self, wanted: int) -> None:
        ahead = self._beyond_frontier(wanted)
        if self._sees_all and len(ahead) < wanted:  # the query ran out of states, so there are no more
            self.explored |= dict.fromkeys([*self.frontier, *ahead])
            self.frontier = []
        else:
            self._explore([*self.frontier, *ahead])

    def _explore(self, states: Sequence[State]) -> None:
        new = [state for state in dict.fromkeys(states) if state not in self.explored]
        computed: dict[Name, Node] = {Symbol("stops"): STOPS, **self.following}
        targets = self.context.relations.select(
            self.stepped(self.table(new)), computed, (), Caption("targets", "Where these states lead.")
        )
        rows = self.context.executor.distinct(targets)
        self.explored |= dict.fromkeys(new)
        self.frontier = [row[1:] for row in rows if not row[0] and row[1:] not in self.explored]
        self.can_end |= targets.step.lossy or any(row[0] for row in rows)

    def _beyond_frontier(self, most: int) -> list[State]:
        relations, start = self.context.relations, self.table(self.frontier)

        def advance(states: Table) -> Table:
            going_on = self.stepped(states, conditional=True).where(negated(STOPS))
            return relations.select(
                going_on, self.following, (), Caption("next_states", "The states that follow."), like=start.fields
            )

        ahead = relations.iterate(
            start, advance, Caption("ahead", "The states that these lead to."), 1, Size(1, most), distinct=True
        )
        return self.context.executor.distinct(ahead, most)
