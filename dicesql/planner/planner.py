"""Walk the tree, carrying the rolls made so far, and choose a strategy for each node that rolls dice."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any

from dicesql.core import tree as t
from dicesql.core.binding import fresh, renamed
from dicesql.core.errors import shorten
from dicesql.core.settings import Settings
from dicesql.core.tree import Node, Var
from dicesql.core.values import Value
from dicesql.engine.expressions.scalars import Scalars
from dicesql.engine.session import Session
from dicesql.planner import contexts, convolution, faces, keeps, loops, samples, uniform
from dicesql.planner.reading import Reader
from dicesql.planner.recursion.calls import Calls
from dicesql.planner.relations import Relations
from dicesql.planner.tables import VALUE, Flow, Rows, Table
from dicesql.rewrite.simplify import Rewriter

Names = frozenset[str]
NO_NAMES: Names = frozenset()
_ASSOCIATIVE = ("add", "union", "max", "min")


def describe(node: Node, otherwise: str) -> str:
    return f"`{shorten(node.span.quoted)}`" if node.span else otherwise


class Planner:
    def __init__(self, session: Session, functions: Mapping[str, t.Function], settings: Settings, tuned: bool) -> None:
        self.session = session
        self.settings = settings
        self.rewriter = Rewriter(functions, tuned, session.check_time, partial(loops.split_if_known, self))
        self.ranges = self.rewriter.ranges
        self.reader = Reader(session, settings.approximate, settings.portable)
        scalars = Scalars("HUGEINT" if settings.wide else "BIGINT", session.raising, 4000 if settings.portable else 120)
        self.relations = Relations(self.reader, scalars, self.ranges)
        self.calls = Calls(self)
        self.chance: float | None = None  # how much of its probability one loop may drop
        self.contexts: dict[Node, dict[tuple[Value, ...], None]] = {}  # those met so far, by node
        self.splits: dict[Any, loops.Split] = {}
        self._rows: dict[Any, Rows] = {}
        self._tables: dict[Any, Table] = {}

    def _known(self, node: Node) -> Table | None:
        return self._tables.get(node) or self._tables.get((node, self.chance, self.calls.remaining))

    def closed(self, node: Node) -> Table:
        """The table of a roll that reads no variable. Equal rolls share one."""
        table = self._known(node)
        if table is None:
            self.session.check_time()
            table = self._plan_closed(node)
            self._tables[(node, self.chance, self.calls.remaining) if table.step.lossy else node] = table
        return table

    def rows_of(self, table: Table) -> Rows:
        """A small table that several steps steer by, read back once."""
        if table.step not in self._rows:
            self._rows[table.step] = self.reader.rows(table)
        return self._rows[table.step]

    def remember(self, node: Node, table: Table) -> None:
        self._tables[node] = table

    def _plan_closed(self, node: Node) -> Table:
        fair = uniform.fair_terms(self, node)
        if fair in ([node], list(node.children)) and fair:
            return uniform.uniform_sum(self, node, fair)
        if not any(child.random for child in contexts.sizes(node)):
            match node:
                case t.Die() | t.Faces():
                    return samples.die(self, node)
                case t.Many():
                    return convolution.power(self, node)
                case t.Keep():
                    return keeps.kept(self, node)
                case t.Scan():
                    return faces.scanned(self, node)
                case t.Until():
                    return loops.conditioned(self, node)
                case t.Loop():
                    return loops.series(self, node)
        return self.single(self._bind(Flow(), VALUE, node, NO_NAMES), frozenset({VALUE}))

    def single(self, flow: Flow, keep: Names) -> Table:
        """The flow as one table of just these variables."""
        if len(flow.tables) == 1 and not flow.tests and keep == flow.tables[0].fields.keys():
            return flow.tables[0]
        return self.relations.select(flow, {}, keep, "rolls", "Count the ways to what is still needed.")

    def reached(self, flow: Flow) -> bool:
        if not flow.conditional:
            return True
        probe = self.relations.select(flow, {"%any": t.ONE}, (), "reached", "Does any roll get here?")
        return not flow.hypothetical and bool(self.reader.distinct(probe))

    def bind(self, flow: Flow, name: str, node: Node, keep: Names) -> Flow:
        """Roll `node` as the variable `name`. Of the other variables, only those in `keep` are read later."""
        if node.random and not node.free:
            unreached = node.fallible and self._known(node) is None and not self.reached(flow)
            return flow.join((self.relations.nothing() if unreached else self.closed(node)).called(name))
        needed, waiting = flow.split(node.free, keep)
        result = self._bind(needed, name, node, keep.intersection(needed.env))
        return result.beside(waiting)

    def _bind(self, flow: Flow, name: str, node: Node, keep: Names) -> Flow:
        if isinstance(node, t.Let) and (node.random or node.name[0] != "%"):
            let: t.Let = renamed(node, frozenset(flow.env) | {name})
            flow = self.bind(flow, let.name, let.value, keep | (let.body.free - {let.name}))
            return self.bind(flow, name, let.body, keep)
        if not node.random:
            return self.compute(flow, name, node, keep)
        if isinstance(node, t.If) and (node.then.random or node.otherwise.random):
            return self._branch(flow, name, node, keep)
        if isinstance(node, t.Apply) and node.op in _ASSOCIATIVE and not self.settings.plain:
            fair = uniform.fair_terms(self, node)
            if fair[1:]:
                node = node.but(args=(node.but(args=tuple(fair)), *[arg for arg in node.args if arg not in fair]))
            node = _in_pairs(node)
        hoisted = [child for child in _strict(node) if child.random]
        if hoisted:
            flow, plain = self._hoist(flow, node, keep | {name})
            return self.bind(flow, name, plain, keep)
        match node:
            case t.Die():
                return samples.sized_die(self, flow, name, node, keep)
            case t.Each() | t.Pick():
                return self.bind(flow, name, samples.one_by_one(self, flow, node), keep)
            case t.Call():
                return self.calls.bind(flow, name, node, keep)
        return contexts.for_each_context(self, flow, name, node, keep)

    def _hoist(self, flow: Flow, node: Node, keep: Names) -> tuple[Flow, Node]:
        """Roll the children that are always evaluated, and put variables in their place."""
        children = list(node.children)
        order = [index for index, child in enumerate(_strict(node)) if child.random]
        for index in sorted(order, key=lambda i: not children[i].free):  # independent ones join last
            child = children[index]
            name = fresh("%roll", flow.env, keep, node.free)
            children[index] = Var(name)
            flow = self.bind(flow, name, child, keep | (node.with_children(children).free - {name}))
        return flow, node.with_children(children)

    def compute(self, flow: Flow, name: str, node: Node, keep: Names) -> Flow:
        if isinstance(node, Var) and node.name not in keep and len(flow.tables) == 1 and not flow.tests:
            (table,) = flow.tables
            if table.fields.keys() <= keep | {node.name}:
                return flow.then(table.renamed({node.name: name}))
        named = name != VALUE and name[0] != "%"
        what = name.split("'")[0] if named else describe(node, "the result")
        joined = "Take every combination of the rolls, work out" if len(flow.tables) > 1 else "Work out"
        note = f"{joined} {what}, and count the ways."
        label = (
            "with_" + "".join(x for x in what.lower() if x.isascii() and (x.isalpha() or x == "_"))[:24]
            if named
            else "counted"
        )
        strategy = "cross join" if len(flow.tables) > 1 else ""
        return flow.then(
            self.relations.select(flow, {name: node}, keep, label, note, strategy=strategy, span=node.span)
        )

    def _branch(self, flow: Flow, name: str, node: t.If, keep: Names) -> Flow:
        test = fresh("%test", flow.env, keep | {name})
        later = keep | node.then.free | node.otherwise.free
        forked = flow.then(self.single(self.bind(flow, test, node.test, later), later | {test}))
        sides = []
        for holds, branch in ((Var(test), node.then), (t.If(Var(test), t.ZERO, t.ONE), node.otherwise)):
            side = self.single(self.bind(forked.where(holds), name, branch, keep), keep | {name})
            sides.append(Table(side.step, {variable: side.fields[variable] for variable in sorted(side.fields)}))
        note = "Bring both branches to the same total, and put them together."
        return flow.then(self.relations.branches(sides, "either", note, strategy="branches", span=node.span))


def _strict(node: Node) -> tuple[Node, ...]:
    """The first children, as far as they are evaluated exactly once."""
    if isinstance(node, t.If | t.Each):
        return node.children[:1]
    return node.children if isinstance(node, t.Apply | t.Opaque | t.Call | t.Pick) else contexts.sizes(node)


def _in_pairs(node: t.Apply) -> t.Apply:
    """Combine many rolls two at a time, so that each join is grouped before the next."""
    rolled = [arg for arg in node.args if arg.random]
    if len(rolled) <= 2:
        return node
    rolled.sort(key=lambda arg: bool(arg.free))
    closed = sum(not arg.free for arg in rolled)
    cut = closed if 1 < closed < len(rolled) else len(rolled) // 2 if len(rolled) > 16 else len(rolled) - 1
    halves = [part[0] if len(part) == 1 else node.but(args=tuple(part)) for part in (rolled[:cut], rolled[cut:])]
    return node.but(args=(*halves, *[arg for arg in node.args if not arg.random]))
