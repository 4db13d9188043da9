"""Calls, and a mechanic's own columns, inside a user's SQL."""

import re
from collections import Counter
from itertools import product
from pathlib import Path

import duckdb
import pytest

import dicesql
from dicesql.database import functions

FILES = {
    "harm.toml": '[params]\nsides = 4\n[rolls]\ndie = "d@sides"\n[results]\nharm = "die"',
    "split.toml": '[params]\nk = 2\n[rolls]\ndie = "d2"\n[results]\nshare = "die / k"',
    "pair.toml": '[params]\nsides = 2\n[rolls]\na = "d@sides"\nb = "d2"\n'
    "[results]\nroll = \"CASE WHEN a = 1 THEN 'it''s, [NULL]' ELSE 'NULL' END\"\nways = \"a + b\"",
    "both.t": "[d 2, 2 d sides]",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)


def rows(sql, **options):
    return dicesql.query(sql, **options).fetchall()


def mean_damage(ac):
    """A d20 + 5 hits from ac - 5 up, for 4.5 on average; a 20 deals that again."""
    return pytest.approx((21 - (ac - 5) + 1) / 20 * 4.5)


def test_a_call_picks_a_result():
    sql = """SELECT expected('d20_attack(ac=@ac).damage', {ac: ac}), chance('d20_attack(ac=@ac).damage > 0', {ac: ac})
        FROM (VALUES (10), (18)) AS m(ac) ORDER BY ac"""
    assert rows(sql) == [(mean_damage(10), 16 / 20), (mean_damage(18), 8 / 20)]


@pytest.mark.parametrize(
    ("roll", "params", "mean"),
    [
        ("d20_attack", "", mean_damage(15)),
        ("d20_attack", ", {ac: 10, damage: '1d8'}", mean_damage(10)),
        ("d20_attack(ac=@armour)", ", {armour: 12}", mean_damage(12)),
        ("pair.toml", ", {sides: 4}", 2.5 + 1.5),
    ],
)
def test_the_hint_for_several_results_can_be_followed(roll, params, mean):
    with pytest.raises(dicesql.DiceError, match="several results") as refusal:
        rows(f"SELECT expected('{roll}'{params})")
    assert rows(f"SELECT expected({re.search(r'as (.*)', refusal.value.hint)[1]}{params})") == [(mean,)]


def test_the_mean_of_a_sum_or_a_count_needs_no_table(monkeypatch):
    monkeypatch.setattr(functions, "solve", None)
    assert rows("SELECT expected('100000d1000'), expected('@{n}d10>=8', {n: 90000})") == [(50_050_000, 27_000)]


def blades(dice):
    grades = {6: "success", 5: "partial", 4: "partial"}
    pools = product(range(1, 7), repeat=dice)
    return Counter("critical" if pool.count(6) > 1 else grades.get(max(pool), "failure") for pool in pools)


def test_labels_for_each_setting():
    found = rows("SELECT n, result, ways FROM range(1, 4) AS t(n), dist('blades', {dice: t.n})")
    assert sorted(found) == sorted((n, *row) for n in (1, 2, 3) for row in blades(n).items())


def test_joint_results_for_each_setting():
    sql = """SELECT ac, sum(probability) FILTER (outcome = 'miss'), sum(damage * probability)
        FROM (VALUES (10), (18), (NULL)) AS m(ac), dist('d20_attack', {ac: m.ac}) GROUP BY ac ORDER BY ac"""
    assert rows(sql) == [(10, pytest.approx(4 / 20), mean_damage(10)), (18, pytest.approx(12 / 20), mean_damage(18))]


@pytest.mark.parametrize(
    ("roll", "name", "value"),
    [
        pytest.param("blades", "dice", 3, id="labels"),
        pytest.param("blades", "dice", 30, id="ways past 64 bits"),
        pytest.param("blades", "dice", 60, id="ways past 128 bits"),
        pytest.param("d20_attack", "ac", 12, id="joint"),
        pytest.param("d20_attack(ac=@armour)", "armour", 12, id="a call"),
        pytest.param("split.toml", "k", 4, id="fractions"),
        pytest.param("pair.toml", "sides", 3, id="awkward names and texts"),
        pytest.param("both.t", "sides", 3, id="a pair with a collection"),
    ],
)
def test_the_table_is_that_of_the_constant_form(roll, name, value):
    constant = dicesql.query(f"FROM dist('{roll}', {{{name}: {value}}})")
    varying = dicesql.query(f"SELECT d.* FROM (SELECT {value} AS x), dist('{roll}', {{{name}: x}}) AS d")
    assert (varying.columns, varying.types) == (constant.columns, constant.types)
    assert sorted(map(repr, varying.fetchall())) == sorted(map(repr, constant.fetchall()))


