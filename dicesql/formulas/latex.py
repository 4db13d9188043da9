"""A formula as LaTeX."""

from __future__ import annotations

from collections.abc import Sequence

from dicesql.formulas.expressions import Expr, Piece, call
from dicesql.formulas.writing import ATOM, Writer, ends_in_a_sum

_SIGNS = {"%": r"\bmod", "==": "=", "!=": r"\neq", "<=": r"\le", ">=": r"\ge", "or": r"\text{ or }"}
_SUBJECTS = {"ways": r"\mathrm{ways}(n)", "probability": "P(n)", "at_least": r"P(\text{at least } n)"}


class _Latex(Writer):
    def level(self, expr: Expr) -> int:
        like = {"//": "name", "/": "**", "%": "neg", "sum": "*"}.get(expr.op)
        return super().level(call(like) if like else expr)

    def within(self, expr: Expr, level: int) -> str:
        return self.write(expr) if self.level(expr) >= level else rf"\left({self.write(expr)}\right)"

    def write(self, expr: Expr) -> str:
        match expr:
            case Expr("name", value=str(name)):
                return name if len(name) == 1 and name.isalpha() else r"\mathit{" + name.replace("_", r"\_") + "}"
            case Expr("*", (left, right)):
                first, last = (
                    self.within(left, ATOM if ends_in_a_sum(left) else self.level(expr)),
                    self.within(right, self.level(expr)),
                )
                run_together = last[0].isdigit() or (last.startswith(r"\mathit") and left.op != "number")
                return rf"{first} \cdot {last}" if run_together else f"{first} {last}"
            case Expr("/", (top, bottom)):
                return rf"\frac{{{self.write(top)}}}{{{self.write(bottom)}}}"
            case Expr("//", args):
                return rf"\left\lfloor{{{self.write(call('/', *args))}}}\right\rfloor"
            case Expr("**", (base, exponent)):
                return f"{self.within(base, ATOM)}^{{{self.write(exponent)}}}"
            case Expr("binomial", (top, chosen)):
                return rf"\binom{{{self.write(top)}}}{{{self.write(chosen)}}}"
            case Expr("sum", (term, index, low, high)):
                limits = f"_{{{self.write(index)}={self.write(low)}}}^{{{self.write(high)}}}"
                return rf"\sum{limits} {self.within(term, self.level(expr))}"
            case Expr("holds", (test,)):
                return rf"\left[{self.write(test)}\right]"
            case Expr("min" | "max" | "probability", args):
                function = "P" if expr.op == "probability" else f"\\{expr.op}"
                return rf"{function}\left({', '.join(map(self.write, args))}\right)"
            case Expr(op) if op in _SIGNS:
                return self.infix(expr, f" {_SIGNS[op]} ")
        return super().write(expr)


def as_latex(pieces: Sequence[Piece], quantity: str) -> str:
    rows, write = [], _Latex().write
    for piece in pieces:
        if piece.everywhere:
            return rf"\mathrm{{{quantity}}} = {write(piece.formula)}"
        extent = piece.extent(write, "n = {low}", r"{low} \le n \le {high}", r"n \ge {low}", r"n \le {high}")
        rows.append(f"  {write(piece.formula)} & {extent}" + (rf",\ {write(piece.when)}" if piece.when else ""))
    body = " \\\\\n".join([*rows, r"  0 & \text{otherwise}"])
    return f"{_SUBJECTS[quantity]} = \\begin{{cases}}\n{body}\n\\end{{cases}}"
