"""The line about a formula that `run` prints. It looks only where looking is cheap; `fit` looks further."""

from __future__ import annotations

from dicesql.formulas.segments import evidence, find_segments
from dicesql.formulas.writing import one_line
from dicesql.results.odds import Odds

_OUTCOMES, _TOTAL_BITS, _DEGREE, _PIECES, _WIDTH = 1_000, 64, 3, 3, 100


def mention(distribution: Odds) -> list[str]:
    small = len(distribution.counts) <= _OUTCOMES and distribution.total.bit_length() <= _TOTAL_BITS
    if (
        not small
        or distribution.tail
        or not distribution.exact
        or any(type(n) is not int for n in distribution.outcomes)
    ):
        return []
    segments = find_segments(distribution.ways, degree=_DEGREE, periods=1, pieces=_PIECES)
    if not segments:
        return []
    (fitted, checked), text = evidence(segments), one_line([own.piece for own in segments])
    return [f"ways to roll n: {text}"] if checked >= fitted and len(text) <= _WIDTH else []
