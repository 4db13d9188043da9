"""A mechanic's SQL means what it means in DuckDB, but for the differences that the manual lists."""

import re
from collections import Counter
from pathlib import Path
from random import Random

import duckdb
import pytest
from oracle import random_sql
from oracle.plain_duckdb import Table, pools

import dicesql
from dicesql.core.limits import Limits
from dicesql.core.program import Question
from dicesql.core.tree import Opaque, walk
from dicesql.engine.session import Session
from dicesql.languages import sources

MANUAL = (Path(__file__).parents[2] / "docs" / "mechanics.md").read_text(encoding="utf-8")
DIFFERENCES = re.findall(r"(?m)^\| `(.+?)` \| (.+?) \| (.+?) \| .+ \|$", MANUAL.split("## The SQL")[1].split("##")[0])
NUMBERS = {"a": ('"d4 - 2"', [-1, 0, 1, 2]), "b": ('"d2 + 1"', [2, 3])}
HIGH_DICE = Counter(tuple(die for die in pool if die > 2) for pool in pools(2, [1, 2, 3, 4]).elements())


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """`q` has no, one or two dice."""
    rolls = {"p": ('{ troll = "3d3" }', pools(3, [1, 2, 3])), "q": ('{ troll = "2 < 2d4" }', HIGH_DICE)}
    return Table(tmp_path_factory.mktemp("meaning"), NUMBERS | rolls)


def assert_agrees(table, sql):
    shown = table.shown(sql)
    assert table.in_mechanic(shown) == table.in_duckdb(shown), sql


def has_opaque(source):
    with Session() as session:
        (program,) = sources.find(source, None, Limits()).read({}, Limits(), session, Question())
    return any(isinstance(node, Opaque) for node in walk(program.tree))


def test_the_manual_has_differences():
    assert len(DIFFERENCES) > 15


@pytest.mark.parametrize(("sql", "here", "in_duckdb"), DIFFERENCES)
def test_documented_difference(table, sql, here, in_duckdb):
    sql = sql.replace("\\|", "|")
    try:
        (ours,) = table.in_mechanic(sql)
    except dicesql.DiceError:
        ours = "error"
    try:
        (theirs,) = table.in_duckdb(f"coalesce(({sql})::VARCHAR, 'NULL')")
    except duckdb.Error:
        theirs = "error"
    assert (str(list(ours) if isinstance(ours, tuple) else ours), theirs) == (here, in_duckdb)


@pytest.mark.parametrize(
    "sql",
    [
        "~a + 1",
        "a & 1 + b | 4",
        "-b ** 2",
        "2 ** b ** 2",
        "b::INTEGER! + 1",
        "a + 1 || b * 2",
        "NOT a IS NULL",
        "a > 0 IS TRUE",
        "b - 1 BETWEEN a AND 1 OR a < 0",
        "3 NOT IN [b, NULL]",
        "3 NOT IN (b, NULL)",
        "(a, b) IN ((1, 2), (2, NULL))",
        "b || '%' LIKE '2!%' ESCAPE '!'",
        "'A' || b NOT ILIKE 'a!2' ESCAPE '!'",
        "'a' || b GLOB '?2'",
        "('A' || b) COLLATE nocase = 'a2'",
        "e'\\n' || $$it's$$ || 1_000 /* don't */ || a -- it's\n",
        "TRY_CAST(a * 100 AS TINYINT)",
        "TRY_CAST(a AS UBIGINT)",
        "TRY_CAST(b * 1000000000 AS INT4)",
        "TRY_CAST(exp(b * 20) AS SMALLINT)",
        "TRY_CAST(a || if(b = 2, 'x', '') AS INTEGER)",
        "~b::UTINYINT",
        "bit_count(a::TINYINT)",
        "0.285::DECIMAL(5, 2) + a",
        "greatest(a > 0, b > 2)",
        "greatest([a], [1, b])",
        "{'x': a, 'y z': [b]}::STRUCT(x VARCHAR, \"y z\" INT[])",
        "[s.x FOR s IN [{'x': a}]]",
        "p.list_reverse().list_first()",
        "list_sort([a, NULL, b], 'DESC', 'NULLS FIRST')",
        "list_sort(p, sort_order := 'DESC')",
        "list_reduce(p, lambda x, y: x * y, sqrt(2))",
        "list_reduce(p, lambda x, y: x * sqrt(y))",
        "list_reduce(p, lambda x, y: x || y, '')",
        "list_reduce(p, lambda x, y: list_prepend(y, x), [])",
        "list_reduce(p, lambda x, y: x AND y > a, true)",
        "list_reduce(p, lambda x, y, i: coalesce(nullif(x, y), 0) + i)",
        "list_reduce(p, lambda x, y: if(x IS NULL, 7, nullif(y, 2)))",
        "list_reduce(p, lambda x, y: x + length(y::VARCHAR), NULL)",
        "list_reduce(p, lambda x, y: nullif(x + y, b)) IS NULL",
        "[list_reduce(p, lambda y, z: y * x + z) FOR x IN q]",
        "[x * i FOR x, i IN p IF i <> b]",
        "list_distinct(p)[1] IN p",
        "p[3:1:-1]",
    ],
)
def test_agrees(table, sql):
    assert_agrees(table, sql)


