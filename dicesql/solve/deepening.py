"""Further listings of a roll that only rises or only falls, for questions about outcomes in its tail."""

from __future__ import annotations

from collections.abc import Callable

from dicesql.core.errors import LimitError
from dicesql.results.odds import Odds, Side


class Deepening:
    """Keeps the furthest listing so far. A run of ever further questions costs only a few counts.

    Inside, an outcome is turned into a height, which grows towards the tail.
    """

    def __init__(self, side: Side | None, listed_to: Callable[[int], Odds]) -> None:
        self._sign = -1 if side == Side.BELOW else 1
        self._listed_to = listed_to
        self._first_height: int | None = None
        self._furthest: Odds | None = None
        self._refused: tuple[int, LimitError] | None = None  # the lowest height that is past the limits

    def __call__(self, outcome: int) -> Odds:
        """A listing that holds `outcome`."""
        height, furthest = self._sign * outcome, self._furthest
        if furthest is not None and (not furthest.side or height < self._sign * furthest.floor):
            return furthest
        if self._first_height is None:
            self._first_height = height
        goal = max(height, 2 * height - self._first_height)  # twice as far as the questions have come
        while True:
            if self._refused:
                too_far, error = self._refused
                if height >= too_far:
                    raise error.with_traceback(None)
                goal = min(goal, (height + too_far) // 2)
            try:
                self._furthest = furthest = self._listed_to(self._sign * goal)
            except LimitError as error:
                self._refused = goal, error
            else:
                return furthest
