"""Read a claimed formula as people write it: 44n-63, 2n−1, n^2. Nothing here reaches Python's or SymPy's parser."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import NamedTuple

from dicesql.core.errors import DiceError, LimitError, Span, nearest, shorten
from dicesql.formulas.expressions import CHAIN, COMPARISONS, Expr
from dicesql.formulas.writing import SUPERSCRIPTS

FUNCTIONS = {  # an example of each, which also gives the number of arguments
    "abs": "abs(n - 7)",
    "binomial": "binomial(n, 2)",
    "ceil": "ceil(n / 2)",
    "floor": "floor(n / 2)",
    "max": "max(n, 1)",
    "min": "min(n, 6)",
    "probability": "probability(n - 6)",
    "sum": "sum(k**2, k, 1, n)",
    "valuation": "valuation(n, 2)",
}
_LENGTH, _DIGITS, _DEPTH = 50_000, 4_000, 100
_TOKEN = re.compile(
    rf"""(?P<skip>\s+)|(?P<number>[0-9]*\.[0-9]+|[0-9]+)|(?P<raised>[{SUPERSCRIPTS}]+)
    |(?P<name>@?[^\W\d{SUPERSCRIPTS}][^\W{SUPERSCRIPTS}]*)
    |(?P<symbol>\*\*|//|<=|>=|==|!=|<>|[-+*/%^(),<>=−–×·⋅÷≤≥≠⌊⌋])|(?P<bad>.)""",
    re.VERBOSE | re.DOTALL,
)
_SAME = {"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "⋅": "*", "÷": "/", "mod": "%", "=": "==", "<>": "!="}
_SAME |= {"≠": "!=", "≤": "<=", "≥": ">="}
_WORDS = ("and", "or", "not", "mod")
_HINTS = {"&": "write and", "|": "write or; for a distance, abs(...)", "!": "write not, !=, or binomial(...)"}


class _Token(NamedTuple):
    kind: str  # number, raised, name, end, or the symbol or word itself
    span: Span


def parse(text: str, origin: str = "") -> Expr:
    """A formula or a condition. `origin` names where the text came from, for errors."""
    if not isinstance(text, str):
        raise DiceError(f"a formula must be a text, not {shorten(repr(text))}")
    if len(text) > _LENGTH:
        raise LimitError(f"this formula has {len(text):,} characters; the limit is {_LENGTH:,}")
    parser = _Parser(text, origin)
    try:
        expr = parser.either()
    except RecursionError:
        raise LimitError("this formula is nested too deeply") from None
    if parser.next.kind != "end":
        raise parser.unexpected("an operator")
    return expr


def _tokens(text: str, origin: str) -> list[_Token]:
    found = []
    for match in _TOKEN.finditer(text):
        kind, span = str(match.lastgroup), Span(text, *match.span(), origin)
        if kind == "bad":
            raise DiceError(f"unexpected character {match[0]} in a formula", span, _HINTS.get(match[0], ""))
        if kind in ("number", "raised") and len(match[0]) > _DIGITS:
            raise LimitError(f"this number has more than {_DIGITS:,} digits", span)
        if kind == "symbol" or match[0].lower() in _WORDS:
            kind = _SAME.get(match[0].lower(), match[0].lower())
        if kind != "skip":
            found.append(_Token(kind, span))
    end = len(text.rstrip())
    return [*found, _Token("end", Span(text, end, end + 1, origin))]


class _Parser:
    """One method for each level of precedence, from the loosest down. The levels are Python's."""

    def __init__(self, text: str, origin: str) -> None:
        self.tokens, self.position, self.depth = _tokens(text, origin), 0, 0

    @property
    def next(self) -> _Token:
        return self.tokens[self.position]

    def take(self, *kinds: str) -> _Token | None:
        if self.next.kind not in kinds:
            return None
        self.position += 1
        return self.tokens[self.position - 1]

    def unexpected(self, wanted: str) -> DiceError:
        found = "the formula ends" if self.next.kind == "end" else f"found '{shorten(self.next.span.quoted)}'"
        return DiceError(f"expected {wanted}, but {found}", self.next.span)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > _DEPTH:
            raise LimitError(f"this formula is nested more than {_DEPTH} levels deep", self.next.span)

    def since(self, start: _Token, op: str, *args: Expr) -> Expr:
        return Expr(op, args, span=start.span._replace(end=self.tokens[self.position - 1].span.end))

    def joined(self, start: _Token, op: str, parts: list[Expr]) -> Expr:
        return self.since(start, op, *parts) if parts[1:] else parts[0]

    def either(self) -> Expr:
        start, parts = self.next, [self.both()]
        while self.take("or"):
            parts.append(self.both())
        return self.joined(start, "or", parts)

    def both(self) -> Expr:
        start, parts = self.next, [self.comparison()]
        while self.take("and"):
            parts.append(self.comparison())
        return self.joined(start, "and", parts)

    def comparison(self) -> Expr:
        start = self.next
        if self.take("not"):
            self.descend()
            denied = self.since(start, "not", self.comparison())
            self.depth -= 1
            return denied
        sides, signs = [self.sum()], []
        while sign := self.take(*COMPARISONS):
            signs.append(sign.kind)
            sides.append(self.sum())
        if signs[1:]:
            return self.since(start, CHAIN, *sides)._replace(value=tuple(signs))
        return self.since(start, signs[0], *sides) if signs else sides[0]

    def sum(self) -> Expr:
        start, terms = self.next, [self.product()]
        while sign := self.take("+", "-"):
            term = self.product()
            terms.append(term if sign.kind == "+" else self.since(sign, "neg", term))
        return self.joined(start, "add", terms)

    def product(self) -> Expr:
        start, depth, left, last = self.next, self.depth, self.signed(), "*"
        while (sign := self.take("*", "/", "//", "%")) or self.next.kind in ("name", "(", "⌊"):
            if sign is None and last != "*":
                hint = "add brackets or *, as in 1/(2n) or 1/2*n"
                raise DiceError(f"it is unclear how much the {last} before this applies to", self.next.span, hint)
            last = sign.kind if sign else "*"
            self.descend()
            left = self.since(start, last, left, self.signed())
        self.depth = depth
        return left

    def signed(self) -> Expr:
        start = self.next
        self.descend()
        if sign := self.take("-", "+"):
            expr = self.signed()
            expr = self.since(start, "neg", expr) if sign.kind == "-" else expr
        else:
            expr = self.atom()
            if raised := self.take("raised"):
                exponent = int("".join(str(SUPERSCRIPTS.index(digit)) for digit in raised.span.quoted))
                expr = self.since(start, "**", expr, Expr("number", value=exponent, span=raised.span))
            elif self.take("**"):
                expr = self.since(start, "**", expr, self.signed())
                if self.next.kind == "name" and self.tokens[self.position - 1].span.end == self.next.span.start:
                    hint = "add brackets or *, as in 6^(2n) or 6^2*n"
                    raise DiceError("it is unclear whether this is part of the power", self.next.span, hint)
        self.depth -= 1
        return expr

    def atom(self) -> Expr:
        start = self.next
        if self.take("number"):
            value = Fraction(start.span.quoted)
            return Expr("number", value=value.numerator if value.denominator == 1 else value, span=start.span)
        if self.take("(", "⌊"):
            inner, closing = self.either(), ")" if start.kind == "(" else "⌋"
            if not self.take(closing):
                raise self.unexpected(closing)
            return inner if closing == ")" else self.since(start, "floor", inner)
        if not self.take("name"):
            raise self.unexpected("a number, a name or (")
        word = start.span.quoted
        function = "probability" if word == "P" else word.lower()
        if function in FUNCTIONS and self.take("("):
            return self.call(start, function)
        if self.next.kind == "(" and self.has_commas():
            raise unknown_function(word, start.span)
        return Expr("name", value=word.removeprefix("@"), span=start.span)

    def has_commas(self) -> bool:
        """n(n + 1) is a product, but brackets with a comma can only hold arguments."""
        depth = 0
        for index in range(self.position, len(self.tokens)):
            kind = self.tokens[index].kind
            depth += (kind == "(") - (kind == ")")
            if depth == 0 or (kind == "," and depth == 1):
                return depth == 1
        return False

    def call(self, start: _Token, function: str) -> Expr:
        args = [self.either()]
        while self.take(","):
            args.append(self.either())
        if not self.take(")"):
            raise self.unexpected("a comma or )")
        expr, example = self.since(start, function, *args), FUNCTIONS[function]
        wanted = example.count(",") + 1
        if len(args) < wanted or (len(args) > wanted and function not in ("min", "max")):
            raise DiceError(f"{function} takes {wanted} argument{'s' * (wanted > 1)}", expr.span, f"as in {example}")
        if function == "sum" and args[1].op != "name":
            raise DiceError("the second argument of sum names its counter", args[1].span, f"as in {example}")
        return expr


def unknown_function(word: str, span: Span | None) -> DiceError:
    hint = nearest(word, FUNCTIONS) or f"the functions are {', '.join(FUNCTIONS)}"
    return DiceError(f"unknown function '{shorten(word)}'", span, hint)
