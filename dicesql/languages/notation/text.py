"""Tidy notation as people paste it, fill in parameters, and read it with a cursor that knows the original places."""

from __future__ import annotations

import re
from collections.abc import Mapping

from dicesql.core.errors import DiceError, Span, nearest, shorten
from dicesql.core.program import Param
from dicesql.core.tree import Var
from dicesql.languages.reading import whole_number

NUMBER, ROLLED = "\ue000", "\ue001"  # stand for a parameter that is a whole number, and for an earlier roll
_SPELLINGS = {"−": "-", "–": "-", "×": "*", "÷": "/", "≥": ">=", "≤": "<=", "[[": "(", "]]": ")"}
_COMMAND = re.compile(r"\s*(?:/r|/roll|/gmr|/gmroll|!r|!roll)\s", re.IGNORECASE)
_PIECE = re.compile(r"\[\[|\]\]|\[[^\[\]]*\]|#.*|@\{(\w+)\}|@([A-Za-z_]\w*)|.", re.DOTALL | re.ASCII)
_INTEGER = re.compile(f"[0-9]+|{NUMBER}")
_SPACES = re.compile(" *")


class Text:
    def __init__(self, source: str, params: Mapping[str, Param | Var], used: set[str], origin: str = "") -> None:
        self.source, self.origin = source, origin
        self.at = 0
        self.values: dict[int, int | Var] = {}
        self._params, self._used = params, used
        self._places: list[tuple[int, int]] = []
        self._characters: list[str] = []
        self._tidy(source, None)
        self.text = "".join(self._characters)
        self.closers = self._match_brackets()

    def _put(self, characters: str, place: tuple[int, int]) -> None:
        self._characters += characters
        self._places += [place] * len(characters)

    def _tidy(self, text: str, within: tuple[int, int] | None) -> None:
        position, may_be_command = 0, True
        while position < len(text):
            if may_be_command and (command := _COMMAND.match(text, position)):
                position = command.end()
            piece = _PIECE.match(text, position)
            if piece is None:
                break
            word, place, position = piece[0], within or piece.span(), piece.end()
            may_be_command = word == "[["
            if piece[1] or piece[2]:
                self._parameter(piece[1] or piece[2], place, within is not None)
            elif word in _SPELLINGS:
                self._put(_SPELLINGS[word], place)
            elif len(word) == 1 and word != "#":
                plain = word.lower() if word.isascii() else "?"
                self._put(" " if word.isspace() or word in "\u200b\ufeff" else plain, place)
            elif self._characters and self._characters[-1].isdigit() and text[position : position + 1].isdigit():
                self._put(" ", place)  # a label between two numbers must not join them

    def _parameter(self, name: str, place: tuple[int, int], nested: bool) -> None:
        span = Span(self.source, *place, self.origin)
        if nested:
            raise DiceError("the value of this parameter may not use another parameter", span)
        known = name if name in self._params else next((p for p in self._params if p.lower() == name.lower()), None)
        if known is None:
            prefix = max((p for p in self._params if name.lower().startswith(p.lower())), key=len, default="")
            hint = f"write @{{{prefix}}}{name[len(prefix) :]}" if prefix else nearest(name, self._params)
            raise DiceError(f"the parameter '{shorten(name)}' has no value", span, hint or f"add -p {shorten(name)}=3")
        self._used.add(known)
        value = self._params[known]
        if isinstance(value, int):
            self.values[len(self._characters)] = value
            return self._put(NUMBER, place)
        self._put("(", place)
        start = len(self._characters)
        if isinstance(value, Var):
            self.values[start] = value
            self._put(ROLLED, place)
        else:
            self._tidy(value, place)
        depth = 0
        for character in [*self._characters[start:], ")"]:
            if depth < 0 or (depth == 0 and character == ","):
                break
            depth += (character in "({") - (character in ")}")
        else:
            if depth == -1:
                return self._put(")", place)
        raise DiceError(f"the value '{shorten(str(value))}' of '{known}' is not one roll", span)

    def _match_brackets(self) -> dict[int, int]:
        closers, opened = {}, []
        for bracket in re.finditer(r"[()]", self.text):
            if bracket[0] == "(":
                opened.append(bracket.start())
            elif opened:
                closers[opened.pop()] = bracket.start()
        return closers

    def span(self, start: int, end: int | None = None) -> Span:
        end = self.at if end is None else end
        while end > start + 1 and self.text[end - 1 : end] == " ":
            end -= 1
        if start >= len(self._places):
            last = self._places[-1][1] if self._places else 0
            return Span(self.source, last, last + 1, self.origin)
        return Span(
            self.source,
            self._places[start][0],
            self._places[min(max(end - 1, start), len(self._places) - 1)][1],
            self.origin,
        )

    def shown(self, start: int, end: int | None = None) -> str:
        """A stretch of the tidy text, with parameters filled in."""
        end = self.at if end is None else end
        parts = [self.values.get(at, character) for at, character in enumerate(self.text[start:end], start)]
        return "".join(part.name if isinstance(part, Var) else str(part) for part in parts).strip()

    def error(self, message: str, start: int, end: int | None = None, hint: str = "") -> DiceError:
        span = self.span(start, end)
        value = self._params.get(span.quoted.strip("@{}")) if span.quoted.startswith("@") else None
        if isinstance(value, str):
            message += f" ({span.quoted} is '{shorten(value)}')"
        return DiceError(message, span, hint)

    def sees(self, pattern: re.Pattern[str], at: int | None = None) -> re.Match[str] | None:
        return pattern.match(self.text, self.at if at is None else at)

    def take(self, pattern: re.Pattern[str]) -> str:
        found = pattern.match(self.text, self.at)
        if found is None:
            return ""
        self.at = found.end()
        return found[0]

    def skip_spaces(self) -> bool:
        return bool(self.take(_SPACES))

    def accept(self, symbol: str) -> bool:
        """Take `symbol` if it comes next, spaces aside."""
        before = self.at
        self.skip_spaces()
        if self.text.startswith(symbol, self.at):
            self.at += len(symbol)
            return True
        self.at = before
        return False

    def integer(self, signed: bool = False) -> int | None:
        start = self.at
        negative = signed and self.text.startswith("-", start)
        found = self.sees(_INTEGER, start + negative)
        if found is None:
            return None
        self.at = found.end()
        value = self.values[found.start()] if found[0] == NUMBER else whole_number(found[0], self.span(start))
        assert isinstance(value, int)
        if value < 0 and not signed:
            raise self.error(f"this must be 0 or more, but it is {value}", start)
        return -value if negative else value
