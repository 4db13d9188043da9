"""Work out what a SOURCE is (a catalogue name, a file or an expression) and read it with given parameters."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dicesql import catalogue
from dicesql.core.errors import DiceError, LimitError, nearest, shorten, unknown
from dicesql.core.limits import Limits
from dicesql.core.program import RESULT, Param, Program
from dicesql.core.tree import Const, Node
from dicesql.languages.files import read_text
from dicesql.languages.notation import parser as notation
from dicesql.languages.reading import SqlService, as_param, check_size

if TYPE_CHECKING:
    from dicesql.languages.mechanic.file import Mechanic

LANGUAGES = (*notation.DIALECTS, "troll")
_TROLL_ONLY = re.compile(
    r":=|(?<![A-Za-z@_{])(?:(?:sum|count|largest|least|foreach|repeat|accumulate|function|choose|different|median|if)"
    r"(?![A-Za-z_])|(?:min|max)(?![A-Za-z_]|\s*\()(?<![0-9]m..))"
)
_LABELS = re.compile(r"\[[^\[\],]*\]")
_SECTION = re.compile(r"(?m)^\s*\[(rolls|results)\]")


@dataclass(frozen=True)
class Source:
    """`language` is None for an expression that may be notation or Troll."""

    name: str
    text: str
    language: str | None
    origin: str = ""

    @property
    def mechanic(self) -> Mechanic | None:
        from dicesql.languages.mechanic.file import read_mechanic

        return read_mechanic(self.text, self.origin) if self.language == "mechanic" else None

    def parameter_names(self) -> list[str]:
        """The names that parameters of this source may have."""
        if mechanic := self.mechanic:
            return list(mechanic.params)
        if self.language == "troll" or (self.language is None and _TROLL_ONLY.search(self.text)):
            from dicesql.languages.troll.parser import parameter_names

            return parameter_names(self.text, self.origin)
        bare = re.sub(r"\[[^\[\]]*\](?!\])", "", self.text).split("#")[0]
        return list(dict.fromkeys(re.findall(r"@\{?([A-Za-z_]\w*)", bare)))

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
        if mechanic := self.mechanic:
            from dicesql.languages.mechanic.lowering import lower

            spellings = {name.lower(): name for name in mechanic.params}
            for name in values:
                if name.lower() not in spellings:
                    raise unknown("parameter", name, mechanic.params) if spellings else _unused(name, [])
            chosen = {spellings[name.lower()]: value for name, value in values.items()}
            return lower(mechanic, self.name, mechanic.params | chosen, given, only, limits, service)
        if only is not None and only.lower() != RESULT:
            raise unknown("result", only, [RESULT])
        used: set[str] = set()
        roll = self._expression(values, used, limits)
        for name in values.keys() - used:
            raise _unused(name, self.parameter_names())
        if given is None:
            return roll
        from dicesql.languages.mechanic.lowering import conditioned

        return conditioned(roll, given, limits, service)

    def _expression(self, params: Mapping[str, Param], used: set[str], limits: Limits) -> Program:
        if self.language != "troll":
            try:
                tree, words = notation.parse(self.text, self.language or "notation", params, used, limits, self.origin)
                return Program(self.name, self.language or "notation", tree, words, params)
            except DiceError as error:
                if self.language or not _TROLL_ONLY.search(_LABELS.sub("", self.text)):
                    raise self._reconsidered(error, limits) from None
        from dicesql.languages.troll import parser as troll
        from dicesql.languages.troll.words import in_words

        used.clear()
        values = {name: _troll_value(name, value, limits) for name, value in params.items()}
        tree, functions = troll.parse(self.text, values, used, limits, self.origin)
        return Program(self.name, "troll", tree, in_words(tree), params, functions)

    def _reconsidered(self, error: DiceError, limits: Limits) -> DiceError:
        """Text that is not notation may be a mistyped name, or Troll that does not look like it."""
        if self.language or isinstance(error, LimitError):
            return error
        if re.fullmatch(r"[A-Za-z][A-Za-z_ -]{2,}[0-9]*", self.text) or nearest(self.text, catalogue.names(), 0.8):
            hint = nearest(self.text, catalogue.names()) or "dicesql list shows the catalogue; a roll looks like 4d6kh3"
            return DiceError(f"'{shorten(self.text)}' is neither a mechanic in the catalogue nor a roll", hint=hint)
        if re.fullmatch(r"\S+\.[A-Za-z]{2,5}", self.text):
            return DiceError(f"'{shorten(self.text)}' is not a roll", hint="a file must end in .toml, .t or .troll")
        if not error.hint:
            from dicesql.languages.troll.parser import is_troll

            error.hint = "if this is Troll, add --lang troll" if is_troll(self.text, limits) else ""
        return error


def _troll_value(name: str, value: Param, limits: Limits) -> Node:
    from dicesql.languages.troll import parser as troll

    if isinstance(value, int):
        return Const(value)
    tree, functions = troll.parse(value, {}, set(), limits, f"the parameter '{name}'")
    if functions:
        raise DiceError(f"the parameter '{name}' may not declare a function")
    return tree


def _unused(name: str, known: list[str]) -> DiceError:
    hint = (
        nearest(name, set(known) - {name}) or "leave it out, or read it as @name in notation or as a variable in Troll"
    )
    return DiceError(f"this roll does not use the parameter '{shorten(name)}'", hint=hint)


def find(source: str | os.PathLike[str], language: str | None, limits: Limits) -> Source:
    if not isinstance(source, str | os.PathLike):
        raise DiceError(f"a source must be a text or a path, not {shorten(repr(source))}")
    if language is not None and language not in LANGUAGES:
        raise unknown("language", str(language), LANGUAGES)
    name = os.fspath(source)
    if isinstance(source, str) and name in catalogue.names():
        return Source(name, catalogue.show(name), "mechanic", name)
    ending = os.path.splitext(name)[1].lower()
    is_file = ending in (".toml", ".t", ".troll") and "\n" not in name
    if not (is_file or name == "-" or isinstance(source, os.PathLike)):
        check_size(name, limits)
        return Source(name, name, language)
    text = read_text(name, limits)
    check_size(text, limits)
    if is_file:
        return Source(name, text, "mechanic" if ending == ".toml" else "troll", name)
    if language is None and _SECTION.search(text):
        language = "mechanic"
    return Source(name, text, language, "standard input" if name == "-" else name)
