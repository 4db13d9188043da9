"""What a roll in notation may read."""

from __future__ import annotations

from dataclasses import dataclass, field

from dicesql.core.intervals import Env
from dicesql.core.limits import Limits
from dicesql.languages.library import Arguments, Library
from dicesql.languages.notation.pasted import name_key


@dataclass(frozen=True)
class Scope:
    limits: Limits
    params: Arguments
    library: Library | None = None  # None for text that is known to call nothing
    env: Env = field(default_factory=dict)  # the ranges of the variables that the parameters read
    used: set[str] = field(default_factory=set)  # gains the name of each parameter that is read

    def spelling_of(self, name: str) -> str | None:
        """The parameter that a name stands for, which now counts as used."""
        alike = (given for given in self.params if name_key(given) == name_key(name))
        known = name if name in self.params else next(alike, None)
        self.used.update([] if known is None else [known])
        return known
