"""Write a formula on one line: for a reader, or in the syntax of `check`, which is also Python's."""

from __future__ import annotations

from collections.abc import Sequence

from dicesql.formulas.expressions import COMPARISONS, Expr, Piece
from dicesql.results.numbers import digits

SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
ATOM = 9
_LEVELS = {"or": 1, **dict.fromkeys(COMPARISONS, 2), "add": 3, "neg": 4, "*": 5, "/": 5, "//": 5, "%": 5, "**": 6}
_SIGNS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}


def _starts_rounding(expr: Expr) -> bool:
    """Then a minus before it needs brackets, since -a//b is (-a)//b."""
    return expr.op in ("//", "%") or (expr.op in ("*", "/") and _starts_rounding(expr.args[0]))


class Writer:
    """The syntax of `check`. A subclass changes the spelling of some operators."""

    minus = "-"

    def level(self, expr: Expr) -> int:
        return _LEVELS.get(expr.op, ATOM)

    def within(self, expr: Expr, level: int) -> str:
        return self.write(expr) if self.level(expr) >= level else f"({self.write(expr)})"

    def write(self, expr: Expr) -> str:
        match expr.op:
            case "number":
                return digits(expr.value)
            case "name":
                return str(expr.value)
            case "neg":
                return self.minus + self.within(expr.args[0], ATOM if _starts_rounding(expr.args[0]) else _LEVELS["*"])
            case "add":
                rest = [
                    f" {self.minus} {self.within(arg.args[0], _LEVELS['*'])}"
                    if arg.op == "neg"
                    else f" + {self.write(arg)}"
                    for arg in expr.args[1:]
                ]
                return self.write(expr.args[0]) + "".join(rest)
            case "holds":
                return f"({self.write(expr.args[0])})"
            case "**":
                return self.infix(expr, "**", ATOM)
            case "*" | "/" | "//":
                return self.infix(expr, expr.op)
            case op if op in _LEVELS:
                return self.infix(expr, f" {op} ")
        return f"{expr.op}({', '.join(map(self.write, expr.args))})"

    def infix(self, expr: Expr, sign: str, level: int | None = None) -> str:
        own, (first, *rest) = _LEVELS[expr.op], expr.args
        return sign.join([self.within(first, level or own), *[self.within(arg, level or own + 1) for arg in rest]])


class _ForReaders(Writer):
    minus = "−"

    def level(self, expr: Expr) -> int:
        return {"//": ATOM, "%": _LEVELS["neg"], "sum": _LEVELS["*"]}.get(expr.op) or super().level(expr)

    def write(self, expr: Expr) -> str:
        match expr:
            case Expr("**", (base, Expr("number", value=exponent))):
                return self.within(base, ATOM) + "".join(SUPERSCRIPTS[int(digit)] for digit in str(exponent))
            case Expr("**"):
                return self.infix(expr, "^", ATOM)
            case Expr("*", (left, right)):
                first = right.args[0] if right.op == "**" else right
                close = first.op == "add" or (first.op == "name" and len(first.value) == 1)
                sign = "" if close and left.op in ("number", "add") else "·"
                last = self.write(right) if right.op == "sum" else self.within(right, _LEVELS["**"])
                return self.closed(left) + sign + last
            case Expr("/", (top, bottom)):
                return f"{self.closed(top)}/{self.within(bottom, _LEVELS['**'])}"
            case Expr("sum", (term, index, low, high)):
                return (
                    f"Σ[{self.write(index)} = {self.write(low)}..{self.write(high)}] {self.within(term, _LEVELS['*'])}"
                )
            case Expr("binomial", (top, chosen)):
                return f"C({self.write(top)}, {self.write(chosen)})"
            case Expr("holds", (test,)):
                return f"[{self.write(test)}]"
            case Expr("//"):
                return f"⌊{self.infix(expr, '/')}⌋"
            case Expr("%"):
                return self.infix(expr, " mod ")
            case Expr(op) if op in _SIGNS:
                return self.infix(expr, f" {_SIGNS[op]} ")
            case Expr("or", tests):
                return ", ".join([self.write(tests[0]), *[self.write(test.args[1]) for test in tests[1:]]])
            case Expr("probability", (outcome,)):
                return f"P({self.write(outcome)})"
        return super().write(expr)

    def closed(self, factor: Expr) -> str:
        return f"({self.write(factor)})" if ends_in_a_sum(factor) else self.within(factor, _LEVELS["*"])


def ends_in_a_sum(factor: Expr) -> bool:
    """A Σ reaches to the end of its product, so nothing may follow it there."""
    return factor.op == "sum" or (factor.op == "*" and factor.args[1].op == "sum")


plain = Writer().write
readable = _ForReaders().write


def piece_text(piece: Piece) -> str:
    formula = readable(piece.formula)
    if piece.everywhere:
        return formula
    extent = piece.extent(readable, "at n = {low}", "for {low} ≤ n ≤ {high}", "for n ≥ {low}", "for n ≤ {high}")
    return f"{formula} {extent}" + (f" with {readable(piece.when)}" if piece.when else "")


def one_line(pieces: Sequence[Piece]) -> str:
    return "; ".join(map(piece_text, pieces))
