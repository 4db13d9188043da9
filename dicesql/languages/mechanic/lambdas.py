"""A lambda's body is lowered once, over tree variables. The tree's operators or DuckDB's then supply their values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dicesql.core.binding import substitute
from dicesql.core.names import Name, Symbol
from dicesql.core.node import Node
from dicesql.core.shapes import Shape
from dicesql.core.tree import ZERO, Var
from dicesql.languages.mechanic import runs
from dicesql.languages.mechanic.opaque import kind_of, sql_text, sql_type
from dicesql.languages.mechanic.typed import Typed


@dataclass(frozen=True)
class Parameter:
    """`name` is the tree variable for its value. If it is `nullable`, another says when it is NULL."""

    name: Symbol
    type: str = "BIGINT"
    nullable: bool = False

    @property
    def null_name(self) -> Name:
        return self.name._replace(stem="is_null")

    @property
    def value(self) -> Typed:
        kind, variable = kind_of(self.type), Var(self.name)
        null = Var(self.null_name) if self.nullable else ZERO
        return Typed(variable, kind, null, variable if kind == Shape.RAW else None, self.type)


def element_of(items: Typed, name: Symbol) -> Parameter:
    """The parameter that stands for each element of a list. If this is no list, DuckDB will say so."""
    known = runs.runs_of(items)
    if known is not None:
        type_ = "BOOLEAN" if runs.kind_of_elements(known) == Shape.BOOL else "BIGINT"
        return Parameter(name, type_, nullable=any(run.element.null != ZERO for run in known))
    return holding(items, name, re.sub(r"\[\d*\]$", "", items.type))


def holding(value: Typed, name: Symbol, type_: str | None = None) -> Parameter:
    """The parameter that holds a value, or a part of it that has `type_`."""
    type_ = type_ or ("BIGINT" if value.kind == Shape.ANY else sql_type(value))
    return Parameter(name, "BIGINT" if kind_of(type_) == Shape.NULL else type_, nullable=True)


@dataclass(frozen=True)
class Function:
    parameters: tuple[Parameter, ...]
    body: Typed

    def applied(self, element: Typed, position: Node) -> Typed:
        """The body for one element of a list. A second parameter is the element's position."""
        first, *others = self.parameters
        values: dict[Name, Node] = {first.name: element.node, first.null_name: element.null}
        return self.body.substituted(values | dict.fromkeys([other.name for other in others], position))

    def in_sql(self) -> tuple[str, Typed]:
        """The head of the lambda, and its body reading SQL's variables.

        A name is numbered by the depth of the body, so no lambda inside the body has the same one.
        """
        body = self.body
        depth = body.raw.depth if body.raw else max(body.node.depth, body.null.depth)
        names = [f"_x{depth}_{index}" for index in range(len(self.parameters))]
        values = _read_from_sql(self.parameters, names)
        raw = body.raw and substitute(body.raw, values)
        return f"lambda {', '.join(names)}: ", replace(body.substituted(values), raw=raw, type=body.type)


def _read_from_sql(parameters: Sequence[Parameter], names: Sequence[str]) -> dict[Name, Node]:
    values: dict[Name, Node] = {}
    for parameter, name in zip(parameters, names, strict=True):
        values[parameter.name] = sql_text(name, parameter.value.kind)
        values[parameter.null_name] = sql_text(f"({name} IS NULL)", Shape.BOOL)
    return values
