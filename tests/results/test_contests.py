"""One roll against another: what may happen is never 0%, and what may not is never 100%."""

from fractions import Fraction as F

import pytest

import dicesql


def test_a_win_far_out_in_the_tail_is_found(cli):
    """Past 198 the first die starts afresh, and then has to beat the second by 3 or more."""
    die = {6 * sixes + face: F(1, 6 ** (sixes + 1)) for sixes in range(20) for face in range(1, 6)}
    win = sum(p * q for a, p in die.items() for b, q in die.items() if a > b + 2) / 6**33
    first, second = cli("compare", "d6!", "d6!+200", "--format", "json").json
    assert float(F(first["versus"][0]["win"]) / win) == pytest.approx(1)
    assert second["versus"][0]["loss"] == first["versus"][0]["win"]


@pytest.mark.parametrize("rolls", [("d6!", "d6!+200"), ("d6!", "d6!+100000000"), ("d6!-d6!", "200"), ("-d6!", "-200")])
@pytest.mark.parametrize("flags", [[], ["--fractions"], ["--format", "markdown"], ["--float"]])
def test_no_contest_is_shown_as_settled(cli, rolls, flags):
    lines = cli("compare", *rolls, *flags).out.splitlines()
    row = lines[next(index for index, line in enumerate(lines) if "against" in line) + 2]
    cells = [cell.strip() for cell in row.replace("|", "  ").split("  ") if cell.strip()]
    assert len(cells) == 5 and not {"0%", "100%", "0", "1"} & set(cells[2:])


@pytest.mark.parametrize(
    ("rolls", "expected"),
    [
        (("d6!", "-d6!"), (1, 0, 0)),
        (("d6!", "0"), (1, 0, 0)),
        (("d6!", "121"), (F(5, 6**21), F(1, 6**21), 1 - F(1, 6**20))),
        (("d4", "d4+2"), (F(1, 16), F(2, 16), F(13, 16))),
    ],
)
def test_a_contest_that_can_be_settled(rolls, expected):
    assert dicesql.compare(*rolls).versus(0, 1) == expected


def test_a_figure_beyond_the_limits_is_neither_impossible_nor_certain(cli):
    row = cli("run", "d6!", "--at-least", 10**9, "--at-most", 500, "--format", "csv").out.splitlines()[1]
    beyond, short = row.split(",")
    assert beyond.startswith("up to ") and 0.999 < float(short) < 1


def test_a_long_list_of_contests_is_left_to_all(cli):
    assert (
        "--all shows how often each roll beats each other, in 1,225 rows"
        in cli("compare", "d2+@b", "-p", "b=1..50").out
    )
    assert cli("compare", "d2+@b", "-p", "b=1..50", "--all").out.count(" b=50 ") == 49
