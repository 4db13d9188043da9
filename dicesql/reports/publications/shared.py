"""What the reports on publications have in common."""

from __future__ import annotations

import tomllib
from collections.abc import Sequence
from fractions import Fraction
from importlib.resources import files
from typing import Any

from dicesql.reports.document import Document
from dicesql.results import numbers
from dicesql.results.grid import SOURCE, Axis, Grid
from dicesql.results.odds import Odds


def published(section: str) -> Any:
    return tomllib.loads(files("dicesql.reports").joinpath("published.toml").read_text("utf-8"))[section]


def named(distributions: dict[str, Odds]) -> Grid:
    """For a chart with these names in its legend."""
    return Grid([Axis((SOURCE,), [(name,) for name in distributions])], list(distributions.values()))


def exact(value: Fraction | None) -> str:
    return "not known" if value is None else numbers.exact_text(value)


def compare_figures(document: Document, figures: Sequence[tuple[str, str, Fraction | None]]) -> None:
    """Each is its name, the fraction as published, and ours."""
    rows = [[name, theirs, exact(ours), document.verdict(Fraction(theirs) == ours)] for name, theirs, ours in figures]
    document.table(["Figure", "Published", "dicesql", "Verdict"], rows, texts=1)
