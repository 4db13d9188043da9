"""Comparisons, sweeps and grids, as they are printed."""

import csv
import io
import re
from fractions import Fraction

import pytest

import dicesql


def csv_rows(done):
    assert done.status == 0, done.err
    return list(csv.reader(io.StringIO(done.out)))


def lines_of(done):
    assert done.status == 0, done.err
    return [re.split(r"\s{2,}", line.strip()) for line in done.out.splitlines()]


def test_compare_gives_chances_statistics_and_contests(cli):
    """A d4 beats a d6 in 6 of 24 pairs, and ties in 4."""
    lines = lines_of(cli("compare", "d4", "d6", "--fractions"))
    assert ["4", "1/4", "1/6"] in lines
    assert ["d4", "5/2", "1.118", "1", "1", "2", "3", "4"] in lines
    assert lines[-1] == ["d4", "d6", "1/4", "1/6", "7/12"]


def test_compare_in_json(cli):
    first, second = cli("compare", "d4", "d6", "--format", "json").json
    assert first["labels"] == {"source": "d4"}
    assert [second["versus"][0][key] for key in ("source", "win", "tie", "loss")] == ["d4", "7/12", "1/6", "1/4"]


def test_an_impossible_outcome_is_blank_and_an_unlisted_one_is_not(cli):
    lines = lines_of(cli("compare", "d2!", "d2*50", "--tolerance", "0.01", "--fractions"))
    assert ["1", "1/2"] in lines
    assert ["100", "?", "1/2"] in lines
    assert any(line[0] == "d2!" and line[-1] == "no end" for line in lines)


def test_the_target_for_a_chance(cli):
    arguments = "compare", "2d6", "d20", "3d6", "--chance", "65%"
    assert [line[1] for line in lines_of(cli(*arguments))[-3:]] == [
        "7 or more: 58.33%",
        "8 or more: 65.00%",
        "10 or more: 62.50%",
    ]
    assert csv_rows(cli(*arguments, "--format", "csv"))[2] == ["d20", "8", "0.65"]


def test_two_parameters_make_a_grid(cli):
    done = cli("run", "d@a + @b", "-p", "a=2,4", "-p", "b=0..2", "--at-least", "3", "--fractions", "--format", "csv")
    assert csv_rows(done) == [["a \\ b", "0", "1", "2"], ["2", "0", "1/2", "1"], ["4", "1/2", "3/4", "1"]]


def test_a_sweep_in_csv_has_every_row_after_its_setting(cli):
    rows = csv_rows(cli("run", "d2 - @b", "-p", "b=1,2", "--format", "csv"))
    assert [row[:3] for row in rows] == [
        ["b", "result", "ways"],
        *[[b, r, "1"] for b, r in ("10", "11", ("2", "-1"), "20")],
    ]


def test_which_weapon_is_best_against_each_monster(cli, tmp_path):
    (file := tmp_path / "monsters.csv").write_text("Name,Armour\nrat,0\n=ogre,3\nwisp,20\n")
    done = cli("compare", "max(2d4-@armour,0)", "max(d8-@armour,0)", "--params-from", file, "--mean", "--format", "csv")
    header, rat, ogre, wisp = csv_rows(done)
    assert (header[0], header[-1]) == ("Name", "highest")
    assert rat == ["rat", "0", "5", "4.5", "max(2d4-@armour,0)"]
    assert ogre[:4] == ["'=ogre", "3", str(33 / 16), str(15 / 8)]
    assert wisp[-1] == "max(2d4-@armour,0) or max(d8-@armour,0)"


def test_a_long_sweep_of_labels_has_one_row_for_each_setting(cli):
    lines = lines_of(cli("run", "three_tiers", "-p", "bonus=-6..8", "--fractions"))
    assert ["0", "5/12", "5/12", "1/6"] in lines
    assert len(lines) == 20


def test_a_long_sweep_of_joint_results_gives_their_means(cli):
    lines = lines_of(cli("run", "oath_attack", "-p", "dice=1..13", "--fractions"))
    assert [line[2] for line in lines if line[0].isdigit()] == [str(Fraction(dice, 6)) for dice in range(1, 14)]


def test_a_mean_that_is_not_exact_is_marked(cli):
    arguments = "run", "d@s!", "-p", "s=4,6", "--depth", "16", "--mean"
    assert ["4", "about 3.333"] in lines_of(cli(*arguments, "--fractions"))
    assert "not known exactly" in cli(*arguments, "--format", "csv").err


def test_a_text_need_only_be_an_outcome_of_one_setting(cli):
    source = 'if 3 < d s then "high" else "low"'
    done = cli("run", source, "-p", "s=2,6", "--exactly", "high", "--format", "json")
    assert [entry["figures"][0]["value"] for entry in done.json] == ["0", "1/2"]


@pytest.mark.parametrize("params", [{"s": range(2, 5)}, {"s": [2, 3, 4]}, {"s": "2..4"}])
def test_a_sweep_in_python(params):
    found = dicesql.sweep("d@s", params)
    assert [own.mean for own in found] == [Fraction(3, 2), 2, Fraction(5, 2)]
    assert "s=4" in str(found)
