"""A mechanic's parameters and rolls, bound to their names."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from dicesql.core import tree as t
from dicesql.core.building import apply, checked, field_of
from dicesql.core.errors import DiceError, Span
from dicesql.core.folds import ADD, Fold
from dicesql.core.limits import LARGEST, Limits
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.program import Param
from dicesql.core.shapes import Shape
from dicesql.core.tree import Const, Var
from dicesql.core.values import Record, exact
from dicesql.languages.mechanic import typed
from dicesql.languages.mechanic.builder import Builder
from dicesql.languages.mechanic.file import PLAIN_FACE, Mechanic
from dicesql.languages.mechanic.typed import Typed, number
from dicesql.languages.notation import parser as notation
from dicesql.languages.troll import parser as troll

Usable = dict[str, Param | Var]  # what a roll may read: the parameters, and the rolls above it


@lru_cache(maxsize=1024)
def _parsed(text: str, params: tuple[tuple[str, Param | Var], ...], limits: Limits, origin: str) -> Node:
    """Most rolls are the same in every setting of a sweep."""
    return notation.parse(text, "notation", dict(params), set(), limits, origin)[0]


def bind_parameters(builder: Builder, mechanic: Mechanic, params: Mapping[str, Param]) -> Usable:
    """Make the parameters known to SQL, and return those that a roll may use."""
    usable: Usable = dict(params)
    for name, value in params.items():
        if not isinstance(value, str):
            builder.names[name.lower()] = number(value)
        elif _is_label(mechanic.params[name]):
            builder.names[name.lower()] = Typed(Const(value), Shape.TEXT)
        else:
            builder.rolled_params[name.lower()] = _rolled_parameter(name, value, builder.limits)
    return usable


def _is_label(default: Param) -> bool:
    """A parameter whose default is a word is a text in SQL. `dF` is a roll."""
    return isinstance(default, str) and default.replace(" ", "").replace("_", "").isalpha() and default.lower() != "df"


def _rolled_parameter(name: str, text: str, limits: Limits) -> Node:
    """Read as notation reads `@name`, not as a roll of its own, in which `1/2` would round down."""
    name = name if name.isascii() else "value"  # notation's names are ASCII
    return _parsed(f"@{name}", ((name, text),), limits, "")


def bind_roll(builder: Builder, mechanic: Mechanic, name: str, usable: Usable) -> list[tuple[str, Node]]:
    """Bind one roll, which later rolls may then use like a parameter. Returns how to show what it rolled."""
    spec, origin = mechanic.rolls[name], f"{mechanic.origin}, [rolls] {name}"
    builder.names.pop(name.lower(), None)
    if "troll" in spec:
        known = {key: _for_troll(builder, key, value) for key, value in usable.items()}
        node, functions = troll.parse(spec["troll"], known, set(), builder.limits, origin, f"{name}.")
        builder.functions |= functions
    elif "notation" in spec:
        node = _from_notation(builder, spec["notation"], usable, origin)
    else:
        count = _number_of_dice(builder, spec.get("count", "1"), usable, origin)
        symbols = _symbol_pool(builder, name, mechanic.dice[spec["die"]], count, Span(name, 0, len(name), origin))
        if PLAIN_FACE not in symbols:
            builder.symbols[name.lower()] = symbols
            return [(f"{name}.{symbol}", value.node) for symbol, value in symbols.items()]
        node = symbols[PLAIN_FACE].node
    value = builder.roll(name, node)
    builder.names[name.lower()] = replace(value, pool=True) if "troll" in spec and value.kind == Shape.INT else value
    assert isinstance(value.node, Var)
    builder.rolls[value.node.name] = {}
    if value.kind in typed.NUMBERS or "troll" in spec:
        usable[name] = value.node
    return [(name, value.node)]


def _from_notation(builder: Builder, text: str, usable: Usable, origin: str) -> Node:
    """A roll that reads only parameters is parsed once for each of their values."""
    plain = text.lower().replace("@{", "@")
    read = tuple((key, value) for key, value in usable.items() if f"@{key.lower()}" in plain)
    if text.count("@") == len(read) and not any(isinstance(value, Var) for _, value in read):
        with suppress(DiceError):  # the full parse has the better hint
            return _parsed(text, read, builder.limits, origin)
    return notation.parse(text, "notation", usable, set(), builder.limits, origin, builder.env)[0]


def _number_of_dice(builder: Builder, text: str, usable: Usable, origin: str) -> Node:
    message = "the number of dice must be a whole number, and not negative"
    return checked(_from_notation(builder, text, usable, origin), 0, message, Span(text, 0, len(text), origin))


def _for_troll(builder: Builder, name: str, value: Param | Var) -> Node:
    node = value if isinstance(value, Var) else builder.rolled_params.get(name.lower()) or Const(value)
    if builder.ranges.of(node, builder.env).kind != Shape.FRAC:
        return node
    return checked(node, -LARGEST, f"Troll has whole numbers only, but '{name}' can be a fraction", None)


def _symbol_pool(
    builder: Builder, name: str, faces: list[dict[str, Fraction]], count: Node, span: Span
) -> dict[str, Typed]:
    """Half symbols are counted in halves, so that the pool adds whole numbers."""
    symbols = list(dict.fromkeys(symbol for face in faces for symbol in face)) or ["nothing"]
    units = [math.lcm(*[face[symbol].denominator for face in faces if symbol in face]) for symbol in symbols]
    records = [
        Record(tuple(exact(face.get(s, 0) * unit) for s, unit in zip(symbols, units, strict=True))) for face in faces
    ]
    node = t.Many(
        count,
        t.Faces(tuple(Counter(records).items()), span=span),
        Fold(Op.RECORD, parts=(ADD,) * len(symbols)),
        span=span,
    )
    pool, found = builder.bind(name, node, Shape.ANY), {}
    builder.rolls[pool.name] = {record: _face_in_words(face) for record, face in zip(records, faces, strict=True)}
    for index, (symbol, unit) in enumerate(zip(symbols, units, strict=True)):
        amount = field_of(pool, index)
        found[symbol.lower()] = (
            Typed(amount, Shape.INT) if unit == 1 else Typed(apply(Op.DIV, amount, Const(unit)), Shape.FRAC)
        )
    return found


def _face_in_words(face: Mapping[str, Fraction]) -> str:
    if PLAIN_FACE in face:
        return str(face[PLAIN_FACE])
    return f"[{', '.join(f'{amount} {symbol}' for symbol, amount in face.items() if amount) or 'blank'}]"
