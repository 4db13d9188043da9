"""Recursive games, against closed forms and plain dynamic programming."""

import itertools
import math
from collections import Counter
from fractions import Fraction as F
from functools import cache

import pytest

import dicesql

RUIN = """function g(n) = if n = 0 then 0 else if n = {top} then 1 else call g(if {wins} >= d{sides} then n+1 else n-1)
call g({start})"""
RISK = """
function battle(a, e) =
  if a = 0 then 0 - e else if e = 0 then a else
  x := (min {a, 3})d6; y := (min {e, 2})d6; first := count (max y) < (max x);
  if 2 <= min {a, e} then (won := first + count (min y) < (min largest 2 x); call battle(a - 2 + won, e - won))
  else call battle(a - 1 + first, e - first)
call battle(12, 9)
"""


def listed(found):
    return {outcome: F(ways, found.total) for outcome, ways in found.ways.items()}


@pytest.mark.parametrize(("start", "top"), [(1, 2), (5, 10), (50, 100)])
def test_gamblers_ruin_is_solved_exactly(start, top):
    found, odds = dicesql.run(RUIN.format(top=top, wins=18, sides=38, start=start)), F(20, 18)
    assert (found.tail, found.probability(1)) == (0, (1 - odds**start) / (1 - odds**top))


def test_a_fair_ruin_from_a_rolled_stake():
    assert dicesql.run(RUIN.format(top=300, wins=1, sides=2, start="d20")).probability(1) == F(21, 2) / 300


@cache
def attacker_wins(attack, defence):
    throws = itertools.product(range(6), repeat=attack + defence)
    wins = Counter(sum(map(int.__gt__, sorted(t[:attack])[::-1], sorted(t[attack:])[::-1])) for t in throws)
    return {won: F(ways, 6 ** (attack + defence)) for won, ways in wins.items()}


@cache
def battle(a, e):
    if not a or not e:
        return {a - e: F(1)}
    outcomes, pairs = Counter(), min(a, e, 2)
    for won, p in attacker_wins(min(a, 3), min(e, 2)).items():
        outcomes.update({left: p * q for left, q in battle(a - pairs + won, e - won).items()})
    return outcomes


def test_a_whole_risk_battle():
    assert listed(dicesql.run(RISK)) == battle(12, 9)


def test_death_saves():
    program = """function saves(s, f) = if 3 <= s then "stable" else if 3 <= f then "dead" else r := d20;
      if r = 20 then "up" else if r = 1 then call saves(s, f+2)
      else if 9 < r then call saves(s+1, f) else call saves(s, f+1)
      call saves(0, 0)"""

    def dies(s, f):
        return F(f >= 3) if max(s, f) >= 3 else (dies(s, f + 2) + 8 * dies(s, f + 1) + 10 * dies(s + 1, f)) / 20

    assert dicesql.run(program).probability("dead") == dies(0, 0)


@pytest.mark.parametrize(
    "program",
    [
        "function r(left) = if left <= 0 then 0 else 1 + call r(left - d6)\ncall r(150)",
        "function r(left, n) = if left <= 0 then n else call r(left - d6, n + 1)\ncall r(150, 0)",
    ],
)
def test_finite_recursion_is_never_cut_short(program):
    found = dicesql.run(program)
    assert (found.tail, found.probability(150), found.probability(25)) == (0, F(1, 6**149), F(1, 6**25))


def test_turns_with_misses_have_exact_rows():
    found = dicesql.run("function r(left) = if left = 0 then 0 else 1 + call r(left - count 4 < d6)\ncall r(3)")
    assert found.exact and 0 < found.tail <= 1e-12
    assert listed(found) == {
        n: math.comb(n - 1, 2) * F(1, 3) ** 3 * F(2, 3) ** (n - 3) for n in range(3, max(found.ways) + 1)
    }


def test_a_result_that_is_used_after_the_call():
    found = dicesql.run("function f(n) = if n = 0 then 1 else d2 * call f(n - 1)\ncall f(30)")
    assert dict(found.ways) == {2**k: math.comb(30, k) for k in range(31)}


def test_two_calls_in_one_body_are_not_unfolded():
    fibonacci = "function f(n) = if 2 > n then n else call f(n-1) + call f(n-2)\ncall f(50)"
    assert list(dicesql.run(fibonacci).ways) == [12586269025]


def test_a_branching_process_gives_lower_bounds():
    found = dicesql.run("function f(n) = if d6 = 6 then call f(n) + call f(n) else 1\ncall f(1)", tolerance=1e-8)
    assert not found.exact
    for leaves in range(1, 8):
        trees = math.comb(2 * leaves - 2, leaves - 1) // leaves
        assert (
            0 <= trees * F(5, 6) ** leaves * F(1, 6) ** (leaves - 1) - found.probability(leaves) <= found.tail <= 1e-8
        )


def test_a_sum_goes_inside_a_function_that_collects():
    assert dicesql.run("function f(n) = if n = 0 then {} else d6 @ call f(n-1)\nsum call f(60)").variance == 60 * F(
        35, 12
    )


def test_depth_limits_calls_as_troll_does():
    found = dicesql.run("function f(t) = r := d6; if r = 6 then call f(t+6) else t+r\ncall f(0)", depth=4)
    assert (max(found.ways), found.tail) == (23, F(1, 6**4))


@pytest.mark.parametrize(
    "body", ["call f(n)", "if n = 3 then call f(3) else if d2 = 1 then 0 else call f(n+1)", "2 * call f(n)"]
)
def test_recursion_that_can_never_stop(cli, body):
    done = cli("run", f"function f(n) = {body}\ncall f(1)")
    assert (done.status, done.out) == (2, "")
    assert "never stop" in done.err


def test_a_collection_that_is_returned_at_once_is_not_folded():
    found = dicesql.run("function f(a) = if d2 = 1 then a else max {a, call f(a)}\ncall f({3, 4})", tolerance=1e-3)
    assert found.probability((3, 4)) == F(1, 2)
    assert found.probability(4) + found.tail == F(1, 2)


def test_peeling_a_pool_with_more_than_128_bits_of_ways():
    peel = "function f(p) = if p then (if (max p) = 2 then 1 + call f(p -- 2) else 0) else 0"
    assert dicesql.run(f"{peel}\ncall f(130d2)").ways == {twos: math.comb(130, twos) for twos in range(131)}


def test_two_players_who_swap_sides():
    """Each wins on a 6, so the first wins 1/6 + (5/6)(1 - p) of the time."""
    assert dicesql.run("function f(n) = if d6 = 6 then 1 else 1 - call f(n)\ncall f(0)").ways == {0: 5, 1: 6}


@pytest.mark.parametrize(("body", "other"), [("4 - call f(n)", -1), ("(- call f(n)) + 4", -1), ("0 - call f(n)", -5)])
def test_a_result_that_is_taken_from_a_number_is_exact_however_it_is_spelt(body, other):
    """It is 5 after an even number of calls: 1/2 + 1/8 + ... = 2/3."""
    assert dicesql.run(f"function f(n) = if d2 = 1 then 5 else {body}\ncall f(0)").ways == {other: 1, 5: 2}


def test_the_mean_is_exact_where_a_square_passes_64_bits():
    """There is one round that goes on, on average."""
    assert dicesql.run("function f(n) = if d2=1 then 0 else 3100000000 + call f(n)\ncall f(4)").mean == 3_100_000_000
