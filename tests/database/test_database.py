"""Saved tables, relations, and the care taken of files."""

import gzip
import math
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import duckdb
import pytest
from stock import stock_shell

import dicesql

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format_1.duckdb.gz"


def rows(file, sql):
    with duckdb.connect(str(file)) as connection:
        return connection.execute(sql).fetchall()


def test_a_saved_table_opens_in_the_stock_shell(cli, file):
    done = cli("run", "2d2", "--save", file)
    assert done.status == 0 and "saved as roll_2d2" in done.err
    assert stock_shell("FROM roll_2d2", file) == [
        {"result": 2, "ways": 1, "probability": 0.25, "at_least": 1, "at_most": 0.25},
        {"result": 3, "ways": 2, "probability": 0.5, "at_least": 0.75, "at_most": 0.75},
        {"result": 4, "ways": 1, "probability": 0.25, "at_least": 0.25, "at_most": 1},
    ]
    assert [path.name for path in file.parent.iterdir()] == [file.name]


@pytest.mark.parametrize("dice", [62, 63, 126, 127, 1200])
def test_ways_of_any_size_are_exact(file, dice):
    dicesql.run(f"{dice}d2").save(file, "coins")
    assert [int(ways) for (ways,) in rows(file, "SELECT ways FROM coins")] == [
        math.comb(dice, k) for k in range(dice + 1)
    ]
    assert int(rows(file, "SELECT total FROM dicesql_saved")[0][0]) == 2**dice


def test_a_sweep_has_a_column_for_each_label(file):
    dicesql.sweep("d@ways + @b", {"ways": [1, 2], "b": [0, "d1"]}).save(file, "grid")
    found = [(1, "0", 1), (1, "d1", 2), (2, "0", 1), (2, "0", 2), (2, "d1", 2), (2, "d1", 3)]
    assert rows(file, "SELECT ways_param, b, result FROM grid") == found
    assert rows(file, "SELECT labels['ways'], CAST(total AS INT) FROM dicesql_saved") == [("1", 1)] * 2 + [("2", 2)] * 2


def test_compared_rolls_share_one_result_column():
    found = dicesql.compare("d2", "oath_defence").relation()
    assert found.columns[:3] == ["source", "result", "ways"]
    assert found.filter("result = 1").project("source, ways").fetchall() == [("d2", 1), ("oath_defence", 8)]


@pytest.mark.parametrize(
    ("source", "lang", "wanted"),
    [
        ("2d2", "troll", [[1, 1], [1, 2], [2, 2]]),
        ("1 < d2", "troll", [[], [2]]),
        ('[d2, "it\'s"]', "troll", [{"first": 1, "second": "it's"}, {"first": 2, "second": "it's"}]),
        ('if d2 = 1 then 5 else "NULL"', "troll", ["5", "NULL"]),
        ("d2 * 10000000000000000000000", None, [10**22, 2 * 10**22]),
        ("-d2", None, [-2, -1]),
    ],
)
def test_every_kind_of_outcome_is_stored(file, source, lang, wanted):
    dicesql.run(source, lang=lang).save(file, "t")
    assert [outcome for (outcome,) in rows(file, "SELECT result FROM t")] == wanted


def test_a_fraction_is_also_stored_exactly():
    found = dicesql.run("d2 / 3", lang="foundry").relation().project("result, result_exact")
    assert found.fetchall() == [(1 / 3, "1/3"), (2 / 3, "2/3")]


def test_what_is_not_exact_says_so(file):
    dicesql.run("d6!", tolerance=1e-3).save(file, "rising")
    dicesql.run("d6! - d6!", depth=2).save(file, "bounds")
    dicesql.run("3d6", approximate=True).save(file, "floats")
    assert rows(file, "SELECT name, tail > 0, exact, approximate FROM dicesql_saved") == [
        ("rising", True, True, False),
        ("bounds", True, False, False),
        ("floats", False, False, True),
    ]
    comments = dict(rows(file, "SELECT table_name, comment FROM duckdb_tables()"))
    assert "not listed" in comments["rising"] and "too low" in comments["bounds"] and "Approx" in comments["floats"]
    assert rows(file, "SELECT count(ways) FROM floats") == [(0,)]
    assert rows(file, "SELECT at_least FROM rising WHERE result = 13") == [(1 / 36,)]


def test_a_name_is_only_a_name(file):
    name = "x\"; DROP TABLE 'dicesql_meta'; --"
    assert dicesql.run("d2").save(file, name) == name
    assert rows(file, "SELECT name FROM dicesql_saved JOIN duckdb_tables() ON name = table_name") == [(name,)]


@pytest.mark.parametrize("name", ["", "dicesql_meta", "Mechanics", "a\nb"])
def test_some_names_are_refused(cli, file, name):
    done = cli("run", "d2", "--save", file, "--as", name, "--replace")
    assert (done.status, done.out, file.exists()) == (2, "", False)


@pytest.mark.parametrize("kind", ["TABLE", "VIEW"])
def test_only_replace_overwrites(cli, file, kind):
    rows(file, f"CREATE {kind} Mine AS SELECT 'precious' AS result")
    before = file.read_bytes()
    done = cli("run", "d2", "--save", file, "--as", "mine")
    assert (done.status, done.out) == (2, "") and "--replace" in done.err
    assert file.read_bytes() == before
    for source in ("d3", "d2"):
        assert cli("run", source, "--save", file, "--as", "mine", "--replace").status == 0
    assert rows(file, "SELECT result, source FROM mine, dicesql_saved ORDER BY 1") == [(1, "d2"), (2, "d2")]


