"""A plan's last table, read back and checked."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from dicesql.core.errors import DiceError
from dicesql.core.node import Node
from dicesql.engine.columns import Shapes
from dicesql.planner.context import Context
from dicesql.planner.tables import Table
from dicesql.results.odds import Side


@dataclass(frozen=True)
class Counted:
    """Outcomes and their ways. What they lack of `total` is the tail."""

    values: Sequence[Any]
    ways: list[int]
    total: int
    table: Table
    exact: bool = True  # no listed probability is too low
    side: Side | None = None
    floor: Any = None  # for a tail above: no unlisted outcome is lower; for one below, higher
    divisor: int = 1  # the table's ways are this many times ours
    listed: Node | None = None  # which of the table's rows are listed, if not all

    @property
    def shape(self) -> Shapes:
        return self.table.value.shape

    @property
    def tail(self) -> int:
        return self.total - sum(self.ways)

    def in_lowest_terms(self) -> Counted:
        """The total of a roll without an end only says how deep we went, so it may as well be small."""
        common = math.gcd(self.total, *self.ways)
        return replace(self, ways=[ways // common for ways in self.ways], total=self.total // common, divisor=common)


def read(context: Context, table: Table) -> Counted:
    (values,), ways, total = context.executor.rows(table, final=True)
    if 0 in ways:  # too unlikely for a float
        values, ways = [value for value, count in zip(values, ways, strict=True) if count], list(filter(None, ways))
    return checked(values, ways, total, table)


def checked(values: Sequence[Any], ways: list[int], total: int, table: Table) -> Counted:
    """Ways that add up to their total are strong evidence that nothing overflowed, and that no roll was missed."""
    listed = sum(ways)
    sound = listed <= total if table.step.lossy else listed == total
    if not sound or min(ways, default=1) < 0:
        raise DiceError(
            "the ways counted do not add up to the total, so no result is given", hint="this is a fault in dicesql"
        )
    return Counted(values, ways, total, table, exact=listed == total)
