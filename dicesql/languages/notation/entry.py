"""A whole source in notation, as a program."""

from __future__ import annotations

from dicesql.core.errors import Span
from dicesql.core.program import Program
from dicesql.languages.notation.parser import Parsed, parse_roll
from dicesql.languages.notation.pasted import parameters_in
from dicesql.languages.notation.scope import Scope
from dicesql.languages.reading import Input, Parameter


def parameters(text: str, origin: str) -> list[Parameter]:
    return parameters_in(text)


def read(dialect: str, source: Input) -> Program:
    scope = Scope(source.limits, source.params, source.library, source.library.env)

    def parse_as(dialect: str) -> Parsed:
        return parse_roll(Span(source.text, 0, len(source.text), source.origin), dialect, scope, source.wanted)

    parsed = parse_as(dialect)
    roll, notes = parsed.roll, list(parsed.roll.notes)
    if source.is_guessed and parsed.marks:
        from dicesql.languages.notation.platforms import pasted_notes

        notes += pasted_notes(parsed, parse_as)
    elif dialect == "foundry":
        from dicesql.languages.notation.platforms import foundry_notes

        notes += foundry_notes(parsed)
    params = source.shown_params(scope.used) | parsed.defaults
    return Program(
        source.name,
        dialect,
        roll.node,
        roll.words,
        params,
        results=roll.results,
        order=roll.order,
        notes=tuple(dict.fromkeys(notes)),
    )
