"""The tables that one round of a chain joins: see pass_through and step in sql/chains/.

The states are put in blocks. A roll passes through a whole block in one round, by the solution of that block's
equations.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from fractions import Fraction
from operator import itemgetter
from typing import NamedTuple

from dicesql.core.building import apply, minus, negated
from dicesql.core.names import Name
from dicesql.core.operators import Op
from dicesql.core.tree import ONE, ZERO, If, Var
from dicesql.core.values import Value
from dicesql.engine.steps import Caption
from dicesql.planner.chains.cycles import Cycles, Link
from dicesql.planner.chains.elimination import Block, Solution, Visits, solved
from dicesql.planner.chains.moves import END, Moves
from dicesql.planner.chains.states import nothing_yet
from dicesql.planner.context import Context
from dicesql.planner.relations import Relations, Size
from dicesql.planner.scope import Fields
from dicesql.planner.tables import Table, over

_SMALL_BLOCK = 8  # states, up to which each is taken for an entry and an exit, to spare asking which are
_MOST_VISITS = 5_000  # pairs of an entry and an exit, each of which is a fraction to recover in Python


class Merge(Enum):
    """Which cycles are solved, and so take no rounds."""

    NONE = auto()  # for --depth, which counts every call
    REPEATS = auto()  # a state's moves to itself
    COMPONENTS = auto()
    ALL = auto()  # the whole chain is one block


@dataclass(frozen=True)
class Routes:
    moves: Table  # those that leave a block
    shares: Table
    whole: int  # every round is out of this
    visits: Fraction  # that a roll pays to the exits of one block, at most
    columns: Mapping[Name, Sequence[int]]  # state, exit and share_id
    blocks: list[int]  # of each state, by the number of its first
    solves_cycles: bool

    def table(self, relations: Relations) -> Table:
        caption = Caption("routes", "From each state to those from which it may leave its block.")
        return relations.constants(self.columns, None, caption)

    def hops(self, relations: Relations) -> Table:
        """The ways through a block and out of it, in one move."""
        fields: Fields = {name: self.moves.fields[name] for name in ("source", "target", "value")}
        size = Size(1, self.moves.step.rows * len(self.columns["exit"]) // len(self.blocks), peak=self.whole)
        params = {"routes": self.table(relations), "shares": self.shares, "moves": self.moves}
        return relations.table("chains/hops", Caption("hops", "Through a block, and out of it."), fields, size, params)


def routes_of(context: Context, cycles: Cycles, merge: Merge, entries: int, frontier: int = 0) -> Routes | None:
    """None if the blocks are too hard to solve.

    The first `entries` states are entered; the last `frontier` hold their rolls.
    """
    moves, explored, members = cycles.moves, len(cycles.moves.totals), _members(cycles, merge)
    first_of = {state: first for first, group in members.items() for state in group}
    block_of = [first_of.get(state, state) for state in range(explored + frontier)]
    inner = [
        link
        for link in cycles.links
        if link.quiet and block_of[link.source] == block_of[link.target] and merge is not Merge.NONE
    ]
    leaving = _leaving(context, moves, block_of) if inner else moves.table
    totals = moves.totals + [moves.totals[0] for _ in range(frontier)]
    blocks = _blocks(totals, block_of, members, inner, _ports(context, leaving, entries, members))
    kinds = list(dict.fromkeys(blocks.values()))
    pairs = sum(len(kind.entries) * len(kind.exits) for kind in kinds if kind.totals[1:])
    solution = (
        solved(context, kinds, moves.table.step.caption.span) if pairs <= _MOST_VISITS or merge is Merge.ALL else None
    )
    if solution is None:
        return None
    shares = _shares(context, solution, moves.out_of)
    visits = dict(zip(kinds, solution.visits, strict=True))
    columns = _route_columns(blocks, members, visits, shares.numbers)
    most = max(
        sum(abs(fraction) * kind.totals[exit] for (_, exit), fraction in own.items()) for kind, own in visits.items()
    )
    held = _with_frontier_held(context, leaving, moves, range(explored, explored + frontier))
    return Routes(held, shares.table, shares.whole, Fraction(most), columns, block_of, bool(members))


def _route_columns(
    blocks: Mapping[int, Block],
    members: Mapping[int, list[int]],
    visits: Mapping[Block, Visits],
    share_ids: Mapping[Fraction, int],
) -> dict[Name, Sequence[int]]:
    """Blocks of one kind have the same routes, so each route is written for all of them at once."""
    alike: dict[Block, list[list[int]]] = {kind: [] for kind in visits}
    for first, kind in blocks.items():
        alike[kind].append(members.get(first) or [first])
    entries, exits, shares = list[int](), list[int](), list[int]()
    for kind, groups in alike.items():
        for (entry, exit), fraction in visits[kind].items():
            entries += map(itemgetter(entry), groups)
            exits += map(itemgetter(exit), groups)
            shares += [share_ids[fraction]] * len(groups)
    return {"state": entries, "exit": exits, "share_id": shares}


def _members(cycles: Cycles, merge: Merge) -> dict[int, list[int]]:
    """The blocks of more than one state, by their first."""
    if merge is Merge.ALL:
        return {0: list(range(len(cycles.moves.totals)))}
    return {group[0]: group for group in cycles.quiet_components() if group[1:]} if merge is Merge.COMPONENTS else {}


class _Shares(NamedTuple):
    table: Table
    whole: int
    numbers: dict[Fraction, int]


def _shares(context: Context, solution: Solution, out_of: int) -> _Shares:
    """The different fractions of a solution, numbered, and as whole numbers over their common denominator."""
    fractions = dict.fromkeys(fraction for own in solution.visits for fraction in own.values())
    whole = math.lcm(*[fraction.denominator for fraction in fractions])
    ways = [int(fraction * whole) for fraction in fractions]
    per = [Fraction(whole, out_of) for _ in fractions]
    caption = Caption("shares", "The expected visits to a state, over its total, and times the total of one round.")
    table = context.relations.constants({"share_id": range(len(ways))}, ways, caption, per=per, stages=solution.stages)
    return _Shares(table, whole, {fraction: index for index, fraction in enumerate(fractions)})


def _leaving(context: Context, moves: Moves, block_of: Sequence[int]) -> Table:
    relations = context.relations
    caption = Caption("leaving", "The moves that leave a block, or add to the result.")
    flow, inside = over(moves.table), apply(Op.EQ, Var("source"), Var("target"))
    if any(block != state for state, block in enumerate(block_of)):
        blocks = relations.constants(
            {"state": [END, *range(len(block_of))], "block": [END, *block_of]},
            None,
            Caption("blocks", "The block of each state."),
        )
        for end in ("source", "target"):
            flow = flow.join(
                blocks.renamed({"state": f"{end}_state", "block": f"{end}_block"}),
                {end: f"{end}_state"},
                blocks.step.rows,
            )
        # Given `a <> b`, DuckDB would join the blocks to each other on that first, which makes every pair.
        inside = apply(Op.EQ, minus(Var("source_block"), Var("target_block")), ZERO)
    return relations.select(
        flow.where(If(inside, negated(moves.quiet), ONE)), {}, {"source", "target", "value"}, caption, grouped=False
    )


def _ports(
    context: Context, leaving: Table, entries: int, members: Mapping[int, list[int]]
) -> tuple[set[Value], set[Value]] | None:
    """The states that are entered, and those that are left. None if no block is large enough for that to matter."""
    if all(len(group) <= _SMALL_BLOCK for group in members.values()):
        return None
    entered, left = (
        {
            state
            for (state,) in context.executor.distinct(
                context.relations.distinct(leaving, {end: Var(end)}, Caption("ports", "Where blocks meet."))
            )
        }
        for end in ("target", "source")
    )
    return entered.union(range(entries)), left


def _blocks(
    totals: Sequence[int],
    block_of: Sequence[int],
    members: Mapping[int, list[int]],
    inner: Sequence[Link],
    ports: tuple[set[Value], set[Value]] | None,
) -> dict[int, Block]:
    """By the number of its first state."""
    place = {state: index for group in members.values() for index, state in enumerate(group)}
    links: dict[int, list[Link]] = {}
    for link in inner:
        links.setdefault(block_of[link.source], []).append(link)
    blocks: dict[int, Block] = {}
    kinds: dict[Block, Block] = {}  # thousands of equal ones would keep the garbage collector busy
    for first in dict.fromkeys(block_of):
        group = members.get(first) or [first]
        entries = exits = tuple(range(len(group)))
        if ports and len(group) > _SMALL_BLOCK:
            entries, exits = (tuple(index for index, state in enumerate(group) if state in used) for used in ports)
        own = [(place.get(source, 0), place.get(target, 0), ways) for source, target, _, ways in links.get(first, ())]
        block = Block(tuple([totals[state] for state in group]), tuple(own), entries, exits)
        blocks[first] = kinds.setdefault(block, block)
    return blocks


def _with_frontier_held(context: Context, leaving: Table, moves: Moves, frontier: range) -> Table:
    """A state that is not explored keeps its rolls, so that they can be told from those that ended."""
    if not frontier:
        return leaving
    blank = nothing_yet(moves.fold, leaving.fields["value"].range)
    columns: dict[Name, Sequence[Value]] = {"source": frontier, "target": frontier, "value": [blank] * len(frontier)}
    ways = [moves.totals[0]] * len(frontier)
    caption = Caption("unexplored", "These states are not followed further.")
    held = context.relations.constants(columns, ways, caption, per=[moves.out_of] * len(frontier))
    return context.relations.branches([held, leaving], Caption("all_moves", "Every move."), grouped=False, total=1)
