"""Tail recursion: a table of states stepped forward, for as many rounds as it takes."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

from dicesql.core import tree as t
from dicesql.core.errors import DiceError, LimitError
from dicesql.core.operators import identity, text_of
from dicesql.core.ranges import folded, hull, number, of_value
from dicesql.core.tree import ONE, ZERO, Const, If, Var, apply
from dicesql.engine.columns import INT
from dicesql.engine.steps import Step
from dicesql.engine.weights import DOUBLE
from dicesql.planner import contexts
from dicesql.planner.binomials import powers
from dicesql.planner.loops import LOOP, Endless
from dicesql.planner.recursion import graph
from dicesql.planner.recursion.elimination import solved
from dicesql.planner.recursion.states import State, States
from dicesql.planner.tables import Flow, Table, over
from dicesql.rewrite.algebra import accumulator, combine

if TYPE_CHECKING:
    from dicesql.planner.planner import Names, Planner

_STATES_A_LEVEL = 30  # the recursion limit bounds the depth, and this many times it the states
_CYCLIC_STATES = 4_000  # beyond this, a recursion with cycles is cut at the tolerance and not solved outright
_TURNS = 400  # of exploring, before a recursion that has all but died out is taken to be endless
ONLY_CALLS_ITSELF = "this recursion can never stop: it only calls itself, with ever new arguments"
_ROUND, _STATE, _SO_FAR = Var("%round"), Var("%state"), Var("%so_far")


class Pilot(NamedTuple):
    rounds: int
    unexplored: float  # the chance of having left the states explored so far
    floor: Any  # no roll still on its way can end below this


class Chain:
    def __init__(self, planner: Planner, states: States, node: t.Call, entries: list[State]) -> None:
        self.planner, self.states, self.node, self.entries = planner, states, node, entries
        self.limits = planner.session.limits
        self.fold = states.form.fold or t.ADD
        self._turns = 0
        if unknown := [state for state in entries if state not in states.moves]:
            states.explore(unknown)
        self._survey()

    def _survey(self) -> None:
        edges = self.states.edges()
        self.depths = graph.distances(edges, self.entries)
        self.edges = {state: edges[state] for state in self.depths if state in edges}
        self.frontier = [state for state in self.depths if state not in edges]
        self.numbers = {state: number for number, state in enumerate([*self.edges, *self.frontier])}

    def _extend(self) -> None:
        self._turns += 1
        results = self._has_results()
        if self._exhausted() > (2 if results else 1):
            message = f"this recursion is still going after {max(self.depths.values()):,} calls in a row"
            raise self._too_deep(message + ("" if results else ", and no call has given a result"))
        if self.planner.settings.depth is None:
            self.states.explore_ahead(self.frontier, 3 * len(self.edges) + len(self.frontier) + 400)
        else:
            self.states.explore(self.frontier)
        self._survey()

    def _has_results(self) -> bool:
        return any(self.states.moves[state].results for state in self.edges)

    def _too_deep(self, message: str) -> LimitError:
        return self.limits.exceeded("recursion", message, self.node.span, "make sure that it stops, or set --depth")

    def _exhausted(self) -> float:
        """The share of the recursion limit that is used."""
        return max(max(self.depths.values()), len(self.depths) / _STATES_A_LEVEL) / self.limits.recursion

    def _surely_or_seemingly_endless(self) -> bool:
        steering = self.states.form.steering()
        course: dict[State, set[State]] = {}
        for state, targets in self.edges.items():
            source, *others = ((s[0], *[s[index + 1] for index in steering]) for s in (state, *targets))
            course.setdefault(source, set()).update(others)
        repeats = graph.levels(course) is None
        if not (self._has_results() or self.states.lossy) and set().union(*course.values()) <= course.keys():
            raise self._too_deep(ONLY_CALLS_ITSELF)
        # An argument that only counts the rounds makes new states for ever, but one that keeps the best few does not.
        counts = (
            len(steering) < len(self.states.form.params) and self._turns and not self.node.function.startswith(LOOP)
        )
        if repeats and (counts or len(self.edges) > _CYCLIC_STATES):
            return True
        if not self._has_results():
            return False
        return self._exhausted() > 1 or self._turns > _TURNS * self.limits.recursion / 10_000

    def bind(self, flow: Flow, name: str, args: list[str], keep: Names) -> Flow:
        depth = self.planner.settings.depth
        try:
            while self.frontier and (
                min(map(self.depths.__getitem__, self.frontier)) < depth
                if depth
                else not self._surely_or_seemingly_endless()
            ):
                self._extend()
        except LimitError:
            self.planner.session.check_time()
            if depth or not self._has_results():
                raise
            pilot = self._pilot(self.planner.settings.tolerance)
            if pilot.unexplored > self.planner.settings.tolerance or pilot.rounds >= self.limits.recursion:
                raise
        self._check_that_it_stops()
        level = None if self.frontier else graph.levels(self.edges)
        adds = self.states.form.fold is not None
        if level is not None and (depth is None or max(level.values()) < depth):
            return self._stepped(flow, name, args, keep, max(level.values()) + 1, None if adds else level, None)
        if depth:
            return self._stepped(flow, name, args, keep, depth, None, "drop")
        if not (self.frontier or adds or self.states.lossy) and (table := solved(self, args)):
            return contexts.joined(flow, name, table, args, len(self.entries))
        if self.node.cap is not None:
            return self._stepped(flow, name, args, keep, self._rounds_to_reach(self.node.cap), None, "cap")
        pilot = self._covering(self.planner.chance or self.planner.settings.tolerance / 4)
        if self.planner.chance is None:
            raise Endless(math.ceil(pilot.floor) if math.isfinite(pilot.floor) else 0)
        return self._stepped(flow, name, args, keep, pilot.rounds, None, "drop")

    def _check_that_it_stops(self) -> None:
        moves = self.states.moves
        leaks = [s for s in self.edges if sum(moves[s].onward.values()) < moves[s].total]
        stopping = graph.distances(graph.reversed_edges(self.edges), [*leaks, *self.frontier])
        for state in self.edges:
            if state not in stopping:
                function = self.states.form.functions[int(str(state[0])) - 1]
                shown = ", ".join(map(text_of, state[1 : 1 + len(self.planner.rewriter.functions[function].params)]))
                raise DiceError(
                    f"this recursion can never stop once it calls {function.split('|')[0]}({shown})", self.node.span
                )

    def _covering(self, chance: float) -> Pilot:
        while (pilot := self._pilot(chance / 2)).unexplored > chance / 2:
            self._extend()
        if pilot.rounds >= self.limits.recursion:
            raise self._too_deep(f"this recursion is not all but over after {pilot.rounds:,} calls in a row")
        return pilot

    def _rounds_to_reach(self, cap: int) -> int:
        chance = self.planner.settings.tolerance / 4
        pilot = self._covering(chance)
        while pilot.floor < cap:
            chance *= max(chance, 1e-40) if pilot.floor < cap / 2 else 1e-4
            deeper = self._covering(chance) if chance > 1e-300 else pilot
            if deeper.floor <= pilot.floor and (deeper.rounds > pilot.rounds + len(self.edges) or chance < 1e-100):
                raise Endless
            pilot = deeper
        if self.states.lossy:
            raise Endless
        return pilot.rounds

    def _onward(self, held: list[State]) -> list[tuple[int, int, Any, int, int]]:
        """(state, target, added, ways, total) of every move, and of staying put in the `held` states."""
        moves, numbers = self.states.moves, self.numbers
        rows = [(s, *move, ways, moves[s].total) for s in self.edges for move, ways in moves[s].onward.items()]
        rows += [(state, state, identity(self.fold), 1, 1) for state in held]
        return [(numbers[state], numbers[target], added, ways, total) for state, target, added, ways, total in rows]

    def _pilot(self, chance: float) -> Pilot:
        relations, form = self.planner.relations, self.states.form
        state, target, added, ways, per = zip(*self._onward(self.frontier), (-1, -1, 0, 1, 1), strict=True)
        moves = {"state": state, "target": target, "added": added if self.fold == t.ADD else [0] * len(added)}
        entries = [self.numbers[entry] for entry in self.entries]
        params = {  # the weightless state -1 makes sure that the last round has a row
            "start": relations.constants({"state": [*entries, -1]}, [*[1] * len(entries), 0], "entries", "").step,
            "moves": relations.constants(moves, ways, "moves", "", per=per).step,
            "known": len(self.edges),
            "chance": chance,
            "rounds": int(self.limits.recursion),
        }
        step = Step(
            "pilot", "pilot", "", ["round", "state", "least_added"], 1, len(self.numbers), params, span=self.node.span
        )
        (rounds, *_), *rows = self.planner.reader.fetch(step, DOUBLE)
        by_number, floors = list(self.numbers), []
        for index, function in enumerate(form.functions, 1):
            if own := [(by_number[number], least) for _, number, least, _ in rows if by_number[number][0] == index]:
                args = [
                    hull(of_value(s[i + 1]) for s, _ in own)
                    for i in range(len(self.planner.rewriter.functions[function].params))
                ]
                floors.append(min(least for _, least in own) + self.planner.ranges.called(function, tuple(args)).lo)
        return Pilot(
            rounds, sum(p for _, number, _, p in rows if number >= len(self.edges)), min(floors, default=math.inf)
        )

    def _stepped(
        self,
        flow: Flow,
        name: str,
        args: list[str],
        keep: Names,
        rounds: int,
        level: dict[State, int] | None,
        rest: str | None,
    ) -> Flow:
        """With `level`, a state waits until every way into it has arrived. What is left at the end is `rest`."""
        planner, relations, fold, moves = self.planner, self.planner.relations, self.fold, self.states.moves
        whole = math.lcm(*{moves[state].total for state in self.edges})
        onward = self._onward(list(self.edges) if level else self.frontier if rest == "cap" else [])
        ends = [
            (self.numbers[s], v, n * (whole // moves[s].total)) for s in self.edges for v, n in moves[s].results.items()
        ]
        gains = len({added for _, _, added, _, _ in onward})
        rows = len(self.edges) * (1 + (gains - 1) * rounds // 4) // (min(rounds, 8) if rest is None else 2) + 1
        planner.reader.afford(len(onward) * (50 + rounds / 8), rounds * math.log2(whole), self.node.span)
        due = [level[state] if level else 0 for state in self.numbers]

        def table(names: list[str], rows: list[Any], label: str, note: str) -> Table:
            *columns, ways = zip(*rows, strict=True) if rows else [()] * (len(names) + 1)
            values = {
                **dict(zip(names, columns, strict=True)),
                **({"%due": [due[s] for s in columns[0]]} if level else {}),
            }
            stages: Any = {"stages": self.states.stages, "lossy": self.states.lossy}
            return relations.constants(values, ways, label, note, per=[whole] * len(ways), **stages)

        scaled = [(s, target, added, ways * (whole // total)) for s, target, added, ways, total in onward]
        steps = table(
            ["%from", "%target", "%added"], scaled, "moves", f"The ways, of {whole}, from each call to the next."
        )
        results = table(["%from", "%result"], ends, "results", f"The ways, of {whole}, for a call to give its result.")
        theirs = {arg: f"%entry{index}" for index, arg in enumerate(args)}
        entry = {"%first": [self.numbers[state] for state in self.entries]}
        entry |= {theirs[arg]: [state[index + 1] for state in self.entries] for index, arg in enumerate(args)}  # type: ignore[misc]
        firsts = relations.constants(entry, [1] * len(self.entries), "entries", "The number of each first call.")
        shapes = {_SO_FAR.name: accumulator(fold, steps.fields["%added"].shape), _STATE.name: INT}
        first = {_ROUND.name: ZERO, _STATE.name: Var("%first"), _SO_FAR.name: Const(identity(fold))}
        start = relations.select(
            flow.join(firsts, theirs, len(self.entries)), first, keep, "start", "The first calls.", shapes
        )
        on_time = apply("=", _ROUND, Var("%due"))

        def advance(state: Table) -> Table:
            joined = (
                over(state)
                .join(steps, {_STATE.name: "%from"}, len(self.edges))
                .where(apply("<", _ROUND, Const(rounds)))
            )
            if level:
                joined = joined.where(
                    If(apply("=", Var("%from"), Var("%target")), apply("<", _ROUND, Var("%due")), on_time)
                )
            so_far = combine(fold, [_SO_FAR, Var("%added")])
            following = {_ROUND.name: apply("add", _ROUND, ONE), _STATE.name: Var("%target"), _SO_FAR.name: so_far}
            return relations.select(joined, following, keep, "calling", "One call further.", shapes)

        total = start.step.total * whole**rounds
        ranges = {_ROUND.name: number(0, rounds), _STATE.name: number(0, len(self.numbers))}
        ranges[_SO_FAR.name] = folded(fold, number(0, rounds), steps.fields["%added"].range)
        rows = int(
            min(rows * start.step.rows // len(self.entries) + 1, self.limits.work / total.bit_length() / rounds / 4 + 1)
        )
        note = "Where the recursion stands after each number of calls."
        walk = relations.iterate(start, advance, ranges, "calling", note, rounds, rows, total * whole)
        factors = powers(whole, rounds - 1)[::-1]
        note = "Results that come sooner are scaled to the total of the last."
        scales = relations.constants({"%rounds": range(rounds)}, factors, "scales", note, per=factors)
        ended = (
            over(walk)
            .join(results, {_STATE.name: "%from"}, len(self.edges))
            .join(scales, {_ROUND.name: "%rounds"}, rounds)
        )
        value = combine(fold, [_SO_FAR, Var("%result")]) if self.states.form.fold else Var("%result")
        step: dict[str, Any] = {
            "total": total,
            "lossy": rest == "drop",
            "strategy": "recursion",
            "span": self.node.span,
        }
        result = relations.select(
            ended.where(on_time) if level else ended, {name: value}, keep, "returned", "The results.", **step
        )
        if rest == "cap":
            assert self.node.cap is not None
            note = f"What is still on its way ends at {self.node.cap} or more, and is counted as {self.node.cap}."
            going = over(walk).where(apply("=", _ROUND, Const(rounds)))
            beyond = relations.select(going, {name: Const(self.node.cap)}, keep, "beyond", note, total=total)
            result = relations.branches([result, beyond], "all_results", "Both together.")
        return flow.then(result)
