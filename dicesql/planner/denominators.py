"""A smaller total for sums of exploding dice that are cut off at a cap.

Each die is counted out of a total that covers its longest chain, so n of them would be out of its nth power. But a sum
below the cap has room for only so many explosions in all, and its probability needs only that many factors.

Take one prime. A face's probability, in lowest terms, has it in its denominator so many times. For the lowest face call
that `base`, and draw the flattest line from there that no face's count lies above: at most base + slope * height times
for a face `height` above the lowest. A roll multiplies its faces' probabilities, so it has the prime at most n * base +
slope * (the sum of its heights) times. The ways at the cap are the total less all the others, so they are whole too.
"""

from __future__ import annotations

import math
from fractions import Fraction

from dicesql.engine.modular import is_invertible
from dicesql.planner.tables import Rows

_FACTORS = 2_000  # totals are products of die sizes; any part with no factor below this is left as it is


def capped_total(die: Rows, count: int, room: int, heights: Fraction) -> int:
    """A common denominator for rolls of `count` dice that are each less than `room` above the lowest face,
    and at most `heights` above it together."""
    if not is_invertible(die.total):  # the ways could not be divided down to a smaller total
        return int(die.total**count)
    denominators = _lowest_height_of_each_denominator(die, max(room, 1))
    small_primes, rest = _factored(die.total)
    bound = rest**count
    for prime in small_primes:
        base, slope = _line_above(denominators, prime)
        bound *= prime ** (count * base + math.floor(slope * max(heights, Fraction(0))))
    return int(bound)


def _lowest_height_of_each_denominator(die: Rows, room: int) -> dict[int, int]:
    """The first entry is the lowest face's."""
    faces = sorted(zip(die.numbers, die.ways, strict=True))
    heights: dict[int, int] = {}
    for face, ways in faces:
        if face - faces[0][0] < room:
            heights.setdefault(die.total // math.gcd(die.total, ways), face - faces[0][0])
    return heights or {1: 0}


def _line_above(denominators: dict[int, int], prime: int) -> tuple[int, Fraction]:
    base = _valuation(next(iter(denominators)), prime)
    slopes = [Fraction(_valuation(own, prime) - base, height) for own, height in denominators.items() if height]
    return base, max([Fraction(0), *slopes])


def _factored(number: int) -> tuple[list[int], int]:
    """Its small prime factors, and what is left without them."""
    primes = []
    for factor in range(2, _FACTORS):
        if number == 1:
            break
        if number % factor == 0:
            primes.append(factor)
            number //= factor ** _valuation(number, factor)
    return primes, number


def _valuation(number: int, prime: int) -> int:
    """How often the prime divides the number, which may be thousands of times."""
    times = 0
    for step in (64, 8, 1):
        while number % prime**step == 0:
            number, times = number // prime**step, times + step
    return times
