"""The JSON of `--format json`. Exact numbers are strings."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from dicesql.display.figures import Figure, readings
from dicesql.results.grid import Grid
from dicesql.results.numbers import digits, exact_text, ratio
from dicesql.results.odds import Odds
from dicesql.results.outcomes import as_json


def distribution_json(distribution: Odds, figures: Sequence[Figure] = ()) -> dict[str, Any]:
    total, numeric = distribution.total, distribution.numeric
    below, placed = distribution.below, distribution.placed
    found: dict[str, Any] = {
        "source": distribution.source,
        "language": distribution.program.language,
        "params": distribution.params,
        "results": list(distribution.results),
        "rule": distribution.program.words,
        "notes": list(distribution.program.notes),
        "total": digits(total),
        "tail": exact_text(distribution.tail),
        "exact": distribution.exact,
        "approximate": distribution.approximate,
        "mean": None if distribution.mean is None else exact_text(distribution.mean),
        "mean_float": distribution.mean_float,
        "variance": None if distribution.variance is None else exact_text(distribution.variance),
        "variance_float": distribution.variance_float,
        "rows": [
            {
                "outcome": as_json(outcome, distribution.results),
                "ways": digits(ways),
                "probability": ratio(ways, total),
                "at_least": ratio(placed - below[row], total) if numeric else None,
                "at_most": ratio(below[row + 1], total) if numeric else None,
            }
            for row, (outcome, ways) in enumerate(zip(distribution.outcomes, distribution.counts, strict=True))
        ],
    }
    if figures:
        found["figures"] = [reading.as_json() for reading in readings([distribution], figures)[0]]
    return found


def _contest(sweep: Grid, index: int, rival: int) -> dict[str, Any]:
    chances = sweep.versus(index, rival)
    exact = {name: exact_text(chance) for name, chance in chances._asdict().items()}
    unresolved = exact_text(1 - sum(chances))
    return {"source": sweep[rival].source, "params": sweep[rival].params, **exact, "unresolved": unresolved}


def sweep_json(sweep: Grid, figures: Sequence[Figure] = ()) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = [
        distribution_json(own) | {"labels": label} for own, label in zip(sweep, sweep.labels, strict=True)
    ]
    for entry, line in zip(found, readings(sweep, figures), strict=True) if figures else ():
        entry["figures"] = [reading.as_json() for reading in line]
    for index, entry in enumerate(found if sweep.compared else []):
        entry["versus"] = [_contest(sweep, index, rival) for rival in sweep.rivals(index)]
    return found


def dumps(value: Any) -> str:
    return json.dumps(value, allow_nan=False)
