"""Calls and repeats in notation, files and names as parameters, and arithmetic on distributions."""

from fractions import Fraction as F
from pathlib import Path

import pytest

import dicesql

COIN = """[params]
side = 1
[rolls]
flip = "d2"
[results]
face = "CASE flip WHEN 1 THEN 'heads' ELSE 'tails' END"
wins = "flip = side"
"""


def chances(found):
    return {outcome: F(ways, found.total) for outcome, ways in found.ways.items()}


def same(source, other, params=None):
    return chances(dicesql.run(source, params)) == chances(dicesql.run(other))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("deep").mkdir()
    written = {
        "coin.toml": COIN,
        "d4.t": "d4",
        "deep/d4.t": "d4 + 10",
        "deep/twice.toml": '[params]\neach = "d4.t"\n[rolls]\nx = "@each + @each"\n[results]\nresult = "x"',
        "deep/up.toml": """[rolls]\nx = 'use("../d4.t")'\n[results]\nresult = "x\"""",
        "a.toml": """[rolls]\nx = 'use("b.toml")'\n[results]\nresult = "x\"""",
        "b.toml": """[rolls]\nx = 'use("a.toml")'\n[results]\nresult = "x\"""",
        "high.toml": 'given = "x > 4"\n[rolls]\nx = "d6"\n[results]\nresult = "x"',
        "ones.t": "function f(n) = if n = 0 then 0 else 1 + call f(n-1)\ncall f(N)",
        "tens.t": "function f(n) = if n = 0 then 0 else 10 + call f(n-1)\ncall f(N)",
    }
    for name, text in written.items():
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("source", "plain"),
    [
        ("advantage + 5", "2d20kh1 + 5"),
        ("Advantage( sides = 6 )", "2d6kh1"),
        ("d20 + advantage", "d20 + 2d20kh1"),
        ("d20 advantage", "2d20kh1"),
        ("{advantage(sides=4), d6}kl1", "min(2d4kh1, d6)"),
        ("repeat(3, d4+1)", "3d4+3"),
        ("repeat(0, d4)", "0"),
        ("repeat(d2, d4)", "(d2)d4"),
        ("repeat(4, d6)dl1", "4d6kh3"),
        ("repeat(3, 2d2)>=4", "3d4>=4"),
        ("repeat(3, d2) >= 4", "3d2 >= 4"),
        ("floor(repeat(2, d4/2))", "2d4 / 2"),
        ('use("coin.toml", side=2).wins * 3', "d{0,3}"),
        ("use('high.toml') + d2", "d{5,6} + d2"),
        ("use(deep/twice.toml)", "2d4 + 20"),
        ("use(deep/twice.toml, each=d4.t)", "2d4"),
        ("use(deep/twice.toml, each=use(coin.toml).wins)", "2d2 - 2"),
        ("use(ones.t, N=2d2kh1)", "2d2kh1"),
        ("use(ones.t, N=d2) + use(tens.t, N=2)", "d2 + 20"),
    ],
)
def test_a_call_is_the_roll_that_it_names(source, plain):
    assert same(source, plain)


@pytest.mark.parametrize(
    ("value", "plain"), [("d4.t", "2d4"), ("advantage", "2d20kh1 + 2d20kh1"), ("use(d4.t)+1", "2d4+2")]
)
def test_a_parameter_names_a_roll_from_where_the_user_stands(value, plain):
    assert same("deep/twice.toml", plain, {"each": value})
    assert chances(dicesql.run("sum 2#N", {"N": value}, lang="troll")) == chances(dicesql.run(plain))


def test_a_cell_names_a_file_beside_its_csv_file():
    Path("deep/rows.csv").write_text("each\nd4.t\nuse(twice.toml)\n")
    assert [own.mean for own in dicesql.sweep("@each", params_from="deep/rows.csv")] == [F(25, 2), 25]
    Path("deep/rows.csv").write_text("each\n../d4.t\n")
    with pytest.raises(dicesql.DiceError, match="outside the folder"):
        dicesql.sweep("@each", params_from="deep/rows.csv")


def test_a_link_does_not_lead_out_of_the_folder():
    Path("deep/link.t").symlink_to(Path("d4.t").resolve())
    Path("deep/linked.toml").write_text('[rolls]\nx = "use(link.t)"\n[results]\nresult = "x"')
    with pytest.raises(dicesql.DiceError, match="outside the folder"):
        dicesql.run("deep/linked.toml")


