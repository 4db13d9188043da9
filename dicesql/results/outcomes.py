"""Outcomes as users meet them: in Python, in JSON and as text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, TypeAlias

from dicesql.core.values import Record, Value
from dicesql.results.numbers import exact_text

# A number; a text; a sorted tuple for a Troll collection; a Pair; or a tuple with one of these for each result.
Outcome: TypeAlias = Any


@dataclass(frozen=True)
class Pair:
    """Troll's [first, second]."""

    first: Outcome
    second: Outcome


def outcome_of(value: Value, joint: bool = False) -> Outcome:
    if not isinstance(value, Record):
        return value
    parts = tuple(map(outcome_of, value.items))
    return parts if joint else Pair(*parts)


def is_number(outcome: Outcome) -> bool:
    return isinstance(outcome, int | Fraction)


def sort_key(outcome: Outcome, labels: Sequence[str] = ()) -> tuple[Any, ...]:
    if isinstance(outcome, Pair):
        return 3, sort_key(outcome.first), sort_key(outcome.second)
    if isinstance(outcome, str):
        return 2, labels.index(outcome) if labels else 0, outcome
    return (1, len(outcome), outcome) if isinstance(outcome, tuple) else (1, 1, (outcome,))


def as_text(outcome: Outcome) -> str:
    if isinstance(outcome, Pair):
        return f"[{as_text(outcome.first)}, {as_text(outcome.second)}]"
    if isinstance(outcome, tuple):
        return "{" + ", ".join(map(str, outcome)) + "}"
    return outcome if isinstance(outcome, str) else exact_text(outcome)


def as_json(outcome: Outcome, results: Sequence[str] = ()) -> Any:
    if results[1:]:
        return dict(zip(results, map(as_json, outcome), strict=True))
    if isinstance(outcome, Pair):
        return {"first": as_json(outcome.first), "second": as_json(outcome.second)}
    return list(outcome) if isinstance(outcome, tuple) else str(outcome) if isinstance(outcome, Fraction) else outcome


def as_asked(outcome: Outcome, results: Sequence[str] = ()) -> Outcome:
    """An outcome as a caller may spell it: a collection in any order, results by name, a float for a fraction."""
    if results[1:]:
        parts = [outcome.get(name) for name in results] if isinstance(outcome, Mapping) else outcome
        return tuple(map(as_asked, parts))
    if isinstance(outcome, list | tuple):
        return outcome[0] if len(outcome) == 1 else tuple(sorted(outcome))
    return Fraction(str(outcome)) if isinstance(outcome, float) and abs(outcome) < float("inf") else outcome
