"""The tree for each of Troll's operators. Troll is dynamically typed, so operands are checked where used."""

from __future__ import annotations

import re
from functools import reduce

from dicesql.core import tree as t
from dicesql.core.errors import Span
from dicesql.core.tree import EMPTY, ONE, ZERO, Const, If, Let, Node, Var, apply
from dicesql.languages.reading import open_terms

TEXT_OPS = {"||": "beside", "|>": "above_left", "<|": "above_right", "<>": "above_centre"}
FILTERS = ("=", "=/=", "<", ">", "<=", ">=")
MEASURES = ("sum", "count", "min", "max", "minimal", "maximal", "median", "different")
ARITHMETIC = (  # the kinds of token that a sum may be made of, brackets aside
    *("name", "integer", "d", "z", "#", "+", "-", "*", "/", "mod", "~"),
    *(*MEASURES, "sgn", "choose", "largest", "least", "call", "%1", "%2"),
)
CHECKED = Var("%checked")  # an operand, while it is checked to be one number


def number(node: Node) -> Node:
    return apply("number", node, span=node.span)


def collection(node: Node) -> Node:
    return apply("collection", node, span=node.span)


def truth(node: Node) -> Node:
    return apply("count", collection(node))


def natural(node: Node, what: str) -> Node:
    return t.checked(number(node), 0, f"{what} must not be negative", node.span)


def text(literal: str, span: Span) -> Node:
    """Text operators act inside a string too."""
    *pieces, last = re.split(r"(\|\||\|>|<\||<>)", literal)
    pairs = zip(pieces[-2::-2], pieces[::-2], strict=True)
    start: Node = Const(last, span=span)
    return reduce(lambda right, pair: apply(TEXT_OPS[pair[1]], Const(pair[0]), right, span=span), pairs, start)


def prefix(op: str, operand: Node, span: Span) -> Node:
    if op in MEASURES:
        return apply(op, collection(operand), span=span)
    match op:
        case "d":
            return t.Die(t.checked(number(operand), 1, "a die needs at least 1 side", span), span=span)
        case "z":
            sides = apply("add", natural(operand, "the top face of a z die"), ONE)
            return apply("add", t.Die(sides, span=span), Const(-1), span=span)
        case "-" | "sgn":
            return apply("neg" if op == "-" else op, number(operand), span=span)
        case "!":
            return If(truth(operand), EMPTY, ONE, span=span)
        case "'":
            return apply("text", operand, span=span)
        case "%1" | "%2":
            return apply("component", operand, Const(int(op[1]) - 1), span=span)
    items = Var("%choices")
    size = t.checked(apply("count", items), 1, "there is nothing to choose from an empty collection", span)
    return Let(items.name, collection(operand), apply("item", items, t.Die(size)), span=span)


def infix(op: str, left: Node, right: Node, span: Span) -> Node:
    if op in TEXT_OPS:
        return apply(TEXT_OPS[op], apply("text", left), apply("text", right), span=span)
    if op in FILTERS:
        return apply(f"where{op.replace('=/=', '!=')}", number(left), collection(right), span=span)
    match op:
        case "+" | "-":
            earlier = open_terms(left) or (number(left),)
            return apply("add", *earlier, number(right) if op == "+" else apply("neg", number(right)), span=span)
        case "*" | "/" | "mod" | "..":
            return apply(
                {"*": "mul", "/": "floordiv", "..": "range"}.get(op, op), number(left), number(right), span=span
            )
        case "@" | "--":
            return apply("union" if op == "@" else "minus", collection(left), collection(right), span=span)
        case "keep" | "drop":
            return apply(op, collection(right), collection(left), span=span)
        case "largest" | "least":
            return apply(op, natural(left, "the number of dice to keep"), collection(right), span=span)
        case "pick":
            return t.Pick(collection(left), natural(right, "the number to pick"), span=span)
        case "&":
            return If(truth(left), right, EMPTY, span=span)
        case "'":
            return t.Many(natural(left, "the number of texts"), apply("text", right), t.Fold("stack"), span=span)
    body = collection(right) if op == "#" else prefix(op, right, span)
    return t.Many(natural(left, "the number of dice"), body, span=span)


def loop(kind: str, name: str, body: Node, until: bool, test: Node, span: Span) -> Node:
    last = If(truth(test), *((ONE, ZERO) if until else (ZERO, ONE)))
    value = Var(name, span=body.span)
    round = Let(name, body, apply("record", last, value if kind == "repeat" else collection(value)))
    return t.Until(round, span=span) if kind == "repeat" else t.Loop(round, span=span)


def compositional(name: str, empty: Node, unary: str, binary: str, span: Span) -> dict[str, t.Function]:
    """The function itself, and the one that walks down its argument with the result so far."""
    items, so_far, walk = Var("items"), Var("result"), f"{name}%walk"
    top = apply("max", items)
    folded = t.Call(binary, (t.Call(unary, (top,), span=span), so_far), span=span)
    onward = If(apply("count", items), t.Call(walk, (apply("drop_largest", ONE, items), folded), span=span), so_far)
    entry = t.Call(walk, (apply("collection", items, span=span), empty), span=span)
    return {
        name: t.Function((items.name,), entry, (unary, binary)),
        walk: t.Function((items.name, so_far.name), onward),
    }
