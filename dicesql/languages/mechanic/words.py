"""A mechanic's rule in words."""

from __future__ import annotations

from collections.abc import Mapping

from dicesql.languages.mechanic.file import Mechanic


def in_words(mechanic: Mechanic) -> str:
    """Its own `about`, or else its lines read back."""
    return mechanic.about or " ".join(_read_back(mechanic).split())


def _read_back(mechanic: Mechanic) -> str:
    rolls = ", ".join(f"{_roll(spec)} as {name}" for name, spec in mechanic.rolls.items())
    lets, results = _each(mechanic.lets, "is"), _each(mechanic.results, "is")
    results += [f"given that {mechanic.given}"] if mechanic.given else []
    if not (game := mechanic.game):
        return f"Roll {'; '.join([rolls, *lets, *results])}."
    round = "; ".join([f"roll {rolls}", *lets, *_each(game.next, "becomes")])
    start = ", ".join(_each(game.start, "at"))
    return f"Start with {start}. Until {game.until}, in each round: {round}. In the end {'; '.join(results)}."


def _roll(spec: Mapping[str, str]) -> str:
    if "deck" in spec:
        count = spec.get("count", "1")
        return f"{count} card{'' if count == '1' else 's'} from {spec['deck']}"
    return f"{spec.get('count', 1)} {spec['die']} dice" if "die" in spec else next(iter(spec.values()))


def _each(lines: Mapping[str, str], verb: str) -> list[str]:
    return [f"{name} {verb} {sql}" for name, sql in lines.items()]
