"""The report on any roll, comparison or sweep."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Callable, Sequence
from pathlib import PurePath

from dicesql.core.errors import DiceError, shorten
from dicesql.display import pages, sweep_pages
from dicesql.display.charts.choice import at_least_chart, chart_for
from dicesql.display.charts.data import SERIES
from dicesql.display.figures import Figure
from dicesql.display.means import mean_notes
from dicesql.engine.session import current_budget
from dicesql.export.explaining import sql_of
from dicesql.formulas.fits import Fit
from dicesql.reports.document import STYLE, Document
from dicesql.results.grid import SOURCE, Grid
from dicesql.results.odds import Odds

Fitter = Callable[..., Fit]  # `fit`, with the caller's options
_NAME = 60  # characters of a file's name
_SQL = 200_000  # characters; GitHub stops rendering a page at about half a megabyte


def file_name(sources: Sequence[str], settings: Sequence[str]) -> str:
    """Readable, and with a digest wherever two different reports could otherwise share a name."""
    stems = [PurePath(s).stem if s.lower().endswith((".toml", ".t", ".troll")) else s for s in sources]
    plain = re.sub(r"[^a-z0-9_]+", "-", "-vs-".join(stems).lower()).strip("-")[:_NAME].strip("-") or "roll"
    if not settings and plain == "-vs-".join(sources) and not any("-" in source for source in sources):
        return plain
    return f"{plain}-{hashlib.sha256(ascii([*sources, '', *settings]).encode()).hexdigest()[:6]}"


def add_formula(document: Document, found: Fit) -> None:
    """The formula typeset, then as `dicesql fit` prints it, with how it was confirmed."""
    if found.status != "none":
        document.code(found.as_latex(), "math")
    document.code(str(found))


def add_sql(document: Document, own: Odds, summary: str = "The SQL that counts it") -> None:
    sql = sql_of(own.program, own.settings, own.limits)
    with document.folded(summary):
        if len(sql) > _SQL:
            document.prose(f"It has {len(sql):,} characters, too many for this page. `dicesql sql` prints it.")
        else:
            document.code(sql, "sql")


def _formula(document: Document, own: Odds, fit: Fitter, over: dict[str, list[int]] | None = None) -> None:
    if own.source == "-":
        document.prose("No formula is looked for in a roll from standard input.")
    elif not own.numeric:
        document.prose("No formula is looked for, since the outcomes are not single numbers.")
    else:
        fixed = {name: value for name, value in own.params.items() if name.lower() not in map(str.lower, over or {})}
        try:
            found = fit(own.source, fixed, over=over)
            add_formula(document, found)
            if over and found.status == "none":
                add_formula(document, fit(own.source, fixed, over=over, mean=True))
        except DiceError as refusal:
            current_budget().check_time()
            document.page([f"No formula: {refusal.message}."])


def _family(sweep: Grid) -> dict[str, list[int]] | None:
    """The one parameter that is swept, if it takes enough whole values for a formula."""
    names, rows = sweep.axes[0]
    values = [row[0] for row in rows if isinstance(row[0], int)]
    usable = len(sweep.axes) == len(names) == 1 and names != (SOURCE,) and len(values) == len(rows) > 4
    return {names[0]: values} if usable else None


def _one_roll(document: Document, sweep: Grid, figures: Sequence[Figure], fit: Fitter) -> None:
    own = sweep[0]
    document.page(list(pages.heading(own)))
    document.chart("chart", chart_for(sweep, figures))
    document.page(sweep_pages.figures_body(sweep, figures, STYLE) if figures else [])
    document.heading("Table")
    document.page([*pages.tables(own, STYLE), *pages.caveats([own])])
    if statistics := pages.statistics(own, STYLE):
        document.heading("Statistics")
        document.page([*statistics, *mean_notes([own])])
    document.heading("Formula")
    _formula(document, own, fit)
    add_sql(document, own)


def _several_rolls(document: Document, sweep: Grid, figures: Sequence[Figure], fit: Fitter) -> None:
    document.page([*sweep_pages.sweep_heading(sweep)])
    chart, few = chart_for(sweep, figures), len(sweep) <= SERIES
    document.chart("chart", chart)
    if few and not figures and all(own.numeric for own in sweep) and (second := at_least_chart(sweep)) != chart:
        document.chart("at-least", second)
    document.heading("Tables and statistics")
    if figures:
        document.page(sweep_pages.figures_body(sweep, figures, STYLE))
        with document.folded("The distributions"):
            document.page(sweep_pages.sweep_body(sweep, STYLE))
    else:
        document.page(sweep_pages.sweep_body(sweep, STYLE))
    if over := _family(sweep):
        document.heading(f"Formula for any {next(iter(over))}")
        _formula(document, sweep[0], fit, over)
    shown = len(sweep) if few else len({own.source for own in sweep})
    document.heading("Formulas and SQL" if few else "Formula and SQL for the first setting")
    for title, own in zip(sweep.titles[:shown], sweep[:shown], strict=True):
        document.heading(shorten(title, 100), 3)
        _formula(document, own, fit)
        add_sql(document, own)


def roll_report(name: str, sweep: Grid, figures: Sequence[Figure], fit: Fitter) -> Document:
    titles = dict.fromkeys(shorten(own.program.title or own.source, 100) for own in sweep)
    document = Document(name, " against ".join(titles))
    (_several_rolls if sweep.axes else _one_roll)(document, sweep, figures, fit)
    return document
