"""Turn functions that end in their recursive calls into one roll that says where to go next."""

from __future__ import annotations

from dicesql.core import tree as t
from dicesql.core.binding import renamed, substitute
from dicesql.core.operators import identity
from dicesql.core.ranges import Range, hull, of_value
from dicesql.core.tree import ZERO, Apply, Call, Const, Fold, If, Let, Node, Var, apply
from dicesql.rewrite.algebra import combine
from dicesql.rewrite.simplify import Rewriter, callees

FUNCTION = "%function"
DONE = 0  # in place of a function's number


class NotTail(Exception):
    """The result of a recursive call is used for more than adding to."""


def _original(function: str) -> str:
    return function.split("|")[0]


class TailForm:
    """`step` reads FUNCTION and `params`, and gives the record (next function or DONE, result, added, arguments...).

    `1 + call f(x)` still counts as ending in the call: what is added on the way is carried along, by `fold`.
    """

    def __init__(self, rewriter: Rewriter, entry: str, args: tuple[Range, ...]) -> None:
        functions, first = rewriter.functions, _original(entry)
        self._cycle = {name for name in map(_original, callees(functions, first)) if first in callees(functions, name)}
        met: dict[str, list[tuple[Range, ...]]] = {}
        for name, ranges in rewriter.ranges.arguments_met(entry, args).items():
            if _original(name) in self._cycle:
                met.setdefault(_original(name), []).append(ranges)
        every = [ranges for found in met.values() for ranges in found]
        self.params = [f"%arg{index}" for index in range(max(len(functions[name].params) for name in self._cycle))]
        self.ranges = [hull(r[i] if i < len(r) else of_value(0) for r in every) for i in range(len(self.params))]
        self.functions = [entry]
        self.fold: Fold | None = None
        bodies = []
        for name in self.functions:  # grows as calls are found
            params, body, _ = functions[name]
            calls = met.get(_original(name), [(Range(),) * len(params)])
            env = dict(zip(self.params, map(hull, zip(*calls, strict=True)), strict=False))
            body = substitute(body, {own: Var(shared) for own, shared in zip(params, self.params, strict=False)})
            bodies.append(rewriter.rewrite(body, env))
            self._leaves(bodies[-1], [])
        self._bodies = [self._leaves(body, []) for body in bodies]  # again, now that the fold is known
        self.step = self._bodies[-1]
        for number in range(len(bodies) - 1, 0, -1):
            self.step = If(apply("=", Var(FUNCTION), Const(number)), self._bodies[number - 1], self.step)

    def _recurs(self, node: Node) -> bool:
        return node.looping and any(isinstance(n, Call) and _original(n.function) in self._cycle for n in t.walk(node))

    def _leaves(self, node: Node, added: list[Node]) -> Node:
        fold = self.fold or t.ADD
        if not self._recurs(node):
            return apply(
                "record", Const(DONE), combine(fold, [*added, node]), Const(identity(fold)), *map(Var, self.params)
            )
        recurring = [child for child in node.children if self._recurs(child)]
        match node:
            case Call(function, args) if not recurring:
                if function not in self.functions:
                    self.functions.append(function)
                padded = [*args, *[ZERO] * (len(self.params) - len(args))]
                return apply("record", Const(self.functions.index(function) + 1), ZERO, combine(fold, added), *padded)
            case Let(_, value) if not self._recurs(value):
                let: Let = renamed(node, frozenset(self.params).union(*[term.free for term in added]))
                return let.but(body=self._leaves(let.body, added))
            case If(test, then, otherwise) if not self._recurs(test):
                return If(test, self._leaves(then, added), self._leaves(otherwise, added), span=node.span)
            case Apply("add" | "union" | "max" | "min", args) if len(recurring) == 1 < len(args):
                if self.fold in (None, Fold(node.op)):
                    self.fold = Fold(node.op)
                    return self._leaves(recurring[0], [*added, *[arg for arg in args if arg is not recurring[0]]])
        raise NotTail

    def steering(self) -> list[int]:
        """Which arguments can change where the recursion goes. The others only end up in its result."""
        steers: set[str] = set()
        while (found := {name for body in self._bodies for name in self._steered_by(body, steers)}) - steers:
            steers |= found
        return [index for index, name in enumerate(self.params) if name in steers]

    def _steered_by(self, node: Node, steers: set[str]) -> frozenset[str]:
        if isinstance(node, If):
            return node.test.free | self._steered_by(node.then, steers) | self._steered_by(node.otherwise, steers)
        if isinstance(node, Let):
            inner = self._steered_by(node.body, steers)
            return (inner - {node.name}) | (node.value.free if node.name in inner else frozenset())
        args = zip(self.params, node.children[3:], strict=True)
        return frozenset().union(*[arg.free for name, arg in args if name in steers])
