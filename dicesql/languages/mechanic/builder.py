"""Collects a mechanic's bindings in order, and knows what each name stands for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dicesql.core import ranges
from dicesql.core import tree as t
from dicesql.core.building import apply, let_all
from dicesql.core.errors import DiceError, Span, unknown
from dicesql.core.intervals import Range
from dicesql.core.limits import Limits
from dicesql.core.names import Name, Symbol, fresh
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.shapes import Shape
from dicesql.core.tree import ONE, ZERO, Const, Var
from dicesql.core.values import Value
from dicesql.languages.mechanic import typed
from dicesql.languages.mechanic.expressions import lowered
from dicesql.languages.mechanic.service import DuckDB
from dicesql.languages.mechanic.typed import Typed, blank, choice
from dicesql.languages.reading import SqlService, check_nesting

_ACCEPTED = Var(Symbol("accepted"))


class Builder:
    """`names` is what SQL may read, by lower-case name."""

    def __init__(self, limits: Limits, functions: Mapping[Name, t.Function], service: SqlService) -> None:
        self.limits = limits
        self._duckdb = DuckDB(service)
        self.functions = dict(functions)
        self.ranges = ranges.Ranges(self.functions)
        self.env: dict[Name, Range] = {}
        self.bindings: list[tuple[Name, Node, Shape]] = []
        self.names: dict[str, Typed] = {}
        self.symbols: dict[str, dict[str, Typed]] = {}
        self.rolled_params: dict[str, Node] = {}
        self.rolls: dict[Name, dict[Value, str]] = {}

    def bind(self, name: Name, node: Node, kind: Shape) -> Var:
        check_nesting(len(self.bindings) + node.depth // 2, self.limits, node.span)
        name = fresh(name, self.env)
        self.env[name] = self.ranges.of(node, self.env)
        self.bindings.append((name, node, kind))
        return Var(name)

    def roll(self, name: str, node: Node) -> Typed:
        known = self.ranges.of(node, self.env)
        kinds = {
            Shape.INT: Shape.INT if known.single else Shape.LIST,
            Shape.FRAC: Shape.FRAC,
            Shape.TEXT: Shape.TEXT,
        }
        kind = Shape.INT if known.kind == Shape.NEVER else kinds.get(known.kind, Shape.ANY)
        return Typed(self.bind(name, node, kind), kind, pool=kind == Shape.LIST)

    def resolve(self, parts: Sequence[str], span: Span) -> Typed:
        name = parts[0].lower()
        if name in self.symbols and (len(parts) > 1 or name not in self.names):
            symbols = self.symbols[name]
            if len(parts) != 2:
                raise DiceError(
                    f"say which symbol of '{name}' you mean", span, f"as in {name}.{next(iter(symbols), 'hits')}"
                )
            if parts[1].lower() not in symbols:
                raise unknown("symbol", parts[1], symbols, span)
            return symbols[parts[1].lower()]
        if len(parts) == 1 and name in self.names:
            return self.names[name]
        if len(parts) == 1 and name in self.rolled_params:
            return self.roll(name, self.rolled_params[name])
        raise unknown("name", ".".join(parts), [*self.names, *self.symbols, *self.rolled_params], span)

    def expression(self, sql: Span) -> Typed:
        return lowered(sql, self.resolve, self._duckdb)

    def line(self, name: str, value: Typed) -> Typed:
        """Bind a value so that it is worked out once. No column can hold a RAW one, which is written at each use."""
        if value.kind == Shape.RAW or isinstance(value.node, Const | Var):
            return value
        null = value.null if value.null == ZERO else self.bind(Symbol(f"{name}_is_null"), value.null, Shape.BOOL)
        bound = self.bind(name, choice(null, blank(value.kind), value.node), value.kind)
        return replace(value, node=bound, null=null, raw=None)

    def condition(self, sql: Span) -> Node:
        test = self.expression(sql)
        if test.kind not in typed.NUMBERS:
            raise DiceError("a condition must be true or false", sql)
        return test.holds

    def wrapped(self, body: Node, given: Node) -> Node:
        """`body` inside all the bindings. What the condition does not read is worked out only if it holds."""
        if given == ONE:
            return let_all([(name, node) for name, node, _ in self.bindings], body)
        needed = set(given.free)
        for name, node, _ in reversed(self.bindings):
            if name in needed or node.random:
                needed |= {name, *node.free}

        def guarded(node: Node, kind: Shape) -> Node:
            return choice(_ACCEPTED, node, blank(kind)) if node.fallible else node

        before = [(name, node) for name, node, _ in self.bindings if name in needed]
        after = [(name, guarded(node, kind)) for name, node, kind in self.bindings if name not in needed]
        round = let_all([*before, (_ACCEPTED.name, t.If(given, ONE, ZERO)), *after], apply(Op.RECORD, _ACCEPTED, body))
        return t.Until(round, "no roll meets the condition")
