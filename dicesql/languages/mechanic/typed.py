"""A lowered SQL expression. The tree has no NULL, so each carries a second tree that says when it is one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from dicesql.core.errors import Span
from dicesql.core.limits import LARGEST
from dicesql.core.tree import ONE, ZERO, If, Node, checked

# RAW is any other SQL type, which only further SQL can use. OTHER is a Troll value that SQL cannot look into.
INT, FRAC, BOOL, TEXT, LIST, NULL, RAW, OTHER = "int", "frac", "bool", "text", "list", "null", "raw", "other"
NUMBERS = (INT, FRAC, BOOL, NULL)


@dataclass(frozen=True)
class Typed:
    """`node` is only evaluated where `null` is 0."""

    node: Node
    kind: str
    null: Node = ZERO
    raw: Node | None = None  # the SQL that gives the value or NULL, if it came from a function that we leave to DuckDB
    type: str = ""  # DuckDB's name for the type of `raw`
    pool: bool = False  # a Troll number, which is also a list of one

    @property
    def holds(self) -> Node:
        """True, and not NULL."""
        return both(negated(self.null), self.node)


def as_whole(value: Typed, message: str, span: Span) -> Typed:
    """A value that may be a fraction, for a use that needs a whole number: an error on the rolls where it is not."""
    return Typed(checked(value.node, -LARGEST, message, span), INT, value.null) if value.kind == FRAC else value


def negated(test: Node) -> Node:
    return ONE if test == ZERO else ZERO if test == ONE else If(test, ZERO, ONE)


def both(a: Node, b: Node) -> Node:
    return b if a == ONE else ZERO if ZERO in (a, b) else If(a, b, ZERO)


def either(tests: Iterable[Node]) -> Node:
    found: Node = ZERO
    for test in tests:
        found = test if found == ZERO else found if test == ZERO else If(found, ONE, test)
    return found


def choice(test: Node, then: Node, otherwise: Node) -> Node:
    return then if test == ONE or then is otherwise else otherwise if test == ZERO else If(test, then, otherwise)