def test_a_file_that_has_changed_is_read_again():
    assert dicesql.run("deep/twice.toml").mean == 25
    Path("deep/d4.t").write_text("d2")
    assert dicesql.run("deep/twice.toml").mean == 3


def test_one_call_keeps_its_results():
    assert dicesql.run("use(coin.toml, side=2)").ways == {("heads", 0): 1, ("tails", 1): 1}
    assert dicesql.run("use(coin.toml)", given="wins = 0", only="face").ways == {"tails": 1}
    assert dicesql.run("d20_attack(ac=16).outcome").at_least("hit") == F(1, 2)


@pytest.mark.parametrize("word", ["advantage", "lucky strike", "blades"])
def test_a_word_stays_a_text_in_sql(word):
    Path("word.toml").write_text(f'[params]\nmode = "{word}"\n[rolls]\nx = "1"\n[results]\nresult = "mode"')
    assert dicesql.run("word.toml").ways == {word: 1}
    assert dicesql.run("word.toml", {"mode": "nothing.toml"}).ways == {"nothing.toml": 1}
    assert dicesql.run("use(word.toml, mode=normal)").ways == {"normal": 1}


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("d20_attack + 1", "several results: outcome, damage.*write d20_attack.damage \\+ 1"),
        ("blades + 1", "is a text, not a number"),
        ("d20_atack(ac=3)", "did you mean 'd20_attack'"),
        ("blade + 1", "did you mean 'blades'"),
        ("d20_attack.dmg", "did you mean 'damage'"),
        ("d20_attack(armour=3)", "unknown parameter 'armour'"),
        ("d20_attack(ac=3, AC=4)", "given twice"),
        ("d20_attack(15)", "a name, = and a value"),
        ("advantage(sides=6", r"write advantage\(sides=6\)"),
        ("high.toml + 1", r'write use\("high.toml"\) \+ 1'),
        ("use(ac=3)", "the name of a file first"),
        ("use(nothing.toml)", "cannot read 'nothing.toml'"),
        ("use(d4.t, n=1)", "does not use the parameter 'n'"),
        ("use(deep/up.toml)", "outside the folder"),
        ("use(a.toml)", "circle: a.toml uses b.toml uses a.toml"),
        ("repeat(3)", "a count and a roll"),
        ("repeat(d2-2, d6)", "not negative"),
    ],
)
def test_a_mistake_gets_its_place_and_its_cause(source, says):
    with pytest.raises(dicesql.DiceError, match=f"(?s){says}") as caught:
        dicesql.run(source)
    assert caught.value.span


def test_arithmetic_on_distributions():
    d4, d6 = dicesql.run("d4"), dicesql.run("d6")
    built = {"d4 + d4": d4 + d4, "1 - d6": 1 - d6, "d4 * d6": d4 * d6, "3d6": 3 @ d6, "(d4)d6": d4 @ d6, "-d4": -d4}
    for plain, found in (built | {"2d6 + d4": sum([d6, d4, d6]), "d4 * 0.5": d4 * F(1, 2)}).items():
        assert chances(found) == chances(dicesql.run(plain)), plain
    with pytest.raises(TypeError):
        d4 + "d6"


def test_an_endless_distribution_loses_nothing():
    """A d6! averages 4.2, and passes 600 only with a hundred sixes."""
    found = dicesql.run("d6!", tolerance=0.01) + 1
    assert (found.mean, found.at_least(602)) == (F(26, 5), F(1, 6**100))
    with pytest.raises(dicesql.DiceError, match="cut off at a depth"):
        dicesql.run("d6!", depth=2) + 1


def test_a_distribution_is_a_source_or_a_parameter():
    high, coin = dicesql.run("d6", given="result > 4"), dicesql.run("coin.toml")
    assert same("deep/twice.toml", "2d{5,6}", {"each": high})
    assert same("@a", "d6", {"a": "d6"}) and same("@a", "d{5,6}", {"a": high})
    assert dicesql.run(coin, only="wins").ways == {0: 1, 1: 1}
    assert [own.mean for own in dicesql.sweep("@x + 1", {"x": [high, 2]})] == [F(13, 2), 3]
    assert dicesql.compare(high, "5").versus(0, 1).win == F(1, 2)
    assert set(dicesql.roll(high, n=30, seed=1)) == {5, 6}