@pytest.mark.parametrize(
    ("columns", "call", "name"),
    [
        ("d.*", "'advantage', {sides: harm}", "result"),
        ("d.*", "'harm.toml', {sides: t.harm}", "harm"),
        ("result, ways", "'harm.toml', {sides: t.harm}", "result"),
        ("d.harm, ways AS result", "'harm.toml', {sides: t.harm}", "harm"),
        ("result, ways", "'split.toml', {k: harm - 1}", "result"),
    ],
)
def test_one_whole_number_has_wide_ways_and_either_name(columns, call, name):
    found = dicesql.query(f"SELECT {columns} FROM (SELECT 2 AS harm) AS t, dist({call}) AS d")
    assert (found.columns[0], list(map(str, found.types[:2]))) == (name, ["BIGINT", "HUGEINT"])
    assert sorted(row[0] for row in found.fetchall()) == [1, 2]


def test_a_query_may_name_the_exact_column():
    sql = "SELECT share_exact FROM (SELECT 4 AS k), dist('split.toml', {k: k}) ORDER BY share"
    assert rows(sql) == [("1/4",), ("1/2",)]


def test_two_calls_have_their_own_columns():
    sql = """SELECT sum(a.ways * b.ways) FROM (SELECT 1 AS n), dist('blades', {dice: n}) AS a,
        dist('oath_attack', {dice: n}) AS b, dist(n || 'd1') AS c WHERE a.result = 'partial' AND b.skulls = c.result"""
    assert rows(sql) == [(2 * 1,)]


@pytest.mark.parametrize("order", ["(1), (4)", "(4), (1)"])
def test_a_shape_that_changes_is_an_error(cli, order):
    done = cli("query", f"FROM (VALUES {order}) AS t(k), dist('split.toml', {{k: k}})")
    assert (done.status, done.out) == (2, "")
    assert "share BIGINT with k=1" in done.err and "share DOUBLE with k=4" in done.err


WIDE = "SELECT n, ways FROM (VALUES (1), (30)) AS t(n), dist('blades', {dice: n}) WHERE result = 'failure' ORDER BY n"


def test_ways_widen_and_each_setting_is_counted_once(monkeypatch):
    counted, solve = [], functions.solve
    monkeypatch.setattr(functions, "solve", lambda *args: counted.append(args[1].params["dice"]) or solve(*args))
    assert (rows(WIDE), sorted(counted)) == ([(1, 3), (30, 3**30)], [1, 30])


def test_running_again_writes_nothing_twice():
    with duckdb.connect() as connection:
        connection.execute("CREATE TABLE t (n INT, ways HUGEINT)")
        dicesql.query(f"INSERT INTO t {WIDE}", connection=connection)
        assert connection.sql("FROM t").fetchall() == [(1, 3), (30, 3**30)]
        with pytest.raises(dicesql.DiceError, match="cannot be run a second time"):
            dicesql.query(f"INSERT INTO t VALUES (0, 0); {WIDE}", connection=connection)
        assert connection.sql("SELECT count(*) FROM t").fetchall() == [(3,)]
        assert connection.sql("FROM duckdb_functions() WHERE function_name LIKE 'dicesql%'").fetchall() == []


def test_in_a_transaction_only_a_write_cannot_run_again():
    with duckdb.connect() as connection:
        connection.execute("BEGIN")
        assert rows(WIDE, connection=connection) == [(1, 3), (30, 3**30)]
        with pytest.raises(dicesql.DiceError, match="cannot be run a second time"):
            dicesql.query(f"CREATE TABLE t AS {WIDE}", connection=connection)


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT hrm FROM range(2, 3) AS t(n), dist('harm.toml', {sides: n})", '"hrm"'),
        ("FROM range(2, 3) AS t(n), dist('blades', {dise: n})", "did you mean 'dice'"),
        ("FROM range(2, 3) AS t(n), dist('missing.toml', {dice: n})", "missing.toml"),
        ("FROM range(2, 3) AS t(n), dist('-', {dice: n})", "'-' is not a roll"),
        ("FROM range(2, 3) AS t(n), dist('blades', n)", "in braces"),
    ],
)
def test_errors(cli, sql, message):
    done = cli("query", sql)
    assert (done.status, done.out) == (2, "") and message in done.err
