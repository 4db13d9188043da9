"""Work out what a SOURCE is (a catalogue name, a file or an expression) and read it with given parameters."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dicesql import catalogue
from dicesql.core import tree as t
from dicesql.core.errors import DiceError, LimitError, nearest, shorten, unknown
from dicesql.core.limits import Limits
from dicesql.core.program import RESULT, Program
from dicesql.languages.files import read_text
from dicesql.languages.reading import Input, Parameter, SqlService, as_param, check_size, unused
from dicesql.languages.table import BY_ENDING, BY_NAME, MECHANIC, NOTATION, TABLE, Language

if TYPE_CHECKING:
    from dicesql.languages.mechanic.file import Mechanic

LANGUAGES = tuple(language.name for language in TABLE if language.is_expression)  # what --lang may be
_PLAIN_WORDS = re.compile(r"[A-Za-z][A-Za-z_ -]{2,}[0-9]*")
_STARTS_WITH_DICE = re.compile(r"[0-9]*d[0-9]+[ +-]")
_FILE_NAME = re.compile(r"[^\s@]+\.[A-Za-z]{2,5}")


@dataclass(frozen=True)
class Source:
    """If the language `is_guessed`, text that is valid notation is read as notation all the same."""

    name: str
    text: str
    language: Language
    origin: str = ""
    is_guessed: bool = False

    @property
    def mechanic(self) -> Mechanic | None:
        from dicesql.languages.mechanic.file import read_mechanic

        return read_mechanic(self.text, self.origin) if self.language is MECHANIC else None

    def parameters(self) -> list[Parameter]:
        try:
            return self.language.parameters(self.text, self.origin)
        except DiceError:
            in_notation = NOTATION.parameters(self.text, self.origin)
            if self.is_guessed and self.language.is_expression and in_notation:
                return in_notation
            raise

    def parameter_names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters()]

    def read(
        self,
        params: Mapping[str, object],
        limits: Limits,
        service: SqlService,
        given: str | None = None,
        only: str | None = None,
    ) -> Program:
        values = {str(name): as_param(str(name), value) for name, value in params.items()}
        for text in (given, *values.values()):
            check_size(text if isinstance(text, str) else "", limits)
        source = Input(self.name, self.text, self.origin, values, limits, service, given, only, self.is_guessed)
        if not self.language.is_expression:
            return self.language.read(source)
        if only is not None and only.lower() != RESULT:
            raise unknown("result", only, [RESULT])
        program = self._guess(source) if self.is_guessed else self.language.read(source)
        for name in values.keys() - program.params.keys():
            raise unused(name, self.parameter_names())
        if given is None:
            return program
        from dicesql.languages.mechanic.lowering import conditioned

        return conditioned(program, given, limits, service)

    def _guess(self, source: Input) -> Program:
        try:
            return NOTATION.read(source)
        except DiceError as error:
            if self.language is NOTATION:
                raise _reconsidered(error, source) from None
        return self.language.read(source)


def _reconsidered(error: DiceError, source: Input) -> DiceError:
    """Text that is not notation may be a mistyped name, or in another language without looking like it."""
    if isinstance(error, LimitError):
        return error
    text, names = source.text, catalogue.names()
    near_a_name = text.replace(" ", "_") in names if _STARTS_WITH_DICE.match(text) else nearest(text, names, 0.8)
    if near_a_name or _PLAIN_WORDS.fullmatch(text):
        hint = nearest(text, names) or "dicesql list shows the catalogue; a roll looks like 4d6kh3"
        return DiceError(f"'{shorten(text)}' is neither a mechanic in the catalogue nor a roll", hint=hint)
    if _FILE_NAME.fullmatch(text):
        *endings, last = BY_ENDING
        return DiceError(f"'{shorten(text)}' is not a roll", hint=f"a file must end in {', '.join(endings)} or {last}")
    if not error.hint:
        others = (language for language in TABLE if language.is_expression and language is not NOTATION)
        fitting = next((language for language in others if _is_sound(language, source)), None)
        error.hint = f"if this is {fitting.title}, add --lang {fitting.name}" if fitting else ""
    return error


def _is_sound(language: Language, source: Input) -> bool:
    try:
        return not any(isinstance(node, t.Fail) for node in t.walk(language.read(source).tree))
    except DiceError:
        return False


def find(source: str | os.PathLike[str], language: str | None, limits: Limits) -> Source:
    if not isinstance(source, str | os.PathLike):
        raise DiceError(f"a source must be a text or a path, not {shorten(repr(source))}")
    if language is not None and language not in LANGUAGES:
        raise unknown("language", str(language), LANGUAGES)
    name = os.fspath(source)
    if isinstance(source, str) and name in catalogue.names():
        return Source(name, catalogue.show(name), MECHANIC, name)
    by_ending = BY_ENDING.get(os.path.splitext(name)[1].lower()) if "\n" not in name else None
    is_file = by_ending is not None or name == "-" or isinstance(source, os.PathLike)
    text = read_text(name, limits) if is_file else name
    check_size(text, limits)
    origin = "standard input" if name == "-" else name if is_file else ""
    if stated := by_ending or BY_NAME.get(language or ""):
        return Source(name, text, stated, origin)
    recognised = next((known for known in TABLE if known.recognises(text)), NOTATION)
    return Source(name, text, recognised, origin, is_guessed=True)
