"""Weights and templates, below the planner."""

import math
from fractions import Fraction

import duckdb
import pytest

import dicesql
from dicesql.engine.modular import primes_for
from dicesql.engine.session import Session
from dicesql.engine.weights import BIGINT, HUGEINT, Weights


def test_the_primes_are_prime_and_enough():
    primes = primes_for(20_000)
    assert len(set(primes)) == len(primes)
    assert math.prod(primes) > 2**20_000
    assert all(all(prime % factor for factor in range(2, 2**15)) for prime in primes[::60])


@pytest.mark.parametrize(("peak", "kind"), [(2**63 - 1, BIGINT), (2**63, HUGEINT), (2**127 - 1, HUGEINT)])
def test_the_narrowest_kind_that_holds_the_peak(peak, kind):
    assert Weights.exact(peak, 1) == kind


def test_modulo_primes_only_the_answer_has_to_fit():
    assert Weights.exact(2**5000, 2**70).width == 3


@pytest.mark.parametrize("size", [2**20, 2**200, 2**3000])
def test_weight_arithmetic_is_exact(size):
    a, b, c = size - 1, size // 3, 7 * size + 5
    expected = (a * b - c) * (a + c) * 3
    kind = Weights.exact(2**127, expected)
    x, y, z = map(kind.number, (a, b, c))
    counted = f"SELECT {((x.typed() * y - z) * (x.typed() + z)).summed()} FROM range(3)"
    (row,) = duckdb.sql(f"SELECT {', '.join(kind.for_reading())} FROM ({counted})").fetchall()
    assert kind.decode([[cell] for cell in row]) == [expected]


@pytest.mark.parametrize("dice", [23, 24, 25, 48, 49, 50, 120])
def test_sums_around_each_width(dice):
    ways = dicesql.run(f"{dice}d6").ways
    assert [ways[dice + extra] for extra in range(6)] == [math.comb(dice - 1 + extra, extra) for extra in range(6)]
    assert sum(ways.values()) == 6**dice


@pytest.mark.parametrize(("dice", "sides", "place"), [(30, 6, 1), (30, 6, 30), (9, 4, 5), (60, 20, 20), (200, 10, 150)])
def test_one_rank_is_a_binomial_tail(dice, sides, place):
    found = dicesql.run(f"{dice}d{sides}kh{place}kl1")
    for face in range(1, sides + 1):
        chance = Fraction(sides - face + 1, sides)
        enough = sum(math.comb(dice, k) * chance**k * (1 - chance) ** (dice - k) for k in range(place, dice + 1))
        assert found.at_least(face) == enough


def test_a_result_whose_ways_do_not_add_up_is_refused(monkeypatch):
    fetch = Session.fetch_columns
    monkeypatch.setattr(Session, "fetch_columns", lambda self, sql: [column[1:] for column in fetch(self, sql)])
    with pytest.raises(dicesql.DiceError, match="do not add up"):
        dicesql.run("2d6")


@pytest.mark.parametrize(
    "sql",
    [
        "FROM read_text('{file}')",
        "COPY (SELECT 1) TO '{file}'",
        "SET enable_external_access = true",
        "ATTACH '{file}.db'",
    ],
)
def test_the_connection_is_sealed(tmp_path, sql):
    file = tmp_path / "own.txt"
    file.write_text("mine")
    with Session() as session, pytest.raises(dicesql.DiceError, match=r"disabled|locked|Cannot"):
        session.fetch(sql.format(file=file))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_values_widen_instead_of_wrapping():
    big = 4 * 10**18
    assert dict(dicesql.run(f"d3*{big}+{big}").ways) == {2 * big: 1, 3 * big: 1, 4 * big: 1}
    assert list(dicesql.run(f"d2*{big}*{big}").ways) == [big**2, 2 * big**2]


@pytest.mark.parametrize("source", [f"d6*{10**38}", f"d6+{2**127}", f"20d{{1,{10**37}}}", f"(d2+{2**126})*2"])
def test_a_value_past_128_bits_is_an_error(source):
    with pytest.raises(dicesql.LimitError, match="too large"):
        dicesql.run(source)
