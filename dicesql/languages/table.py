"""The languages that dicesql reads. A new one is a front end, and an entry here."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from dicesql.core.program import Program
from dicesql.languages.mechanic import entry as mechanic
from dicesql.languages.notation import entry as notation
from dicesql.languages.reading import Input, Parameter
from dicesql.languages.troll import entry as troll


@dataclass(frozen=True)
class Language:
    name: str  # for --lang, and in JSON
    title: str  # in a heading
    read: Callable[[Input], Program]  # the program lists the parameters that it used
    parameters: Callable[[str, str], list[Parameter]]  # of a text, given its origin for an error
    endings: tuple[str, ...] = ()  # of its files
    recognises: Callable[[str], bool] = lambda text: False  # whether a text that is not notation is meant for it
    is_expression: bool = True  # if not, it has named results, and applies --given and --only itself


NOTATION = Language("notation", "notation", partial(notation.read, "notation"), notation.parameters)
MECHANIC = Language(
    "mechanic", "mechanic", mechanic.read, mechanic.parameters, (".toml",), mechanic.recognises, is_expression=False
)
TROLL = Language("troll", "Troll", troll.read, troll.parameters, (".t", ".troll"), troll.recognises)
TABLE = (
    MECHANIC,
    NOTATION,
    Language("roll20", "Roll20 notation", partial(notation.read, "roll20"), notation.parameters),
    Language("foundry", "Foundry notation", partial(notation.read, "foundry"), notation.parameters),
    TROLL,
)
BY_NAME = {language.name: language for language in TABLE}
BY_ENDING = {ending: language for language in TABLE for ending in language.endings}
