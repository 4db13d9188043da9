"""The messages that answer a form: its parameters and results first, then the view, file or play that it asks for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from dicesql.core.errors import DiceError, unknown
from dicesql.engine.session import Session
from dicesql.languages.sources import Source
from dicesql.page import odds, views
from dicesql.page.counting import Counter, parameters_of, sources_in
from dicesql.page.downloads import download
from dicesql.page.errors import error_json
from dicesql.page.form import Form
from dicesql.page.jobs import Message
from dicesql.page.plays import play

_VIEWS = {"odds": odds.odds, "formula": views.formula, "sql": views.sql}
_QUERY = "query"  # the one view that does not need the rolls


def answer(form: Form, counter: Counter, session: Session) -> Iterator[Message]:
    sources: list[Source] = []
    try:
        with session:
            sources = sources_in(form, session.limits)
            if form.text("view") == _QUERY:
                yield from _query(form, sources, session)
            elif sources:
                yield from _rolls(form, sources, counter, session)
            else:
                yield {"parameters": []}
                yield {"results": []}
                yield {"answer": odds.invitation()}
    except DiceError as error:
        yield {"error": error_json(error, form, sources)}


def _query(form: Form, sources: list[Source], session: Session) -> Iterator[Message]:
    with suppress(DiceError):
        yield {"parameters": list(parameters_of(sources).items())}
    yield {"answer": views.query(form, session)}


def _rolls(form: Form, sources: list[Source], counter: Counter, session: Session) -> Iterator[Message]:
    view, parameters = form.text("view") or "odds", parameters_of(sources)
    if view not in _VIEWS:
        raise unknown("view", view, [*_VIEWS, _QUERY])
    yield {"parameters": list(parameters.items())}
    if declared := odds.declared_results(sources):  # one of them may be within the limits when all together are not
        yield {"results": declared}
    counted = counter.count(form, sources, parameters)
    yield {"results": odds.results_of(counted, form)}
    session.activity = "writing the answer"
    if form.text("download"):
        yield {"file": download(counted, form)}
    elif form.text("play"):
        yield {"play": play(counted.grid, session)}
    else:
        yield {"answer": _VIEWS[view](counted, form)}
