"""A plan is a graph of steps, each a template that yields one relation. Weights are chosen only when it is rendered."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from dicesql.core.errors import Span
from dicesql.engine.weights import BIGINT, Weight, Weights

_PACKAGE = Path(__file__).resolve().parent.parent
# A checkout has sql/ beside the package, and a wheel has it inside.
SQL_FOLDER = _PACKAGE / "_sql" if (_PACKAGE / "_sql").is_dir() else _PACKAGE.parent / "sql"
STATE = "state"  # not a template: stands for the previous round of an iteration


@dataclass(eq=False)
class Step:
    """A relation of `columns` and a weight, which counts ways out of `total`."""

    template: str
    label: str
    note: str
    columns: Sequence[str]
    total: int
    rows: int  # an estimate, from above
    params: dict[str, Any] = field(default_factory=dict)  # steps in here, or in a list in here, are its inputs
    strategy: str = ""
    work: int = 0  # estimated rows handled
    peak: int = 0  # the largest weight on the way, where that is more than `total`
    lossy: bool = False  # some rolls were cut off, so the weights fall short of `total`
    unit: bool = False  # every weight is 1
    span: Span | None = None
    stages: Sequence[Step] = ()  # the earlier queries whose answers it holds as constants
    inputs: list[Step] = field(init=False)
    states: frozenset[Step] = field(init=False)  # the iterations that it can only run inside

    def __post_init__(self) -> None:
        self.inputs = [step for value in self.params.values() for step in _steps_in(value)]
        self.peak = max(self.peak, self.total, *[step.peak for step in self.inputs])
        self.lossy = self.lossy or any(step.lossy for step in self.inputs)
        self.states = frozenset([self] if self.template == STATE else []).union(*[s.states for s in self.inputs])
        if self.template == "iterate":
            self.states -= {self.params["state"]}
        self.work = max(self.work, self.rows)


def _steps_in(value: Any) -> list[Step]:
    if isinstance(value, Step):
        return [value]
    return value if isinstance(value, list) and value and isinstance(value[0], Step) else []


def ancestry(*last: Step) -> list[Step]:
    """The steps that these depend on, and themselves, inputs first."""
    order: dict[Step, None] = {}
    stack: list[tuple[Step, Iterator[Step]]] = [(step, iter(step.inputs)) for step in reversed(last)]
    while stack:
        pending = next((source for source in stack[-1][1] if source not in order), None)
        if pending is None:
            order[stack.pop()[0]] = None
        else:
            stack.append((pending, iter(pending.inputs)))
    return list(order)


@cache
def template(name: str) -> jinja2.Template:
    return _environment().get_template(f"{name}.sql.j2")


@cache
def _environment() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(SQL_FOLDER)
    environment = jinja2.Environment(loader=loader, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.globals.update(value_rows=_value_rows, listed=_listed)
    return environment


def _value_rows(columns: list[list[Any]]) -> str:
    """Past 128 bits, and for floats, only a quoted number is read without rounding."""

    def cell(value: Any) -> str:
        return (
            f"'{value}'" if isinstance(value, float) or (isinstance(value, int) and abs(value) >> 127) else str(value)
        )

    return ", ".join(f"({', '.join(map(cell, row))})" for row in zip(*columns, strict=True))


def _listed(column: list[Any]) -> str:
    return str(column).replace(" ", "")


def comment(text: str) -> str:
    return "-- " + re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", text).strip()


def indent(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")  # text literals never hold a raw line break


@dataclass(frozen=True)
class Input:
    """How a template sees another step: by name, and with its weight in the template's own kind."""

    name: str
    step: Step
    own: Weights
    wanted: Weights

    def __str__(self) -> str:
        return self.name

    def weight(self, alias: str) -> Weight:
        if self.step.unit and not self.own.approximate:
            return self.wanted.one
        if self.own == self.wanted:
            return self.own.of(alias)
        narrow = Weight(self.wanted, self.own.of(alias).lanes * self.wanted.width)
        if not self.wanted.primes:
            return narrow.typed()
        return Weight(self.wanted, narrow.lanes, self.step.peak.bit_length())

    def weight_in_lane(self, alias: str, by_rows: Weights, lane: str) -> Weight:
        """The weight, for a table that has a row for each prime, numbered by the column `lane`."""
        if self.own.primes and not self.step.unit:
            return Weight(by_rows, [f"[{', '.join(self.own.of(alias).lanes)}][{lane}]"])
        return replace(self, wanted=by_rows).weight(alias)


class Query:
    """One WITH statement. Steps whose weights fit 64 bits stay that narrow, whatever comes after them."""

    def __init__(self, last: Sequence[Step], weights: Weights, portable: bool = False) -> None:
        self.steps = ancestry(*last)
        self.weights = weights
        self.portable = portable
        self.names: dict[Step, str] = {}
        # Left to itself, DuckDB would work these out again in every round of an iteration.
        self._reread = {source for step in self.steps if step.states for source in step.inputs if not source.states}
        used: dict[str, int] = {}
        for step in self.steps:
            if step.template != STATE:
                used[step.label] = count = used.get(step.label, 0) + 1
                self.names[step] = step.label if count == 1 else f"{step.label}_{count}"
            if step.template == "iterate":
                self.names[step.params["state"]] = self.names[step]

    def kind(self, step: Step) -> Weights:
        return BIGINT if step.peak < 2**63 and not self.weights.approximate else self.weights

    def work(self, step: Step) -> int:
        return step.work * self.kind(step).width

    def input(self, step: Step, wanted: Weights) -> Input:
        return Input(self.names[step], step, self.kind(step), wanted)

    def text(self, ending: str) -> str:
        recursive = any(step.template == "iterate" for step in self.steps)
        outer = [step for step in self.steps if not step.states]
        return f"WITH{' RECURSIVE' if recursive else ''}\n{self._definitions(outer)}\n{ending}"

    def _definitions(self, steps: list[Step]) -> str:
        def definition(step: Step) -> str:
            once = "MATERIALIZED " if step in self._reread else ""
            return f"{comment(step.note)}\n{self.names[step]} AS {once}(\n{indent(self._body(step))}\n)"

        return ",\n".join(map(definition, steps))

    def _body(self, step: Step) -> str:
        kind = self.kind(step)
        params = dict(step.params)
        for key, value in step.params.items():
            if sources := [self.input(source, kind) for source in _steps_in(value)]:
                params[key] = sources if isinstance(value, list) else sources[0]
        if step.template == "iterate":
            *inner, last = (s for s in ancestry(step.params["round"]) if s.states and s.template != STATE)
            params["round"] = (f"WITH\n{self._definitions(inner)}\n" if inner else "") + self._body(last)
        return template(step.template).render(params, columns=step.columns, w=kind, portable=self.portable).strip()
