"""A Troll program read back in plain words."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import accumulate

from dicesql.core import tree as t
from dicesql.core.errors import shorten
from dicesql.core.names import spelling
from dicesql.core.operators import FILTERS, MIRRORED, Op
from dicesql.core.program import NO_WORDS
from dicesql.core.texts import text_of
from dicesql.languages.notation.modifiers import OP_WORDS
from dicesql.languages.troll.forms import CHECKED, CHOICES

_LONGEST = 300
_JOINING = re.compile(r"[,;] | (plus|minus|times|divided|modulo|and|to|are|for|with|from|above|beside|rolls) ")
_PHRASES = {
    Op.SUM: "the sum of {0}",
    Op.COUNT: "the number of {0}",
    Op.MAX: "the highest of {0}",
    Op.MIN: "the lowest of {0}",
    Op.MAXIMAL: "all the highest of {0}",
    Op.MINIMAL: "all the lowest of {0}",
    Op.MEDIAN: "the median of {0}",
    Op.DIFFERENT: "the different values of {0}",
    Op.LARGEST: "the highest {0} of {1}",
    Op.LEAST: "the lowest {0} of {1}",
    Op.KEEP: "those of {1} that are in {0}",
    Op.DROP: "those of {1} that are not in {0}",
    Op.MINUS: "{0} with {1} taken out",
    Op.NEG: "minus {0}",
    Op.SGN: "the sign of {0}",
    Op.MUL: "{0} times {1}",
    Op.FLOORDIV: "{0} divided by {1} (rounded down)",
    Op.MOD: "{0} modulo {1}",
    Op.RANGE: "{0} to {1}",
    Op.RECORD: "the pair of {0} and {1}",
    Op.BESIDE: "{0} beside {1}",
}


def in_words(node: t.Node) -> str:
    words = _phrase(node) if sum(1 for _ in t.walk(node)) < 200 else ""
    return words if 0 < len(words) <= _LONGEST else NO_WORDS


@lru_cache(maxsize=512)
def _inner(node: t.Node) -> str:
    words = _phrase(node)
    return f"({words})" if _JOINING.search(_outside(words)) else words


def _outside(words: str) -> str:
    """What is not in brackets."""
    depths = accumulate((character == "(") - (character == ")") for character in words)
    return "".join(character for character, depth in zip(words, depths, strict=True) if not depth)


def _test(node: t.Node) -> str:
    """`node` counts the elements of a condition."""
    condition = node.children[0].children[0]
    if isinstance(condition, t.Apply) and condition.op in FILTERS:
        right = _inner(condition.args[1])
        some = "one of " if right[:1].isdigit() and "d" in right else ""
        return f"{_inner(condition.args[0])} is {OP_WORDS[FILTERS[condition.op]]} {some}{right}"
    if isinstance(condition, t.Faces):
        return f"{_phrase(condition)} comes up"
    return f"{_inner(condition)} is not empty"


@lru_cache(maxsize=512)
def _phrase(node: t.Node) -> str:
    match node:
        case t.Const(value):
            return f'"{shorten(value)}"' if isinstance(value, str) else text_of(value) or "nothing"
        case t.Var(name):
            return spelling(name)
        case t.Die(sides):
            size = _phrase(sides)
            return f"d{size}" if size.isdigit() else f"d({size})"
        case t.Faces(faces):
            return f"a chance of {dict(faces).get(1, 0)} in {sum(ways for _, ways in faces)}"
        case t.Many(count, body):
            times, each = _inner(count), _inner(body)
            return (
                f"{times}{each}" if times.isdigit() and re.fullmatch(r"[dz]\d+", each) else f"{times} rolls of {each}"
            )
        case t.Let(CHOICES.name, items):
            return f"one chosen from {_inner(items)}"
        case t.Let(CHECKED.name, value):
            return _phrase(value)
        case t.Let(name, value, body):
            return f"let {spelling(name)} be {_phrase(value)}; {_phrase(body)}"
        case t.If(test, then, otherwise):
            return f"if {_test(test)}, {_inner(then)}, else {_phrase(otherwise)}"
        case t.Each(name, items, body):
            return f"{_inner(body)} for each {spelling(name)} in {_inner(items)}"
        case t.Until(t.Let(name, body, verdict)) | t.Loop(t.Let(name, body, verdict)):
            last = verdict.children[0]
            how = "rolled again" if isinstance(node, t.Until) else "rolled again and collected"
            word = "until" if last.children[1] == t.ONE else "while"
            return f"{_inner(body)} as {spelling(name)}, {how} {word} {_test(last.children[0])}"
        case t.Pick(items, count):
            return f"{_inner(count)} drawn from {_inner(items)}"
        case t.Call(function, args):
            return f"{spelling(function)}({', '.join(map(_phrase, args))})"
        case t.Apply(Op.ADD, (t.Die(t.Apply(Op.ADD, (top, t.Const(1)))), t.Const(-1))):
            return f"z{_inner(top)}" if _inner(top).isdigit() else f"z({_phrase(top)})"
        case t.Apply(Op.NEG, (inner,)) if _phrase(inner).isdigit():
            return f"-{_phrase(inner)}"
        case t.Apply(Op.COUNT | Op.SUM as op, (t.Apply(Op.COLLECTION, (t.Apply(where, (bar, items)),)),)) if (
            where in FILTERS
        ):
            counted = "how many of {} are {}" if op is Op.COUNT else "the sum of those of {} that are {}"
            return counted.format(_inner(items), _bar(where, bar))
        case t.Apply(op, args):
            return _operation(op, args)
    return "an error"


def _bar(op: Op, bar: t.Node) -> str:
    return f"{OP_WORDS[MIRRORED[FILTERS[op]]]} {_inner(bar)}"


def _operation(op: Op, args: tuple[t.Node, ...]) -> str:
    if op in (Op.NUMBER, Op.COLLECTION, Op.AT_LEAST, Op.TEXT):
        return _phrase(args[0])
    parts = list(map(_inner, args))
    if op in (Op.ADD, Op.UNION):
        signed = [
            _phrase(arg) if isinstance(arg, t.Apply) and arg.op == Op.NEG else part
            for arg, part in zip(args, parts, strict=True)
        ]
        joined = (" plus " if op is Op.ADD else " and ").join(signed)
        return joined.replace("plus minus", "minus").replace("plus -", "minus ")
    if op in FILTERS:
        return f"those of {parts[1]} that are {_bar(op, args[0])}"
    if op is Op.COMPONENT:
        return f"the {'first' if args[1] == t.ZERO else 'second'} part of {parts[0]}"
    return _PHRASES.get(op, "{0} above {1}").format(*parts)
