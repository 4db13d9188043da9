"""How a roll is to be counted."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    tolerance: float = 1e-12
    depth: int | None = None
    plain: bool = False  # the cross join, and no tuned strategy
    approximate: bool = False
    portable: bool = False
    apart: bool = False  # each size of pool or die belongs to its own setting, so they need no common total
    wide: bool = False  # values take 128 bits
