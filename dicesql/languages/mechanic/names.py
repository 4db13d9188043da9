"""What the names in a mechanic's SQL stand for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from dicesql.core.errors import DiceError, unknown
from dicesql.core.node import Node
from dicesql.languages.mechanic.faces import PLAIN_FACE
from dicesql.languages.mechanic.syntax import Name
from dicesql.languages.mechanic.typed import Typed


@dataclass(frozen=True)
class Named:
    value: Typed | None = None
    symbols: Mapping[str, Typed] = field(default_factory=dict)  # name.symbol, or the results of a call
    lists: Mapping[str, Typed | None] = field(default_factory=dict)  # each(name.symbol); None if it has fractions
    afresh: Node | None = None  # of a parameter that is rolled at each use
    call: str = ""  # that gave the results


Namespace: TypeAlias = dict[str, Named]  # by lower-case name


def meaning_of(use: Name, names: Mapping[str, Named]) -> Typed | Node:
    """A value, or a tree that is to be rolled for this use."""
    name, *rest = (part.lower() for part in use.parts)
    named = names.get(name)
    if named is None or (rest and not named.symbols):
        raise unknown("name", ".".join(use.parts), names, use.span)
    if rest[1:] or not (rest or named.value or named.afresh):
        example = f"{name}.{next(iter(named.symbols))}"
        hint = f"as in each({example})" if use.listed else f"as in {example}"
        hint += f"; or pick one where it is called, as in {named.call}.{list(named.symbols)[-1]}" if named.call else ""
        raise DiceError(f"say which part of '{name}' you mean: {', '.join(named.symbols)}", use.span, hint)
    if rest and rest[0] not in named.symbols:
        raise unknown("symbol", use.parts[1], named.symbols, use.span)
    if use.listed:
        return _listed(named, rest[0] if rest else PLAIN_FACE, use)
    found = named.symbols[rest[0]] if rest else named.value or named.afresh
    assert found is not None
    return found


def _listed(named: Named, symbol: str, use: Name) -> Typed:
    if listed := named.lists.get(symbol):
        return listed
    if named.value and named.value.pool:
        return named.value
    if symbol in named.lists:
        raise DiceError("a list holds whole numbers, and this symbol has fractions", use.span, "count it in halves")
    hint = 'for the dice of a pool, write it in Troll, as in pool = { troll = "4d6" }'
    raise DiceError("each takes one symbol of a hand or of a pool of symbol dice", use.span, hint)
