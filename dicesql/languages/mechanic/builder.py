"""Collects a mechanic's bindings in order, and knows what each name stands for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dicesql.core import ranges
from dicesql.core import tree as t
from dicesql.core.binding import fresh
from dicesql.core.errors import DiceError, Span, unknown
from dicesql.core.limits import Limits
from dicesql.core.tree import ONE, ZERO, Const, Let, Node, Var, apply
from dicesql.core.values import Value
from dicesql.languages.mechanic import typed
from dicesql.languages.mechanic.expressions import lowered
from dicesql.languages.mechanic.service import DuckDB
from dicesql.languages.mechanic.typed import Typed, blank, choice
from dicesql.languages.reading import SqlService, check_nesting

_ACCEPTED = Var("%accepted")


class Builder:
    """`names` is what SQL may read, by lower-case name."""

    def __init__(self, limits: Limits, functions: Mapping[str, t.Function], service: SqlService) -> None:
        self.limits = limits
        self._duckdb = DuckDB(service)
        self.functions = dict(functions)
        self.ranges = ranges.Ranges(self.functions)
        self.env: dict[str, ranges.Range] = {}
        self.bindings: list[tuple[str, Node, str]] = []
        self.names: dict[str, Typed] = {}
        self.symbols: dict[str, dict[str, Typed]] = {}
        self.rolled_params: dict[str, Node] = {}
        self.rolls: dict[str, dict[Value, str]] = {}

    def bind(self, name: str, node: Node, kind: str) -> Var:
        check_nesting(len(self.bindings) + node.depth // 2, self.limits, node.span)
        name = fresh(name, self.env)
        self.env[name] = self.ranges.of(node, self.env)
        self.bindings.append((name, node, kind))
        return Var(name)

    def roll(self, name: str, node: Node) -> Typed:
        known = self.ranges.of(node, self.env)
        kinds = {
            ranges.WHOLE: typed.INT if known.single else typed.LIST,
            ranges.FRACTION: typed.FRAC,
            ranges.TEXT: typed.TEXT,
        }
        kind = typed.INT if known.kind == ranges.NEVER else kinds.get(known.kind, typed.OTHER)
        return Typed(self.bind(name, node, kind), kind, pool=kind == typed.LIST)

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
        if value.kind == typed.RAW or isinstance(value.node, Const | Var):
            return value
        null = value.null if value.null == ZERO else self.bind(f"{name}_is_null", value.null, typed.BOOL)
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
            return _inside([(name, node) for name, node, _ in self.bindings], body)
        needed = set(given.free)
        for name, node, _ in reversed(self.bindings):
            if name in needed or node.random:
                needed |= {name, *node.free}

        def guarded(node: Node, kind: str) -> Node:
            return choice(_ACCEPTED, node, blank(kind)) if node.fallible else node

        before = [(name, node) for name, node, _ in self.bindings if name in needed]
        after = [(name, guarded(node, kind)) for name, node, kind in self.bindings if name not in needed]
        round = _inside([*before, (_ACCEPTED.name, t.If(given, ONE, ZERO)), *after], apply("record", _ACCEPTED, body))
        return t.Until(round, "no roll meets the condition")


def _inside(bindings: Sequence[tuple[str, Node]], body: Node) -> Node:
    for name, node in reversed(bindings):
        body = Let(name, node, body)
    return body
