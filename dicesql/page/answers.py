"""The messages that answer a form: its parameters first, then the view or the download that it asks for."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from dicesql.core.errors import DiceError, unknown
from dicesql.engine.session import Session
from dicesql.languages.sources import Source
from dicesql.page import views
from dicesql.page.counting import Counter, parameters_of, sources_in
from dicesql.page.downloads import download
from dicesql.page.errors import error_json
from dicesql.page.form import Form
from dicesql.page.jobs import Message

_VIEWS = {"odds": views.odds, "formula": views.formula, "sql": views.sql}
_QUERY = "query"  # the one view that does not need the rolls


def answer(form: Form, counter: Counter, session: Session) -> Iterator[Message]:
    sources: list[Source] = []
    try:
        with session:
            view = form.text("view") or "odds"
            if view not in (*_VIEWS, _QUERY):
                raise unknown("view", view, [*_VIEWS, _QUERY])
            if view == _QUERY:
                with suppress(DiceError):
                    yield {"parameters": list(parameters_of(sources_in(form, session.limits)).items())}
                yield {"answer": views.query(form, session)}
                return
            sources = sources_in(form, session.limits)
            parameters = parameters_of(sources)
            yield {"parameters": list(parameters.items())}
            if not sources:
                yield {"answer": views.invitation()}
                return
            counted = counter.count(form, sources, parameters)
            session.activity = "writing the answer"
            if form.text("download"):
                yield {"file": download(counted, form)}
            else:
                yield {"answer": _VIEWS[view](counted, form)}
    except DiceError as error:
        yield {"error": error_json(error, form, sources)}
