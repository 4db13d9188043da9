"""The chart for a form, and its data for the browser to draw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

from dicesql.core.errors import printable
from dicesql.display.charts.choice import at_least_chart, chart_for
from dicesql.display.charts.colours import COLOURS, SHADES, shades
from dicesql.display.charts.data import CHANCE, SERIES, Bars, Chart, HeatMap, Lines, Stacks
from dicesql.display.charts.points import Point
from dicesql.display.figures import Figure
from dicesql.page.form import Form
from dicesql.results.grid import Grid, names_rolls


def is_grid_of_numbers(grid: Grid) -> bool:
    """Two things vary, so with no figure asked for, the means make a grid."""
    return len(grid.axes) == 2 and all(own.summary for own in grid) and not _is_a_few_rolls_compared(grid)


def _is_a_few_rolls_compared(grid: Grid) -> bool:
    return names_rolls(*grid.axes[-1].names) and len(grid) <= SERIES


def can_accumulate(grid: Grid, figures: Sequence[Figure]) -> bool:
    """Whether the usual chart is of exact results. That of very lopsided rolls shows "at least" already."""
    if figures or len(grid) > SERIES or is_grid_of_numbers(grid) or not all(own.summary for own in grid):
        return False
    return chart_for(grid).measure == CHANCE


def chosen(grid: Grid, figures: Sequence[Figure], form: Form) -> Chart:
    wanted, title = form.text("chart"), form.text("title")
    if wanted in ("at_least", "at_most") and can_accumulate(grid, figures):
        chart = at_least_chart(grid, or_less=wanted == "at_most")
        return replace(chart, title=title or chart.title)
    return chart_for(grid, [Figure("mean")] if not figures and is_grid_of_numbers(grid) else figures, title)


def _series(name: str, values: Sequence[float | None]) -> dict[str, Any]:
    """`words` has the lines to show when each value is pointed at."""
    words = [list(map(printable, own.describe())) if isinstance(own, Point) else [] for own in values]
    return {"name": printable(name), "values": values, "words": words}


def as_json(chart: Chart) -> dict[str, Any]:
    """A heat map has a series for each row."""
    common = {
        "across": asdict(chart.across),
        "measure": asdict(chart.measure),
        "note": chart.note,
    }
    match chart:
        case Bars():
            return common | {"kind": "bars", "series": [_series("", chart.values)], "colours": COLOURS}
        case Lines():
            return common | {"kind": "lines", "series": [_series(*own) for own in chart.lines], "colours": COLOURS}
        case Stacks():
            series = [_series(*own) for own in chart.layers]
            kind = "layers" if chart.one_roll else "stacks"
            return common | {"kind": kind, "series": series, "colours": shades(len(series))}
        case HeatMap():
            series = [_series("", row) for row in chart.rows]
            return common | {"kind": "heat", "series": series, "colours": SHADES, "down": asdict(chart.down)}
