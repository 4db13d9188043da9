"""Ctrl-C at each stage of a write leaves the file whole, and says what became of it."""

import signal
from concurrent.futures import ThreadPoolExecutor

import duckdb
import pytest

import dicesql


@pytest.fixture
def press_during(monkeypatch):
    """Send a real Ctrl-C as DuckDB ends the first statement that starts with some text."""
    execute = duckdb.DuckDBPyConnection.execute

    def arrange(start):
        def interrupted(connection, sql, *arguments):
            result = execute(connection, sql, *arguments)
            if sql.startswith(start):
                monkeypatch.undo()
                signal.raise_signal(signal.SIGINT)
            return result

        monkeypatch.setattr(duckdb.DuckDBPyConnection, "execute", interrupted)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield arrange
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def has_table(file, name):
    if not file.exists():
        return False
    with duckdb.connect(str(file)) as connection:
        return (name,) in connection.execute("SHOW TABLES").fetchall()


@pytest.mark.parametrize("command", [["run", "lucky", "--save"], ["build"]], ids=["save", "build"])
@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize(
    ("statement", "saved", "said"),
    [("CREATE TABLE lucky", False, "nothing was saved"), ("COMMIT", True, "everything was saved")],
)
def test_the_message_matches_the_file(cli, file, press_during, command, exists, statement, saved, said):
    if exists:
        dicesql.run("d2").save(file)
    press_during(statement)
    done = cli(*command, file)
    assert (done.status, done.out) == (130, "") and f"{said} in 'odds.duckdb'" in done.err
    assert (has_table(file, "lucky"), has_table(file, "d2")) == (saved, exists)
    assert [path for path in file.parent.iterdir() if path != file] == []


def test_a_program_is_still_stopped(file, press_during):
    press_during("COMMIT")
    with pytest.raises(KeyboardInterrupt, match="everything was saved"):
        dicesql.run("d2").save(file)


def test_a_query_that_writes_says_that_its_changes_stay(cli, file, press_during):
    dicesql.run("d2").save(file)
    press_during("USE memory; DETACH")
    done = cli("query", "CREATE TABLE mine AS SELECT 1", "--db", file)
    assert done.status == 130 and "stays in 'odds.duckdb'" in done.err and has_table(file, "mine")


def test_another_thread_may_save(file):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(dicesql.run("d2").save, file).result()
    assert has_table(file, "d2")
