"""What an expression is worth while a program is read. No value holds a probability.

Inside a function that expands a die, a number may be *rolled*: a tree that reads the expanded parameters, and rolls
nothing more. A die is a tree that is rolled afresh wherever it is put.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from dicesql.core.node import Node
from dicesql.core.tree import Const

Number: TypeAlias = int | Node


class Maybe(NamedTuple):
    """An element that is there only on the rolls where `present` is 1."""

    present: Number
    value: Number


class Sorted(NamedTuple):
    """The elements of a rolled collection, in order. A pool that is kept like this can be counted face by face."""

    collection: Node
    length: Number
    descending: bool


Part: TypeAlias = Number | Maybe | Sorted


@dataclass(frozen=True)
class Seq:
    parts: tuple[Part, ...] = ()

    @cached_property
    def known(self) -> tuple[int, ...] | None:
        """The elements, unless something about them is rolled."""
        numbers = tuple(part for part in self.parts if isinstance(part, int))
        return numbers if len(numbers) == len(self.parts) else None


class Pool(NamedTuple):
    dice: int
    die: Number


@dataclass(frozen=True)
class Die:
    """`empty`, `lost` and `is_number` are tests, which may be rolled."""

    total: Number  # 0 where it is empty
    pool: Pool | Node | None = None  # None for one die; a node is a rolled number on which the pool depends
    empty: Number = 0  # it is d{}, which an expansion leaves out
    lost: Number = 0  # it has no outcomes, yet an expansion would give it a share
    is_number: Number = 0  # after a rolled `if`, it is no die at all but `number`
    number: Number = 0


Value: TypeAlias = Number | Seq | Die
EMPTY_DIE, LOST_DIE = Die(0, empty=1), Die(0, lost=1)


def node_of(number: Number) -> Node:
    return Const(number) if isinstance(number, int) else number


def rolls(number: Number) -> bool:
    return isinstance(number, Node) and number.random


def rolled_parts(value: Value | Part | Pool | None) -> list[Node]:
    """The trees in it that read an expanded parameter. With none, it is the same on all their rolls."""
    parts: Sequence[Value | Part | Pool | None] = ()
    match value:
        case Node():
            return [value] if value.free else []
        case Seq() if value.known is None:
            parts = value.parts
        case Die():
            parts = value.total, value.pool, value.empty, value.lost, value.is_number, value.number
        case Maybe() | Sorted() | Pool():
            parts = value
    return [node for part in parts for node in rolled_parts(part)]


def kind_of(value: Value) -> str:
    return "a die" if isinstance(value, Die) else "a sequence" if isinstance(value, Seq) else "a number"
