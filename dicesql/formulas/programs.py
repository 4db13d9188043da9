"""A fitted formula as a SQL expression or a Python function, to paste into a program."""

from __future__ import annotations

import keyword
import re
from collections.abc import Sequence

from dicesql.core.errors import DiceError, LimitError
from dicesql.core.limits import LARGEST
from dicesql.formulas.evaluation import Evaluator
from dicesql.formulas.expressions import OUTCOME, Expr, N, Piece, added, call, walk
from dicesql.formulas.writing import ATOM, Writer

_DOUBLE_BITS = 1_000
_LOOKUP = "known"  # what a recurrence calls its earlier terms


def _too_large() -> LimitError:
    return LimitError("this formula has numbers too large for SQL", hint="its Python form has no such limit")


def _overflows(piece: Piece) -> bool:
    """A power of the outcome is largest at one end of its piece."""
    evaluator = Evaluator()
    ends = [{OUTCOME: evaluator.value(end, {})} for end in (piece.low, piece.high) if end]
    return any(not -LARGEST <= evaluator.value(part, end) <= LARGEST for end in ends for part in walk(piece.formula))


def _lags(piece: Piece) -> dict[Expr, int]:
    calls = [part for part in walk(piece.formula) if part.op == "probability"]
    return {part: -int(Evaluator().value(part.args[0], {OUTCOME: 0})) for part in calls}


def _sql_name(name: str) -> str:
    if name == OUTCOME:
        return name
    if name.lower() == OUTCOME:
        raise DiceError(
            f"SQL cannot tell the parameter '{name}' from the outcome {OUTCOME}", hint="rename the parameter"
        )
    from dicesql.engine.session import Session

    with Session() as session:
        reserved = session.fetch("SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category != 'unreserved'")
    bare = re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and (name.lower(),) not in reserved
    return name if bare else '"' + name.replace('"', '""') + '"'


class _Sql(Writer):
    """With `whole`, everything is a 128-bit integer, and overflow is an error. Otherwise it is a DOUBLE."""

    def __init__(self, names: dict[str, str], whole: bool, cast: str = "", lags: dict[Expr, int] | None = None) -> None:
        self.names, self.whole, self.cast, self.lags = names, whole, cast, lags or {}

    def level(self, expr: Expr) -> int:
        if expr.op in ("**", "//"):
            return super().level(call("*")) if self.whole else ATOM
        return super().level(expr)

    def write(self, expr: Expr) -> str:
        match expr:
            case Expr("number", value=value) if value > LARGEST:
                if self.whole or value.bit_length() > _DOUBLE_BITS:
                    raise _too_large()
                return repr(float(value))
            case Expr("name", value=name):
                return self.names[name] + self.cast
            case Expr("**", (base, exponent)) if self.whole:
                return " * ".join([self.within(base, ATOM)] * exponent.value)
            case Expr("**", (base, exponent)):
                return f"pow({self.write(base)}, {self.write(exponent)})"
            case Expr("//") if not self.whole:
                return f"floor({self.infix(expr, ' / ')})"
            case Expr("*" | "/" | "//"):
                return self.infix(expr, " * " if expr.op == "*" else " // " if self.whole else " / ")
            case Expr("==" | "!=", (Expr("%", (outcome, period)), remainder)):  # SQL's % is negative below zero
                aligned = added([outcome, call("neg", remainder)]) if remainder.value != 0 else outcome
                return f"{self.write(call('%', aligned, period))} {'=' if expr.op == '==' else '<>'} 0"
            case Expr("or"):
                return f"({self.infix(expr, ' OR ')})"
            case Expr("probability"):
                return f"{_LOOKUP}[-{self.lags[expr]}]"
        return super().write(expr)


