"""A mechanic's SQL means what it means in DuckDB, but for the differences that the manual lists."""

import re
from collections import Counter
from fractions import Fraction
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
        "len(list_zip(p, q)) + 10 * len(array_zip(q, p, true))",
        "len(list_zip(q)) + 10 * len(list_zip(q, false))",
        "len([t FOR t IN list_zip(list_reverse_sort(p), list_reverse_sort(q)) IF t[1] > t[2]])",
        "list_sum(list_transform(list_zip(q, p), lambda t: CASE WHEN t[1] > t[2] THEN 1 ELSE 0 END))",
        "list_sum([t[1] - t[2] FOR t IN list_zip(p, q)])",
        "list_sum([coalesce(t[2], 7) * t[1] FOR t IN list_zip(p, q, a > 0)])",
        "len(list_zip(p, q, nullif(a, 1) > 0))",
        "len(list_filter(list_zip(p, q), lambda t: NOT t[1] < t[2]))",
        "len([t FOR t IN list_zip(q, [NULL, a, nullif(b, 2)]) IF t[1] IS NOT DISTINCT FROM t[2]])",
        "len([t FOR t IN list_zip(q, [nullif(b, 2)]) IF t IS NULL])",
        "list_sum([coalesce(t[1], 9) FOR t IN list_zip(p[:nullif(a, 1)], q)])",
        "len(list_zip(p[:nullif(a, 1)], q, true)) + 10 * len(list_zip(p[:nullif(a, 1)]))",
        "list_max([t[1] * t[2] - t[3] FOR t IN list_zip(p, range(b, 0, -1), q || [a])])",
        "list_sum([t[1] FOR t IN list_zip(p, [x > 3 FOR x IN q]) IF t[2]])",
        "list_sum([struct_extract(t, 1) * array_extract(t, 2) FOR t IN list_zip(p, q)])",
        "list_sum([t[1] * i FOR t, i IN list_filter(list_zip(p, q), lambda t: t[1] > 1)])",
        "[t[1] + t[2] FOR t IN list_reverse(list_zip(p, q))][b]",
        "list_sum([t[2] FOR t IN list_zip(q, p)[a:-2]])",
        "list_sum([len([u FOR u IN list_zip(q, p) IF u[1] > t[1] + u[2] - 1]) FOR t IN list_zip(p, q)])",
        "list_sum([list_sum([t[1] * t[2] FOR t IN list_zip(range(t[1]), q)]) FOR t IN list_zip(p, q)])",
        "list_sum([list_sum([u[1] FOR u IN [t FOR x IN q]]) FOR t IN list_zip(p, q)])",
    ],
)
def test_lists_are_lowered_onto_the_tree(table, sql):
    result = f"coalesce(({sql})::INTEGER, -99)"
    assert table.in_mechanic(result) == table.in_duckdb(result)
    assert not has_opaque(table.file)


@pytest.mark.parametrize(
    "sql",
    [
        "[t FOR t IN list_zip(p, q) IF t[1] < t[2]]",
        "[t[1] - t[2] FOR t IN list_zip(p, q)]",
        "[(t[2], t[1]) FOR t IN list_zip(p, q)]",
        "[t[1] || '-' || t[2] FOR t IN list_zip(p, q)]",
        "list_sum([gcd(t[1], t[2]) FOR t IN list_zip(p, q)])",
        "list_sum([~t[1] FOR t IN list_zip([b::UTINYINT], q)])",
        "list_sum([coalesce(t[2], 5) FOR t IN list_zip(p, [])])",
        "len([t FOR t IN list_zip(p, [b::UHUGEINT, a]) IF t[2] > 1])",
        "len([t FOR t IN list_zip(p, q) IF t = (1, 3)])",
        "list_sum([t[1] + len(t::VARCHAR) FOR t IN list_zip(p, q)])",
        "list_sum([len([x FOR x IN p IF t > (x, 3)]) FOR t IN list_zip(p, q)])",
        "list_sum([if(a > 0, t, (7, 8))[2] FOR t IN list_zip(p, q)])",
        "list_sum([t[1][2] FOR t IN list_zip(list_zip(p, q), p)])",
        "list_sum([t[1] FOR t IN list_zip(p, q) || list_zip(q, p)])",
        "list_zip(p, q)[b][2]",
        "list_last(list_zip(p, q))",
        "list_unique(list_zip(p, q)) + 10 * list_count(list_zip(q, q))",
        "len(list_distinct(list_zip(p, q)))",
        "list_sort(list_zip(list_reverse(p), q))",
        "list_contains(list_zip(p, q), (1, 3))",
        "list_reduce(list_zip(p, q), lambda t, u: (t[1] + u[1], u[2]))",
        "len(list_zip(p, q, NULL))",
        "len([t FOR t IN list_zip(p, ['x']) IF t[2] = 'x'])",
    ],
)
def test_other_uses_of_a_zip_agree(table, sql):
    assert_agrees(table, sql)


@pytest.mark.parametrize("field", ["t[0]", "t[3]", "t[-1]", "t[b]", "t[true]", "list_extract(t, 1)", "t AND true"])
def test_a_field_that_duckdb_refuses_is_refused(table, field):
    sql = f"len([{field} FOR t IN list_zip(p, q)])"
    with pytest.raises(duckdb.Error):
        table.in_duckdb(sql)
    with pytest.raises(dicesql.DiceError):
        table.in_mechanic(sql)


@pytest.mark.parametrize(("ours", "theirs"), [(12, 12), (14, 10), (10, 14)])
@pytest.mark.parametrize(
    ("zipped", "indexed"),
    [
        ("len([p FOR p IN pairs IF p[1] > p[2]])", "a[-i] > b[-i]"),
        ("list_sum(list_transform(pairs, lambda p: CASE WHEN p[1] > p[2] THEN 1 ELSE 0 END))", "a[-i] > b[-i]"),
        ("len(list_filter(pairs, lambda p: p[1] > coalesce(p[2], 0)))", "a[-i] > coalesce(b[-i], 0)"),
    ],
)
def test_large_pools_are_zipped_as_they_are_indexed(tmp_path, ours, theirs, zipped, indexed):
    def odds(sql):
        file = tmp_path / "pairs.toml"
        rolls = f'[rolls]\na = {{ troll = "{ours}d6" }}\nb = {{ troll = "{theirs}d6" }}\n'
        pairs = '[let]\npairs = "list_zip(list_reverse_sort(a), list_reverse_sort(b))"\n'
        file.write_text(f'{rolls}{pairs}[results]\nresult = "{sql}"', encoding="utf-8")
        found = dicesql.run(file)
        return {outcome: Fraction(ways, found.total) for outcome, ways in found.ways.items()}

    assert odds(zipped) == odds(f"len([i FOR i IN range(1, 15) IF {indexed}])")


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
        "list_sum([t[1] * t[2] FOR t IN list_zip(q, p)])",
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
