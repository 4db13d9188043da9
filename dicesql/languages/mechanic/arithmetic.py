"""SQL's arithmetic on the tree, where it is exact. docs/mechanics.md lists how that differs from DuckDB's."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from dicesql.core.errors import DiceError, Span
from dicesql.core.tree import ONE, ZERO, Const, If, Node, apply, checked
from dicesql.languages.mechanic.typed import (
    FRAC,
    INT,
    LIST,
    NUMBERS,
    RAW,
    TEXT,
    NotInTree,
    Typed,
    as_whole,
    folded,
    number,
    strict,
)
from dicesql.languages.reading import open_terms

ROUNDING = ("floor", "ceil", "ceiling", "round", "trunc")
POWERS = ("**", "^", "pow", "power")
_UNARY = ("+", "-", "abs", "sign")
_BINARY = ("+", "-", "*", "/", "//", "%", "mod", "<<", ">>", *POWERS)


def on_numbers(name: str, args: Sequence[Typed], span: Span) -> Typed | None:
    """The call on the tree, or None if it is not arithmetic."""
    if name in _UNARY and len(args) == 1:
        return _unary(name, *as_numbers(args, span))
    if name in _BINARY and len(args) == 2:
        a, b = as_numbers(args, span)
        return _binary(name, a, b, span)
    if name in ROUNDING and len(args) == 1:
        (value,) = as_numbers(args, span)
        return Typed(rounded(name, value.node), INT, value.null)
    if name in ROUNDING and len(args) == 2:
        value, places = as_numbers(args, span)
        scale = _power(number(10), places, span).node
        return strict(apply("div", rounded(name, apply("mul", value.node, scale)), scale), FRAC, value, places)
    return None


def as_numbers(values: Sequence[Typed], span: Span) -> list[Typed]:
    """A Troll roll is a number on the rolls where it has one die, and an error on the others."""
    if any(value.kind == TEXT for value in values):
        raise DiceError("this uses a text as a number", span)
    if any(value.kind in (RAW, LIST) and not value.pool for value in values):
        raise NotInTree
    return [v if v.kind in NUMBERS else Typed(apply("number", v.node, span=span), INT, v.null) for v in values]


def common_kind(*values: Typed) -> str:
    return FRAC if any(value.kind == FRAC for value in values) else INT


def rounded(how: str, x: Node) -> Node:
    if how == "floor":
        return apply("floor", x)
    if how in ("ceil", "ceiling"):
        return apply("neg", apply("floor", apply("neg", x)))
    size = apply("abs", x) if how == "trunc" else apply("add", apply("abs", x), Const(Fraction(1, 2)))
    return apply("mul", apply("sgn", x), apply("floor", size))


def _unary(name: str, value: Typed) -> Typed:
    if name == "sign":
        return strict(apply("sgn", value.node), INT, value)
    node = value.node if name == "+" else folded("neg" if name == "-" else "abs", value.node)
    return strict(node, common_kind(value), value)


def _binary(name: str, a: Typed, b: Typed, span: Span) -> Typed:
    x, y, kind = a.node, b.node, common_kind(a, b)
    match name:
        case "+" | "-":
            earlier = open_terms(x) or (x,)
            return strict(apply("add", *earlier, y if name == "+" else apply("neg", y), span=span), kind, a, b)
        case "*":
            return strict(apply("mul", x, y, span=span), kind, a, b)
        case "%" | "mod":
            return strict(apply("mod", x, y, span=span), kind, a, b)
        case "/":
            return strict(apply("div", x, y, span=span), FRAC, a, b)
        case "//":
            return strict(apply("floordiv", x, y, span=span), INT, a, b)
        case "<<" | ">>":
            x, y = (as_whole(side, "only whole numbers can be shifted", span).node for side in (a, b))
            factor = apply("power", Const(2), checked(y, 0, "a shift must not be negative", span), span=span)
            return strict(apply("mul" if name == "<<" else "floordiv", x, factor, span=span), INT, a, b)
    return _power(a, b, span)


def _power(base: Typed, exponent: Typed, span: Span) -> Typed:
    if exponent.kind == FRAC:  # a root, which is floating point
        raise NotInTree
    x, y = base.node, exponent.node
    inverse = apply("div", ONE, apply("power", x, apply("abs", y), span=span), span=span)
    power = If(apply(">=", y, ZERO), apply("power", x, y, span=span), inverse)
    whole = base.kind != FRAC and folded(">=", y, ZERO) == ONE
    return strict(power, INT if whole else FRAC, base, exponent)
