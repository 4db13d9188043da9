"""A mechanic and its parameters, as one tree: bind each roll, then each line of SQL, then give the results."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dicesql.core.building import apply
from dicesql.core.errors import NullResult, Span, unknown
from dicesql.core.limits import Limits
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.program import RESULT, Param, Program
from dicesql.core.shapes import Shape
from dicesql.core.tree import ONE, ZERO, Fail
from dicesql.languages.mechanic.builder import Builder
from dicesql.languages.mechanic.expressions import as_result
from dicesql.languages.mechanic.file import Mechanic
from dicesql.languages.mechanic.rolls import bind_parameters, bind_roll
from dicesql.languages.mechanic.typed import Typed, both, choice, either
from dicesql.languages.reading import SqlService

_NULL_HINT = "give each CASE an ELSE, or supply a value with COALESCE(..., 0)"


def conditioned(roll: Program, given: str, limits: Limits, service: SqlService) -> Program:
    """A roll in notation or Troll, given a condition on its result."""
    builder = Builder(limits, roll.functions, service)
    result = builder.names[RESULT] = builder.roll(RESULT, roll.tree)
    tree = builder.wrapped(result.node, builder.condition(_all_of(given, "--given")))
    return replace(roll, tree=tree, words=f"{roll.words}; given that {given}")


def lower(
    mechanic: Mechanic,
    source: str,
    params: Mapping[str, Param],
    given: str | None,
    only: str | None,
    limits: Limits,
    service: SqlService,
) -> Program:
    builder = Builder(limits, {}, service)
    usable = bind_parameters(builder, mechanic, params)
    shown = [rolled for name in mechanic.rolls for rolled in bind_roll(builder, mechanic, name, usable)]
    _bind_lets(builder, mechanic)
    results = _bind_results(builder, mechanic)
    condition = _condition(builder, mechanic, results, given)
    if only is not None:
        results = _only(results, only)
    example = _null_example(builder, results, condition, shown)
    values = [_never_null(builder, name, value, mechanic) for name, value in results.items()]
    tree = builder.wrapped(apply(Op.RECORD, *values) if values[1:] else values[0], condition)
    words = (mechanic.about or _in_words(mechanic)) + (f" Given that {given}." if given else "")
    order = {name: labels for name, labels in mechanic.order.items() if name in results}
    return Program(
        source,
        "mechanic",
        tree,
        words,
        params,
        builder.functions,
        tuple(results),
        mechanic.title,
        order,
        example,
        builder.rolls,
    )


def _all_of(sql: str, origin: str) -> Span:
    return Span(sql, 0, len(sql), origin)


def _sql_of_result(mechanic: Mechanic, name: str) -> Span:
    return _all_of(mechanic.results[name], f"{mechanic.origin}, [results] {name}")


def _bind_lets(builder: Builder, mechanic: Mechanic) -> None:
    for name, sql in mechanic.lets.items():
        value = builder.expression(_all_of(sql, f"{mechanic.origin}, [let] {name}"))
        builder.names[name.lower()] = builder.line(name, value)


def _bind_results(builder: Builder, mechanic: Mechanic) -> dict[str, Typed]:
    """Later lines may read a result, unless a roll or a line has its name. They see a list in its own order."""
    results = {}
    for name in mechanic.results:
        sql = _sql_of_result(mechanic, name)
        value = builder.expression(sql)
        results[name] = builder.line(name, as_result(value, sql))
        builder.names.setdefault(name.lower(), value if value.kind == Shape.RAW else results[name])
    return results


def _condition(builder: Builder, mechanic: Mechanic, results: Mapping[str, Typed], given: str | None) -> Node:
    """The file's condition and `--given`. In the second, a name means first of all the result as it is printed."""
    own = builder.condition(_all_of(mechanic.given, f"{mechanic.origin}, given")) if mechanic.given else ONE
    builder.names |= {name.lower(): value for name, value in results.items()}
    return both(own, builder.condition(_all_of(given, "--given"))) if given else own


def _only(results: Mapping[str, Typed], wanted: str) -> dict[str, Typed]:
    kept = {name: value for name, value in results.items() if name.lower() == wanted.lower()}
    if not kept:
        raise unknown("result", wanted, results)
    return kept


def _null_example(
    builder: Builder, results: Mapping[str, Typed], condition: Node, shown: Sequence[tuple[str, Node]]
) -> tuple[Node, tuple[str, ...]] | None:
    """A tree for the rolls on which a result is NULL, and their names, so that the error can show one."""
    some_null = either(value.null for value in results.values())
    if some_null == ZERO:
        return None
    rolls = apply(Op.RECORD, *[node for _, node in shown])
    return builder.wrapped(rolls, both(condition, some_null)), tuple(name for name, _ in shown)


def _never_null(builder: Builder, name: str, value: Typed, mechanic: Mechanic) -> Node:
    if value.null == ZERO:
        return value.node
    error = Fail("this result is NULL", _NULL_HINT, NullResult, span=_sql_of_result(mechanic, name))
    return builder.bind(name, choice(value.null, error, value.node), value.kind)


def _in_words(mechanic: Mechanic) -> str:
    rolls = [
        f"{s.get('count', 1)} {s['die']} dice" if "die" in s else next(iter(s.values()))
        for s in mechanic.rolls.values()
    ]
    rolled = ", ".join(f"{roll} as {name}" for name, roll in zip(mechanic.rolls, rolls, strict=True))
    lines = "; ".join(f"{name} is {sql}" for name, sql in [*mechanic.lets.items(), *mechanic.results.items()])
    return " ".join(f"Roll {rolled}; {lines}{f'; given that {mechanic.given}' if mechanic.given else ''}.".split())
