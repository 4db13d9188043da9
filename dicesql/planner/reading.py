"""Run a plan and read its last table back, after checking that the work is within the limit."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from dicesql.core.errors import LimitError, Span, shorten
from dicesql.core.values import Value
from dicesql.engine.columns import read_values
from dicesql.engine.session import Session
from dicesql.engine.steps import Query, Step, ancestry
from dicesql.engine.weights import DOUBLE, PRIME_BITS, SUPPORT, Weights
from dicesql.planner.tables import Flow, Rows, Table

_FETCH = 1_500  # the work charged for handing a row to Python, and for each of its weight columns:
_FETCH_COLUMN = 150  # high enough that the default limit also bounds Python's memory
SMALLER = "use fewer or smaller dice, or a sum or count in place of a collection"
GROUP = 50  # the work charged for keeping one group of a GROUP BY in memory
_COUNT = "SELECT count(*) FROM {}"
_WIDEST = 4_000  # weight columns at the default work limit; DuckDB needs time to plan each one
_EXACT_BITS = 2_000  # with --float, tables this small are still read exactly when they steer the plan


class NotYetKnown(Exception):
    """A table inside an iteration cannot be read back."""


class Reader:
    """`portable` plans for a database other than DuckDB; `approximate` allows floating-point weights."""

    def __init__(self, session: Session, approximate: bool = False, portable: bool = False) -> None:
        self.session = session
        self.limits = session.limits
        self.approximate = approximate
        self.portable = portable
        self._measured: set[Step] = set()

    def _width(self, bits: float) -> float:
        return 1 if self.approximate or bits < 63 else max(bits / PRIME_BITS, 3)

    def afford(self, work: float, bits: float, span: Span | None, rows: float = 0) -> None:
        """Refuse before planning something that takes `work` rows of weights with that many bits."""
        width = self._width(bits)
        needed = min(work, 10**300) * width + min(rows, 10**300) * (_FETCH + _FETCH_COLUMN * width)
        needed = max(needed, (bits / PRIME_BITS / (100 if self.approximate else 1) / _WIDEST) ** 2 * 4e9)
        if needed > self.limits.work:
            raise self._too_costly(needed, span)

    def _too_costly(self, needed: float, span: Span | None) -> LimitError:
        part = f"'{shorten(span.quoted, 40)}'" if span else "this roll"
        steps = f"about {needed:.1e}" if needed < 1e30 else "over 1e30"
        sizes = f"{steps} steps; the limit is {self.limits.work:.1e}".replace("e+", "e")
        return self.limits.exceeded("work", f"counting {part} would take {sizes}", span, SMALLER, needed)

    def measured(self, flow: Flow, total: int, span: Span | None, extra: int) -> int:
        """The rows of a join. Estimates err on the high side, so count its inputs before refusing it."""
        bits = total.bit_length()
        if (
            min(flow.rows, 10**300) * (self._width(bits) + extra + GROUP) > self.limits.work / 4
            and not flow.hypothetical
        ):
            for table in flow.tables:
                step = table.step
                if step not in self._measured and sum(s.work for s in ancestry(step)) < self.limits.work / 100:
                    self._measured.add(step)
                    step.rows = self._run(step, SUPPORT, _COUNT)[0][0]
        self.afford(min(flow.rows, 10**300) * (1 + extra / self._width(bits)), bits, span)
        return flow.rows

    def weights(self, *steps: Step) -> Weights:
        return Weights.exact(max(step.peak for step in steps), max(step.total for step in steps))

    def cost(self, step: Step) -> int:
        query = Query([step], DOUBLE if self.approximate else self.weights(step))
        return sum(map(query.work, query.steps))

    def _run(self, step: Step, weights: Weights, ending: str) -> list[tuple[Any, ...]]:
        if step.states:
            raise NotYetKnown
        query = Query([step], weights)
        costliest = max(query.steps, key=lambda step: (step.span is not None, query.work(step)))
        needed = sum(map(query.work, query.steps))
        if needed > self.limits.work:
            raise self._too_costly(needed, costliest.span)
        self.session.activity = f"counting {shorten(costliest.span.quoted, 40)}" if costliest.span else "counting"
        return self.session.fetch(query.text(ending.replace("{}", query.names[step])))

    def fetch(self, step: Step, weights: Weights, limit: int | None = None) -> list[tuple[Any, ...]]:
        """The raw rows of a step, in order; or the first `limit` of them, in none."""
        most = int(self.limits.work / (_FETCH + _FETCH_COLUMN * weights.width))
        if limit is not None:
            return self._run(step, weights, f"SELECT * FROM {{}} LIMIT {limit}")
        size = self._run(step, SUPPORT, _COUNT)[0][0] if step.rows > 4 * most else 0
        source = "{}" if step.rows <= most else f"(FROM {{}} LIMIT {most + 1})"
        rows = (
            self._run(step, weights, f"SELECT * FROM {source} ORDER BY {', '.join(step.columns)}")
            if size <= most
            else []
        )
        if max(size, len(rows)) > most:
            message = f"this would list {f'{size:,}' if size else 'too many'} outcomes; the work limit allows {most:,}"
            raise self.limits.exceeded("work", message, step.span, "use smaller dice, or test the result: d1000 >= 900")
        return rows

    def _values(self, table: Table, rows: Sequence[Sequence[Any]]) -> list[list[Value]]:
        positions = itertools.count()
        return [read_values(field.shape, rows, positions) for field in table.fields.values()]

    def distinct(self, table: Table, limit: int | None = None) -> list[tuple[Value, ...]]:
        """Which rows there are, whatever their weights."""
        return list(zip(*self._values(table, self.fetch(table.step, SUPPORT, limit)), strict=True))

    def rows(self, table: Table, final: bool = False) -> Rows:
        step = table.step
        floating = self.approximate and (final or step.total.bit_length() > _EXACT_BITS)
        weights = DOUBLE if floating else self.weights(step)
        rows = self.fetch(step, weights)
        values, ways = self._values(table, rows), weights.decode(rows, len(step.columns))
        return self._from_floats(values, ways, step) if floating else Rows(values, ways, step.total)

    def _from_floats(self, values: list[list[Value]], chances: list[float], step: Step) -> Rows:
        whole = math.fsum(chances)
        if not math.isfinite(whole) or whole > 1 + 1e-9 or (whole < 1 - 1e-9 and not step.lossy):
            raise LimitError("floating point is too coarse for this roll", step.span, "leave out --float")
        ratios = [chance.as_integer_ratio() for chance in chances]
        scale = max((bottom for _, bottom in ratios), default=1)
        ways = [top * (scale // bottom) for top, bottom in ratios]
        return Rows(values, ways, max(scale, sum(ways)) if step.lossy else sum(ways))
