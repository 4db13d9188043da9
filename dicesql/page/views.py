"""The page's views. Their words and tables are those of the terminal."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

from dicesql.display import pages, sweep_pages
from dicesql.display.figures import Figure
from dicesql.display.sheets import Finding, Note, Page, Sheet, Style, Title
from dicesql.engine.session import Session, current_budget
from dicesql.formulas.mention import mention
from dicesql.page import charts
from dicesql.page.counting import Counted
from dicesql.page.form import Form
from dicesql.page.parts import ROWS, Part, code, line, parts_of
from dicesql.results.grid import SOURCE, Grid
from dicesql.solve.request import request_for

View: TypeAlias = dict[str, Any]  # the parts `above` and `below` a `chart`, each of which may be missing
_DROPPED_TABLE = "settings"


def invitation() -> View:
    return {"above": [line("Type a roll, such as 2d6 + 3, or pick one from the catalogue.")]}


def odds(counted: Counted, form: Form) -> View:
    """The notes that end a page in the terminal stand above the chart, where they cannot be missed."""
    grid, style = counted.grid, form.style()
    figures = form.figures(current_budget().limits)
    body, notes = _body(grid, figures, style), list[str]()
    while body and isinstance(body[-1], Note):
        notes.insert(0, body.pop())  # type: ignore[arg-type]
    notes += _notes_on_the_form(counted, form)
    if not grid.axes and not figures:
        body += mention(grid[0])
    answers = [body.pop()] if len(body) == 1 and isinstance(body[0], Finding) else []
    tiles = [] if grid.axes or figures else _tiles(grid, style)
    return {
        "above": [*parts_of([*sweep_pages.sweep_heading(grid), *answers]), *tiles, *map(line, notes)],
        "chart": charts.as_json(charts.chosen(grid, figures, form)),
        "cumulative": charts.can_accumulate(grid, figures),
        "below": parts_of(body),
    }


def _body(grid: Grid, figures: Sequence[Figure], style: Style) -> Page:
    if figures:
        return sweep_pages.figures_body(grid, figures, style)
    if not grid.axes:
        return pages.distribution_body(grid[0], style)
    means = sweep_pages.figures_body(grid, [Figure("mean")], style) if charts.is_grid_of_numbers(grid) else []
    return [*[part for part in means if not isinstance(part, Note)], *sweep_pages.sweep_body(grid, style)]


def _notes_on_the_form(counted: Counted, form: Form) -> list[str]:
    notes = []
    if form.upload and not any(source.parameters() for source in counted.sources):
        notes.append(f"There is no parameter for {form.upload.name} to fill. A query can still read it.")
    if counted.grid.axes and counted.grid.axes[-1].names == (SOURCE,) and not counted.grid.compared:
        notes.append("Who beats whom is only counted if all the rolls give one number, or the same ordered labels.")
    return list(map(Note, notes))


def _tiles(grid: Grid, style: Style) -> list[Part]:
    """The statistics of one roll."""
    sheet = sweep_pages.summary_sheet(grid, style)
    return [{"kind": "tiles", "tiles": list(zip(sheet.headers, sheet.rows[0], strict=True))}] if sheet else []


def formula(counted: Counted, form: Form) -> View:
    from dicesql.reports.rolls import examples, family, formulas

    grid, parts = counted.grid, list[Part]()
    searches = [(f"For any {next(iter(over))}", grid[0], over)] if (over := family(grid)) else []
    for title, own, varied in [*searches, *[(title, own, None) for title, own in examples(grid)]]:
        found = formulas(own, counted.fit, varied) or ["A formula needs outcomes that are single numbers."]
        parts += [line(Title(title)), *[line(fit) if isinstance(fit, str) else _formula(str(fit)) for fit in found]]
    return {"above": [*parts, *_first_only(grid), *map(line, pages.reading_notes(grid))]}


def _formula(text: str) -> Part:
    """`dicesql fit` indents the formula itself, between what it is of and how it was confirmed."""
    return {"kind": "formula", "lines": [[row.startswith(" "), row.strip()] for row in text.split("\n")]}


def sql(counted: Counted, form: Form) -> View:
    from dicesql.export.explaining import sql_of
    from dicesql.reports.rolls import examples

    parts = [line("Each query stands alone: paste it into DuckDB to get the table.")]
    for title, own in examples(counted.grid):
        parts += [line(Title(title)), code(sql_of(own.program, own.settings, own.limits))]
    return {"above": [*parts, *_first_only(counted.grid)]}


def _first_only(grid: Grid) -> list[Part]:
    from dicesql.reports.rolls import examples

    return [line(Note("Only the first setting is shown."))] if len(examples(grid)) < len(grid) else []


def query(form: Form, session: Session) -> View:
    from dicesql.database.output import rows_sheet
    from dicesql.database.querying import answer_sealed
    from dicesql.solve.params_file import read_columns

    if not (text := form.text("query")):
        return {"above": []}
    upload, request = form.upload, request_for({"limits": session.limits})
    tables = {_DROPPED_TABLE: read_columns(upload)} if upload and _DROPPED_TABLE in text.lower() else {}
    relation, notes = answer_sealed(text, tables, request, ROWS + 1)
    sheet = rows_sheet(relation, "table") if relation is not None else Sheet([], [])
    if len(sheet.rows) > ROWS:
        notes.append(f"These are the first {ROWS:,} rows. dicesql query prints them all.")
    return {"above": parts_of([*map(Note, notes), Sheet(sheet.headers, sheet.rows[:ROWS])])}
