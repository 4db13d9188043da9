"""Rolls without an upper end: exact rows where they can be, and nothing cut off in silence."""

from fractions import Fraction as F

import pytest

import dicesql


def reach(target, sides):
    """An exploding die's chance to reach a target."""
    rounds, rest = divmod(max(target - 1, 0), sides)
    return F(sides - rest, sides ** (rounds + 1))


def chance(value, sides):
    return reach(value, sides) - reach(value + 1, sides)


def listed(found):
    return {outcome: F(ways, found.total) for outcome, ways in found.ways.items()}


@pytest.mark.parametrize("tolerance", [1e-3, 1e-12, 1e-40])
def test_the_tail_is_exact_and_within_the_tolerance(tolerance):
    found = dicesql.run("d6!", tolerance=tolerance)
    assert found.exact
    assert listed(found) == {value: chance(value, 6) for value in range(1, max(found.ways) + 1) if value % 6}
    assert tolerance / 6 < found.tail == reach(max(found.ways) + 1, 6) <= tolerance


def test_a_far_target_is_exact(cli):
    assert dicesql.run("d6!").at_least(1000) == reach(1000, 6)
    assert dicesql.run("d6!").probability(605) == chance(605, 6)
    assert dicesql.run("10 - d6!").at_most(-590) == reach(600, 6)
    (figure,) = cli("run", "savage_wild", "--at-least", 500, "--format", "json").json["figures"]
    assert F(figure["value"]) == 1 - (1 - reach(500, 8)) * (1 - reach(500, 6))


def test_a_target_beyond_the_limits_gets_both_bounds(cli):
    result = cli("run", "d6!", "--at-least", 10**9, "--format", "json").json
    assert result["figures"][0]["value"] is None
    assert result["figures"][0]["bounds"] == ["0", result["tail"]]


@pytest.mark.parametrize("dice", [2, 7, 30])
def test_sums_of_exploding_dice(dice):
    found, sums = dicesql.run(f"{dice}d6!"), {0: F(1)}
    top = dice + 25
    for _ in range(dice):
        sums = {s: sum(p * chance(s - before, 6) for before, p in sums.items() if before < s) for s in range(top)}
    assert found.exact
    assert all(found.probability(total) == sums[total] for total in range(top))
    assert (found.mean, found.variance) == (dice * F(21, 5), dice * F(266, 25))


def test_the_best_two_of_three_chains():
    found = dicesql.run("3d4!!kh2")
    for total in range(2, 22):
        triples = [(a, total - a, c) for a in range(1, total) for c in range(1, total) if a >= total - a >= c]
        orders = {1: 1, 2: 3, 3: 6}
        assert found.probability(total) == sum(
            orders[len({a, b, c})] * chance(a, 4) * chance(b, 4) * chance(c, 4) for a, b, c in triples
        )


@pytest.mark.parametrize(
    ("source", "outcome", "expected"),
    [
        pytest.param("d6! >= 200", 1, reach(200, 6), id="a test of the sum"),
        pytest.param("min(d6!, 15)", 15, reach(15, 6), id="a clamped sum"),
        pytest.param("2d6!kh1", 6, F(11, 36), id="extra dice compete alone"),
        pytest.param("d6!>=4kh4", 24, F(1, 4**4), id="four sixes before a face that stops"),
        pytest.param("d6!kh2", 12, F(1, 36), id="two sixes in a row"),
        pytest.param("count 1 = accumulate x := d10 while x = 10", 1, F(1, 9), id="only the last round counts"),
    ],
)
def test_a_bounded_result_has_no_tail(source, outcome, expected):
    found = dicesql.run(source)
    assert (found.tail, found.exact, found.probability(outcome)) == (0, True, expected)


@pytest.mark.parametrize("bar", [30, 120, 600])
def test_a_condition_far_out(bar):
    found = dicesql.run("d6!", given=f"result > {bar}")
    assert (found.exact, min(found.ways), found.probability(bar + 1)) == (True, bar + 1, F(1, 6))
    assert dicesql.run("10 - d6!", given=f"result < {10 - bar}").probability(9 - bar) == F(1, 6)


def test_a_rare_condition_can_be_rolled():
    assert min(dicesql.roll("d6!", given="result > 24", n=3, seed=1)) > 24
    assert set(dicesql.roll("20d6", given="result > 118", n=5, seed=1)) <= {119, 120}


def test_the_target_for_a_chance_may_lie_in_the_tail(cli):
    assert "17 or more: 0.93%" in cli("run", "d6!", "--tolerance", 0.2, "--chance", "1%").out
    assert cli("run", "d6!-d6!", "--tolerance", 0.2, "--chance", "0.001%").status == 2


def test_a_difference_gives_lower_bounds():
    found = dicesql.run("d6! - d6!")
    tie = F(5, 36) / (1 - F(1, 36))
    assert not found.exact
    assert 0 < tie - found.probability(0) <= found.tail <= 1e-12
    assert (found.mean, found.variance) == (0, 2 * F(266, 25))


def test_depth_drops_longer_loops_as_troll_does():
    found = dicesql.run("sum accumulate x := d6 while x = 6", depth=3)
    assert (max(found.ways), found.tail, found.mean) == (17, F(1, 216), None)
    assert dicesql.run("d6!p", depth=3).tail == F(1, 216)


@pytest.mark.parametrize(
    ("source", "mean"),
    [
        ("2*d6! + 3", F(57, 5)),
        ("(d6!)d4", F(21, 2)),
        ("5d10!10>=8f1", F(10, 9)),
        ("x := 5#(accumulate y := d10 while y = 10); count 7 < x - count 1 = x", F(10, 9)),
        ("if 10 < d20 then sum accumulate x := d6 while x = 6 else 0", F(21, 10)),
        pytest.param(
            "2d6!!kl1", F(36 + 25 + 16 + 9 + 4 + 1, 36) / (1 - F(1, 36)), id="the sum of squared chances to reach"
        ),
    ],
)
def test_exact_means(source, mean):
    assert dicesql.run(source).mean == mean


@pytest.mark.parametrize(
    "source", ["max(d4!, d6!, d8!)", "3d6!!kh1", "max(d6!>=5, d4!)", "max(2d4!, d8!) + 2", "savage_wild"]
)
def test_moments_from_a_recurrence_agree_with_very_deep_rows(source):
    found, rows = dicesql.run(source), listed(dicesql.run(source, tolerance=1e-40))
    mean = sum(value * p for value, p in rows.items())
    assert abs(found.mean - mean) < 1e-35
    assert abs(found.variance - sum((value - mean) ** 2 * p for value, p in rows.items())) < 1e-30


def test_a_mean_that_is_not_exact_is_no_fraction(cli):
    result = cli("run", "3d4!!kh2", "--format", "json").json
    assert result["mean"] is result["variance"] is None
    assert 8 < result["mean_float"] < 9


@pytest.mark.parametrize("source", ["repeat x := d6 until x = 7", "sum accumulate x := d6 while x", "d(d4)!"])
def test_a_loop_that_can_never_stop(cli, source):
    done = cli("run", source)
    assert (done.status, done.out) == (2, "")
    assert "never stop" in done.err
