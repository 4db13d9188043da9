"""The time and the memory that one command may use, over all the sessions that it opens."""

from __future__ import annotations

import time

from dicesql.core.errors import LimitError
from dicesql.core.limits import MEGABYTE, Limits


class Cancelled(Exception):
    """The work was called off. This is no `DiceError`, so that nothing takes it as a cue to try another way."""


class Budget:
    """Python's memory is estimated and not measured, since a measure would take in the host program's too."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.activity = "counting"
        self.cancelled = False
        self.checks_lengths = False  # see lengths.py
        self._started = time.monotonic()
        self._reserved = 0

    @property
    def seconds_spent(self) -> float:
        return time.monotonic() - self._started

    @property
    def must_stop(self) -> bool:
        return self.cancelled or self.seconds_spent > self.limits.seconds

    def check_time(self) -> None:
        if self.must_stop:
            raise Cancelled if self.cancelled else self.out_of_time()

    def check_room(self, size: int) -> None:
        """Refuse if this many more bytes would not fit."""
        if self._reserved + size > self.limits.memory * MEGABYTE:
            raise self.out_of_memory(self._reserved + size)

    def reserve(self, size: int) -> None:
        """Count this many bytes as used until the command ends."""
        self.check_room(size)
        self._reserved += size

    def out_of_time(self) -> LimitError:
        message = f"no answer after {self.limits.seconds:g} seconds; it was still {self.activity}"
        return self.limits.exceeded("seconds", message, way_out="ask for less")

    def out_of_memory(self, size: int = 0) -> LimitError:
        message = f"{self.activity} needs more than {self.limits.memory:,} MB of memory"
        return self.limits.exceeded("memory", message, way_out="ask for less", needed=size / MEGABYTE)
