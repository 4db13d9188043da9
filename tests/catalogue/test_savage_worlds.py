"""All 200 values behind the article's two charts, which it gives to nine decimal places."""

from fractions import Fraction

import pytest

import dicesql
from dicesql.reports.publications.shared import published

SIDES = (4, 6, 8, 10, 12)


@pytest.mark.parametrize("mechanic", ["savage_trait", "savage_wild"])
@pytest.mark.parametrize("sides", SIDES)
def test_every_charted_value(mechanic, sides):
    column = [Fraction(row[SIDES.index(sides)]) for row in published("savage_worlds")[mechanic]]
    roll = dicesql.run(mechanic, {"sides": sides})
    assert len(column) == 20
    for target, value in enumerate(column, 1):
        assert abs(roll.at_least(target) - value) <= Fraction(1, 2 * 10**9), target


def test_one_command_prints_the_charts_table(cli):
    done = cli("run", "savage_wild", "-p", "sides=4,6,8,10,12", "--at-least", "1..20")
    rows = [line.split() for line in done.out.splitlines()[-20:]]
    assert [row[0] for row in rows] == [str(target) for target in range(1, 21)]
    for row, values in zip(rows, published("savage_worlds")["savage_wild"], strict=True):
        shown = [float(cell.removesuffix("%")) for cell in row[1:]]
        assert shown == pytest.approx([100 * float(value) for value in values], abs=0.00501)
