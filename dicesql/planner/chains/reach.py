"""How far to explore a chain, and for how many rounds to follow one that has no end."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from dicesql.core import tree as t
from dicesql.core.building import negated, record, whole_constant
from dicesql.core.errors import LimitError
from dicesql.core.folds import ADD, MAX
from dicesql.core.intervals import INF, Env, Range, adding_fold, capped_sum, hull, number, of_value
from dicesql.core.names import Name, Symbol, fresh
from dicesql.core.node import Node
from dicesql.core.shapes import Shape
from dicesql.core.tree import ZERO, Const, Var
from dicesql.core.values import Value
from dicesql.engine.steps import Caption, Step
from dicesql.engine.weights import DOUBLE
from dicesql.planner.chains import graph
from dicesql.planner.chains.cycles import Cycles
from dicesql.planner.chains.endings import (
    Direction,
    check_drift,
    check_frontier,
    never_ends,
    not_all_but_over,
    only_goes_on,
    open_directions,
    still_going,
)
from dicesql.planner.chains.moves import END, Moves, moves_of
from dicesql.planner.chains.routes import Merge, Routes, routes_of
from dicesql.planner.chains.states import STOPS, State, States, step_as_record, step_from_record
from dicesql.planner.chains.walking import Start, first_states
from dicesql.planner.context import Context, Endless, Made
from dicesql.planner.relations import Size
from dicesql.planner.scope import whole_numbers
from dicesql.planner.strategy import Task
from dicesql.planner.tables import VALUE, Field
from dicesql.rewrite.caps import without_endless_parts
from dicesql.rewrite.phases import in_phases
from dicesql.rewrite.steps import steering

_HIGHEST_CAP = 200  # inside a round. Beyond it, dropping the rarest throws gives far shorter weights.
_WALKED, _RUNAWAY = 500, 1e-3  # a walk that goes past so many states with this chance will not come to 1e-12
_WAVES = 25  # a chain is taken for endless after (the recursion limit / _WAVES) waves, as each is a query or two


class Pilot(NamedTuple):
    """What following a chain in floating point has shown."""

    rounds: int
    unexplored: float  # the chance of having left the states explored so far
    floor: Any  # no roll still on its way can end below this
    likeliest: int  # of the unexplored states that were reached, if any were


class Reach:
    """Keeps the moves, cycles and routes in step with the states that have been explored."""

    def __init__(self, states: States) -> None:
        self.states, self.context, self.limits = states, states.context, states.context.limits
        self.entries = len(set(states.entries))
        self._derived: dict[Any, Any] = {}

    def _of_this_wave(self, key: Any, make: Callable[[], Made]) -> Made:
        if key not in self._derived:
            self._derived[key] = make()
        found: Made = self._derived[key]
        return found

    @property
    def moves(self) -> Moves:
        return self._of_this_wave(Moves, lambda: moves_of(self.states))

    @property
    def cycles(self) -> Cycles:
        return self._of_this_wave(Cycles, lambda: Cycles(self.context, self.moves))

    def routes(self, merge: Merge) -> Routes | None:
        def make() -> Routes | None:
            cycles = Cycles(self.context, self.moves, use_trends=False) if merge is Merge.ALL else self.cycles
            return routes_of(self.context, cycles, merge, self.entries, len(self.states.frontier))

        return self._of_this_wave(merge, make)

    def routes_for_ever(self) -> Routes:
        """For a walk that has no last round. Cycles are solved where the chain is known in full."""
        routes = (None if self.states.frontier else self.routes(Merge.COMPONENTS)) or self.routes(Merge.REPEATS)
        assert routes is not None  # single states are always solved
        return routes

    def widen(self) -> None:
        # A chain that can end is taken for endless at the limit. It may go as far again, to make its tail small enough.
        if self._limit_used() > (2 if self.states.can_end else 1):
            raise still_going(self.states, self._distance() if self.states.is_narrow else None)
        self.states.widen()
        if not self.context.settings.depth:
            check_frontier(self.states)
        self._derived = {}

    def explore(self) -> None:
        """To the end, unless the chain is sure to have none, or is past the limit with next to nothing left."""
        depth = self.context.settings.depth
        try:
            while self.states.frontier and (self.states.waves < depth if depth else not self._seems_endless()):
                self.widen()
        except LimitError:
            self.context.executor.session.check_time()
            tolerance = self.context.settings.tolerance
            if depth or not self.states.can_end or not self._is_covered(self._pilot(tolerance), tolerance):
                raise
        if (trap := self.cycles.trap()) is not None:
            raise never_ends(self.states, self.states.numbered[trap])

    def _is_covered(self, pilot: Pilot, chance: float) -> bool:
        return pilot.unexplored <= chance and pilot.rounds < self.limits.recursion

    def _limit_used(self) -> float:
        """As a share of the recursion limit. No state is further away than there are states."""
        explored = len(self.states.explored)
        depth = self._distance() if explored > self.limits.recursion and self.states.is_narrow else 0
        return max(depth / self.limits.recursion, explored / self.states.most)

    def _distance(self) -> int:
        def measured() -> int:
            relations = self.context.relations
            params = {"moves": self.moves.table, "start": first_states(relations, self.entries)}
            table = relations.table(
                "chains/distance",
                Caption("distance", "The furthest state."),
                whole_numbers({"distance": number(0, INF)}),
                Size(1, 1),
                params,
            )
            return whole_constant(Const(self.context.executor.distinct(table)[0][0]))

        return self._of_this_wave(Reach._distance, measured)

    def _seems_endless(self) -> bool:
        """Whether to stop looking for the last state. A wrong yes costs a tail, but never a wrong number."""
        states = self.states
        if not states.waves:
            return False
        if self._only_carries_on():
            return True
        if not states.can_end:
            return False
        if self.states.is_narrow and len(states.explored) > _WALKED and (ways_out := open_directions(states)):
            return self._has_left_little(ways_out)
        return self._is_past_the_limit() or self._has_wandered_far_enough()

    def _only_carries_on(self) -> bool:
        """The parameters that steer go in a circle while another grows, as in `if d2=1 then n else call f(2*n)`."""
        states, steers = self.states, steering(self.states.chain)
        courses = {_course(state, steers) for state in states.explored}
        if any(_course(state, steers) not in courses for state in states.frontier):
            return False
        if not states.can_end:
            raise only_goes_on(states)
        return any(known.cardinality() == INF for known in states.ranges.values()) and self._repeats(steers)

    def _has_left_little(self, ways_out: Sequence[Direction]) -> bool:
        """A game whose number can go on for ever in some direction. If much of its chance does, it is refused."""
        tolerance = self.context.settings.tolerance
        pilot = self._pilot(tolerance)
        if pilot.unexplored > max(_RUNAWAY, tolerance):
            check_drift(self.states, ways_out, self.states.numbered[pilot.likeliest], pilot.unexplored)
        return self._is_covered(pilot, tolerance) or self._is_past_the_limit()

    def _is_past_the_limit(self) -> bool:
        return self._limit_used() > 1 or self.states.waves > self.limits.recursion / _WAVES

    def _has_wandered_far_enough(self) -> bool:
        """A random walk with no barrier on one side, whose unexplored states are already negligible."""
        large, tolerance = len(self.states.explored) > self.limits.recursion / 2, self.context.settings.tolerance
        return large and self._has_cycles_that_spread() and self._is_covered(self._pilot(tolerance), tolerance)

    def _has_cycles_that_spread(self) -> bool:
        """Whether some coordinate goes both up and down without bound, as a random walk's does."""
        integers = [known for known in self.states.ranges.values() if known.integer]
        return any(known.lo == -INF and known.hi == INF for known in integers) and any(
            map(self.cycles.on_a_cycle, self.cycles.links)
        )

    def _repeats(self, steers: Sequence[int]) -> bool:
        """Whether the parameters that steer can come back to where they were."""
        states, params = self.states, [self.states.chain.params[index] for index in steers]
        flow = states.stepped(states.table(list(states.explored)), frozenset(params)).where(negated(STOPS))
        ends: dict[Name, Node] = {
            "source": record(ZERO, *map(Var, params)),
            "target": record(ZERO, *[states.following[name] for name in params]),
        }
        edges: dict[Value, list[Value]] = {}
        for source, target in self.context.executor.distinct(
            self.context.relations.select(flow, ends, (), Caption("courses", "Where the chain can go."))
        ):
            edges.setdefault(source, []).append(target)
        return graph.has_cycle(edges)

    def covering(self, chance: float) -> Pilot:
        """Explore until no more than `chance` is lost, half of it to unexplored states and half to the last round."""
        while (pilot := self._pilot(chance / 2)).unexplored > chance / 2:
            self.widen()
        if pilot.rounds >= self.limits.recursion:
            raise not_all_but_over(self.states, pilot.rounds)
        return pilot

    def rounds_to_reach(self, capped: Value) -> int:
        """After which every roll that is still on its way must end at `capped` or more."""
        if self.moves.table.step.lossy or self.moves.fold not in (None, MAX, adding_fold(of_value(capped))):
            raise Endless
        cap = _least(of_value(capped))
        chance = self.context.settings.tolerance / 4
        pilot = self.covering(chance)
        while pilot.floor < cap:
            chance *= max(chance, 1e-40) if pilot.floor < cap / 2 else 1e-4
            deeper = self.covering(chance) if chance > 1e-300 else pilot
            stuck = deeper.rounds > pilot.rounds + len(self.states.explored) or chance < 1e-100
            if deeper.floor <= pilot.floor and stuck:  # a cycle adds nothing, so low results can come however late
                raise Endless
            pilot = deeper
        return pilot.rounds

    def _pilot(self, chance: float) -> Pilot:
        relations = self.context.relations
        routes = self.routes_for_ever()
        explored = len(self.states.explored)
        params = {
            "start": first_states(relations, self.entries).step,
            "hops": routes.hops(relations).step,
            "added": self._added_by(routes.moves.fields["value"]),
            "explored": explored,
            "chance": chance,
            "rounds": int(self.limits.recursion),
        }
        caption = Caption("pilot", "Follow the chain in floating point.", self.states.chain.span)
        (rounds, states, least_added), chances = self.context.executor.fetch(
            Step("chains/pilot", caption, ["round", "state", "least_added"], params, 1, explored + 1), DOUBLE
        )
        going = [(state, least) for state, least in zip(states, least_added, strict=True) if state != END]
        left = {state: chance for state, chance in zip(states, chances, strict=True) if state >= explored}
        return Pilot(rounds[0], sum(left.values()), self._floor(going), max(left, key=left.__getitem__, default=0))

    def _added_by(self, value: Field) -> str:
        """What a move adds to the sum that a cap applies to, as SQL."""
        fold = self.moves.fold
        if fold and fold.parts:
            return f"m.{value.columns[fold.parts.index(ADD)]}"
        return "m.value" if fold == ADD and value.shape is Shape.INT else "0"

    def _floor(self, going: Sequence[tuple[int, int]]) -> Any:
        """The least added so far, and the least that can still come from any of these states."""
        if not going:
            return INF
        chain, numbered = self.states.chain, self.states.numbered
        env = {
            name: hull(of_value(numbered[state][index]) for state, _ in going)
            for index, name in enumerate(chain.params)
        }
        onward: t.Chain = chain.but(args=(*map(Var, chain.params), chain.step))
        return min(least for _, least in going) + _least(self.context.ranges.of(onward, env))


