"""Brander's paper on the mean of a roll that is repeated and added while all its dice match."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from dicesql.core.errors import DiceError
from dicesql.display.charts.choice import chart_for
from dicesql.display.charts.data import Lines, Measure, Scale
from dicesql.display.sheets import markdown_text
from dicesql.reports.document import Document
from dicesql.reports.publications.shared import compare_figures, exact, named
from dicesql.reports.rolls import add_sql
from dicesql.results import numbers
from dicesql.solve.running import odds_of
from dicesql.solve.sweeping import grid_of

SUMMARY = "The means 54/5 and 42/5, the fumble, and the theorem and its limits"
_DICE, _SIDES = (2, 3, 4, 5, 6), (2, 3, 4, 6, 8, 10, 12)
_GROWING = (4, 6, 10, 20, 30)
_NEAR = Fraction(1, 10)
Means = dict[tuple[int, int], Fraction]


def _means(dice: Sequence[int], sides: Sequence[int]) -> Means:
    """A mean is exact however few outcomes are listed, so a wide tolerance only saves time."""
    found = grid_of("tunnels_trolls", {"dice": dice, "sides": sides}, tolerance=0.01)
    settings = [(count, size) for count in dice for size in sides]
    return {setting: own.mean for setting, own in zip(settings, found, strict=True) if own.mean is not None}


def _gains(means: Means) -> Means:
    return {(dice, sides): mean - Fraction(dice * (sides + 1), 2) for (dice, sides), mean in means.items()}


def _theorem(document: Document, means: Means) -> None:
    document.heading("The theorem")
    document.prose("Theorem 2.5 gives the mean for $n$ dice of $s$ sides, both at least 2:")
    document.code(r"\frac{n(s+1)}{2\,(1 - s^{1-n})}", "math")
    document.prose("In each cell the theorem's value is above, and the mean that dicesql counts is below.")
    rows = []
    for dice in _DICE:
        pairs = [(Fraction(dice * (s + 1), 2) / (1 - Fraction(s) ** (1 - dice)), means.get((dice, s))) for s in _SIDES]
        cells = [f"{exact(theirs)}<br>{exact(ours)}" for theirs, ours in pairs]
        rows.append([dice, *cells, document.verdict(*[theirs == ours for theirs, ours in pairs])])
    document.table(["Dice", *[f"d{sides}" for sides in _SIDES], "Verdict"], rows)


def _limits(document: Document, means: Means) -> None:
    document.heading("The limits")
    document.prose("The gain is how far the mean lies above that of one plain throw of the same dice.")
    gains, across = _gains(means), Scale("sides", list(map(float, _SIDES)))
    lines = [(f"{dice} dice", [float(gains[dice, sides]) for sides in _SIDES]) for dice in _DICE]
    document.chart("gain", Lines("What rolling on adds to the mean", across, Measure("gain", percent=False), lines))
    document.prose(
        "Theorem 2.7 gives the gain's limits. Counting cannot prove a limit; here the gain must come closer to it "
        f"at every step, and end within {float(_NEAR)} of it."
    )
    rows, sizes = [], ", ".join(map(str, _GROWING))
    for words, limit, dice, sides in (
        (f"2 dice of {sizes} sides", 1, [2], [*_GROWING]),
        (f"3 dice of {sizes} sides", 0, [3], [*_GROWING]),
        ("2 to 7 dice of 6 sides", 0, [*range(2, 8)], [6]),
        ("2, 4, 6, 8, 10, 12 dice of 2 sides", 0, [*range(2, 13, 2)], [2]),
    ):
        found = list(_gains(_means(dice, sides)).values())
        gaps = [abs(gain - limit) for gain in found]
        closing = len(gaps) == len(dice) * len(sides) and gaps[-1] < _NEAR and all(a > b for a, b in pairwise(gaps))
        rows.append([words, ", ".join(map(numbers.approximately, found)), limit, document.verdict(closing)])
    document.table(["Settings", "Gains by dicesql", "Published limit", "Verdict"], rows, texts=2)


def _trivial_cases(document: Document) -> None:
    document.prose("Remark 2.1 sets three cases aside:")
    rows = []
    for words, params, theirs in (
        ("No dice", {"dice": 0}, "0"),
        ("One die", {"dice": 1}, "infinite"),
        ("One-sided dice", {"sides": 1}, "infinite"),
    ):
        try:
            ours = exact(odds_of("tunnels_trolls", params).mean)
        except DiceError as refusal:
            ours = f"refused: {markdown_text(refusal.message)}"
        rows.append(
            [words, theirs, ours, document.verdict("never stop" in ours if theirs == "infinite" else ours == theirs)]
        )
    document.table(["Case", "Published mean", "dicesql", "Verdict"], rows, texts=4)


def report() -> Document:
    document = Document("tunnels-and-trolls", "Tunnels & Trolls characteristics")
    document.prose(
        "In Tunnels & Trolls a characteristic is 3d6, and a saving roll 2d6. Whenever all the dice match, they are all "
        "thrown again and added. Tommi Brander finds the means, for any dice, in "
        "[Expected characteristic in Tunnels & Trolls character creation, with generalizations]"
        "(https://doi.org/10.13164/ma.2018.09) (Mathematics for Applications 7, 2018, pages 111 to 116).",
        "dicesql counts one throw and sums the series of repeats, so its means are exact though the roll has no end.",
    )
    three = odds_of("tunnels_trolls")
    two = odds_of("tunnels_trolls_save")
    plain = {s: odds_of(s) for s in ("3d6", "2d6")}
    chart = chart_for(named({"characteristic": three, "saving roll": two, **{f"plain {s}": plain[s] for s in plain}}))
    document.chart("chances", replace(chart, title="Tunnels & Trolls: matching dice roll on"))
    fumbled = odds_of("tunnels_trolls_save", {"fumble": 1}).mean
    lost = None if two.mean is None or fumbled is None else two.mean - fumbled
    document.heading("The means")
    compare_figures(
        document,
        [
            ("A characteristic, `tunnels_trolls` (corollary 2.6)", "54/5", three.mean),
            ("A saving roll, `tunnels_trolls_save` (corollary 2.6)", "42/5", two.mean),
            ("What a saving roll loses if a fumble, a total of 3, scores 0 (remark 2.2)", "1/6", lost),
            ("Plain 3d6 (corollary 2.4)", "21/2", plain["3d6"].mean),
            ("Plain 2d6 (corollary 2.4)", "7", plain["2d6"].mean),
        ],
    )
    add_sql(document, three, "The SQL that counts a characteristic")
    means = _means(_DICE, _SIDES)
    _theorem(document, means)
    _trivial_cases(document)
    _limits(document, means)
    return document
