"""A source once it has been read: its tree, and what a reader is told about it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from dicesql.core.names import Name
from dicesql.core.node import Node
from dicesql.core.tree import Function
from dicesql.core.values import Value

Param: TypeAlias = int | str  # a whole number, or the text of a roll
RESULT = "result"


@dataclass(frozen=True)
class Program:
    source: str
    language: str
    tree: Node
    words: str
    params: Mapping[str, Param] = field(default_factory=dict)
    functions: Mapping[Name, Function] = field(default_factory=dict)
    results: tuple[str, ...] = (RESULT,)  # with several, the tree gives a record
    title: str = ""
    order: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # labels, from worst to best
    null_example: tuple[Node, tuple[str, ...]] | None = None  # the named rolls, given that a result is NULL
    rolls: Mapping[Name, Mapping[Value, str]] = field(default_factory=dict)  # by variable; how symbol faces read
    notes: tuple[str, ...] = ()  # how the source was read, where a user may have meant something else
