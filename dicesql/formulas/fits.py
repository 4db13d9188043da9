"""The answer of `fit`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dicesql.core.errors import DiceError, printable, shorten
from dicesql.core.program import Param
from dicesql.formulas import programs
from dicesql.formulas.expressions import Expr, Piece
from dicesql.formulas.writing import one_line, piece_text, plain, readable

NO_FORMULA = "no formula found"


class NoFormula(Exception):
    """The search failed, for the reason given."""


class Over(NamedTuple):
    """A parameter, the values of it that determined a formula, and those that bore it out."""

    name: str
    fitted: list[int]
    checked: list[int]


@dataclass(frozen=True)
class Finding:
    quantity: str
    status: str = "none"
    pieces: list[Piece] = field(default_factory=list)
    total: Expr | None = None
    fitted_on: int = 0
    checked_on: int = 0
    over: Over | None = None
    checked_to: int | None = None  # the last outcome counted, of a roll without an end
    leading_term: Expr | None = None  # of a mean, as the parameter grows
    limit: Expr | None = None
    reason: str = ""  # why there is no formula

    def evidence(self) -> list[str]:
        """How far the formula was confirmed, in words."""
        over = self.over
        if over:
            fitted, checked = (f"{over.name}={values_text(values)}" for values in (over.fitted, over.checked))
            noun = "mean" if self.quantity == "mean" else "outcome"
            lines = [
                f"fitted on {fitted} ({counted(self.fitted_on, noun)}), "
                f"confirmed on {checked} ({counted(self.checked_on, noun)}); not proved for other values"
            ]
            trend = self.limit or self.leading_term
            kind = "limit" if self.limit else "leading term"
            return [f"{kind} as {over.name} grows: {readable(trend)}", *lines] if trend else lines
        line = f"fitted on {counted(self.fitted_on, 'outcome')}, confirmed on {self.checked_on:,} more"
        if self.checked_to is not None:
            return [f"{line}; tested as far as n = {self.checked_to}, not proved"]
        singles = sum(piece.single for piece in self.pieces)
        line += f", with {counted(singles, 'exception')}" if singles else ""
        return [f"{line}; true at every outcome"]


def values_text(values: list[int]) -> str:
    """As they would be typed: 4..9,12."""
    members = set(values)
    starts, ends = ([value for value in sorted(members) if value + side not in members] for side in (-1, 1))
    return ",".join(str(a) if a == b else f"{a}..{b}" for a, b in zip(starts, ends, strict=True))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _plain(expr: Expr | None) -> str | None:
    return None if expr is None else plain(expr)


class Fit:
    """A formula for a roll, or the news that none was found. Made by `dicesql.fit`, never directly."""

    def __init__(self, source: str, params: Mapping[str, Param], finding: Finding) -> None:
        self._source, self._params, self._finding = source, dict(params), finding

    @property
    def status(self) -> str:
        """One of "exhaustive" (true at every outcome), "tested" (at held-back points of an endless range), "none"."""
        return self._finding.status

    @property
    def quantity(self) -> str:
        """What the formula gives: "ways", "probability" for a roll without an end, or "mean"."""
        return self._finding.quantity

    @property
    def total(self) -> str | None:
        """The formula for what the ways are out of."""
        return _plain(self._finding.total)

    @property
    def fitted_on(self) -> int:
        """How many points determined the formula."""
        return self._finding.fitted_on

    @property
    def checked_on(self) -> int:
        """How many more bore it out."""
        return self._finding.checked_on

    @property
    def pieces(self) -> list[dict[str, Any]]:
        """As in the JSON: each has "from", "to" and "formula", and may have "when" or "recursive"."""
        return [
            {"from": _plain(piece.low), "to": _plain(piece.high), "formula": plain(piece.formula)}
            | ({"when": plain(piece.when)} if piece.when else {})
            | ({"recursive": True} if piece.recursive else {})
            for piece in self._finding.pieces
        ]

    def _found(self) -> tuple[list[Piece], str, list[str]]:
        finding = self._finding
        if not finding.pieces:
            raise DiceError(f"{NO_FORMULA} for {shorten(self._source)}: {finding.reason}")
        return finding.pieces, finding.quantity, [finding.over.name] if finding.over else []

    def as_text(self) -> str:
        """One line, such as "1 at n = 1; 44n − 63 for 2 ≤ n ≤ 20"."""
        return one_line(self._finding.pieces) or NO_FORMULA

    def as_latex(self) -> str:
        from dicesql.formulas.latex import as_latex

        return as_latex(*self._found()[:2])

    def as_sql(self) -> str:
        """A DuckDB expression over `n` and the `over` parameter. Ways are exact; a probability or mean is a DOUBLE."""
        return programs.as_sql(*self._found())

    def as_python(self) -> str:
        """The source of an exact function, named for the quantity."""
        return programs.as_python(*self._found())

    def as_json(self) -> dict[str, Any]:
        finding, over = self._finding, self._finding.over
        found: dict[str, Any] = {
            "source": self._source,
            "params": dict(self._params),
            "pieces": self.pieces,
            "quantity": self.quantity,
            "total": self.total,
            "status": self.status,
            "fitted_on": self.fitted_on,
            "checked_on": self.checked_on,
        }
        if over:
            found["over"] = {"name": over.name, "fitted": list(over.fitted), "checked": list(over.checked)}
        if finding.leading_term:
            found |= {"leading_term": _plain(finding.leading_term), "limit": _plain(finding.limit)}
        return found | ({"reason": finding.reason} if finding.reason else {})

    def __repr__(self) -> str:
        return f"<Fit of {shorten(self._source)!r}: {shorten(self.as_text(), 100)}>"

    def __str__(self) -> str:
        finding = self._finding
        setting = ", ".join(f"{name}={value}" for name, value in self._params.items())
        title = shorten(self._source) + (f" ({setting})" if setting else "")
        if not finding.pieces:
            return printable(f"{title}: {NO_FORMULA}\n{finding.reason}")
        what = {"mean": "mean", "probability": "P(n), the chance to roll n", "ways": "ways to roll n"}[self.quantity]
        what += f", out of {readable(finding.total)}" if finding.total else ""
        lines = [self.as_text()] if len(self.as_text()) <= 100 else map(piece_text, finding.pieces)
        return printable("\n".join([f"{title}: {what}", *[f"  {line}" for line in lines], *finding.evidence()]))

    def _repr_latex_(self) -> str | None:
        return f"$${self.as_latex()}$$" if self._finding.pieces else None
