"""SQL functions that the tree has no node for stay SQL, around arguments that are lowered like any others."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping

from sqlglot import exp

from dicesql.core.errors import DiceError, LimitError, Span
from dicesql.core.quoting import quote
from dicesql.core.tree import ZERO, Const, Node, Opaque
from dicesql.languages.mechanic.typed import BOOL, FRAC, INT, LIST, NULL, OTHER, RAW, TEXT, Typed, as_whole, either
from dicesql.languages.reading import TypeOf

_TYPES = {INT: "BIGINT", FRAC: "DOUBLE", BOOL: "BOOLEAN", TEXT: "VARCHAR", LIST: "BIGINT[]"}
_WHOLE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?")
_HOLE = re.compile(r"dicesql_argument_(\d+)_")
_FLOATING = frozenset(
    """acos acosh asin asinh atan atan2 atanh cbrt cos cosh cot degrees even exp gamma isfinite isinf isnan lgamma ln
    log pow radians round_even roundbankers sin sinh sqrt tan tanh""".split()  # noqa: SIM905
)
_KEPT = (exp.Identifier, exp.Var, exp.Slice, exp.Lambda, exp.Comprehension)
Lower = Callable[[exp.Expr, Mapping[str, Typed]], Typed]


def _argument(value: Typed, whole: str) -> tuple[Node, str, str]:
    """A node that gives the value or NULL, the shape in which to pass it, and its SQL type."""
    if value.raw is not None:
        node, shape, type_ = value.raw, RAW, value.type
    elif value.kind == NULL:
        return Opaque(("NULL",), (), (), RAW), RAW, "INTEGER"
    else:
        node, shape, type_ = value.node, value.kind, _TYPES[value.kind]
        if value.null != ZERO:
            node, shape = (
                Opaque(("CASE WHEN ", " THEN NULL ELSE ", " END"), (value.null, node), (BOOL, shape), RAW),
                RAW,
            )
    if value.kind == INT:
        return Opaque(("CAST(", f" AS {whole})"), (node,), (shape,), RAW), RAW, whole
    return node, shape, type_


def _item(sql: str, of: Typed | None) -> Typed:
    """A lambda's variable, which stands for an element of the list `of`."""
    type_ = of.type.removesuffix("[]") if of and of.kind == RAW else "BIGINT"
    kind = _kind_of(type_)
    raw = Opaque((sql,), (), (), RAW)
    null = around("(", raw, " IS NULL)", BOOL) if of and of.kind == RAW else ZERO
    return Typed(raw.but(shape=kind), kind, null, raw, type_)


def _kind_of(type_: str) -> str:
    return INT if _WHOLE.fullmatch(type_) else {"BOOLEAN": BOOL, "VARCHAR": TEXT}.get(type_, RAW)


def _wants_floats(expression: exp.Expr, arguments: list[Typed]) -> bool:
    """Whether the user asked for floating point. Elsewhere a fraction must not quietly become it."""
    if isinstance(expression, exp.Cast):
        return expression.to.is_type(*exp.DataType.REAL_TYPES)
    named = expression.name if isinstance(expression, exp.Anonymous) else type(expression).__name__
    return named.lower() in _FLOATING or any(argument.type in ("DOUBLE", "FLOAT") for argument in arguments)


