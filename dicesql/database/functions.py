"""The engine inside a user's query: `dist`, `chance` and `expected`."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import pairwise
from typing import Any

import duckdb

from dicesql.core.errors import DiceError, shorten
from dicesql.database.calls import table_calls, tokens_of
from dicesql.database.tables import columns_of, select_of
from dicesql.display.figures import read_mean
from dicesql.display.means import why_not_known
from dicesql.display.pages import caveats
from dicesql.engine.session import Session
from dicesql.results import numbers
from dicesql.results.grid import Grid
from dicesql.results.odds import Odds
from dicesql.results.outcomes import as_text
from dicesql.solve.request import Request
from dicesql.solve.running import solve

_FIELDS = {"result": "BIGINT", "ways": "HUGEINT", "probability": "DOUBLE", "at_least": "DOUBLE", "at_most": "DOUBLE"}
_ROWS = f"STRUCT({', '.join(f'{name} VARCHAR' for name in _FIELDS)})[]"
_FROM_ROWS = "TABLE (SELECT {} FROM (SELECT unnest({{}})) AS dicesql_rows(dicesql_row))".format(
    ", ".join(f"CAST(dicesql_row.{name} AS {type_}) AS {name}" for name, type_ in _FIELDS.items())
)
_ARGUMENTS = "CAST({} AS VARCHAR), CAST(to_json({}) AS VARCHAR)"
_NO_PARAMS = "MAP {}"
_NOTES_SHOWN = 5


class Functions:
    """Serves one query, and counts each distinct roll once. DuckDB may call it from several threads."""

    def __init__(self, request: Request) -> None:
        self.error: BaseException | None = None  # DuckDB keeps only the text of an exception
        self._request = request
        self._lock = threading.Lock()
        self._distributions: dict[tuple[str, str], Odds | None] = {}
        self._answers: dict[tuple[str, str, str], Any] = {}
        self._notes: dict[str, None] = {}
        self._session = Session(request.limits)  # the whole query draws on its budget

    def stop(self) -> None:
        """From another thread: start no more rolls, and call off the present one."""
        self.error = KeyboardInterrupt()
        self._session.cancel()

    @property
    def notes(self) -> list[str]:
        """What a reader must know before trusting the query's figures."""
        notes = sorted(self._notes)
        more = len(notes) - _NOTES_SHOWN
        return notes if more < 2 else [*notes[:_NOTES_SHOWN], f"{more:,} more notes like these are left out."]

    def _own_session(self) -> Session:
        """DuckDB chooses the thread, so the session is told which command it belongs to."""
        return Session(self._request.limits, within=self._session)

    def _note(self, call: str, own: Odds, notes: list[str]) -> None:
        self._notes.update(dict.fromkeys(f"{call}('{shorten(own.source)}'): {note}" for note in notes))

    def _distribution(self, source: str, params: str) -> Odds | None:
        """None if a parameter is NULL."""
        key = (source.strip(), params)
        if key not in self._distributions:
            values = json.loads(params)
            if not isinstance(values, dict):
                raise DiceError("parameters go in braces, by name", hint="as in expected('advantage', {sides: 12})")
            if key[0] == "-":  # elsewhere that is standard input
                raise DiceError("'-' is not a roll", hint="to skip such rows, write nullif(roll, '-')")
            if None in values.values():
                return None
            with self._own_session() as session:
                roll = self._request.read(session, self._request.find(key[0]), values)
                self._distributions[key] = solve(session, roll, self._request)
        return self._distributions[key]

    def _chance(self, own: Odds) -> float:
        for outcome in (outcome for outcome in own.ways if outcome not in (0, 1)):
            hint = "compare the roll with a target, with spaces: '2d6 >= 8'; in Troll, put count before the test"
            raise DiceError(f"this is not true or false: it can give {_shown(own, outcome)}", hint=hint)
        self._note("chance", own, [] if own.exact and not own.tail else caveats([own]))
        return float(own.probability(1))

    def _expected(self, own: Odds) -> float:
        if own.results[1:]:
            raise DiceError(
                f"this roll has several results: {', '.join(own.results)}", hint="add them up from dist(...)"
            )
        reading = read_mean(own)
        if reading.value is None:
            raise DiceError(f"the mean is not known: {why_not_known([own])}")
        if own.approximate:
            self._note("expected", own, caveats([own]))
        elif not reading.exact:
            tail = numbers.approximately(own.tail, 2)
            self._note(
                "expected", own, [f"Approximate: the mean of the listed rows, which leave out a chance of {tail}."]
            )
        return reading.value

    def _dist(self, own: Odds) -> list[dict[str, str | None]]:
        """Rows of one fixed shape, for a roll that is not known until the query runs."""
        columns = columns_of(Grid([], [own]))
        if own.results[1:] or columns[0].type != "BIGINT":
            raise DiceError("the dist of a column must give one whole number", hint="write this roll as a constant")
        cells = [[None if cell == "NULL" or c.type == "BIGNUM" else cell for cell in c.cells] for c in columns]
        self._note("dist", own, caveats([own]))
        return [dict(zip(_FIELDS, row, strict=True)) for row in zip(*cells, strict=True)]

    def _function(self, name: str, read: Callable[[Odds], Any]) -> Callable[[str | None, str | None], Any]:
        def call(source: str | None, params: str | None) -> Any:
            if source is None or params is None:
                return None
            with self._lock:
                if self.error:
                    raise self.error
                try:
                    if (name, source, params) not in self._answers:
                        with naming(name, source), self._own_session():
                            own = self._distribution(source, params)
                            self._answers[name, source, params] = own and read(own)
                except BaseException as error:
                    self.error = self.error or error
                    raise
                return self._answers[name, source, params]

        return call

    def with_tables(self, sql: str) -> str:
        """The query with each `dist` of a constant written out, so that it has that roll's own columns."""
        for call in reversed(list(table_calls(sql, "dist"))):
            with self._own_session() as session:
                constant = _constant(session, call.arguments)
            if constant is not None:
                with naming("dist", constant[0]):
                    own = self._distribution(*constant)
                if own is not None:
                    self._note("dist", own, caveats([own]))
                    sql = f"{sql[: call.start]}({select_of(columns_of(Grid([], [own])))}){sql[call.end :]}"
        return sql

    @contextmanager
    def installed(self, connection: duckdb.DuckDBPyConnection, sql: str) -> Iterator[None]:
        """Those that `sql` calls, as temporary macros that leave no trace on the connection."""
        words = [token.text for token in tokens_of(sql)]
        called = {word for word, following in pairwise(words) if following == "("}
        offered: dict[str, tuple[Callable[[Odds], Any], str, str]] = {
            "chance": (self._chance, "DOUBLE", "{}"),
            "expected": (self._expected, "DOUBLE", "{}"),
            "dist": (self._dist, _ROWS, _FROM_ROWS),
        }
        with ExitStack() as stack:
            for name in called & offered.keys():
                read, returned, body = offered[name]
                inner = (
                    f"dicesql_{name}_{uuid.uuid4().hex}"  # Python functions are shared by all of a database's cursors
                )
                options: Any = {
                    "parameters": ["VARCHAR", "VARCHAR"],
                    "return_type": returned,
                    "null_handling": "special",
                }
                connection.create_function(inner, self._function(name, read), **options)
                stack.callback(_quietly, connection.remove_function, inner)
                plain, full = (body.format(f"{inner}({_ARGUMENTS.format('roll', p)})") for p in (_NO_PARAMS, "params"))
                connection.execute(f"CREATE TEMP MACRO {name}(roll) AS {plain}, (roll, params) AS {full}")
                stack.callback(_quietly, connection.execute, f"DROP MACRO {'TABLE ' * (name == 'dist')}temp.{name}")
            with self._within_time(connection):
                yield

    @contextmanager
    def _within_time(self, connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
        """The user's own SQL is stopped at the time limit too."""
        with self._own_session() as session, session.interrupting(connection):
            session.activity = "running the query"
            try:
                yield
            except duckdb.Error:
                if self.error is None:
                    session.check_time()
                raise


def _quietly(clean: Callable[[str], object], argument: str) -> None:
    with suppress(duckdb.Error):  # in a transaction that has failed; its rollback removes the macros
        clean(argument)


def _shown(own: Odds, outcome: Any) -> str:
    return "several results" if own.results[1:] else shorten(as_text(outcome))


@contextmanager
def naming(function: str, source: str) -> Iterator[None]:
    try:
        yield
    except DiceError as error:
        error.message = f"{function}('{shorten(source)}'): {error.message}"
        raise


def _constant(session: Session, arguments: str) -> tuple[str, str] | None:
    """The roll and its parameters, if they begin with a text and read no column."""
    if [token.text for token in tokens_of(arguments)[:1]] not in (["'"], ["$"]):
        return None
    try:
        (row,) = session.fetch(f"SELECT to_json(row({arguments}\n))")
    except DiceError:
        return None
    found = json.loads(row[0])
    source, *params = found.values() if isinstance(found, dict) else found
    if not isinstance(source, str) or params[1:]:
        return None
    return source, json.dumps(params[0] if params else {}, separators=(",", ":"), ensure_ascii=False)
