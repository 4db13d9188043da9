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
    fields: tuple[Parameter, ...] = ()  # of a tuple, each with variables of its own

    @property
    def null_name(self) -> Name:
        return self.name._replace(stem=f"{self.name.stem}_is_null")

    @property
    def value(self) -> Typed:
        kind, variable = kind_of(self.type), Var(self.name)
        null = Var(self.null_name) if self.nullable else ZERO
        fields = tuple(field.value for field in self.fields)
        return Typed(variable, kind, null, variable if kind == Shape.RAW else None, self.type, fields=fields)

    def bound_to(self, value: Typed) -> dict[Name, Node]:
        values: dict[Name, Node] = {self.name: value.node, self.null_name: value.null}
        for field, own in zip(self.fields, value.fields, strict=True):
            values |= field.bound_to(own)
        return values

    def read_from(self, sql: str) -> Typed:
        """Its value, where SQL supplies that."""
        kind = kind_of(self.type)
        fields = tuple(field.read_from(f"{sql}[{at}]") for at, field in enumerate(self.fields, 1))
        return Typed(sql_text(sql, kind), kind, sql_text(f"({sql} IS NULL)", Shape.BOOL), fields=fields)


def element_of(items: Typed, name: Symbol) -> Parameter:
    """The parameter that stands for each element of a list. If this is no list, DuckDB will say so."""
    known = runs.runs_of(items)
    if known is not None and not runs.holds_tuples(known):
        type_ = "BOOLEAN" if runs.kind_of_elements(known) == Shape.BOOL else "BIGINT"
        return Parameter(name, type_, nullable=any(run.element.null != ZERO for run in known))
    return holding(items, name, re.sub(r"\[\d*\]$", "", items.type))


def element_with_fields(items: Typed, name: Symbol) -> Parameter:
    """As `element_of`, but a tuple that the tree follows can be read field by field. Such a tuple is never NULL."""
    element = element_of(items, name)
    if items.runs is None or not runs.holds_tuples(items.runs):
        return element
    types = element.type.removeprefix("TUPLE(").removesuffix(")").split(", ")
    if [kind_of(type_) for type_ in types] != [field.kind for field in items.runs[0].element.fields]:
        return element
    fields = [Parameter(name._replace(stem=f"field_{at}"), type_, nullable=True) for at, type_ in enumerate(types, 1)]
    return Parameter(name, element.type, fields=tuple(fields))


def holding(value: Typed, name: Symbol, type_: str | None = None) -> Parameter:
    """The parameter that holds a value, or a part of it that has `type_`."""
    type_ = type_ or ("BIGINT" if value.kind == Shape.ANY else sql_type(value))
    return Parameter(name, "BIGINT" if kind_of(type_) == Shape.NULL else type_, nullable=True)


@dataclass(frozen=True)
class Function:
    parameters: tuple[Parameter, ...]
    body: Typed

    @property
    def reads_only_fields(self) -> bool:
        """Whether it needs no tuple as one value, which only DuckDB can supply. It may give its tuple back."""
        element, body = self.parameters[0], self.body
        return bool(element.fields) and (bool(body.fields) or element.name not in body.node.free | body.null.free)

    def applied(self, element: Typed, position: Node) -> Typed:
        """The body for one element of a list. A second parameter is the element's position."""
        first, *others = self.parameters
        return self.body.substituted(
            first.bound_to(element) | dict.fromkeys([other.name for other in others], position)
        )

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
        values |= parameter.bound_to(parameter.read_from(name))
    return values
