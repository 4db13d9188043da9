"""What is known of a roll before any die is thrown."""

import random
from math import inf

import pytest
from oracle import troll
from oracle.chances import Refused, Unsuitable
from trees import rewritten

from dicesql.core.intervals import hull, of_value


def range_of(program):
    tree, rewriter = rewritten(program, restructure=False)
    return rewriter.ranges.of(tree, {})


@pytest.mark.parametrize(
    ("program", "values", "elements"),
    [
        ("sum 3d6 - d4", (-1, 17), (1, 1)),
        ("(d6 - 3) * d4", (-8, 12), (1, 1)),
        ("largest 3 (d4)d6", (1, 6), (1, 3)),
        ("count 4 < 5d6", (0, 5), (1, 1)),
        ("if d2 = 1 then {} else 2d8", (1, 8), (0, 2)),
        ("sum accumulate x := d6 while x = 6", (1, inf), (1, 1)),
        ("function f(n) = if n <= 0 then 0 else 1 + call f(n - d6)\ncall f(9)", (0, inf), (1, 1)),
    ],
)
def test_a_range(program, values, elements):
    known = range_of(program)
    assert ((known.lo, known.hi), (known.few, known.most)) == (values, elements)


def test_a_function_that_only_calls_itself_has_no_value():
    assert range_of("function f(n) = call f(n)\ncall f(1)").never


def test_sorted_rolls_are_counted_as_multisets():
    assert range_of("3d6").cardinality() == 56


def test_every_outcome_of_a_random_program_lies_in_its_range():
    checked = 0
    for seed in range(150):
        text, _, enumerate_ = troll.example(random.Random(seed))
        try:
            outcomes = [o for o in enumerate_() if isinstance(o, int) or (isinstance(o, tuple) and "pair" not in o)]
        except (Refused, Unsuitable):
            continue
        known = hull([range_of(text)])
        assert hull([known, *map(of_value, outcomes)]) == known, text
        checked += bool(outcomes)
    assert checked > 70
