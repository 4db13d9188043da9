"""Turn functions that end in their recursive calls into one Markov chain."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dicesql.core import tree as t
from dicesql.core.binding import callees, definition, renamed, substitute
from dicesql.core.building import combine, minus, switch
from dicesql.core.folds import ADD, MAX, MIN, Fold
from dicesql.core.intervals import Env, Range
from dicesql.core.names import NO_NAMES, Name, Symbol
from dicesql.core.node import Node
from dicesql.core.operators import ASSOCIATIVE, Op
from dicesql.core.tree import ONE, ZERO, Apply, Const, If, Let, Var
from dicesql.rewrite.rewriter import Rewriter
from dicesql.rewrite.steps import with_counters_folded

RUNNING = Symbol("function")  # the first parameter of such a chain: the number of the function, from 1


class _Callee(NamedTuple):
    function: Name
    measures: tuple[Node, ...]  # of its result
    mirror: Node | None = None  # a constant from which its result is to be taken


def as_chain(call: t.Call, rewriter: Rewriter, env: Env) -> t.Chain | None:
    """None if the result of a recursive call is used for more than adding to.

    `1 + call f(x)` still counts as ending in the call: what is added on the way is carried along, by the chain's fold.
    So does `1 - call f(y, x)`, as when two players swap sides. The next swap undoes it, so f has only two forms.
    """
    form = _TailForm(call, rewriter, env)
    bodies: list[Node] = []
    for callee in form.callees:  # grows as calls are found
        bodies.append(form.body_of(callee))
        if form.steps(bodies[-1], [], callee.mirror) is None:
            return None
    # Again, now that the fold is known.
    steps = [form.steps(body, [], callee.mirror) or body for body, callee in zip(bodies, form.callees, strict=True)]
    start = (ONE, *form.padded(call.args))
    functions = tuple((name, len(rewriter.functions[name].params)) for name, *_ in form.callees)
    chain = t.Chain(
        (RUNNING, *form.params), (*start, switch(RUNNING, steps, 1)), form.fold, call.cap, functions, span=call.span
    )
    results = rewriter.ranges.step(chain, env).result
    if form.fold in (MAX, MIN) and results.most > 1:
        return None  # a call that stops at once would give its whole collection, and not the best of it
    return with_counters_folded(chain, rewriter.ranges.inside(chain, env), results)


class _TailForm:
    def __init__(self, call: t.Call, rewriter: Rewriter, env: Env) -> None:
        self._rewriter, functions = rewriter, rewriter.functions
        self._cycle = {name for name in callees(functions, call.function) if call.function in callees(functions, name)}
        given = tuple(rewriter.ranges.of(arg, env) for arg in call.args)
        self._arguments = rewriter.ranges.recursion(call.function, given).arguments
        self.params = [
            Symbol(f"arg{index}") for index in range(max(len(functions[name].params) for name in self._cycle))
        ]
        self.callees = [_Callee(call.function, call.measures)]
        self.fold: Fold | None = None

    def padded(self, args: Sequence[Node]) -> list[Node]:
        return [*args, *[ZERO for _ in self.params[len(args) :]]]

    def body_of(self, callee: _Callee) -> Node:
        """Rewritten, and reading the shared parameters."""
        params, body, *_ = definition(self._rewriter.functions, t.Call(callee.function, (), callee.measures))
        known = self._arguments.get(callee.function, [Range() for _ in params])
        body = substitute(body, dict(zip(params, map(Var, self.params), strict=False)))
        return self._rewriter.rewrite(body, dict(zip(self.params, known, strict=False)))

    def _recurs(self, node: Node) -> bool:
        return node.looping and any(isinstance(part, t.Call) and part.function in self._cycle for part in t.walk(node))

    def steps(self, node: Node, added: list[Node], mirror: Node | None) -> Node | None:
        """`node` with a Go for each tail call and a Stop for each other end. `added` is what waits to be folded in."""
        fold = self.fold or ADD
        if not self._recurs(node):
            return t.Stop(combine(fold, [*added, minus(mirror, node) if mirror else node]))
        recurring = [child for child in node.children if self._recurs(child)]
        match node:
            case t.Call(function, args, measures) if not recurring:
                callee = _Callee(function, measures, mirror)
                if callee not in self.callees:
                    self.callees.append(callee)
                number = Const(self.callees.index(callee) + 1)
                return t.Go((combine(fold, added), number, *self.padded(args)))
            case Let(_, value) if not self._recurs(value):
                let = renamed(node, NO_NAMES.union(self.params, [RUNNING], *[term.free for term in added]))
                body = self.steps(let.body, added, mirror)
                return body and let.but(body=body)
            case If(test) if not self._recurs(test):
                then = self.steps(node.then, added, mirror)
                otherwise = self.steps(node.otherwise, added, mirror)
                return then and otherwise and node.but(then=then, otherwise=otherwise)
            case Apply() if not added and (taken := _taken_from_number(node)) and mirror in (None, taken[0]):
                return self.steps(taken[1], added, None if mirror else taken[0])
            case Apply(op, args) if op in ASSOCIATIVE and len(recurring) == 1 < len(args):
                if self.fold in (None, Fold(op)) and not mirror:
                    self.fold = Fold(op)
                    return self.steps(recurring[0], [*added, *[arg for arg in args if arg is not recurring[0]]], None)
        return None


def _taken_from_number(node: Node) -> tuple[Node, Node] | None:
    """The number and x, if `node` is a whole number less x."""
    match node:
        case Apply(Op.NEG, (rest,)):
            return ZERO, rest
        case Apply(
            Op.ADD, (Const(int()) as whole, Apply(Op.NEG, (rest,))) | (Apply(Op.NEG, (rest,)), Const(int()) as whole)
        ):
            return whole, rest
    return None
