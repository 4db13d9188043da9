"""A sweep counts like settings in one query. Each must come out as it does alone, down to the total of ways."""

import itertools

import pytest

import dicesql
from dicesql.engine.session import Session

GRIDS = [
    ("d20+@b >= @t", {"b": range(-2, 3), "t": [5, 15]}),
    ("(d6+@b)/@k", {"b": range(-3, 1), "k": [-2, 1, 3]}),
    ("@{n}d6+@b", {"n": range(30), "b": [0, 2]}),
    ("@{n}d10>=@t", {"n": range(2, 9), "t": [3, 8]}),
    ("5d10>=@t", {"t": range(2, 11)}),
    ("@{n}d6", {"n": [1, 2, 3, 60, 200]}),
    ("3d@s - d@s", {"s": range(1, 9)}),
    ("@{n}d@s", {"n": range(1, 6), "s": range(2, 9)}),
    ("@{n}d6kh2 + @b", {"n": range(2, 7), "b": [0, 1]}),
    ("d(d4) + @{n}d4", {"n": range(6)}),
    ("@{n}d6r1", {"n": range(1, 6)}),
    ("d6! + @b", {"b": range(3)}),
    ("x := N d6; count 4 < x - count 1 = x + max x", {"N": range(1, 7)}),
    ("x := N d6; count different x", {"N": range(1, 7)}),
    ("sum largest K 4d6", {"K": range(6)}),
    ("if T < d6 then sum 2d4 else 0", {"T": range(7)}),
    ("sum N d S", {"N": [2], "S": range(1, 7)}),
    ("advantage_lucky", {"sides": range(1, 8)}),
    ("d20_attack", {"ac": range(12, 15), "advantage": [-1, 0, 1], "damage": ["d4", "2d6"]}),
    ("opposed_pools", {"attack": range(5), "defence": range(5)}),
    ("oath_attack", {"dice": range(6)}),
    ("hit_wound_save", {"attacks": range(1, 6)}),
]


@pytest.mark.parametrize(("source", "grid"), GRIDS, ids=[source for source, _ in GRIDS])
def test_a_sweep_equals_separate_runs(source, grid):
    settings = [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]
    for swept, setting in zip(dicesql.sweep(source, grid), settings, strict=True):
        alone = dicesql.run(source, setting)
        assert (list(swept.ways.items()), swept.total) == (list(alone.ways.items()), alone.total), setting


@pytest.fixture
def statements(monkeypatch):
    seen, fetch = [], Session.fetch_columns
    monkeypatch.setattr(Session, "fetch_columns", lambda self, sql: seen.append(sql) or fetch(self, sql))
    return seen


@pytest.mark.parametrize("source", ["d20+@n >= 15", "@{n}d6", "d@n", "10d100>@n"])
def test_like_settings_share_their_statements(statements, source):
    assert len(dicesql.sweep(source, {"n": range(1, 41)})) == 40
    assert len(statements) <= 3


def test_a_common_part_is_counted_once(statements):
    dicesql.compare("40d20kh10 + d4", "40d20kh10 - d6", "40d20kh10 * 2")
    assert sum("cuts AS" in sql for sql in statements) == 1


def test_the_bad_setting_is_named():
    with pytest.raises(dicesql.DiceError, match=r"^b=-2: division by zero"):
        dicesql.sweep("12/(d2+@b)", {"b": [0, 1, -2, 5]})