def as_sql(pieces: Sequence[Piece], quantity: str, parameters: Sequence[str]) -> str:
    names, whole = {name: _sql_name(name) for name in (OUTCOME, *parameters)}, quantity == "ways"
    values, bounds = _Sql(names, whole, "::HUGEINT" if whole else "::DOUBLE"), _Sql(names, True)
    if whole and not parameters and any(map(_overflows, pieces)):
        raise _too_large()
    lines = []
    for piece in pieces:
        if piece.low is None:
            return values.write(piece.formula)
        test = piece.extent(bounds.write, "n = {low}", "n BETWEEN {low} AND {high}", "n >= {low}")
        when = f" AND {bounds.write(piece.when)}" if piece.when else ""
        value = _sql_recurrence(pieces, names) if piece.recursive else values.write(piece.formula)
        lines.append(f"  WHEN {test}{when} THEN {value}")
    return "\n".join(["CASE", *lines, "  ELSE 0", "END"])


def _sql_recurrence(pieces: Sequence[Piece], names: dict[str, str]) -> str:
    """Slide a window of the latest terms forward, once for each outcome."""
    *early, last = pieces
    lags, evaluator = _lags(last), Evaluator()
    start = int(evaluator.value(last.low or N, {}))
    window = [float(evaluator.piecewise(early, {OUTCOME: n})) for n in range(start - max(lags.values()), start)]
    step = _Sql(names, False, lags=lags).write(last.formula)
    return (
        f"list_reduce(\n    list_transform(range({start}, {OUTCOME}::BIGINT + 1), lambda step: []::DOUBLE[]),\n"
        f"    lambda {_LOOKUP}, step: list_append({_LOOKUP}[2:], {step}),\n    {window}::DOUBLE[])[-1]"
    )


class _Python(Writer):
    def __init__(self, names: dict[str, str], whole: bool) -> None:
        self.names, self.whole = names, whole

    def level(self, expr: Expr) -> int:
        return ATOM if expr.op == "/" and not self.whole else super().level(expr)

    def write(self, expr: Expr) -> str:
        match expr:
            case Expr("name", value=name):
                return self.names[name]
            case Expr("/") if self.whole:
                return self.infix(expr, " // ")
            case Expr("/", (top, bottom)):
                return f"Fraction({self.write(top)}, {self.write(bottom)})"
            case Expr("probability", (outcome,)):
                return f"{_LOOKUP}[{self.write(outcome)}]"
        return super().write(expr)


def as_python(pieces: Sequence[Piece], quantity: str, parameters: Sequence[str]) -> str:
    names, whole = {OUTCOME: OUTCOME}, quantity == "ways"
    for name in parameters:
        usable = name.isidentifier() and name.isascii() and not keyword.iskeyword(name) and name != "Fraction"
        names[name] = name if usable else "parameter"
    values, bounds = _Python(names, whole), _Python(names, True)
    arguments = [names[name] for name in (parameters if quantity == "mean" else (OUTCOME, *parameters))]
    lines = [*([] if whole else ["from fractions import Fraction", "", ""]), f"def {quantity}({', '.join(arguments)}):"]
    for piece in pieces:
        if piece.low is None:
            return "\n".join([*lines, f"    return {values.write(piece.formula)}"])
        low = bounds.write(piece.low)
        test = piece.extent(bounds.write, "n == {low}", "{low} <= n <= {high}", "n >= {low}")
        lines.append(f"    if {test}{f' and {bounds.within(piece.when, 2)}' if piece.when else ''}:")
        if piece.recursive:
            first = int(Evaluator().value(piece.low, {})) - max(_lags(piece).values())
            lines += [
                f"        {_LOOKUP} = {{k: probability(k) for k in range({first}, {low})}}",
                f"        for k in range({low}, n + 1):",
                f"            {_LOOKUP}[k] = {_Python({OUTCOME: 'k'}, whole).write(piece.formula)}",
            ]
        lines.append(f"        return {f'{_LOOKUP}[n]' if piece.recursive else values.write(piece.formula)}")
    return "\n".join([*lines, "    return 0"])
