"""The names of variables and functions: a user's own text, or a symbol that no user can type."""

from __future__ import annotations

from collections.abc import Container, Iterable
from typing import NamedTuple, TypeAlias


class Symbol(NamedTuple):
    """A name made by dicesql. `renames` is set if it stands for the user's name `stem`."""

    stem: str
    serial: int = 0
    renames: bool = False


Name: TypeAlias = str | Symbol
Names: TypeAlias = frozenset[Name]
NO_NAMES: Names = frozenset()


def spelling(name: Name) -> str:
    """How to show a name to a reader. Different names may be spelt alike."""
    return name if isinstance(name, str) else name.stem


def is_users(name: Name) -> bool:
    return isinstance(name, str) or name.renames


def in_order(names: Iterable[Name]) -> list[Name]:
    """The same order on every run, which a set of names does not have."""
    return sorted(names, key=lambda name: Symbol(name, -1) if isinstance(name, str) else name)


def fresh(name: Name, *taken: Container[Name]) -> Name:
    """`name`, or a variant of it that is not taken."""
    variant, serial = name, 0
    while any(variant in names for names in taken):
        serial += 1
        variant = Symbol(spelling(name), serial, is_users(name))
    return variant
