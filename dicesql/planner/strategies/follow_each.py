"""Recursion that rolls no dice, over every pool at once."""

from __future__ import annotations

from dicesql.core import tree as t
from dicesql.core.binding import substitute
from dicesql.core.building import apply, combine, negated
from dicesql.core.intervals import INF, Env, Range, hull, number
from dicesql.core.names import Name, Symbol, in_order
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.ranges import Ranges
from dicesql.core.tree import ONE, ZERO, Const, If, Let, Var
from dicesql.engine.columns import accumulator
from dicesql.engine.steps import Caption
from dicesql.planner.chains.moves import ONE_COLUMN
from dicesql.planner.chains.states import GIVES, MOVE, STOPS, next_state, nothing_yet, shape_for, step_as_record
from dicesql.planner.relations import Size
from dicesql.planner.scope import Fields, fields_for
from dicesql.planner.strategy import Strategy
from dicesql.planner.tables import VALUE, Flow, Table, over

_CALLS_A_DIE = 4  # a rule that goes through a pool seldom makes more calls for each of its dice
_OTHER_CALLS = 50
_CALLS, _DONE = Symbol("calls"), Symbol("done")


class FollowEach(Strategy):
    """There is nothing to count, so no state is numbered and no move is stored."""

    name = "recursion over all pools"
    reason = "The calls roll no dice, so one recursive query follows every pool to its result."
    nodes = (t.Chain,)

    def applies(self) -> bool:
        """Only following the calls can tell, so this does the work, and `build` uses its table.

        If some pool is still going after a few calls for each die, the roll is left to the Markov chain.
        """
        task, settings = self.task, self.context.settings
        assert isinstance(task.node, t.Chain)
        self.chain = task.node
        self.dice = sum(known.most for name in task.reads if (known := task.flow.env[name]).pool)
        if not 0 < self.dice < INF or self.chain.step.random:
            return False
        if task.flow.hypothetical or settings.depth or settings.portable:
            return False
        self.most_calls = min(_CALLS_A_DIE * self.dice + _OTHER_CALLS, int(self.context.limits.recursion))
        self.kept: dict[Name, Name] = {name: Symbol("kept", index) for index, name in enumerate(in_order(task.keep))}
        self.results = self._followed()
        going = over(self.results).where(negated(Var(_DONE)))
        unfinished = self.relations.select(going, {}, {_DONE}, Caption("unfinished", "Is any call still going?"))
        return not self.context.executor.distinct(unfinished)

    def build(self) -> Flow:
        names = {own: name for name, own in self.kept.items()} | {VALUE: self.task.name}
        return self.task.flow.then(self.results.renamed(names))

    @property
    def _is_last(self) -> Node:
        return If(Var(_DONE), ONE, apply(Op.EQ, Var(_CALLS), Const(self.most_calls)))

    def _followed(self) -> Table:
        """The ways to each last call."""
        relations, start = self.relations, self._first_calls()
        each = Size(1, start.step.rows, peak=start.step.peak)
        calls = relations.iterate(
            start, self._next_calls, Caption("calls", "Every call for every pool."), self.dice, each
        )
        ended, keep = over(calls).where(self._is_last), {_DONE, VALUE, *self.kept.values()}
        caption = self.caption("followed", "The ways to each result.")
        # Calls are not grouped on the way, so many are equal by now.
        last = relations.select(ended, {}, keep, caption, grouped=True, total=start.step.total, at_most=start.step.rows)
        if last.step.peak < ONE_COLUMN:  # a scratch table cannot be filled by a query that counts in residues
            return relations.stored(last)
        return relations.from_rows(last, self.context.executor.exact_rows(last), "followed")

    def _fields(self) -> Fields:
        """Wide enough for every call."""
        chain, env, known = self.chain, self.task.flow.env, self.context.ranges
        inside, step = known.inside(chain, env), known.step(chain, env)
        ranges: dict[Name, Range] = {_CALLS: number(0, self.most_calls), _DONE: number(0, 1)}
        ranges[VALUE] = known.of(chain, env)
        ranges |= {name: inside[name] for name in chain.params}
        shapes = {name: shape_for(own) for name, own in ranges.items()}
        if chain.fold:
            shapes[VALUE] = accumulator(chain.fold, shape_for(hull([step.result, step.added])))
        shapes |= {own: self.task.flow.tables[0].fields[name].shape for name, own in self.kept.items()}
        return fields_for(shapes, ranges | {own: env[name] for name, own in self.kept.items()})

    def _first_calls(self) -> Table:
        chain, fields = self.chain, self._fields()
        so_far = nothing_yet(chain.fold, fields[VALUE].range)
        first: dict[Name, Node] = {_CALLS: ZERO, _DONE: ZERO, VALUE: Const(so_far)}
        first |= dict(zip(chain.params, chain.start, strict=True))
        first |= {own: Var(name) for name, own in self.kept.items()}
        caption = Caption("first_calls", "One call for each pool.")
        return self.relations.select(self.task.flow, first, (), caption, like=fields, grouped=False)

    def _next_calls(self, calls: Table) -> Table:
        chain, relations = self.chain, self.relations
        step = step_as_record(chain, self.context.ranges.step(chain, self.task.flow.env).result)
        flow = over(calls).where(negated(self._is_last))
        lines, step = _lines_first(step, flow.env, self.context.ranges)
        for name, line in [*lines, (MOVE.name, step)]:
            caption = Caption("moved", "What each call does.")
            flow = over(relations.select(flow, {name: line}, flow.env, caption, grouped=False))
        following: dict[Name, Node] = {_CALLS: apply(Op.ADD, Var(_CALLS), ONE), _DONE: STOPS}
        following[VALUE] = combine(chain.fold, [Var(VALUE), GIVES]) if chain.fold else GIVES
        following |= next_state(chain)
        caption = Caption("next_calls", "One call further.")
        return relations.select(flow, following, self.kept.values(), caption, like=calls.fields, grouped=False)


def _lines_first(step: Node, env: Env, ranges: Ranges) -> tuple[list[tuple[Name, Node]], Node]:
    """The whole numbers that `step` binds, to be worked out beforehand, and the rest of it.

    Each column of the next state would otherwise work them out again. A line is 0 where its branch is not taken.
    """
    lines: list[tuple[Name, Node]] = []
    known = dict(env)

    def visit(node: Node, reached: Node) -> Node:
        if isinstance(node, Let) and ranges.of(node.value, known).integer:
            name = Symbol("line", len(lines))
            known[name] = ranges.of(node.value, known)
            lines.append((name, If(reached, node.value, ZERO)))
            return visit(substitute(node.body, {node.name: Var(name)}), reached)
        if isinstance(node, If):
            then = visit(node.then, If(reached, node.test, ZERO))
            return node.but(then=then, otherwise=visit(node.otherwise, If(reached, negated(node.test), ZERO)))
        return node

    return lines, visit(step, ONE)