def _least(known: Range) -> Any:
    """Of a result, or of the field of it that a cap applies to."""
    fold = adding_fold(known)
    return (capped_sum(fold, known) if fold else known).lo


def _course(state: State, steers: Sequence[int]) -> State:
    return tuple(state[index] for index in steers)


def reach_of(task: Task) -> tuple[Reach, Start]:
    """The chain of a task, explored; and the task's flow, with the state at which each roll enters it."""
    context, chain = task.context, task.node
    assert isinstance(chain, t.Chain)
    entries = [task.values_of(chain.start, case) for case in task.cases]
    key = Reach, chain.but(cap=None), tuple(entries), context.chance if chain.step.looping else None, context.frame
    reach = context.remembered(key, lambda: _explored(context, chain, task.flow.env, entries))
    state = fresh(Symbol("entry"), task.flow.env)
    numbers = {entry: index for index, entry in enumerate(dict.fromkeys(entries))}
    columns: dict[Name, Sequence[Value]] = {
        name: [case[index] for case in task.cases] for index, name in enumerate(task.reads)
    }
    table = context.relations.constants(
        {**columns, VALUE: [numbers[entry] for entry in entries]},
        None,
        Caption("entries", "The number of each first state."),
    )
    return reach, Start(replace(task, name=state).joined(table, len(entries)), state, task.keep, reach.entries)


def _with_loops_capped(context: Context, chain: t.Chain, env: Env) -> t.Chain:
    """The proof is about values, so it is made on the step as a roll that gives a MOVE."""
    if not chain.step.looping:
        return chain
    move = step_as_record(chain, context.ranges.step(chain, env).result)
    capped = without_endless_parts(move, context.ranges, context.ranges.inside(chain, env), _HIGHEST_CAP)
    return chain if capped == move else chain.with_child(-1, step_from_record(chain, capped))


def _explored(context: Context, chain: t.Chain, env: Env, entries: list[State]) -> Reach:
    """Phases double the states and only pay on a large chain, so they wait until a first wave has failed."""
    if not context.settings.depth:  # exploding damage is finite after all, if it cannot take off more than is left
        chain = _with_loops_capped(context, chain, env)
    reach = Reach(States(context, chain, env, entries))
    if not context.settings.depth:
        reach.widen()
        phased = (
            in_phases(chain, context.ranges) if reach.states.frontier or in_phases in context.settings.forced else None
        )
        if phased is not None:
            padding = (0,) * (len(phased.params) - len(chain.params))
            reach = Reach(States(context, phased, env, [(*entry, *padding) for entry in entries]))
    reach.explore()
    return reach
