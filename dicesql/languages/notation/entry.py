"""A whole source in notation, as a program."""

from __future__ import annotations

from dicesql.core.program import Program
from dicesql.languages.notation.parser import Parsed, parse_roll
from dicesql.languages.notation.pasted import parameters_in
from dicesql.languages.reading import Input, Parameter


def parameters(text: str, origin: str) -> list[Parameter]:
    return parameters_in(text)


def read(dialect: str, source: Input) -> Program:
    used: set[str] = set()

    def parse_as(dialect: str) -> Parsed:
        return parse_roll(source.text, dialect, source.params, used, source.limits, source.origin)

    roll = parse_as(dialect)
    notes = list(roll.notes)
    if source.is_guessed and roll.marks:
        from dicesql.languages.notation.platforms import pasted_notes

        notes += pasted_notes(roll, parse_as)
    elif dialect == "foundry":
        from dicesql.languages.notation.platforms import foundry_notes

        notes += foundry_notes(roll)
    params = {name: value for name, value in source.params.items() if name in used} | roll.defaults
    return Program(source.name, dialect, roll.tree, roll.words, params, notes=tuple(dict.fromkeys(notes)))
