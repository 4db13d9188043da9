"""Solve blocks of states that can lead back to each other, as in gambler's ruin, by Gaussian elimination in DuckDB."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from dicesql.core.errors import Span
from dicesql.engine.modular import PRIME_BITS, from_residues, primes_for, rational
from dicesql.engine.steps import Caption, Step
from dicesql.planner.chains import graph
from dicesql.planner.chains.moves import ONE_COLUMN
from dicesql.planner.context import Choice, Context
from dicesql.planner.executor import exact_weights

_ROW = 60  # a row here goes through two joins and a grouping, in several rounds
_SPARE_BITS = 120  # a prime that divides a pivot is of no use, and is left out
_SPOILT = -(2**62)  # the state under which such a prime is reported
Visits: TypeAlias = dict[tuple[int, int], Fraction]  # by entry and exit: the expected visits, over the exit's total


class Block(NamedTuple):
    """States numbered from 0. Blocks that are alike, as most of a duel's are, are solved once."""

    totals: tuple[int, ...]
    links: tuple[tuple[int, int, int], ...]  # source, target, ways
    entries: tuple[int, ...]  # where a roll can come in
    exits: tuple[int, ...]  # from where it can leave

    @property
    def bits(self) -> int:
        """Each answer is a ratio of two minors, and a minor is at most the product of its rows' absolute sums."""
        sums = list(self.totals)
        for source, _, ways in self.links:
            sums[source] += abs(ways)
        return math.ceil(sum(map(math.log2, sums))) + 1


class Solution(NamedTuple):
    visits: list[Visits]
    stages: list[Step]


def solved(context: Context, blocks: Sequence[Block], span: Span | None) -> Solution | None:
    """None if that is too much work. A single state needs no query: it is left as soon as it does not repeat."""
    large = [block for block in blocks if block.totals[1:]]
    found = _eliminated(context, large, span) if large else Solution([], [])
    if found is None:
        return None
    of_large = iter(found.visits)
    return Solution([next(of_large) if block.totals[1:] else _single(block) for block in blocks], found.stages)


def _single(block: Block) -> Visits:
    repeating = block.links[0][2] if block.links else 0
    return {(0, 0): Fraction(1, block.totals[0] - repeating)}


def _eliminated(context: Context, blocks: Sequence[Block], span: Span | None) -> Solution | None:
    """The blocks go side by side in one system.

    Their states are numbered from 0 to size - 1. If state i is an entry, an extra state size + i leads to it; if it is
    an exit, it leads to an extra state -1 - i. The links that are left between the extra states are the answer.
    """
    offsets = list(accumulate((len(block.totals) for block in blocks), initial=0))
    size, bits = offsets[-1], max(block.bits for block in blocks)
    links: Counter[tuple[int, int]] = Counter()
    for block, first in zip(blocks, offsets, strict=False):
        links.update({(first + source, first + target): ways for source, target, ways in block.links})
        links.subtract({(first + state, first + state): total for state, total in enumerate(block.totals)})
        links.update({(size + first + entry, first + entry): 1 for entry in block.entries})
        links.update({(first + exit, -1 - first - exit): 1 for exit in block.exits})
    edges: dict[int, set[int]] = {}
    for source, target in links:
        edges.setdefault(source, set()).add(target)
    columns = (2 * bits + _SPARE_BITS) / PRIME_BITS
    schedule = graph.elimination_rounds(edges, range(size), context.limits.work / _ROW / columns)
    if schedule is None or max(map(abs, links.values())) >= ONE_COLUMN:
        return None
    primes = primes_for(2 * bits + _SPARE_BITS)
    step = _step(context, links, schedule, primes, sum(len(block.entries) * len(block.exits) for block in blocks), span)
    fractions = _fractions(context.executor.fetch(step, exact_weights(step)).columns, primes, bits)
    if fractions is None:
        return None
    visits: list[Visits] = [{} for _ in blocks]
    for (state, target), fraction in fractions.items():
        index = bisect_right(offsets, state - size) - 1
        visits[index][state - size - offsets[index], -1 - target - offsets[index]] = fraction
    return Solution(visits, [step])


def _step(
    context: Context,
    links: Mapping[tuple[int, int], int],
    schedule: Mapping[int, int],
    primes: Sequence[int],
    answers: int,
    span: Span | None,
) -> Step:
    relations, (states, targets) = context.relations, zip(*links, strict=True)
    amounts = relations.constants(
        {"state": states, "target": targets},
        list(links.values()),
        Caption("links", "The ways from state to state within each block."),
    )
    params = {
        "links": amounts.step,
        "schedule": relations.constants(
            {"state": list(schedule), "round": list(schedule.values())},
            None,
            Caption("schedule", "When each state goes."),
        ).step,
        "primes": relations.constants(
            {"prime": primes}, None, Caption("primes", "The fractions are held modulo these.")
        ).step,
        "rounds": max(schedule.values()) + 1,
        "bits": PRIME_BITS,
        "spoilt": _SPOILT,
    }
    caption = Caption("eliminated", "Take the states out a batch at a time, passing on the ways through them.", span)
    step = Step(
        "chains/eliminate", caption, ["prime", "state", "target", "residue"], params, 1, len(primes) * answers // 10 + 1
    )
    context.explain(step, Choice("state elimination", "Some states can lead back to each other."))
    return step


def _fractions(
    columns: Sequence[list[int]], primes: tuple[int, ...], bits: int
) -> dict[tuple[int, int], Fraction] | None:
    """From the residues of each, if enough primes are left to tell."""
    residues: dict[tuple[int, int], dict[int, int]] = {}
    for prime, state, target, residue in zip(*columns, strict=True):
        residues.setdefault((state, target), {})[prime] = residue
    spoilt = residues.pop((_SPOILT, _SPOILT), {})
    usable = tuple(prime for prime in primes if prime not in spoilt)
    modulus = math.prod(usable)
    if modulus.bit_length() <= 2 * bits + 2:
        return None
    numbers = from_residues([[found[prime] for found in residues.values()] for prime in usable], usable)
    return {key: rational(number, modulus, bits) for key, number in zip(residues, numbers, strict=True) if number}
