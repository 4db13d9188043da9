"""Troll's words and symbols."""

from __future__ import annotations

import re
from collections.abc import Container, Sequence
from typing import NamedTuple

from dicesql.core.errors import Span

RESERVED = frozenset(
    """d D z Z U sum count min max minimal maximal median least largest choose different pick keep drop sgn mod if then
    else foreach in do repeat accumulate while until function compositional call let""".split()  # noqa: SIM905
)
OPENERS, CLOSERS = ("(", "{", "["), (")", "}", "]")
_SAME = {"D": "d", "Z": "z", "U": "@"}
_TOKEN = re.compile(
    r"""(?P<skip>[\s\ufeff]+|\\[^\n]*)|(?P<fraction>0\.[0-9]+)|(?P<integer>[0-9]+)|(?P<name>[A-Za-z]+)|(?P<text>"[^"\n]*")
    |(?P<symbol>=/=|--|\.\.|<=|>=|:=|%1|%2|\|\||\|>|<\||<>|[-+*/@&\#=<>;,(){}\[\]?!~'])|(?P<bad>.)""",
    re.VERBOSE | re.DOTALL,
)
_FARTHEST = 100  # tokens; a hint that went further would be too long to read


class Token(NamedTuple):
    kind: str  # name, integer, fraction, text, bad, end, or the symbol or reserved word itself
    span: Span

    @property
    def text(self) -> str:
        return self.span.quoted


def tokens(source: str, origin: str) -> list[Token]:
    found = []
    for match in _TOKEN.finditer(source):
        kind = str(match.lastgroup)
        if kind == "symbol" or match[0] in RESERVED:
            kind = _SAME.get(match[0], match[0])
        if kind != "skip":
            found.append(Token(kind, Span(source, *match.span(), origin)))
    end = found[-1].span.end if found else 0
    return [*found, Token("end", Span(source, end, end + 1, origin))]


def neighbours(found: Sequence[Token], at: int, step: int, kinds: Container[str]) -> list[int]:
    """Going left (-1) or right (1) from `at`, each token of these kinds, and the far end of each bracket, up to
    the first that is neither."""
    reached, depth = [], 0
    for index in range(at + step, at + step * _FARTHEST, step):
        if not 0 <= index < len(found):
            break
        kind = found[index].kind
        change = step if kind in OPENERS else -step if kind in CLOSERS else 0
        depth += change
        if depth < 0 or (depth == 0 and not change and kind not in kinds):
            break
        if depth == 0:
            reached.append(index)
    return reached
