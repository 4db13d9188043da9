"""One command's use of DuckDB: a sealed connection, a clock, and errors in the player's words."""

from __future__ import annotations

import os
import re
import sys
import threading
import time
from collections.abc import Callable
from types import TracebackType
from typing import Any, Self

import duckdb

from dicesql.core.errors import DiceError, LimitError, shorten
from dicesql.core.limits import Limits, too_large

_TICK = 0.1
_STACK = 20_000  # Python frames: the nesting limit times the frames that one level takes
_RAISED = re.compile(r"dicesql error (\d+):")
_OVERFLOW = re.compile(r"overflow|out of range", re.IGNORECASE)
# Our queries have hundreds of columns and are planned already: the other passes would take up to half the time.
_OPTIMIZERS = {"filter_pushdown", "join_order", "build_side_probe_side", "cte_inlining", "expression_rewriter"}
_OPTIMIZERS |= {"unused_columns", "column_lifetime", "limit_pushdown"}
_lock = threading.Lock()
_databases: dict[int, duckdb.DuckDBPyConnection] = {}
_active: set[Session] = set()
_watching = threading.Event()
_watchers: list[threading.Thread] = []


class ValueOverflow(LimitError):
    """A value passed the width of its column. A wider plan may still succeed."""


def _database(memory: int) -> duckdb.DuckDBPyConnection:
    """Connecting is slow, so calls share a database. It holds no tables, and can reach no file, host or extension."""
    with _lock:
        if memory not in _databases:
            config: dict[str, Any] = {
                "memory_limit": f"{memory}MB",
                "temp_directory": "",
                "threads": 1,  # our tables are too short to split, and on a busy machine threads stall every round
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "preserve_insertion_order": False,
                "max_expression_depth": 100_000,
            }
            database = duckdb.connect(":memory:", config=config)
            passes = {name for (name,) in database.execute("SELECT name FROM duckdb_optimizers()").fetchall()}
            database.execute(f"SET disabled_optimizers = '{','.join(passes - _OPTIMIZERS)}'")
            database.execute("SET enable_external_access = false; SET lock_configuration = true")
            _databases[memory] = database
        if not _watchers:
            _watchers.append(threading.Thread(target=_watch, name="dicesql clock", daemon=True))
            _watchers[0].start()
        return _databases[memory]


def _watch() -> None:
    while _watching.wait():
        time.sleep(_TICK)
        with _lock:
            for session in _active:
                session.tick()
            if not _active:
                _watching.clear()


def _forget_after_fork() -> None:
    _abandoned.extend(_databases.values())  # their threads did not come along, so closing them would hang
    _databases.clear()
    _watchers.clear()
    _active.clear()


_abandoned: list[duckdb.DuckDBPyConnection] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)


class Session:
    """Runs statements under one set of limits. Belongs to one thread."""

    # Set by the command line: hears the seconds spent and the current activity, and None when the work ends.
    on_progress: Callable[[float, str | None], None] | None = None

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self.activity = "counting"
        self._started = time.monotonic()
        self._errors: dict[tuple[Any, ...], tuple[int, DiceError]] = {}
        self._cursor: duckdb.DuckDBPyConnection | None = None

    def __enter__(self) -> Self:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK, min(50 * int(self.limits.nesting), 10**6)))
        with _lock:
            _active.add(self)
            _watching.set()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        with _lock:
            _active.discard(self)
        if self._cursor is not None:
            self._cursor.close()
            self._cursor = None
        if Session.on_progress:
            Session.on_progress(0, None)
        if isinstance(error, RecursionError):
            raise self.limits.exceeded("nesting", "this roll is nested too deeply") from None
        if isinstance(error, MemoryError):
            raise self._out_of_memory() from None

    def tick(self) -> None:
        spent = time.monotonic() - self._started
        if spent > self.limits.seconds and self._cursor is not None:
            self._cursor.interrupt()
        elif Session.on_progress:
            Session.on_progress(spent, self.activity)

    def check_time(self) -> None:
        if time.monotonic() - self._started > self.limits.seconds:
            message = f"no answer after {self.limits.seconds:g} seconds of {self.activity}"
            raise self.limits.exceeded("seconds", message, way_out="try a smaller roll or --float")

    def raising(self, error: DiceError) -> str:
        """SQL that raises `error` for the rows that evaluate it."""
        key = (error.message, error.span, error.hint)
        number, _ = self._errors.setdefault(key, (len(self._errors), error))
        plain = re.sub(r"[^\w ,.:^-]", "", error.message)
        return f"error('dicesql error {number}: {plain}')"

    def fetch(self, sql: str) -> list[tuple[Any, ...]]:
        self.check_time()
        if self._cursor is None:
            self._cursor = _database(int(self.limits.memory)).cursor()
        try:
            return self._cursor.execute(sql).fetchall()
        except duckdb.OutOfMemoryException:
            raise self._out_of_memory() from None
        except duckdb.Error as error:
            self.check_time()
            raise self._explain(error) from None
        except RuntimeError as error:
            if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt) or "interrupted" in str(error):
                self._cursor.interrupt()
                raise KeyboardInterrupt from None
            raise

    def type_of(self, query: str) -> str:
        """DuckDB's name for the type of a query's one column. Nothing is evaluated."""
        return str(self.fetch(f"DESCRIBE {query}")[0][1])

    def syntax_of(self, query: str) -> str:
        """DuckDB's parse tree of a query, or its syntax error, as JSON."""
        return str(self.fetch(f"SELECT json_serialize_sql(decode(unhex('{query.encode().hex()}')))")[0][0])

    def _out_of_memory(self) -> LimitError:
        message = f"this roll needs more than {self.limits.memory:,} MB of memory"
        return self.limits.exceeded("memory", message, way_out="try a smaller roll or --float")

    def _explain(self, error: duckdb.Error) -> DiceError:
        text = str(error).split("\n")[0]
        raised = _RAISED.search(text)
        for number, known in self._errors.values():
            if raised and number == int(raised[1]):
                return type(known)(known.message, known.span, known.hint)
        if _OVERFLOW.search(text):
            large = too_large()
            return ValueOverflow(large.message, hint=large.hint)
        return DiceError(f"DuckDB could not evaluate this: {shorten(text, 200)}")
