"""Open a database file, check that it is one we can read, and change it all at once or not at all."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import duckdb

from dicesql.core.errors import DiceError, shorten
from dicesql.database.interrupts import ctrl_c_deferred
from dicesql.version import __version__

FORMAT_VERSION = 1
_NEW_FILE: dict[str, Any] = {
    "default_block_size": 16_384,  # bytes; every table takes at least one block, and these tables are small
    "storage_compatibility_version": "v1.5.0",  # the oldest DuckDB that is to open the file
}
_BOOKKEEPING = f"""
CREATE TABLE dicesql_meta AS SELECT {FORMAT_VERSION} AS format_version, '{__version__}' AS created_by;
COMMENT ON TABLE dicesql_meta IS 'The version of this file''s format, and of the dicesql that first wrote to it.';
CREATE TABLE dicesql_built (kind VARCHAR, name VARCHAR, checksum VARCHAR);
COMMENT ON TABLE dicesql_built IS 'What dicesql build made. It replaces only these, and only while they are unchanged.';
CREATE TABLE dicesql_saved (
  name VARCHAR, labels MAP(VARCHAR, VARCHAR), source VARCHAR, language VARCHAR, rule VARCHAR,
  params MAP(VARCHAR, VARCHAR), total BIGNUM, tail DOUBLE, exact BOOLEAN, approximate BOOLEAN, mean DOUBLE
);
COMMENT ON TABLE dicesql_saved IS 'Each saved distribution: its total, its unlisted tail, whether it is exact.';
"""
_COMMENTS = """
CREATE TABLE dicesql_comments (name VARCHAR, comment VARCHAR);
COMMENT ON TABLE dicesql_comments IS 'The comment that dicesql gave each table, to tell it from one of yours.';
"""


def path_of(file: str | os.PathLike[str]) -> Path:
    """Absolute, so that DuckDB never takes it for `:memory:` or the address of a service."""
    if not isinstance(file, str | os.PathLike) or not os.fspath(file) or "\0" in os.fspath(file):
        raise DiceError("a database needs a file name", hint="such as dice.duckdb")
    return Path(os.path.realpath(os.path.expanduser(file)))


def named(path: Path) -> str:
    return f"'{shorten(path.name, 200)}'"


def has_database(path: Path) -> bool:
    """False for a missing or empty file. Any other that is not DuckDB's is refused before DuckDB can try to read it."""
    try:
        if not path.exists():
            return False
        if not path.is_file():
            raise DiceError(f"{named(path)} is not a file", hint="give a file name, such as dice.duckdb")
        if not path.stat().st_size:
            return False
        start = _first_bytes(path)
    except OSError as error:
        raise DiceError(f"cannot read {named(path)}: {str(error.strerror).lower()}") from None
    if start[8:12] != b"DUCK":
        kind = "is a SQLite database, not a DuckDB one" if start.startswith(b"SQLite") else "is not a DuckDB database"
        raise DiceError(f"{named(path)} {kind}", hint="it was left as it is; choose another file name")
    return True


def _first_bytes(path: Path) -> bytes:
    """Through a handle that is already open, if any: closing a new one would give up the caller's lock on the file."""
    wanted = path.stat()
    for descriptor in map(int, os.listdir("/dev/fd")) if os.path.isdir("/dev/fd") else []:
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), wanted):
                return os.pread(descriptor, 16, 0)
    with path.open("rb") as file:
        return file.read(16)


def failure(path: Path, error: duckdb.Error) -> DiceError:
    text = str(error).split("\n")[0]
    if "lock on file" in text or "used by another process" in text or "already open" in text:
        return DiceError(
            f"{named(path)} is locked by another program", hint="close the shell or notebook that has it open"
        )
    if "different configuration" in text or "file handle conflict" in text:
        return DiceError(f"{named(path)} is already open in this program", hint="close that connection first")
    if "UNIQUE constraint violation" in text:  # DuckDB checks a new table's index only as it commits
        return DiceError(
            f"your unique index or primary key does not fit the new rows for {named(path)}",
            hint="nothing was changed; drop the old table first, or write elsewhere",
        )
    return DiceError(f"cannot use {named(path)}: {shorten(text, 300)}")


