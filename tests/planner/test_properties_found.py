"""Rolls on which random testing once found the planner wrong."""

from fractions import Fraction

import pytest

import dicesql

EXPLODING = "(sum accumulate e := d6 while e = 6)"


def test_a_filter_over_a_loop_that_rolls():
    # Each of the two rounds gives 0, 2 or 4 in 5, 2 and 1 ways of 8; the d6 keeps a 2 on 1 or 2, and a 4 on 1 to 4.
    found = dicesql.run("sum (d6 <= foreach j in 2#d2 do sum (j < 2#d2))")
    assert found.probability(8) == Fraction(1, 8) ** 2 * Fraction(4, 6)


@pytest.mark.parametrize(
    "source", [f"median ({EXPLODING} .. 4)", f"choose ({EXPLODING} .. 4)", f"sgn d(8 - {EXPLODING})"]
)
def test_errors_far_out_in_an_endless_roll_are_raised(source):
    with pytest.raises(dicesql.DiceError, match=r"empty|at least 1 side"):
        dicesql.run(source)


def test_a_condition_on_an_endless_roll_that_the_result_ignores(tmp_path):
    file = tmp_path / "game.toml"
    file.write_text('given = "x > 1"\n[rolls]\nx = "d3!"\n[results]\nresult = "1"')
    found = dicesql.run(file)
    assert list(found.ways) == [1]
    assert found.tail <= 1e-12


@pytest.mark.parametrize(
    ("source", "mean"),
    [
        ("2d(d(d4))", 1 + Fraction(7, 4)),
        ("x := d6; y := (x := d4; sum x d 2); x * x + y + x", Fraction(91, 6) + Fraction(15, 4) + Fraction(7, 2)),
    ],
)
def test_inner_names_do_not_meet_outer_ones(source, mean):
    assert dicesql.run(source).mean == mean


def test_a_part_of_a_roll_that_borrows_its_name():
    """The loop runs once for each different face, and each time about one d6 is kept if a d4 matches it."""
    pool = "((z 2) # ((d 4) - 2))"
    items = f"(foreach i in (different {pool}) do (count (i = {pool})))"
    found = dicesql.run(f"sum (foreach x in {items} do (((z 2) # (d 6)) keep ((z 2) d 4)))")
    # With 0, 1 or 2 four-sided dice, a given face is missing (1 + 3/4 + 9/16) / 3 = 37/48 of the time.
    loops, matched = 4 * (1 - Fraction(37, 48)), 1 - Fraction(37, 48)
    assert found.mean == loops * Fraction(1 + 2 + 3 + 4, 6) * matched
