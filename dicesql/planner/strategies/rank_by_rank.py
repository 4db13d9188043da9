"""Rank by rank: for a loop along the sorted dice, and for pools that are paired off by any rule at all."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from dicesql.core import tree as t
from dicesql.core.intervals import Range, multisets, number, times
from dicesql.core.names import Name, Names, Symbol
from dicesql.core.node import Node
from dicesql.core.tree import ZERO, Const, Var
from dicesql.engine.steps import Caption
from dicesql.planner.cost import Cost
from dicesql.planner.faces.watch import Watch
from dicesql.planner.relations import Size
from dicesql.planner.scope import whole_numbers
from dicesql.planner.strategies.faces import rule_for
from dicesql.planner.strategy import Closed, bits_of
from dicesql.planner.tables import VALUE, Flow, Table, over
from dicesql.rewrite.faces.ranks import MANY_RANKS, Ranked, ranked
from dicesql.rewrite.faces.sources import sources_in
from dicesql.rewrite.staging import carried

_MOVES_STEPS = 3  # for one source
_FEW_STATES = 5_000  # which are counted sooner than the other direction could be planned


class _Stage(NamedTuple):
    """The placing of one `die`, after so many others of its source. Then the states hold `parts` and `keep`."""

    source: int
    placed: int
    previous: Name
    die: Name
    parts: dict[Name, Node]
    keep: Names
    rest: Node  # the rule, in terms of those and the dice to come
    joined: int
    states: int


class RankByRank(Closed):
    name = "rank by rank"
    reason = "The rule goes along the sorted dice, and remembers little of those that it has passed."
    nodes = (t.Scan,)

    def fits(self) -> bool:
        node, context = self.task.node, self.context
        assert isinstance(node, t.Scan)
        by_face = None if RankByRank in context.settings.forced else rule_for(context, node)
        found = None if by_face and by_face.ranks_read < MANY_RANKS else sources_in(node, context.ranges)
        rule = found and ranked(*found, context.rewriter.simplify)
        if not (found and rule and all(rule.dice)):
            return False
        self.sizes = list(map(len, rule.dice))
        self.dice = [context.table(source.die) for source in found[0]]
        self.upward, self.stages = False, list(self._stages(rule, upward=False))
        if max(stage.states for stage in self.stages) > _FEW_STATES:
            going_up = list(self._stages(rule, upward=True))
            if _joined(going_up) < _joined(self.stages):
                self.upward, self.stages = True, going_up
        return True

    def _stages(self, rule: Ranked, upward: bool) -> Iterator[_Stage]:
        """The pools take turns, so that dice of the same rank meet soon."""
        env: dict[Name, Range] = dict(rule.env)
        rest, held, states = rule.rule, frozenset[Name](), 1
        last: dict[int, Name] = {source: _first(source) for source in range(len(self.sizes))}
        so_far = [0] * len(self.sizes)
        for placed, source in sorted((rank, own) for own, size in enumerate(self.sizes) for rank in range(size)):
            previous, die = last[source], rule.dice[source][placed if upward else -1 - placed]
            last[source], so_far[source] = die, placed + 1
            parts, rest = carried(rest, held | {die})
            env |= {name: self.context.ranges.of(part, env) for name, part in parts.items()}
            going_on = [own for own, size in enumerate(self.sizes) if so_far[own] < size]
            held = (rest.free & held.union(parts, [die])).union(last[own] for own in going_on if so_far[own])
            keep = held.union(*[[last[own], _alike(own, so_far[own])] for own in going_on]) or frozenset([die])
            # A die has half the faces left on average; and no stage has more rows than there are sorted rolls so far.
            rolls = math.prod(map(multisets, [own.step.rows for own in self.dice], so_far))
            joined = min(states * (self.dice[source].step.rows // 2 + 1), rolls)
            alike = math.prod(so_far[own] // 2 + 1 for own in going_on)
            states = min(joined, reduce(times, [env[name].cardinality() for name in held], alike))
            yield _Stage(source, placed, previous, die, parts, keep, rest, int(joined), int(states))

    def cost(self) -> Cost:
        bits = sum(bits_of(die.step.total, size) for die, size in zip(self.dice, self.sizes, strict=True))
        moves = sum((die.step.rows * size) ** 2 // 4 for die, size in zip(self.dice, self.sizes, strict=True))
        rows = moves + _joined(self.stages)
        return Cost(rows, bits, len(self.stages) + _MOVES_STEPS * len(self.sizes), certain=moves / rows)

    def table(self) -> Table:
        sources = range(len(self.sizes))
        total = math.prod(die.step.total**size for die, size in zip(self.dice, self.sizes, strict=True))
        moves = list(map(self._moves, self.dice, self.sizes))
        met = sum(self.dice[stage.source].step.rows // 2 + 1 for stage in self.stages)
        watch = Watch(self.context, self.cost(), met, self.span)
        start: dict[Name, Node] = {_alike(own, 0): ZERO for own in sources}
        start |= {_first(own): Const(self._first_face(self.dice[own])) for own in sources}
        states = self.relations.select(Flow(), start, (), Caption("at_first", "No dice are placed yet."))
        for stage in self.stages:
            states = watch.over(self._placed(states, moves[stage.source], stage, watch, total))
        caption = self.caption("placed", "All the dice are placed.")
        table = self.relations.select(over(states), {VALUE: self.stages[-1].rest}, (), caption, total=total)
        return table.within(self.context.ranges.of(self.task.node, {}))

    def _first_face(self, die: Table) -> int:
        return (min if self.upward else max)(self.context.rows_of(die).numbers, default=0)

    def _moves(self, die: Table, size: int) -> Table:
        """Like sources share one table."""

        def build() -> Table:
            caption = Caption("orders", "In how many orders the dice of a face can lie among those placed.")
            orders = self.relations.rows(("placed", "alike", "same"), _orders(size), caption)
            dice, face = number(0, size), die.value.range
            fields = whole_numbers({"placed": dice, "previous": face, "alike": dice, "face": face, "alike_after": dice})
            params = {"die": die, "value": die.value.columns[0], "orders": orders, "upward": self.upward}
            rows = Size(1, (die.step.rows * size) ** 2 // 4 + 1, peak=orders.step.peak * die.step.total)
            caption = Caption("moves", "The ways to go from one sorted die to the next.")
            return self.relations.table("ranks/moves", caption, fields, rows, params)

        return self.context.remembered((RankByRank, die.step, size, self.upward), build)

    def _placed(self, states: Table, moves: Table, stage: _Stage, watch: Watch, peak: int) -> Table:
        fields = {stage.die: moves.fields["face"], _alike(stage.source, stage.placed + 1): moves.fields["alike_after"]}
        scope = self.relations.scope(s=states, m=Table(moves.step, fields))
        params = {
            "states": states,
            "moves": moves,
            "placed": stage.placed,
            "previous": scope.number(Var(stage.previous)),
            "alike": scope.number(Var(_alike(stage.source, stage.placed))),
        }
        size = Size(1, watch.capped(stage.states), watch.capped(stage.joined), peak)
        caption = self.caption("next_die", "Place the next of the sorted dice.")
        return self.relations.projected("ranks/next_die", caption, scope.project(stage.parts, stage.keep), size, params)


def _joined(stages: Sequence[_Stage]) -> int:
    return sum(stage.joined for stage in stages)


def _first(source: int) -> Name:
    """Before the first die, it is as if no dice had shown the first face."""
    return Symbol(f"first_{source}")


def _alike(source: int, placed: int) -> Name:
    return Symbol(f"alike_{source}", placed)


def _orders(size: int) -> list[tuple[int, int, int, int]]:
    """The rows that sql/ranks/moves.sql.j2 describes."""

    def ways(placed: int, alike: int, same: int) -> int:
        for_the_last = math.comb(size, same * alike + 1) if placed + 1 == size else 1
        return for_the_last * (1 if same else math.comb(placed, alike))

    return [
        (placed, alike, same, ways(placed, alike, same))
        for placed in range(size)
        for alike in range(min(placed, 1), placed + 1)
        for same in (0, 1)
    ]