@pytest.mark.parametrize(
    "sql",
    [
        "p[a]",
        "q[a - b]",
        "list_extract(p, -b) - array_extract(q, 2)",
        "list_first(q) + 10 * list_last(p)",
        "list_reverse_sort(q)[a]",
        "list_sort(list_concat(p, q), 'DESC')[b]",
        "list_reverse(p || q)[a + b]",
        "list_sort([a, nullif(b, 2), 1])[-1]",
        "list_sum(p[-2:])",
        "list_sum(list_reverse_sort(p)[:b])",
        "list_sum(p[a:b - 4])",
        "len(q[a - 1:a + 1])",
        "list_max(array_pop_back(list_append(q, a)))",
        "list_sum(list_sort([a, b, 1])[2:])",
        "len(list_distinct(p || q)) + list_unique(q)",
        "list_contains(q, nullif(b, 2))",
        "b NOT IN p",
        "list_sum(list_intersect(p, [1, 3, 3]))",
        "list_has_any(p, q) OR list_has_all(p, [a, NULL])",
        "q <@ p",
        "list_count([q[i] FOR i IN range(3)])",
        "list_aggregate(q, 'SUM') + list_aggr(p, 'min')",
        "list_bool_or([x > b FOR x IN q])",
        "list_bool_and([x > q[2] FOR x IN p])",
        "len(list_filter(range(1, b + 1), lambda i: p[-i] >= q[-i]))",
        "list_sum([(p[-i] >= q[-i])::INT FOR i IN generate_series(1, 3)])",
        "len(list_filter([p[i] - q[i] FOR i IN [1, 2, 3]], lambda lead: lead < 0))",
        "list_sum([x * i FOR x, i IN list_reverse(p)])",
        "list_sum([len([y FOR y IN q IF y > x]) FOR x IN p IF x <> a])",
        "list_max([len(list_filter(p, lambda x: x = face)) FOR face IN range(6, 0, -2)])",
        "list_sum([list_sum([x * 2 FOR x IN range(x)]) FOR x IN p])",
    ],
)
def test_lists_are_lowered_onto_the_tree(table, sql):
    result = f"coalesce(({sql})::INTEGER, -99)"
    assert table.in_mechanic(result) == table.in_duckdb(result)
    assert not has_opaque(table.file)


@pytest.mark.parametrize("name", ["risk_round", "step_dice", "blades", "success_pool"])
def test_catalogue_pools_are_on_the_tree(name):
    assert not has_opaque(name)


@pytest.mark.parametrize("items", ["p", "list_reverse(p)", "[7, NULL] || p"])
def test_every_slice_and_index(tmp_path, items):
    ends = ('"d13 - 7"', range(-6, 7))
    three = Table(tmp_path, {"i": ends, "j": ends, "p": ('{ troll = "{1, 2, 4}" }', [(1, 2, 4)])})
    part = f"({items})[i:j]"
    results = ["i", "j", *[f"coalesce({sql}, 0)" for sql in (f"list_sum({part})", f"{part}[1]", f"({items})[i]")]]
    assert three.in_mechanic(*results) == three.in_duckdb(*results)
    assert not has_opaque(three.file)


@pytest.mark.parametrize(
    "sql",
    [
        "p[-1]",
        "p = q",
        "p = [2]",
        "array_to_string(p, '')",
        "list_zip(p, q)",
        "list_sum(p || q)",
        "if(a > 0, p, [1, 2])",
    ],
)
def test_a_pool_of_one_die_is_a_list(tmp_path, sql):
    q = ('{ troll = "2 < 2d4" }', HIGH_DICE)
    assert_agrees(Table(tmp_path, NUMBERS | {"p": ('{ troll = "1d3" }', pools(1, [1, 2, 3])), "q": q}), sql)


@pytest.mark.parametrize("seed", range(120))
def test_random_sql_agrees(table, seed):
    random = Random(seed)
    while True:
        sql = random_sql.expression(random, random.choice("NNNBBT"), 4)
        try:
            table.in_duckdb(table.shown(sql))
        except duckdb.Error:
            continue  # an operand without brackets made nonsense of it
        return assert_agrees(table, sql)
