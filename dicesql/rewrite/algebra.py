"""Local identities: constants are folded, and checks that cannot fail are dropped. Nothing here removes a roll."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

from dicesql.core import tree as t
from dicesql.core.errors import DiceError, LimitError
from dicesql.core.operators import COMPARISONS, NOT_A_NUMBER, NUMBER_HINT, identity, operate
from dicesql.core.ranges import NEVER, RECORD, TEXT, WHOLE, Range, operated
from dicesql.core.tree import Apply, Const, Node, apply
from dicesql.core.values import elements
from dicesql.engine.columns import INT, LIST, OPT, Shape


def combine(fold: t.Fold, values: Sequence[Node]) -> Node:
    """The tree that folds these values."""
    if len(values) <= 1:
        return values[0] if values else Const(identity(fold))
    if fold.op == "record":
        names = [f"%part{index}" for index in range(len(values))]
        fields = [combine(part, [t.field_of(t.Var(n), i) for n in names]) for i, part in enumerate(fold.parts)]
        if fold.cap is not None:
            first = fold.parts.index(t.ADD)
            fields[first] = apply("min", fields[first], Const(fold.cap))
        joined: Node = apply("record", *fields)
        for name, value in reversed(list(zip(names, values, strict=True))):
            joined = t.Let(name, value, joined)
        return joined
    if fold.op == "stack":
        return apply("above_right", values[0], combine(fold, values[1:]))
    if fold.op in ("add", "max", "min", "union"):
        plain = apply(fold.op, *values)
        return plain if fold.cap is None else apply("min", plain, Const(fold.cap))
    united = apply("union", *values)
    return apply("different", united) if fold.op == "different" else apply(fold.op, Const(fold.size), united)


def accumulator(fold: t.Fold, each: Shape) -> Shape:
    """The shape that holds a fold of such values, from the first to the last."""
    if fold.parts:
        parts = each if isinstance(each, tuple) else [each] * len(fold.parts)
        return tuple(accumulator(part, shape) for part, shape in zip(fold.parts, parts, strict=True))
    return (
        each
        if fold.op in ("add", "stack") and each != "never"
        else {"add": INT, "max": OPT, "min": OPT}.get(fold.op, LIST)
    )


def minus(a: Node, b: Node) -> Node:
    return apply("add", a, apply("neg", b))


def is_constant(node: Node, value: Any) -> bool:
    return isinstance(node, Const) and node.value == value


def whole_constant(node: Node) -> int:
    assert isinstance(node, Const) and isinstance(node.value, int), node
    return node.value


def fold_constants(node: Apply) -> Node:
    try:
        return Const(operate(node.op, [arg.value for arg in node.args if isinstance(arg, Const)], node.span))
    except DiceError as error:
        return t.Fail(error.message, error.hint, isinstance(error, LimitError), span=node.span)


def simpler(node: Apply, range_of: Callable[[Node], Range]) -> Node | None:
    """An equal but plainer tree, if there is one."""
    op, args = node.op, node.args
    if all(isinstance(arg, Const) for arg in args):
        return fold_constants(node)
    if op in ("add", "union", "max", "min"):
        return _chained(node, range_of)
    ranges = [range_of(arg) for arg in args]
    if (op in COMPARISONS or op == "count") and not node.random and not node.fallible:
        known = operated(op, ranges)
        if known.fixed and known.kind != NEVER:
            return Const(known.lo)
    return _checks(node, ranges) or _numbers(node, ranges, range_of) or _collections(node, ranges, range_of)


def _chained(node: Apply, range_of: Callable[[Node], Range]) -> Node | None:
    op = node.op
    if len(node.args) == 1:
        (only,) = node.args
        if isinstance(only, Apply) and only.op == "union" and op in ("max", "min"):
            return apply(op, *only.args)
        return only if op in ("add", "union") or range_of(only).most <= 1 else None
    terms = [term for arg in node.args for term in _terms(op, arg)]
    if op in ("max", "min"):
        terms = [term if range_of(term).most <= 1 else apply(op, term) for term in terms]
    constants = [term for term in terms if isinstance(term, Const)]
    if len(constants) > 1 or (constants and is_constant(constants[0], 0 if op == "add" else ())):
        merged = fold_constants(apply(op, *constants, span=node.span))
        terms = [term for term in terms if not isinstance(term, Const)]
        terms += [] if is_constant(merged, 0 if op == "add" else ()) else [merged]
    repeats = Counter(term for term in terms if term.random and not term.free)
    if any(count > 2 for count in repeats.values()):
        pools = [t.Many(Const(count), term, t.Fold(op)) for term, count in repeats.items() if count > 2]
        terms = [*pools, *[term for term in terms if repeats[term] <= 2]]
    return None if tuple(terms) == node.args else apply(op, *terms, span=node.span)


def _terms(op: str, node: Node) -> tuple[Node, ...]:
    return node.args if isinstance(node, Apply) and node.op == op and len(node.args) > 1 else (node,)


def _is_plain_record(node: Node) -> bool:
    """A record whose other fields can be left out without losing a roll or an error."""
    return isinstance(node, Apply) and node.op == "record" and not (node.random or node.fallible)


def _checks(node: Apply, ranges: list[Range]) -> Node | None:
    first, known = node.args[0], ranges[0]
    match node.op:
        case "number" if known.single:
            return first
        case "number" if known.kind != NEVER and not known.few <= 1 <= known.most:
            return t.Fail(NOT_A_NUMBER, NUMBER_HINT, span=node.span)
        case "collection" if known.kind == WHOLE:
            return first
        case "at_least" if known.integer and known.lo >= ranges[1].lo:
            return first
        case "component" if known.kind == RECORD:
            return apply("field", *node.args)
        case "field" if _is_plain_record(first):
            return first.children[int(ranges[1].lo)]
        case "field" if isinstance(first, t.Let) and _is_plain_record(first.body):
            return first.but(body=first.body.children[int(ranges[1].lo)])
        case "text" if known.kind == TEXT:
            return first
    return None


def _over_one_denominator(terms: Sequence[Node], range_of: Callable[[Node], Range]) -> Node | None:
    """floor(a/2 + b/3) as floor((3a + 2b) / 6), which needs no fraction."""
    parts: list[tuple[Node, int]] = []
    for term in terms:
        match term:
            case Const(Fraction() as value):
                parts.append((Const(value.numerator), value.denominator))
            case Apply("div", (top, Const(int(bottom)))) if 0 < bottom < 1000 and range_of(top).integer:
                parts.append((top, bottom))
            case _ if range_of(term).integer:
                parts.append((term, 1))
            case _:
                return None
    common = math.lcm(*[bottom for _, bottom in parts])
    scaled = [apply("mul", top, Const(common // bottom)) for top, bottom in parts]
    return apply("floordiv", apply("add", *scaled), Const(common)) if common < 10**6 else None


def _numbers(node: Apply, ranges: list[Range], range_of: Callable[[Node], Range]) -> Node | None:
    first, last = node.args[0], node.args[-1]
    match node.op, first:
        case "neg", Apply("neg", (inner,)):
            return inner
        case "neg", Apply("div", (top, bottom)):
            return apply("div", apply("neg", top), bottom, span=first.span)
        case "mul", _ if is_constant(first, 1) or is_constant(last, 1):
            return last if is_constant(first, 1) else first
        case "floor", Apply("div", parts):
            return Apply("floordiv", parts, span=first.span)
        case "floor", _ if ranges[0].integer:
            return first
        case "floor", Apply("add", terms) if whole := _over_one_denominator(terms, range_of):
            return whole
        case "floordiv" | "mod", _ if all(r.integer for r in ranges) and ranges[0].lo >= 0 and ranges[1].lo >= 1:
            return apply("quotient" if node.op == "floordiv" else "remainder", first, last)
    return None


def _collections(node: Apply, ranges: list[Range], range_of: Callable[[Node], Range]) -> Node | None:
    first, items, known = node.args[0], node.args[-1], ranges[-1]
    match node.op, items:
        case "sum", _ if known.single:
            return items
        case "sum" | "count", Apply("copies", (count, value)):
            return apply("mul", count, apply(node.op, value))
        case "count", Apply(where, (bar, value)) if where.startswith("where") and range_of(value).single:
            return apply(where.removeprefix("where"), bar, value)
        case "item", t.Die(Const(sides)) if isinstance(first, Const) and sides == ranges[0].most:
            return t.Faces(tuple(Counter(elements(first.value)).items()), span=items.span)
        case "different" | "minimal" | "maximal", _ if known.most <= 1:
            return items
        case "largest" | "least", _ if isinstance(first, Const):
            if known.most <= ranges[0].lo:
                return items
            if first.value == 1:
                return apply("max" if node.op == "largest" else "min", items)
        case "drop_least" | "drop_largest", _ if isinstance(first, Const) and known.few == known.most:
            kept = Const(max(known.few - ranges[0].lo, 0))
            return apply("largest" if node.op == "drop_least" else "least", kept, items)
    return None
