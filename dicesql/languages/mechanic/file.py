"""The TOML of a mechanic file, checked key by key."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Any

from dicesql.core.errors import DiceError, Span, shorten, unknown
from dicesql.core.program import Param
from dicesql.languages.files import SMART_QUOTE_HINT, SMART_QUOTES
from dicesql.languages.reading import as_param

FORMAT = 1  # a file may say `format = 1`; one from a later version is refused instead of misread
CLAIM_KEYS = ("ways", "probability", "at_least", "mean", "where", "about", "params", "only")
_KEYS = ("title", "about", "format", "given", "params", "dice", "rolls", "let", "results", "order", "claims")
_NAME = re.compile(r"[^\W\d]\w*")
Face = dict[str, Fraction]
PLAIN_FACE = ""  # the symbol of a die whose faces are just numbers


@dataclass(frozen=True)
class Mechanic:
    origin: str
    text: str
    title: str
    about: str
    params: dict[str, Param]
    dice: dict[str, list[Face]]
    rolls: dict[str, dict[str, Any]]  # each has one of the keys notation, troll and die
    lets: dict[str, str]
    results: dict[str, str]
    given: str | None
    order: dict[str, tuple[str, ...]]
    claims: list[dict[str, Any]]


@lru_cache(maxsize=128)
def read_mechanic(text: str, origin: str) -> Mechanic:
    try:
        data = tomllib.loads(text, parse_float=Decimal)
    except ValueError as error:
        raise _syntax_error(str(error), text, origin) from None
    return _Checker(text, origin).mechanic(data)


def _syntax_error(message: str, text: str, origin: str) -> DiceError:
    place, start = re.search(r"\(at line (\d+), column (\d+)\)", message), len(text.rstrip())
    if place:
        start = sum(len(line) + 1 for line in text.split("\n")[: int(place[1]) - 1]) + int(place[2]) - 1
    span, line = Span(text, start, start + 1, origin), text[text.rfind("\n", 0, start) + 1 :].split("\n")[0]
    if any(quote in line for quote in SMART_QUOTES):
        return DiceError("this line has smart quotes", span, SMART_QUOTE_HINT)
    if "\xa0" in line:
        return DiceError("this line has a non-breaking space", span, "retype it as an ordinary space")
    hint = 'a roll or an expression goes in quotes, as in x = "2d6"' if re.search(r"=\s*[^\s\"'\[{]", line) else ""
    if line.startswith("```"):
        hint = "remove the ``` lines around it"
    if "\\" in line:
        hint = "inside \"double quotes\" a backslash is an escape: use 'single' or '''triple''' quotes"
    return DiceError(f"this is not valid TOML: {message.split(' (at ')[0].lower()}", span, hint)


class _Checker:
    def __init__(self, text: str, origin: str) -> None:
        self.text, self.origin = text, origin

    def place(self, key: str) -> Span | None:
        found = re.search(rf"(?m)(?:^|[\[.{{,])[ \t\"']*({re.escape(key)})[\"']?\s*[=\].]", self.text)
        return Span(self.text, *found.span(1), self.origin) if found else None

    def error(self, key: str, message: str, hint: str = "") -> DiceError:
        span = self.place(key)
        return DiceError(message if span else f"{self.origin}: {message}", span, hint)

    def table(self, value: Any, key: str, allowed: Iterable[str] | None = None) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise self.error(key, f"'{key}' must be a table of keys and values")
        for name in value:
            if allowed is not None and name not in allowed:
                raise unknown("key", name, allowed, self.place(name))
        return value

    def named(self, data: dict[str, Any], section: str) -> dict[str, Any]:
        table = self.table(data.get(section, {}), section)
        for name in table:
            if not _NAME.fullmatch(name):
                raise self.error(
                    name, f"'{shorten(name)}' is not a name", "use letters, digits and _, starting with a letter"
                )
        return table

    def string(self, value: Any, key: str, numbers: bool = True) -> str:
        if numbers and isinstance(value, int | Decimal):
            return str(as_param(key, value))
        if not isinstance(value, str):
            raise self.error(key, f"'{key}' must be a text in quotes")
        return value

    def distinct(self, *sections: dict[str, Any]) -> None:
        seen: set[str] = set()
        for name in (name for section in sections for name in section):
            if name.lower() in seen:
                raise self.error(name, f"the name '{name}' is used twice", "SQL ignores case; choose another name")
            seen.add(name.lower())

    def mechanic(self, data: dict[str, Any]) -> Mechanic:
        if data.get("format", FORMAT) != FORMAT:
            raise self.error("format", f"this file is not in format {FORMAT}", "a newer dicesql may read it")
        self.table(data, "the file", _KEYS)
        params, dice, rolls, lets, results = (
            self.named(data, s) for s in ("params", "dice", "rolls", "let", "results")
        )
        for section, table in (("rolls", rolls), ("results", results)):
            if not table:
                raise self.error(
                    section, f"a mechanic needs a [{section}] section", "see one with: dicesql show advantage"
                )
            if "given" in table:
                raise self.error("given", f"'given' is inside [{section}]", "move it above the first [section]")
        self.distinct(params)
        self.distinct(results)
        self.distinct(rolls, lets)
        return Mechanic(
            self.origin,
            self.text,
            self.string(data.get("title", ""), "title", False),
            " ".join(self.string(data.get("about", ""), "about", False).split()),
            {name: self.default(name, value) for name, value in params.items()},
            {name: self.faces(name, die) for name, die in dice.items()},
            {name: self.roll(name, roll, dice) for name, roll in rolls.items()},
            {name: self.string(sql, name) for name, sql in lets.items()},
            {name: self.string(sql, name) for name, sql in results.items()},
            self.string(data["given"], "given") if "given" in data else None,
            {
                name: self.labels(name, labels)
                for name, labels in self.table(data.get("order", {}), "order", results).items()
            },
            self.claims(data.get("claims", [])),
        )

    def default(self, name: str, value: Any) -> Param:
        if not isinstance(value, int | Decimal | str):
            raise self.error(
                name, f"the parameter '{name}' needs one number or roll", f"to sweep it, use -p {name}=1,2,3"
            )
        return as_param(name, value)

    def faces(self, name: str, die: Any) -> list[Face]:
        faces = self.table(die, name, ("faces",)).get("faces")
        example = "as in faces = [{}, { hits = 1 }, { hits = 2 }]"
        if not isinstance(faces, list) or not faces:
            raise self.error(name, f"the die '{name}' needs a list of faces", example)
        if not any(isinstance(face, dict) for face in faces):
            faces = [{PLAIN_FACE: face} for face in faces]
        for face in faces:
            for symbol, amount in face.items() if isinstance(face, dict) else [(name, None)]:
                if (
                    not isinstance(amount, int | Decimal)
                    or not Decimal(amount).is_finite()
                    or abs(Decimal(amount).adjusted()) > 38
                ):
                    raise self.error(
                        symbol or name, f"each face of '{name}' must give a number for each symbol", example
                    )
        self.distinct({symbol: None for face in faces for symbol in face})
        return [{symbol: Fraction(amount) for symbol, amount in face.items()} for face in faces]

    def roll(self, name: str, roll: Any, dice: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(roll, dict):
            return {"notation": self.string(roll, name)}
        self.table(roll, name, ("troll", "die", "count"))
        if roll.keys() not in ({"troll"}, {"die"}, {"die", "count"}):
            raise self.error(name, f"the roll '{name}' needs either troll, or die and count")
        checked = {key: self.string(value, key, key == "count") for key, value in roll.items()}
        if "die" in checked and checked["die"] not in dice:
            raise unknown("die", checked["die"], dice, self.place(name))
        return checked

    def labels(self, name: str, labels: Any) -> tuple[str, ...]:
        if (
            not isinstance(labels, list)
            or not all(isinstance(x, str) for x in labels)
            or len(set(labels)) < len(labels)
        ):
            raise self.error(
                "order", f"the order of '{name}' must list each label once", f'as in {name} = ["miss", "hit"]'
            )
        return tuple(labels)

    def claims(self, claims: Any) -> list[dict[str, Any]]:
        if not isinstance(claims, list):
            raise self.error("claims", "each claim needs its own [[claims]] heading, with double brackets")
        for claim in claims:
            for key, value in self.table(claim, "claims", CLAIM_KEYS).items():
                claim[key] = self.table(value, key) if key == "params" else self.string(value, key)
        return claims
