"""A roll as one statement for another database: planned without DuckDB's own features, counted once, then ported."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from sqlglot import exp

from dicesql.core.program import Program
from dicesql.core.quoting import identifier
from dicesql.engine import columns as c
from dicesql.engine.session import Session, ValueOverflow
from dicesql.engine.steps import Query, comment, template
from dicesql.engine.weights import DOUBLE, HUGEINT
from dicesql.export import standalone
from dicesql.export.dialects import POSTGRES, SQLITE, Dialect, Inexpressible
from dicesql.export.porting import ported
from dicesql.planner.planner import Planner
from dicesql.results import numbers
from dicesql.solve.counting import Counted, count, is_tuned, listed_table, with_planner
from dicesql.solve.request import Request

_DOUBLE_RANGE = 10**300
_UNWRITABLE = {c.FRAC: "fractions", c.LIST: "collections", c.OPT: "collections", c.ANY: "of several kinds"}


def exported(roll: Program, request: Request, dialect: Dialect) -> str:
    settings = replace(request.settings, portable=True)

    def use(planner: Planner) -> str:
        return _statement(planner, count(planner, planner.rewriter.rewrite(roll.tree, {})), roll, dialect)

    with Session(request.limits) as session:
        try:
            return with_planner(session, roll.tree, roll.functions, settings, use)
        except Inexpressible:
            if not (settings.plain or is_tuned(roll.tree, settings)):  # a plain join keeps lists that sums do without
                with suppress(ValueOverflow):
                    return use(Planner(session, roll.functions, settings, True))
            raise


def _check_size(query: Query, dialect: Dialect) -> None:
    last = query.steps[-1]
    if query.weights.approximate:
        if dialect == POSTGRES and last.total > _DOUBLE_RANGE:
            raise Inexpressible(dialect, "chances this small underflow there", "leave out --float: NUMERIC is exact")
    elif dialect.largest is not None and last.peak > dialect.largest:
        fate = "silently turn into floats" if dialect == SQLITE else "overflow"
        reason = (
            f"counts on the way reach {numbers.count(last.peak)}, and past {numbers.count(dialect.largest)} they {fate}"
        )
        raise Inexpressible(dialect, reason, "add --float for approximate odds, or use --dialect postgres")


@contextmanager
def _long_numbers() -> Iterator[None]:
    before = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.set_int_max_str_digits(before)


def _statement(planner: Planner, counted: Counted, roll: Program, dialect: Dialect) -> str:
    table, approximate = listed_table(planner, counted), planner.settings.approximate
    for _, part in standalone.parts_of(table, roll):
        kind = "pairs" if isinstance(part, list) else _UNWRITABLE.get(part.shape)
        if kind and not standalone.only_numbers(counted):
            raise Inexpressible(dialect, f"its outcomes are {kind}, not whole numbers or texts")
    query = Query([table.step], DOUBLE if approximate else HUGEINT, portable=True)
    query.names = {step: name if identifier(name) == name else f"the_{name}" for step, name in query.names.items()}
    _check_size(query, dialect)
    results = standalone.results_of(planner, counted, table, roll)
    ending = template("final_ported").render(
        source=query.names[table.step],
        results=[(value, _column_name(name, dialect)) for value, name in results],
        order=standalone.order_of(table, roll),
        dialect=dialect,
        approximate=approximate,
        total=numbers.digits(counted.total),
        divisor=numbers.digits(counted.divisor),
        past_doubles=counted.total > _DOUBLE_RANGE,
    )
    header = standalone.header_of(counted, roll, approximate)
    header.append(
        f"For {dialect.title}." + ("" if dialect.tested else " Not run: dicesql's tests have no such server.")
    )
    if earlier := standalone.stages_of(table.step)[:-1]:
        header.append(standalone.constants_note(len(earlier)))
    with _long_numbers():
        text = ported(query, ending.strip(), dialect, planner.settings.wide)
    return "\n".join([*map(comment, header), text + ";"])


def _column_name(name: str, dialect: Dialect) -> str:
    return name if identifier(name) == name else exp.to_identifier(name, quoted=True).sql(dialect.name)
