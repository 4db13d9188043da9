"""A total that is used as a list is refused, and following the hint gives its dice."""

import re
from fractions import Fraction

import pytest

import dicesql

KINDS = """
[params]
n = 2
[dice.plain]
faces = [1, 2, 3]
[dice.marked]
faces = [{ hits = 1, half = 0.5 }, { hits = 2 }, { hits = 3 }]
[decks.small]
cards = [1, 2, 3]
"""
# The means on 2d3, whose higher die is 1, 2 or 3 in 1, 3 and 5 ways of 9.
USES = {
    "a[-1]": "22/9",
    "A[1]": "14/9",
    "list_sum(a[2:])": "22/9",
    "list_contains(a, 3)": "5/9",
    "list_contains(a, n)": "5/9",
    "3 IN a": "5/9",
    "list_reverse_sort(a)[1]": "22/9",
    "list_max(a)": "22/9",
    "len(a)": "2",
    "len([x FOR x IN a IF x > 1])": "4/3",
    "list_reduce(a, lambda x, y: x * y)": "4",
    "len(list_prepend(n, a))": "3",
}


@pytest.fixture
def run(tmp_path):
    def run(roll, sql, **options):
        file = tmp_path / "game.toml"
        file.write_text(f'{KINDS}[rolls]\n{roll}\n[results]\nresult = "{sql}"', encoding="utf-8")
        return dicesql.run(file, **options)

    return run


@pytest.fixture
def refusal(run):
    def refusal(roll, sql, **options):
        with pytest.raises(dicesql.DiceError) as caught:
            run(roll, sql, **options)
        return caught.value

    return refusal


@pytest.mark.parametrize(("sql", "mean"), [*USES.items(), ("len(list_zip(a, a))", "2"), ("each(a)[-1]", "22/9")])
def test_notation_is_pointed_to_troll(run, refusal, sql, mean):
    error = refusal('a = "2D3"', sql)
    assert error.span.quoted.lower() == "a"
    assert "Binder" not in error.message
    assert run(re.search(r"write (.*) under", error.hint)[1], sql).mean == Fraction(mean)


@pytest.mark.parametrize(
    ("roll", "sql", "mean"),
    [
        *[('a = { die = "plain", count = 2 }', sql, mean) for sql, mean in USES.items()],
        ('a = { die = "marked", count = 2 }', "a.hits[-1]", "22/9"),
        ('a = { die = "plain", count = 2 }', "a - a[1]", "22/9"),
        ('a = { deck = "small", count = 2 }', "a[-1]", "8/3"),
    ],
)
def test_a_pool_or_a_hand_is_pointed_to_each(run, refusal, roll, sql, mean):
    error = refusal(roll, sql)
    assert "is the sum of its" in error.message
    mended = sql[: error.span.start] + error.hint.split("write ")[1] + sql[error.span.end :]
    assert run(roll, mended).mean == Fraction(mean)


@pytest.mark.parametrize("notation", ["4d6kh3", "2d6 + 1", "3d6!", "5d6>=5", "4dF", "@{n}d6"])
def test_other_notation_is_not_offered_as_troll(refusal, notation):
    error = refusal(f'a = "{notation}"', "a[-1]")
    assert error.message == "'a' is one number, but this needs a list"
    assert "only its total" in error.hint
    assert "write" not in error.hint


@pytest.mark.parametrize(("sql", "name"), [("n[1]", "n"), ("list_max(b)", "b")])
def test_a_number_without_dice_has_no_hint(refusal, sql, name):
    error = refusal('a = "2d3"\n[let]\nb = "a + 1"', sql)
    assert (error.message, error.hint) == (f"'{name}' is one number, but this needs a list", "")


def test_a_result_that_hides_a_roll_has_no_hint(refusal):
    error = refusal('result = "2d3"', "result + 1", given="result[1] > 1")
    assert (error.message, error.hint) == ("'result' is one number, but this needs a list", "")


@pytest.mark.parametrize("sql", ["upper(a.hits)", "list_contains(a.hits)", "list_max(a.half)", "list_max(a.hits + 1)"])
def test_no_hint_where_a_list_would_not_help(refusal, sql):
    assert refusal('a = { die = "marked", count = 2 }', sql).hint == ""
