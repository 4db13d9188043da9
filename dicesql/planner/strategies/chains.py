"""Markov chains: tail recursion, and loops that keep only a few dice."""

from __future__ import annotations

import math
from collections.abc import Mapping

from dicesql.core import tree as t
from dicesql.engine.steps import Caption
from dicesql.planner.chains.moves import END
from dicesql.planner.chains.reach import reach_of
from dicesql.planner.chains.routes import Merge, Routes
from dicesql.planner.chains.walking import Walk, depths_of
from dicesql.planner.context import Endless
from dicesql.planner.cost import Cost
from dicesql.planner.strategy import Strategy
from dicesql.planner.tables import Flow, Table


class MarkovChain(Strategy):
    name = "Markov chain"
    reason = "Each call ends in the next, so the arguments are the states of a Markov chain."
    nodes = (t.Chain,)

    def applies(self) -> bool:
        return True

    def cost(self) -> Cost:
        return Cost(steps=50)

    def build(self) -> Flow:
        task = self.task
        if not task.cases:
            return task.flow.join(self.relations.nothing().called(task.name))
        self.reach, self.start = reach_of(task)
        depth = self.context.settings.depth
        table = self._to_depth(depth) if depth else self._to_the_end() or self._for_ever()
        return task.flow.then(table)

    def _walk(self, routes: Routes, rounds: int, depths: Mapping[int, int] | None = None) -> Walk:
        return Walk(self.context, self.reach.moves, routes, self.start, max(rounds, 1), depths)

    def _to_depth(self, depth: int) -> Table:
        reach, routes = self.reach, self.reach.routes(Merge.NONE)
        assert routes is not None
        if not reach.states.frontier and not any(map(reach.cycles.on_a_cycle, reach.cycles.links)):
            rounds = max(depths_of(routes, reach.cycles, reach.entries).values())
            if rounds <= depth:
                return self._walk(routes, rounds).ended(self.task.name)
        return self._walk(routes, depth).ended(self.task.name, lossy=True)

    def _to_the_end(self) -> Table | None:
        """With finitely many states, and no cycle that adds to the result, there is an answer with no tail."""
        reach, settings = self.reach, self.context.settings
        if reach.states.frontier or reach.cycles.adding:
            return None
        if routes := reach.routes(Merge.COMPONENTS):
            depths = depths_of(routes, reach.cycles, reach.entries)
        elif reach.moves.fold is None and (routes := reach.routes(Merge.ALL)):
            depths = {END: 1}
        else:
            return None
        # Rolls that have added different amounts would not merge, so they gain nothing by waiting.
        waits = reach.moves.fold is None and not settings.portable
        table = self._walk(routes, max(depths.values()), depths if waits else None).ended(self.task.name)
        if routes.solves_cycles and not (settings.approximate or table.step.lossy or table.step.inside):
            return self.relations.in_lowest_terms(table, "solved")  # its total was only a bound
        return table

    def _for_ever(self) -> Table:
        """Follow the chain until what is left is sure to reach the cap, or may be dropped."""
        reach = self.reach
        chain = self.task.node
        name = self.task.name
        chance = self.context.chance
        assert isinstance(chain, t.Chain)
        if chain.cap is not None:
            rounds = reach.rounds_to_reach(chain.cap)
            walk = self._walk(reach.routes_for_ever(), rounds)
            return self.relations.branches(
                [walk.ended(name), walk.unfinished(name, chain.cap)], Caption("all_results", "Both together.")
            )
        pilot = reach.covering(chance or self.context.settings.tolerance / 4)
        if chance is None:
            raise Endless(math.ceil(pilot.floor) if math.isfinite(pilot.floor) else 0)
        return self._walk(reach.routes_for_ever(), pilot.rounds).ended(name, lossy=True)
