"""Troll's words and symbols."""

from __future__ import annotations

import re
from typing import NamedTuple

from dicesql.core.errors import DiceError, Span
from dicesql.languages.files import SMART_QUOTE_HINT, SMART_QUOTES

RESERVED = frozenset(
    """d D z Z U sum count min max minimal maximal median least largest choose different pick keep drop sgn mod if then
    else foreach in do repeat accumulate while until function compositional call let""".split()  # noqa: SIM905
)
_SAME = {"D": "d", "Z": "z", "U": "@"}
_TOKEN = re.compile(
    r"""(?P<skip>[\s\ufeff]+|\\[^\n]*)|(?P<fraction>0\.[0-9]+)|(?P<integer>[0-9]+)|(?P<name>[A-Za-z]+)|(?P<text>"[^"\n]*")
    |(?P<symbol>=/=|--|\.\.|<=|>=|:=|%1|%2|\|\||\|>|<\||<>|[-+*/@&\#=<>;,(){}\[\]?!~'])|(?P<bad>.)""",
    re.VERBOSE | re.DOTALL,
)
_HINTS = {
    '"': 'a text must end with " on the same line',
    "_": "a name is made of the letters A to Z only",
    "`": "remove the ``` lines around the program",
    "%": "write mod for a remainder, and d100 for d%",
    ".": "a fraction such as 0.25 may only follow ?",
    "|": "there is no 'or': @ serves as one",
    **dict.fromkeys(SMART_QUOTES, SMART_QUOTE_HINT),
    **dict.fromkeys("−–—", "retype it as a plain minus sign, -"),
}


class Token(NamedTuple):
    kind: str  # name, integer, fraction, text, end, or the symbol or reserved word itself
    span: Span

    @property
    def text(self) -> str:
        return self.span.quoted


def tokens(source: str, origin: str) -> list[Token]:
    found = []
    for match in _TOKEN.finditer(source):
        kind, span = str(match.lastgroup), Span(source, *match.span(), origin)
        if kind == "bad":
            what = "smart quote" if match[0] in SMART_QUOTES else "character"
            raise DiceError(
                f"unexpected {what} {match[0]}", span, _HINTS.get("_" if match[0].isalpha() else match[0], "")
            )
        if kind == "symbol" or match[0] in RESERVED:
            kind = _SAME.get(match[0], match[0])
        if kind != "skip":
            found.append(Token(kind, span))
    end = found[-1].span.end if found else 0
    return [*found, Token("end", Span(source, end, end + 1, origin))]
