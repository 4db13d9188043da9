"""Sources of absurd shapes get an answer or a refusal, never a crash or a hang."""

import pytest

import dicesql


def mechanic(sql, head=""):
    return f'{head}\n[rolls]\nx = "d4"\n[results]\nresult = "{sql}"'


def test_long_chains_are_answered(tmp_path):
    assert dicesql.run("1+" * 5000 + "d2", lang="troll").at_least(5002) == 0.5
    file = tmp_path / "long.toml"
    file.write_text(mechanic(" AND ".join(f"NULLIF(x, {n}) > 1" for n in range(5, 45))))
    assert dicesql.run(file).probability(1) == 0.75


def test_long_runs_of_words_are_answered():
    assert dicesql.run("d3" + " fire" * 30_000).mean == 2


REFUSED = {
    "prompts.txt": "?{a|" + "1+" * 20_000 + "1}" + "+?{a}" * 20_000,
    "name.txt": "@ad6" + "a" * 50_000 + "_",
    "brackets.txt": "(" * 20_000 + "1" + ")" * 20_000,
    "clamps.txt": "4d6" + "min1" * 5000,
    "sorts.txt": "d6" + "s" * 20_000,
    "brackets.t": "(" * 20_000 + "1" + ")" * 20_000,
    "chance.t": "?0." + "0" * 5000 + "1",
    "functions.t": "function " * 20_000,
    "rounding.toml": mechanic("round(" * 30 + "x / 3" + ")" * 30),
    "exponent.toml": mechanic("x", "[params]\na = 1e999999999"),
    "format.toml": mechanic("x", "format = 0x" + "f" * 5000),
    "arrays.toml": "a = " + "[" * 50_000,
}


@pytest.mark.parametrize("name", REFUSED)
def test_refused(tmp_path, name):
    (tmp_path / name).write_text(REFUSED[name])
    with pytest.raises(dicesql.DiceError):
        dicesql.run(tmp_path / name)
