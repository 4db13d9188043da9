"""Random calls, decks and games agree with naive enumeration, and keep the promises about totals, tails and means."""

import random
from contextlib import chdir

import pytest
from oracle import agreement, calls, decks, rounds
from oracle.chances import Refused, Unsuitable
from oracle.rounds_meaning import Endless

import dicesql

KINDS = {"calls": calls.example, "decks": decks.example, "rounds": rounds.example, "nested": rounds.nested_example}
EXAMPLES = {"calls": 30, "decks": 40, "rounds": 30, "nested": 12}


def run(example):
    try:
        return dicesql.run(example.source, **example.options, tolerance=1e-4, limits=agreement.LIMITS)
    except dicesql.DiceError as error:
        if agreement.DOUBTFUL.search(error.message):
            raise Unsuitable from None
        raise


def check_answer(found, answer):
    missing = 1 - sum(answer.chances.values())
    agreement.check_rows(found, answer.chances, missing)
    assert found.exact or not answer.exact_rows, "the rows are not exact"
    assert not (found.tail and answer.no_tail), "it has a tail"
    assert answer.total in (None, found.total), f"the total is {found.total}, not {answer.total}"
    if answer.moments:
        assert (found.mean, found.variance) == answer.moments, f"the moments are {found.mean}, {found.variance}"
    elif found.mean is not None:
        agreement.check_moments(found, answer.chances, missing)


def check_rolls(example, answer):
    rolled = dicesql.roll(example.source, **example.options, n=20, seed=1, limits=agreement.LIMITS)
    assert set(rolled) <= set(answer.chances), "an impossible outcome was rolled"


def check(example, folder):
    """Fails on a disagreement, and raises Unsuitable if the example can show nothing."""
    for name, text in example.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    with chdir(folder):
        try:
            answer = example.answer()
        except (Endless, Refused) as reason:
            with pytest.raises(dicesql.DiceError, match="never" if isinstance(reason, Endless) else "card"):
                run(example)
            return
        missing = 1 - sum(answer.chances.values())
        if missing > 0.001:
            raise Unsuitable
        check_answer(run(example), answer)
        if not missing:
            check_rolls(example, answer)


@pytest.mark.parametrize("kind", KINDS)
def test_agrees_with_enumeration(kind, tmp_path):
    skipped = 0
    for seed in range(EXAMPLES[kind]):
        example = KINDS[kind](random.Random(seed))
        try:
            check(example, tmp_path / str(seed))
        except Unsuitable:
            skipped += 1
        except BaseException as error:
            error.add_note(f"seed {seed}:\n{example}")
            raise
    assert skipped <= EXAMPLES[kind] // 4
