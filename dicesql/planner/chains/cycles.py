"""Find the cycles of a chain without reading all its moves.

Most chains have coordinates that only fall, such as hit points, or only rise. A move that changes one of those can
never be undone, so only the *level* moves, which change none, can lie on a cycle. They are few, and only they are read
back.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from operator import add, sub
from typing import NamedTuple

from dicesql.core.building import apply
from dicesql.core.operators import Op
from dicesql.core.tree import ZERO, Const, Var
from dicesql.engine.steps import Caption
from dicesql.planner.chains import graph
from dicesql.planner.chains.moves import Moves
from dicesql.planner.context import Context
from dicesql.planner.tables import over


class Link(NamedTuple):
    """A level move."""

    source: int
    target: int
    quiet: bool  # it adds nothing to the result
    ways: int


class Cycles:
    def __init__(self, context: Context, moves: Moves, use_trends: bool = True) -> None:
        self.context, self.moves = context, moves
        self.directions = self._directions() if use_trends else {}
        self.links = self._level_moves()
        self.components = _components(self.links)
        self._component_of = {state: index for index, members in enumerate(self.components) for state in members}

    def _directions(self) -> dict[int, int]:
        """For each coordinate that only goes one way, 1 if that is up and -1 if it is down."""
        trends = self.moves.trends
        if not trends:
            return {}
        table = self.context.relations.distinct(
            self.moves.table, {name: Var(name) for name in trends}, Caption("trends", "How do moves change the state?")
        )
        signs = [set(column) for column in zip(*self.context.executor.distinct(table), strict=True)]
        return {index: -1 if -1 in own else 1 for index, own in enumerate(signs) if not {-1, 1} <= own}

    def _level_moves(self) -> list[Link]:
        moves = self.moves
        level = [apply(Op.EQ, Var(moves.trends[index]), ZERO) for index in self.directions]
        explored = apply(Op.GE, Var("target"), ZERO), apply(Op.LT, Var("target"), Const(len(moves.totals)))
        flow = over(moves.table).where(*explored, *level)
        caption = Caption("level_moves", "The moves that may lie on a cycle.")
        table = self.context.relations.select(flow, {"quiet": moves.quiet}, {"source", "target"}, caption, grouped=True)
        values, ways, _ = self.context.executor.exact_rows(table)
        return list(map(Link._make, zip(*values, ways, strict=True)))

    def on_a_cycle(self, link: Link) -> bool:
        return self._component_of[link.source] == self._component_of[link.target]

    @property
    def adding(self) -> bool:
        """Whether some cycle adds to the result. Then it cannot be solved, but only followed round after round."""
        return any(not link.quiet and self.on_a_cycle(link) for link in self.links)

    def trap(self) -> int | None:
        """A state from which the chain can never end: one of a component that no move leaves."""
        inside: Counter[int] = Counter()
        for link in filter(self.on_a_cycle, self.links):
            inside[link.source] += link.ways
        held = {state for state, ways in inside.items() if ways == self.moves.totals[state]}
        closed = filter(held.issuperset, self.components)
        return min(map(min, closed), default=None)

    def quiet_components(self) -> list[list[int]]:
        """The sets of states that can lead back to each other while adding nothing."""
        return _components([link for link in self.links if link.quiet]) if self.adding else self.components

    def turns(self) -> list[int]:
        """For each state, a number that never falls along a move, and rises unless the move lies on a cycle."""
        onward = [link for link in self.links if not self.on_a_cycle(link)]
        depth = [0] * len(self.components)
        for link in sorted(onward, key=lambda link: self._component_of[link.source]):
            source, target = self._component_of[link.source], self._component_of[link.target]
            depth[target] = max(depth[target], depth[source] + 1)
        progress = [0] * len(self.moves.totals)
        for index, sign in self.directions.items():
            progress = list(map(add if sign > 0 else sub, progress, self.moves.coordinates[index]))
        keys = [own * (len(depth) + 1) for own in progress]  # so that the depth only breaks ties
        for state, component in self._component_of.items():
            keys[state] += depth[component]
        ranks = {key: rank for rank, key in enumerate(sorted(set(keys)))}
        return [ranks[key] for key in keys]


def _components(links: Iterable[Link]) -> list[list[int]]:
    edges: dict[int, list[int]] = {}
    for link in links:
        edges.setdefault(link.source, []).append(link.target)
    return [sorted(members) for members in graph.components(edges)]