def own_tables(connection: duckdb.DuckDBPyConnection) -> set[str]:
    query = "SELECT table_name FROM duckdb_tables() WHERE database_name = current_database() AND schema_name = 'main'"
    return {name for (name,) in connection.execute(query).fetchall()}


def _check_format(connection: duckdb.DuckDBPyConnection, path: Path) -> None:
    if "dicesql_meta" not in own_tables(connection):
        return
    try:
        ((version,),) = connection.execute("SELECT CAST(format_version AS INTEGER) FROM dicesql_meta").fetchall()
    except (duckdb.Error, ValueError):
        version = None
    if version is None or version < 1:
        raise DiceError(f"{named(path)} has a dicesql_meta table that gives no format version", hint="use another file")
    if version > FORMAT_VERSION:
        message = f"{named(path)} has format {version}, from a newer dicesql; this one reads format {FORMAT_VERSION}"
        raise DiceError(message, hint="upgrade dicesql")


def is_writable(path: Path) -> bool:
    """The superuser may write to anything, but a file that is marked read-only is meant to stay as it is."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


@ctrl_c_deferred()
def connect(path: Path, writing: bool) -> duckdb.DuckDBPyConnection:
    if not has_database(path):
        raise DiceError(f"there is no database {named(path)}", hint="make one with dicesql build, or run --save")
    if writing and not is_writable(path):
        raise DiceError(f"{named(path)} is read-only", hint="make it writable, or choose another file")
    try:
        try:
            connection = duckdb.connect(str(path), read_only=not writing)
        except duckdb.Error as error:
            if writing or "different configuration" not in str(error):
                raise
            connection = duckdb.connect(
                str(path)
            )  # the caller has it open for writing, and one process shares one mode
    except duckdb.Error as error:
        raise failure(path, error) from None
    try:
        _check_format(connection, path)
    except DiceError:
        connection.close()
        raise
    return connection


def _add_bookkeeping(connection: duckdb.DuckDBPyConnection) -> None:
    tables = own_tables(connection)
    if "dicesql_meta" not in tables:
        connection.execute(_BOOKKEEPING)
    if "dicesql_comments" not in tables:  # files of the first release have only the others
        connection.execute(_COMMENTS)


@contextmanager
def changing(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """One transaction. Ctrl-C undoes it, unless the commit has begun; the KeyboardInterrupt says which."""
    outcome = f"nothing was saved in {named(path)}"
    try:
        with ctrl_c_deferred() as pressed:
            with _opened(path) as connection:  # closing without a commit rolls back
                connection.execute("BEGIN")
                _add_bookkeeping(connection)
                yield connection
                if pressed.is_set():
                    raise KeyboardInterrupt
                connection.execute("COMMIT")
            outcome = f"too late to stop: everything was saved in {named(path)}"
    except KeyboardInterrupt:
        raise KeyboardInterrupt(outcome) from None
    except duckdb.Error as error:
        raise failure(path, error) from None
    except OSError as error:
        raise DiceError(f"cannot write {named(path)}: {str(error.strerror).lower()}") from None


@contextmanager
def _opened(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A new file is written under another name, and appears only when it is complete."""
    if has_database(path):
        with connect(path, writing=True) as connection:
            yield connection
        return
    if path.exists() and not is_writable(path):
        raise DiceError(f"{named(path)} is read-only", hint="make it writable, or choose another file")
    with tempfile.TemporaryDirectory(prefix=".dicesql-", dir=path.parent) as folder:
        draft = Path(folder, "dicesql_draft.duckdb")
        with duckdb.connect(str(draft), config=_NEW_FILE) as connection:
            yield connection
        if draft.with_suffix(".duckdb.wal").exists():
            raise DiceError(f"cannot finish writing {named(path)}", hint="the disk may be full")
        _publish(draft, path)


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)  # unlike a rename, this never replaces a file
    except OSError:  # the name is taken, or the file system has no links
        if path.exists() and path.stat().st_size:
            raise DiceError(f"another program created {named(path)} meanwhile", hint="try again") from None
        os.replace(draft, path)
