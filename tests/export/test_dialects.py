"""`dicesql sql --dialect`: the SQL is run on real PostgreSQL and SQLite, and must give our own answer."""

import math
import os
import sqlite3
from contextlib import closing

import pytest
import sqlglot

import dicesql

ARTICLE = ["normal", "advantage", "disadvantage", "lucky", "advantage_lucky", "disadvantage_lucky"]
OATH = ["oath_attack", "oath_defence", "oath_battle"]
SUMS = ["3d6", "20d6", "4dF", "2d8 - d6 + 1", "(d4)d6", "d(d6)", "three_tiers", "d20_attack"]
COUNTS = ["8d10>=7", "count 4 < 12d6", "6d10>=8f1", "opposed_pools"]
KEEPS = ["4d6kh3", "2d20kl1", "10d6kh3", "12d8kl6", "5d6dh1dl1"]
RANKS = ["10d20kh1", "median 5d6", "max 6d6", "p := 7d100; (max p) - (min p)"]
TRAPS = ["(d20 - 10) / 3", "d6 / (d4 - 5)", "d6 * 2000000000", "sum max 7 < 3d10", "d6!", "4d6r1"]


@pytest.fixture(scope="module")
def postgres():
    address = os.environ.get("DICESQL_TEST_POSTGRES")
    if address is None:
        pytest.skip("no PostgreSQL server: set DICESQL_TEST_POSTGRES to a connection string, or source .ci/postgres")
    import psycopg

    with psycopg.connect(address, autocommit=True, connect_timeout=10) as connection:
        yield connection


@pytest.fixture
def sqlite():
    with closing(sqlite3.connect(":memory:")) as connection:
        yield connection


@pytest.fixture(params=["postgres", "sqlite"])
def ported(request):
    connection = request.getfixturevalue(request.param)
    return lambda source, **options: connection.execute(
        dicesql.sql(source, dialect=request.param, **options)
    ).fetchall()


@pytest.fixture
def mechanic(tmp_path):
    def write(result, name="result"):
        path = tmp_path / "game.toml"
        path.write_text(f'[rolls]\nx = "d6"\ny = "d6"\n[results]\n{name} = "{result}"\n')
        return path

    return write


def assert_same(rows, wanted):
    outcomes = [outcome if wanted.results[1:] else (outcome,) for outcome in wanted.ways]
    assert [row[:-1] for row in rows] == [(*o, ways) for o, ways in zip(outcomes, wanted.ways.values(), strict=True)]
    assert not any(isinstance(cell, float) for row in rows for cell in row[:-1])
    chances = [ways / wanted.total for ways in wanted.ways.values()]
    assert [float(row[-1]) for row in rows] == pytest.approx(chances, rel=1e-14, abs=1e-300)


@pytest.mark.parametrize("source", [*ARTICLE, *OATH, *SUMS, *COUNTS, *KEEPS, *RANKS, *TRAPS])
def test_the_real_engine_gives_our_answer(ported, source):
    assert_same(ported(source), dicesql.run(source))


@pytest.mark.parametrize(
    "result",
    ["(x - 4) // y", "(x - 4) % y", "x % (y - 7)", "x << (y * 9)", "x - (y - 3) * -x", "if(x > y, 'it''s', 'a\\\\b')"],
)
def test_arithmetic_means_the_same(ported, mechanic, result):
    path = mechanic(result, "order")
    assert sorted(row[:2] for row in ported(path)) == sorted(dicesql.run(path).ways.items())


@pytest.mark.parametrize(("dice", "faces"), [(14, range(1, 21)), (8, [1, 1, 2, 5, 9])])
def test_the_gap_between_a_pools_ends_needs_no_more_bits_than_its_total(ported, dice, faces):
    rows = ported(f"x := {dice}#(choose {{{', '.join(map(str, faces))}}}); (max x) - (min x)")
    all_alike = sum(faces.count(face) ** dice for face in set(faces))
    assert rows[0][:2] == (0, all_alike)
    assert sum(row[1] for row in rows) == len(faces) ** dice


@pytest.mark.parametrize("dialect", ["oracle", "spark"])
@pytest.mark.parametrize("source", ["x := 10d6; (max x) - (min x)", "60d2kh1", "14d20kl1"])
def test_ranks_are_written_with_no_query_nested_in_a_step(source, dialect):
    tree = sqlglot.parse_one(dicesql.sql(source, dialect=dialect), dialect)
    assert len(list(tree.find_all(sqlglot.exp.With))) == 1


