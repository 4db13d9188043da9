"""One of several results by itself, added up from the listed rows."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from dicesql.results.odds import Odds
from dicesql.results.outcomes import Outcome, sort_key


def margin(own: Odds, index: int) -> Odds:
    """The result at this index. Only its rows and its tail are to be read, and not its moments."""
    if not own.results[1:]:
        return own
    name, ways = own.results[index], Counter[Outcome]()
    for outcome, count in own.ways.items():
        ways[outcome[index]] += count
    outcomes = sorted(ways, key=lambda value: sort_key(value, own.program.order.get(name, ())))
    return replace(
        own,
        program=replace(own.program, results=(name,)),
        outcomes=outcomes,
        counts=[ways[outcome] for outcome in outcomes],
        exact_rows=own.exact_rows and not own.cut_off,
        side=None,
    )


def label_place(own: Odds, most: int) -> int | None:
    """The index of the first result whose values are labels, and at `most` so many."""
    columns = zip(*own.outcomes, strict=True) if own.results[1:] else [own.outcomes]
    for index, values in enumerate(map(set, columns)):
        if 0 < len(values) <= most and all(isinstance(value, str) for value in values):
            return index
    return None
