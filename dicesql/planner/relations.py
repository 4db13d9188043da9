"""The few relational steps from which every strategy is built, each with an estimate of its size."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from dicesql.core.errors import Span
from dicesql.core.ranges import NOTHING, Range, Ranges, hull, number, of_value, times
from dicesql.core.tree import Node
from dicesql.core.values import Number, Value
from dicesql.engine import columns as c
from dicesql.engine.expressions.scalars import Scalars
from dicesql.engine.expressions.values import bare
from dicesql.engine.steps import STATE, Step, ancestry
from dicesql.planner.reading import GROUP, Reader
from dicesql.planner.tables import VALUE, Field, Flow, Table

_DENSE = 64  # rows to a group, from which it pays to reduce sums instead of terms
_PLAIN = (c.INT, c.OPT, c.BOOL, c.NEVER)
_LIST_ROW = 80  # working out a list, text or fraction costs as much as this many weights
NO_ROWS = "1 = 0"


class Relations:
    def __init__(self, reader: Reader, scalars: Scalars, ranges: Ranges) -> None:
        self.reader = reader
        self.scalars = scalars
        self.ranges = ranges

    def table(self, template: str, fields: Mapping[str, Field], label: str, note: str, **step: Any) -> Table:
        self.reader.session.check_time()
        names = [column for field in fields.values() for column in field.columns]
        return Table(Step(template, label, note, names, **step), fields)

    def fields(self, shapes: Mapping[str, c.Shape], ranges: Mapping[str, Range]) -> dict[str, Field]:
        taken: set[str] = set()
        return {name: Field(c.lay_out(c.stored(shape), name, taken), ranges[name]) for name, shape in shapes.items()}

    def series(self, low: int, high: int, label: str, note: str, ways: int = 1, span: Span | None = None) -> Table:
        size = high - low + 1
        self.reader.afford(size, 1, span)
        params = {"low": low, "high": high, "ways": ways, "per": size}
        fields = self.fields({VALUE: c.INT}, {VALUE: number(low, high)})
        return self.table("die", fields, label, note, total=size, rows=size, params=params, unit=ways == 1, span=span)

    def constants(
        self,
        values: Mapping[str, Sequence[Value]],
        ways: Sequence[int],
        label: str,
        note: str,
        total: int = 1,
        per: Sequence[Number] | None = None,
        shapes: Mapping[str, c.Shape] | None = None,
        **step: Any,
    ) -> Table:
        """`per` gives what each row's ways are a share of, where that is not `total`."""
        plain = {name: all(type(value) is int for value in column) for name, column in values.items()}
        chosen, ranges, cells = {}, {}, list[list[Any]]()
        for name, column in values.items():
            numbers: Any = column
            shape = chosen[name] = (shapes or {}).get(name) or (c.INT if plain[name] else c.shape_holding(column))
            whole = plain[name] and column
            ranges[name] = number(min(numbers), max(numbers)) if whole else hull(map(of_value, set(column)))
            if shape == c.INT and whole and max(-ranges[name].lo, ranges[name].hi) < 2**63:
                cells.append(list(column))
            else:
                rows = [c.literals(value, shape, self.scalars.whole) for value in column]
                cells += map(list, zip(*rows, strict=True))
        fields = self.fields(chosen, ranges)
        params = {
            "cells": cells,
            "types": self._types(fields),
            "listable": all(isinstance(column[0], int) for column in cells),
            "ways": ways,
            "per": per or [total] * len(ways),
        }
        peak = max(map(abs, ways), default=0)
        step.setdefault("work", len(ways) * 50)  # a constant is worked out in Python, written and parsed
        sizes = {"total": total, "rows": len(ways), "peak": peak, "unit": peak == 1 == min(ways)}
        return self.table("constants", fields, label, note, params=params, **sizes, **step)

    def nothing(self, lossy: bool = False) -> Table:
        table = self.constants({VALUE: []}, [], "nothing", "No roll gets here.", shapes={VALUE: c.NEVER}, lossy=lossy)
        return table.within(NOTHING)

    def distinct(self, table: Table, rows: int) -> Table:
        step = {"total": 1, "rows": rows, "unit": True, "params": {"source": table.step}}
        return self.table("distinct", table.fields, "contexts", "Each context once.", **step)

    def _types(self, fields: Mapping[str, Field]) -> list[str]:
        return [self.scalars.type(leaf.shape) for field in fields.values() for leaf in c.leaves(field.layout)]

    def _scope(self, table: Table, alias: str) -> dict[str, c.Layout]:
        def read(leaf: c.Sql) -> str:
            return "NULL" if leaf.shape == c.NEVER else f"{alias}.{leaf.text}"  # such a table has no rows

        return {name: c.map_leaves(field.layout, read) for name, field in table.fields.items()}

    def select(
        self,
        flow: Flow,
        computed: Mapping[str, Node],
        keep: Collection[str],
        label: str,
        note: str,
        shapes: Mapping[str, c.Shape] | None = None,
        grouped: bool | None = None,
        scale: tuple[int, Number] = (1, 1),
        divisor: int = 1,
        **step: Any,
    ) -> Table:
        """The variables in `keep` and the `computed` ones, with the ways to each combination of them."""
        taken: set[str] = set()
        scope: dict[str, c.Layout] = {}
        aliases = []
        for table in flow.tables:
            (first, *others) = table.fields
            assert scope.keys().isdisjoint(table.fields), "two tables of a join hold the same variable"
            aliases.append(c.own_name("r" if others or first[0] == "%" else first, taken))
            scope |= self._scope(table, aliases[-1])
        env = flow.env
        values = {name: layout for name, layout in scope.items() if name in keep and name not in computed}
        ranges = {name: env[name] for name in values}
        grouped = len(values) < len(scope) if grouped is None else grouped
        for name, node in computed.items():
            values[name], ranges[name] = self.scalars.compile(node, scope), self.ranges.of(node, env)
        wanted = {name: (shapes or {}).get(name) or c.stored(c.shape_of(value)) for name, value in values.items()}
        texts = [
            bare(x.text) for name, value in values.items() for x in c.leaves(self.scalars.coerce(value, wanted[name]))
        ]
        tests = [self.scalars.truth(c.leaves(self.scalars.compile(test, scope))[0]) for test in flow.tests]
        total = step.pop("total", None) or math.prod(table.step.total for table in flow.tables)
        step["peak"], total = max(step.get("peak", 0), total), total // divisor
        slow = any(leaf.shape not in _PLAIN for name in computed for leaf in c.leaves(values[name]))
        work = self.reader.measured(flow, total, step.get("span"), _LIST_ROW if slow else 0)
        most = reduce(times, [known.size() for known in ranges.values()], 1)
        rows = int(min(work, most, step.pop("at_most", work)))
        self.reader.afford(rows * GROUP * grouped, 1, step.get("span"))
        params = {
            "sources": [table.step for table in flow.tables],
            "aliases": aliases,
            "values": texts,
            "tests": list(map(bare, tests)) if len(tests) == 1 else tests,
            "grouped": grouped,
            "dense": work > _DENSE * rows,
            "scale": scale,
            "pruned": step.get("strategy") == "convolution",
            "divisor": divisor,
        }
        step["unit"] = (
            not grouped and scale == (1, 1) and divisor == 1 and all(table.step.unit for table in flow.tables)
        )
        fields = self.fields(wanted, ranges)
        table = self.table("select", fields, label, note, total=total, rows=rows, work=work, params=params, **step)
        if any(leaf.shape == c.NEVER for value in values.values() for leaf in c.leaves(value)):
            return self._failing(table, flow)
        return table

    def _failing(self, table: Table, flow: Flow) -> Table:
        """Every row of this table is an error. Raise it now, before DuckDB can skip the column as unread."""
        if not flow.hypothetical:
            self.reader.distinct(table)
        params = table.step.params | {"tests": [NO_ROWS]}
        return Table(replace(table.step, params=params, rows=0), table.fields)

    def branches(self, tables: Sequence[Table], label: str, note: str, grouped: bool = True, **step: Any) -> Table:
        """Unite tables of the same variables. Unless a `total` is given, they are scaled to a common one."""
        names = list(tables[0].fields)
        shapes = {name: reduce(c.join, [table.fields[name].shape for table in tables]) for name in names}
        ranges = {name: hull(table.fields[name].range for table in tables) for name in names}
        as_they_are = "total" in step
        total = step.pop("total", None) or math.lcm(*[table.step.total for table in tables])
        values = []
        for table in tables:
            scope = self._scope(table, "r")
            values.append([x.text for name in names for x in c.leaves(self.scalars.coerce(scope[name], shapes[name]))])
        params = {
            "sources": [table.step for table in tables],
            "values": values,
            "scales": [1 if as_they_are else total // table.step.total for table in tables],
            "grouped": grouped,
        }
        work = sum(table.step.rows for table in tables)
        rows = int(min(work, reduce(times, [known.size() for known in ranges.values()], 1))) if grouped else work
        fields = self.fields(shapes, ranges)
        return self.table("branches", fields, label, note, total=total, rows=rows, work=work, params=params, **step)

    def iterate(
        self,
        start: Table,
        advance: Callable[[Table], Table],
        ranges: Mapping[str, Range],
        label: str,
        note: str,
        rounds: int,
        rows: int,
        peak: int,
        last_only: bool = False,
        distinct: bool = False,
        **step: Any,
    ) -> Table:
        """All the rounds of `advance` from `start`, about `rows` each. `ranges` hold for every round.

        Other databases allow no GROUP BY in a recursive query, so for them the rounds are written out.
        """
        fields = {name: field._replace(range=ranges.get(name, field.range)) for name, field in start.fields.items()}
        if self.reader.portable:
            tables = [Table(replace(start.step, peak=peak, total=1), fields)]
            for _ in range(rounds):
                tables.append(Table(replace(advance(tables[-1]).step, total=1, rows=rows), fields))
            return tables[-1] if last_only else self.branches(tables, label, note, False, total=1)
        state = self.table(STATE, fields, label, note, total=1, rows=rows, peak=peak)
        following = advance(state)
        assert following.step.columns == start.step.columns
        params = {"start": start.step, "state": state.step, "round": following.step, "distinct": distinct}
        params["types"] = self._types(fields)
        table = self.table("iterate", fields, label, note, total=1, rows=rows * (rounds + 1), params=params, **step)
        for inner in ancestry(following.step):
            if state.step in inner.states:
                inner.peak, inner.work = table.step.peak, inner.work * rounds
        return table

    def settled(self, table: Table, label: str, bits: int | None = None, lowest_terms: bool = True) -> Table:
        """The table read back and written in again in lowest terms, or rounded down to a total of 2^bits."""
        values, ways, total = self.reader.rows(table)
        if bits is not None and total.bit_length() > bits:
            ways, total = [(count << bits) // total for count in ways], 1 << bits
            values, ways = (
                [[v for v, n in zip(column, ways, strict=True) if n] for column in values],
                [*filter(None, ways)],
            )
        common = math.gcd(total, *ways) if lowest_terms else 1
        shapes = {name: field.shape for name, field in table.fields.items()}
        return self.constants(
            dict(zip(table.fields, values, strict=True)),
            [count // common for count in ways],
            label,
            "The answer of an earlier stage.",
            total // common,
            shapes=shapes,
            lossy=table.step.lossy,
            stages=[table.step],
        )