def test_floats_reach_past_64_bits(ported):
    wanted = [math.comb(100, k) / 2**100 for k in range(101)]
    rows = ported("100d2", approximate=True)
    assert [row[2] for row in rows] == pytest.approx(wanted, rel=1e-12, abs=0)
    assert {row[1] for row in rows} == {None}


@pytest.mark.parametrize(
    "source", ["30d6", "100d6", "1100d2", "4400d10kh1", "40d20kh1", "50d10kh5", "150d10>=8", "savage_wild"]
)
def test_postgres_is_exact_at_any_size(postgres, source):
    assert_same(postgres.execute(dicesql.sql(source, dialect="postgres")).fetchall(), dicesql.run(source))


@pytest.mark.parametrize("factor", [10**23, 9 * 10**18])
def test_values_past_64_bits_need_postgres(postgres, mechanic, factor):
    path = mechanic(f"((x - 3) * {factor} + y) // 7")
    assert_same(postgres.execute(dicesql.sql(path, dialect="postgres")).fetchall(), dicesql.run(path))


@pytest.mark.parametrize(
    ("source", "dialect", "reason"),
    [
        ("25d6", "sqlite", "silently turn into floats"),
        ("d6 * 9000000000000000000", "sqlite", "values pass 64 bits"),
        ("d6 * 100000000000000000000 / 70000000000", "sqlite", "values pass 64 bits"),
        ("25d6", "spark", "overflow"),
        ("60d6", "oracle", "overflow"),
        ("backgammon", "postgres", "collections"),
        ("d4 * 1.5", "postgres", "fractions"),
        ("d6", "postgre", "did you mean 'postgres'"),
    ],
)
def test_what_cannot_be_expressed_is_refused_with_the_reason(cli, source, dialect, reason):
    done = cli("sql", source, "--dialect", dialect)
    assert (done.status, done.out) == (2, "") and reason in done.err


@pytest.mark.parametrize("result", ["gcd(x, y)", "substring('abcdef', -x, 1)"])
def test_a_function_that_may_differ_is_refused(mechanic, result):
    with pytest.raises(dicesql.DiceError, match=f"(?i)it needs .*{result[:3]}"):
        dicesql.sql(mechanic(result), dialect="postgres")


@pytest.mark.parametrize("dialect", ["oracle", "spark"])
@pytest.mark.parametrize("source", [*ARTICLE, *OATH, "20d6", "8d10>=7", "4d6kh3", "10d6kh3", "d6!"])
def test_oracle_and_spark_parse_and_are_marked_as_not_run(source, dialect):
    text = dicesql.sql(source, dialect=dialect)
    assert sqlglot.parse_one(text, dialect).named_selects[-2:] == ["ways", "probability"]
    assert "Not run" in text
    assert not any(word in text for word in ("generate_series", "HUGEINT", "//"))


@pytest.mark.parametrize("name", ["resource", "share", "uid", "successful"])
def test_words_that_oracle_reserves_are_never_bare(tmp_path, name):
    path = tmp_path / "game.toml"
    path.write_text(f'[rolls]\n{name} = "d6"\ny = "d6"\n[results]\n{name} = "{name} + y"\nother = "y"\n')
    tree = sqlglot.parse_one(dicesql.sql(path, dialect="oracle"), "oracle")
    assert [own.quoted for own in tree.find_all(sqlglot.exp.Identifier) if own.name.lower() == name] == [True]


@pytest.mark.parametrize("result", ["if(x > y, 'hit', '')", "if(if(x > y, 'hit', '') = '', 1, 0)"])
def test_an_empty_text_is_refused_for_oracle(mechanic, result):
    with pytest.raises(dicesql.DiceError, match="empty text"):
        dicesql.sql(mechanic(result), dialect="oracle")


@pytest.mark.parametrize(
    "source",
    [
        "{3d4+2d6+2d8}kh3",
        "count (4d4 -- 3d4)",
        "function f(a, b) = if a <= 0 then 0 else if b <= 0 then 1 else call f(a - z2, b - z2)\ncall f(3, 4)",
        "function f(n) = if n <= 0 then 0 else 1 + call f(n - d4)\ncall f(7)",
    ],
)
def test_several_pools_and_chains(ported, source):
    assert_same(ported(source), dicesql.run(source))
