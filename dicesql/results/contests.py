"""How often one roll beats another."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from contextlib import suppress
from typing import Any, NamedTuple

from dicesql.core.errors import DiceError, LimitError, shorten
from dicesql.results.odds import Odds, Side


class Contest(NamedTuple):
    """Ways, out of `total`. Where a roll has no end, some may be left `unresolved`."""

    win: int
    tie: int
    loss: int
    total: int

    @property
    def unresolved(self) -> int:
        return self.total - self.win - self.tie - self.loss


def contest(a: Odds, b: Odds) -> Contest:
    """If a way for it to end has not been seen but may lie in a tail, each roll is listed as far as the other."""
    if a.labels != b.labels:
        raise DiceError(
            f"{shorten(a.source)} and {shorten(b.source)} have different kinds of outcome, so neither can win"
        )
    found = _as_listed(a, b)
    if found.unresolved and not (found.win and found.tie and found.loss):
        with suppress(LimitError):  # too far out to list, so it stays unresolved
            found = _as_listed(_listed_past(a, b), _listed_past(b, a))
    return found


def _listed_past(own: Odds, rival: Odds) -> Odds:
    if not (own.side and rival.ranks):
        return own
    return own.reaching(rival.ranks[-1] if own.side == Side.ABOVE else rival.ranks[0])


def _as_listed(a: Odds, b: Odds) -> Contest:
    ties = sum(a.counts[row] * b.ways.get(a.outcomes[row], 0) for row in _overlap(a, b))
    return Contest(_sure_wins(a, b), ties, _sure_wins(b, a), a.total * b.total)


def _overlap(a: Odds, b: Odds) -> range:
    """The rows of `a` from the lowest listed outcome of `b` to its highest."""
    return range(bisect_left(a.ranks, b.ranks[0]), bisect_right(a.ranks, b.ranks[-1])) if b.ranks else range(0)


def _listed_below(own: Odds, rank: Any) -> int:
    return own.below[bisect_left(own.ranks, rank)] - own.below[0]


def _listed_above(own: Odds, rank: Any) -> int:
    return own.below[-1] - own.below[bisect_right(own.ranks, rank)]


def _sure_wins(a: Odds, b: Odds) -> int:
    """The ways in which `a` is known to be the higher."""
    wins = sum(a.counts[row] * _listed_below(b, a.ranks[row]) for row in _overlap(a, b))
    if b.ranks:
        wins += _listed_above(a, b.ranks[-1]) * (b.total - b.unlisted)
    if a.side == Side.ABOVE:
        wins += a.unlisted * _listed_below(b, a.floor)
    if b.side == Side.BELOW:
        wins += _listed_above(a, b.floor) * b.unlisted
    if a.side == Side.ABOVE and b.side == Side.BELOW and a.floor > b.floor:
        wins += a.unlisted * b.unlisted
    return wins
