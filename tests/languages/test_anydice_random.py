"""Seeded random programs against a naive interpreter, and damaged ones against the parser."""

import random
import re
from collections import Counter
from fractions import Fraction

import pytest
from oracle.anydice import Programs, text_of
from oracle.anydice_meaning import Machine, Rejected, TooLong

import dicesql

DEBRIS = [*'()[]{}"\\:,.@#!d;“%\0²', "..", "output", "result:", "function:", "else", "D6", "9" * 50, "legacy"]


def verdict_on(seed):
    """How one program ended. It fails if dicesql and the oracle differ."""
    program, machine = Programs(random.Random(seed)).program(), Machine()
    text = text_of(program)
    try:
        machine.run(program)
    except TooLong:
        return "too long"
    except Rejected:
        with pytest.raises(dicesql.DiceError):
            print(text, dicesql.sweep(text, lang="anydice"))
        return "rejected"
    try:
        (found,) = dicesql.sweep(text, lang="anydice")
    except dicesql.DiceError as error:
        assert "order in which" in error.message or (machine.lost_mass and "loses" in error.message), text
        return "refused"
    assert {outcome: Fraction(ways, found.total) for outcome, ways in found.ways.items()} == machine.outputs[0], text
    assert ("As in AnyDice" in str(found)) == machine.cut_off, text
    return "agreed"


@pytest.mark.parametrize("first", range(0, 240, 60))
def test_random_programs_agree_with_the_oracle(first):
    assert Counter(map(verdict_on, range(first, first + 60)))["agreed"] >= 35


def test_a_damaged_program_gives_an_answer_or_a_short_error():
    chance, errors = random.Random(0), []
    for _ in range(300):
        tokens = re.findall(r"\w+|\W", text_of(Programs(chance).program()))
        place = chance.randrange(len(tokens))
        tokens[place : place + chance.randint(0, 3)] = [chance.choice(DEBRIS)]
        try:
            dicesql.sweep("".join(tokens), lang="anydice", limits=dicesql.Limits(work=20_000_000))
        except dicesql.DiceError as error:
            errors.append(error)
    assert len(errors) > 200
    assert all(len(str(error)) < 600 and "DuckDB" not in error.message for error in errors)
