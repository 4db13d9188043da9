"""All that is filled in on the page. Each field has the name that it has in the address."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from dicesql.core.errors import DiceError, unknown
from dicesql.core.limits import Limits
from dicesql.display.figures import Figure
from dicesql.display.sheets import Style
from dicesql.display.targets import typed_figures
from dicesql.languages.files import Upload, text_in
from dicesql.solve.request import Options

_PARAMETER = "p."
_FIGURES = ("mean", "at_least", "at_most", "exactly", "chance", "chance_of")


@dataclass(frozen=True)
class Form:
    sources: tuple[str, ...]
    params: dict[str, str]
    fields: dict[str, str]  # the others

    @classmethod
    def from_json(cls, pairs: Any) -> Form:
        """From a list of names and values. Only `source` may come more than once."""
        if not isinstance(pairs, list) or not all(map(_is_pair_of_texts, pairs)):
            raise DiceError("this request is not a list of names and values in plain text")
        params = {name.removeprefix(_PARAMETER): value for name, value in pairs if name.startswith(_PARAMETER)}
        return cls(tuple(value for name, value in pairs if name == "source"), params, dict(pairs))

    def text(self, name: str) -> str | None:
        """None for a field that is blank."""
        return self.fields.get(name, "").strip() or None

    def options(self, limits: Limits) -> Options:
        return {"lang": self.text("lang"), "only": self.text("only"), "given": self.text("given"), "limits": limits}

    def style(self, format: str = "table") -> Style:
        return Style(format, fractions=self.text("fractions") == "1", every_row=self.text("all") == "1", bars=False)

    def figures(self, limits: Limits) -> list[Figure]:
        """None are asked for until the target is filled in."""
        kind, target = self.text("figure"), self.text("target")
        if kind and kind not in _FIGURES:
            raise unknown("figure", kind, _FIGURES)
        if kind == "mean":
            return [Figure(kind)]
        return typed_figures(kind, target, limits) if kind and target else []

    @property
    def upload(self) -> Upload | None:
        name = self.text("csv_name") or "the CSV file"
        return Upload(name, text_in(self.fields["csv"].encode(), name)) if self.text("csv") else None


def _is_pair_of_texts(pair: Any) -> bool:
    return isinstance(pair, list) and len(pair) == 2 and all(map(_is_plain_text, pair))


def _is_plain_text(text: Any) -> bool:
    return isinstance(text, str) and not any(own == "\0" or "\ud800" <= own <= "\udfff" for own in set(text))