def left_to_duckdb(
    expression: exp.Expr, lower: Lower, local: Mapping[str, Typed], span: Span, type_of: TypeOf
) -> Typed:
    arguments: list[Typed] = []
    template = expression.copy()

    def cut(node: exp.Expr, names: Mapping[str, Typed]) -> None:
        if isinstance(node, exp.Lambda | exp.Comprehension):
            heads = node.expressions if isinstance(node, exp.Lambda) else [node.args["expression"]]
            listed = (
                next(iter(arguments), None) if isinstance(node, exp.Lambda) else lower(node.args["iterator"], names)
            )
            elements = 2 if "reduce" in template.sql("duckdb").split("(")[0].lower() else 1  # the rest are positions
            own = {head.name.lower(): f"_item{len(names)}_{i}" for i, head in enumerate(heads)}
            items = {name: _item(sql, listed if i < elements else None) for i, (name, sql) in enumerate(own.items())}
            names = {**names, **items}
            for head in list(heads):
                head.replace(exp.to_identifier(own[head.name.lower()]))
            if isinstance(node, exp.Lambda):
                node.set("colon", True)
        for child in list(node.iter_expressions()):
            bound = isinstance(child, exp.Identifier) and child.name.lower() in names
            if isinstance(child, exp.DataType):
                continue
            if isinstance(child, _KEPT) and not bound:
                cut(child, names)
            else:
                arguments.append(lower(child, names))
                child.replace(exp.var(f"dicesql_argument_{len(arguments) - 1}_"))

    cut(template, local)
    if any(argument.kind == OTHER for argument in arguments):
        hint = "make the Troll roll give only numbers, only collections or only texts"
        raise DiceError("SQL cannot look into a Troll pair or a roll of mixed kinds", span, hint)
    if not _wants_floats(expression, arguments):
        message = "a list or a function here takes whole numbers, but gets a fraction: round it, or divide afterwards"
        arguments = [as_whole(argument, message, span) for argument in arguments]
    text = f"({template.sql('duckdb', comments=False)})"
    pools = [index for index, argument in enumerate(arguments) if argument.pool]
    failures = []
    for listed in dict.fromkeys(tuple(pools[:count]) for count in range(len(pools) + 1)):
        passed = [Typed(value.node, LIST) if index in listed else value for index, value in enumerate(arguments)]
        for whole in ("BIGINT", "INTEGER"):  # a few functions take nothing wider than the second
            try:
                return _typed(text, passed, whole, span, type_of)
            except LimitError:
                raise
            except DiceError as error:
                failures.append(error.message)
    raise DiceError(failures[0], span)


def _typed(text: str, arguments: list[Typed], whole: str, span: Span, type_of: TypeOf) -> Typed:
    pieces, probe, columns = [""], "", ["1"]
    nodes: list[Node] = []
    shapes: list[str] = []
    for index, piece in enumerate(_HOLE.split(text)):
        value = arguments[int(piece)] if index % 2 else None
        if value is not None and isinstance(value.node, Const) and value.null == ZERO and value.kind in (INT, TEXT):
            constant = value.node.value  # some functions insist on a literal
            piece, value = quote(constant) if isinstance(constant, str) else f"({constant})", None
        if value is None:
            pieces[-1], probe = pieces[-1] + piece, probe + piece
            continue
        node, shape, type_ = _argument(value, whole)
        nodes, shapes, pieces = [*nodes, node], [*shapes, shape], [*pieces, ""]
        columns.append(f"CAST(NULL AS {type_}) AS a{index}")
        probe += f"a{index}"
    type_ = type_of(f"SELECT {probe} FROM (SELECT {', '.join(columns)})")
    raw = Opaque(tuple(pieces), tuple(nodes), tuple(shapes), RAW, span=span)
    kind = _kind_of(type_)
    return Typed(raw.but(shape=kind), kind, around("(", raw, " IS NULL)", BOOL), raw, type_)


def around(before: str, raw: Node, after: str, shape: str) -> Opaque:
    return Opaque((before, after), (raw,), (RAW,), shape, span=raw.span)


def whole_from_float(value: Typed) -> Typed:
    """A float that has been rounded. Past 2^53 it no longer says which whole number it was."""
    assert value.raw is not None
    refusal = "error('a floating-point value is too large, or undefined, to be rounded exactly')"
    guard = f"], lambda _f: CASE WHEN abs(_f) >= 9007199254740992 THEN {refusal} ELSE _f END)[1] AS BIGINT)"
    raw = around("CAST(list_transform([", value.raw, guard, RAW)
    return Typed(raw.but(shape=INT), INT, value.null, raw, "BIGINT")


def as_result(value: Typed, span: Span) -> Typed:
    if value.kind != RAW or value.raw is None:
        return value
    if value.type.endswith("[]") and _WHOLE.fullmatch(value.type[:-2]):
        holes = around("(list_bool_or(list_transform(", value.raw, ", lambda _i: _i IS NULL)) IS TRUE)", BOOL)
        return Typed(around("list_sort(", value.raw, ")", LIST), LIST, either([value.null, holes]))
    if value.type in ("DOUBLE", "FLOAT") or value.type.startswith("DECIMAL"):
        raise DiceError(
            "this gives a floating-point number, which is not exact",
            span,
            "round it: floor(...), ceil(...) or round(...)",
        )
    raise DiceError(f"a result must be a number, a text or a list of whole numbers, not {value.type}", span)