def make_sqlite(file):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("CREATE TABLE t (x)")


def make_newer(file):
    dicesql.run("d2").save(file)
    rows(file, "UPDATE dicesql_meta SET format_version = 2")


def make_damaged(file):
    dicesql.run("d2").save(file)
    file.write_bytes(file.read_bytes()[:5000])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda file: file.write_text("name,ac\norc,13\n"), "is not a DuckDB database"),
        (make_sqlite, "is a SQLite database"),
        (make_newer, "from a newer dicesql"),
        (make_damaged, "cannot use"),
        (lambda file: rows(file, "CREATE TABLE dicesql_meta (x INT)"), "no format version"),
    ],
)
def test_a_foreign_file_is_refused_and_left_alone(cli, file, make, message):
    make(file)
    before = file.read_bytes()
    commands = [["run", "d4", "--save"], ["build"], ["query", "SELECT 1", "--db"]]
    if find_spec("duckdb_cli"):
        commands.append(["shell"])
    for command in commands:
        done = cli(*command, file)
        assert (done.status, done.out) == (2, "") and message in done.err
    assert file.read_bytes() == before


def test_a_read_only_file_can_only_be_read(cli, file):
    dicesql.run("d2").save(file)
    file.chmod(0o444)
    for command in (["run", "d4", "--save"], ["build"], ["query", "DROP TABLE d2", "--db"]):
        done = cli(*command, file)
        assert done.status == 2 and "read-only" in done.err
    assert dicesql.query("SELECT count(*) FROM d2", db=file).fetchall() == [(2,)]


def test_a_place_that_cannot_hold_a_file(cli, tmp_path):
    assert "is not a file" in cli("run", "d4", "--save", tmp_path).err
    assert "no such file" in cli("run", "d4", "--save", tmp_path / "missing" / "x.duckdb").err
    assert "there is no database" in cli("query", "SELECT 1", "--db", tmp_path / "x.duckdb").err
    assert not list(tmp_path.iterdir())


def test_saving_beside_an_open_connection_keeps_its_lock(file):
    with duckdb.connect(str(file)) as connection:
        dicesql.run("d2").save(file)
        assert connection.sql("SELECT count(*) FROM d2").fetchall() == [(2,)]
        command = [sys.executable, "-m", "dicesql", "run", "d4", "--save", file]
        other = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (other.returncode, other.stdout) == (2, "") and "locked by another program" in other.stderr


KILLED_BEFORE_THE_COMMIT = """
import contextlib, os, sys
import dicesql
from dicesql import catalogue
from dicesql.database import files

@contextlib.contextmanager
def dying(path, changing=files.changing):
    with changing(path) as connection:
        yield connection
        os._exit(9)

files.changing, catalogue.names = dying, lambda: ("normal",)
if sys.argv[2] == "build":
    dicesql.build(sys.argv[1], replace=True)
dicesql.run("d6").save(sys.argv[1], "normal", replace=True)
"""


@pytest.mark.parametrize("action", ["build", "save"])
@pytest.mark.parametrize("exists", [True, False])
def test_a_kill_leaves_the_file_as_it_was(file, action, exists):
    if exists:
        dicesql.run("d2").save(file, "normal")
    before = exists and file.read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED_BEFORE_THE_COMMIT, file, action], timeout=60).returncode == 9
    assert (file.exists() and file.read_bytes()) == before
    assert not exists or rows(file, "SELECT count(*), min(source) FROM normal, dicesql_saved") == [(2, "d2")]


def test_a_file_of_format_1_still_works(file):
    """Built with only `advantage` in the catalogue; then 200d2 was saved as coins. Never regenerate it."""
    file.write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    query = (
        "SELECT a.ways, k.ways, advantage_ways(20) FROM advantage AS a JOIN keep_highest(2, 20, 1) AS k USING (result)"
    )
    assert dicesql.query(f"{query} WHERE result = 20", db=file).fetchall() == [(39, 39, 39)]
    dicesql.run("d4").save(file)
    dicesql.build(file)
    assert int(rows(file, "SELECT ways FROM coins WHERE result = 300")[0][0]) == math.comb(200, 100)
    assert rows(file, "SELECT name FROM dicesql_saved ORDER BY name") == [("coins",), ("d4",)]


def test_a_relation_joins_the_users_tables():
    with duckdb.connect() as connection:
        prizes = connection.sql("SELECT 7 AS result, 36 AS prize")
        joined = dicesql.run("2d6").relation(connection).join(prizes, "result")
        assert joined.project("ways, prize * probability").fetchall() == [(6, 6)]


@pytest.mark.parametrize(("library", "method"), [("pandas", "df"), ("polars", "pl"), ("pyarrow", "to_arrow_table")])
@pytest.mark.parametrize("dice", [3, 62, 100, 127, 200])
def test_data_frames_keep_exact_ways(library, method, dice):
    pytest.importorskip(library)
    frame = getattr(dicesql.run(f"{dice}d2").relation(), method)()
    ways = frame["ways"].to_pylist() if library == "pyarrow" else list(frame["ways"])
    assert list(map(int, ways)) == [math.comb(dice, k) for k in range(dice + 1)]
