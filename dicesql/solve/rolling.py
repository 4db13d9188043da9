"""`roll`: the other meaning of a tree."""

from __future__ import annotations

import random
from collections.abc import Iterator

from dicesql.core.errors import DiceError
from dicesql.core.limits import Limits
from dicesql.core.program import Program
from dicesql.engine.session import Session
from dicesql.languages import sources
from dicesql.results.outcomes import Outcome, outcome_of
from dicesql.solve.request import Params, SourceName
from dicesql.solve.roller import Roller


def roll(
    source: SourceName,
    params: Params | None = None,
    *,
    n: int = 1,
    seed: int | str | None = None,
    lang: str | None = None,
    given: str | None = None,
    only: str | None = None,
    limits: Limits | None = None,
) -> list[Outcome]:
    """`n` random outcomes. The same seed gives the same ones."""
    limits = limits or Limits()
    with Session(limits) as session:
        read = sources.find(source, lang, limits).read(params or {}, limits, session, given, only)
        return [outcome for outcome, _ in throws(session, read, n, seed, False)]


def throws(
    session: Session, read: Program, n: int, seed: int | str | None, shown: bool
) -> Iterator[tuple[Outcome, str]]:
    """Each outcome, and if `shown`, the dice that made it."""
    if not isinstance(n, int) or n < 0:
        raise DiceError("the number of rolls must be a whole number, and not negative")
    roller = Roller(session, read, random.Random(seed if seed is None else str(seed)), shown)
    roller.afford(n, None)
    session.activity = "rolling"
    for _ in range(n):
        value, story = roller.throw()
        yield outcome_of(value, len(read.results) > 1), story
