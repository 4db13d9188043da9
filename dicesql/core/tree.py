"""The one tree that notation, Troll and mechanic files are lowered onto. Data only."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from operator import is_
from typing import Any, ClassVar, NamedTuple, Self

from dicesql.core.errors import Span
from dicesql.core.values import Value


class Fold(NamedTuple):
    """An associative way to combine values.

    `op` is add, max, min, union, different, largest or least (the `size` best), stack (texts), or
    record (`parts`, field by field). A sum may be cut off at `cap`; in a record, its first sum.
    """

    op: str
    size: int = 0
    parts: tuple[Fold, ...] = ()
    cap: int | None = None


ADD, MAX, MIN, UNION = Fold("add"), Fold("max"), Fold("min"), Fold("union")
# Variables that `Keep.each` and `Scan.each` may read.
FACE, COPIES, BEFORE = "%face", "%copies", "%before"
_CHECKING_OPS = frozenset({"number", "collection", "at_least", "median", "component", "power"})
_DIVIDING_OPS = frozenset({"div", "floordiv", "mod"})
_NO_NAMES: frozenset[str] = frozenset()


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """Equal trees share a plan wherever they were typed, so the span takes no part in equality."""

    CHILDREN: ClassVar[tuple[str, ...]] = ()
    ROLLS: ClassVar[bool] = False
    LOOPS: ClassVar[bool] = False

    span: Span | None = field(default=None, kw_only=True)
    key: tuple[Any, ...] = field(init=False)
    digest: int = field(init=False)
    children: tuple[Node, ...] = field(init=False)
    free: frozenset[str] = field(init=False)  # variables read but not bound here
    random: bool = field(init=False)  # needs a table, not just a SQL expression
    fallible: bool = field(init=False)  # some roll of it might be an error
    looping: bool = field(init=False)  # holds a loop or a call, so it might have no upper end
    depth: int = field(init=False)

    def __post_init__(self) -> None:
        own, kind = self.__dict__, type(self)
        own["key"] = key = (kind, *map(own.__getitem__, kind.__match_args__))
        own["digest"] = hash(key)
        own["children"] = children = own.get("args") or tuple(map(own.__getitem__, kind.CHILDREN))
        free = frozenset(key[1:]) if kind is Var else _NO_NAMES
        random, fallible, looping, depth = kind.ROLLS, self._may_fail(), kind.LOOPS, 0
        for index, child in enumerate(children, 1):
            if child.free:
                free |= child.free.difference(self.binds) if index == len(children) else child.free
            random |= child.random
            fallible |= child.fallible
            looping |= child.looping
            if child.depth > depth:
                depth = child.depth
        own["free"], own["random"], own["fallible"] = free, random, fallible
        own["looping"], own["depth"] = looping, depth + 1

    def __hash__(self) -> int:
        return self.digest

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Node) and self.digest == other.digest and self.key == other.key)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.key[1:]))})"

    def _may_fail(self) -> bool:
        return False

    @property
    def binds(self) -> tuple[str, ...]:
        """The variables that this node binds in its last child."""
        return ()

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        names: tuple[str, ...] = self.__match_args__
        return type(self)(*map(changes.get, names, self.key[1:]), span=self.span)

    def with_children(self, children: list[Node]) -> Self:
        if all(map(is_, children, self.children)):
            return self
        if not self.CHILDREN:
            return self.but(args=tuple(children))
        return self.but(**dict(zip(self.CHILDREN, children, strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class Const(Node):
    value: Value


@dataclass(frozen=True, eq=False, repr=False)
class Var(Node):
    name: str


@dataclass(frozen=True, eq=False, repr=False)
class Fail(Node):
    """An error for the rolls that reach it, and nothing for those that do not."""

    message: str
    hint: str = ""
    too_large: bool = False

    def _may_fail(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Apply(Node):
    """An operation that rolls nothing itself. `operators.py` gives each `op` its meaning."""

    op: str
    args: tuple[Node, ...]

    def _may_fail(self) -> bool:
        if self.op in _DIVIDING_OPS:
            return not (isinstance(self.args[1], Const) and self.args[1].value != 0)
        return self.op in _CHECKING_OPS


@dataclass(frozen=True, eq=False, repr=False)
class Opaque(Node):
    """Vetted SQL that the tree has no node for: `pieces` with an argument, in its `shapes`, between each two."""

    pieces: tuple[str, ...]
    args: tuple[Node, ...]
    shapes: tuple[str, ...]
    shape: str

    def _may_fail(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Let(Node):
    """Roll `value` once and call it `name` in `body`."""

    CHILDREN = ("value", "body")
    name: str
    value: Node
    body: Node

    @property
    def binds(self) -> tuple[str, ...]:
        return (self.name,)


@dataclass(frozen=True, eq=False, repr=False)
class If(Node):
    """`then` where the number `test` is not 0. Only the chosen branch is evaluated."""

    CHILDREN = ("test", "then", "otherwise")
    test: Node
    then: Node
    otherwise: Node


@dataclass(frozen=True, eq=False, repr=False)
class Die(Node):
    """One of 1 to `sides`, which is at least 1."""

    CHILDREN = ("sides",)
    ROLLS = True
    sides: Node


@dataclass(frozen=True, eq=False, repr=False)
class Faces(Node):
    """A die given as its distinct values, each with its number of ways.

    As the die of a Keep or a Scan it may be a `deck`, from which nothing is drawn twice.
    """

    ROLLS = True
    faces: tuple[tuple[Value, int], ...]
    deck: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Many(Node):
    """`count` independent rolls of `body`, combined by `fold`."""

    CHILDREN = ("count", "body")
    ROLLS = True
    count: Node
    body: Node
    fold: Fold = UNION


@dataclass(frozen=True, eq=False, repr=False)
class Each(Node):
    """`body` afresh for each element `name` of `items`, combined by `fold`."""

    CHILDREN = ("items", "body")
    name: str
    items: Node
    body: Node
    fold: Fold = UNION

    @property
    def binds(self) -> tuple[str, ...]:
        return (self.name,)


@dataclass(frozen=True, eq=False, repr=False)
class Until(Node):
    """`round` gives a record (accepted, value): the value of the first accepted round."""

    CHILDREN = ("round",)
    ROLLS = True
    round: Node
    never: str = "this loop can never stop"

    def _may_fail(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Loop(Node):
    """`round` gives a record (last, value): all values up to the last round's, combined by `fold`.

    `made` counts the throws made before the loop, which a fixed depth must include.
    """

    CHILDREN = ("round",)
    ROLLS = LOOPS = True
    round: Node
    fold: Fold = UNION
    made: int = 0

    def _may_fail(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Call(Node):
    """A call of a declared function. Results of `cap` and above may be reported as `cap`."""

    ROLLS = LOOPS = True
    function: str
    args: tuple[Node, ...]
    cap: int | None = None

    def _may_fail(self) -> bool:
        return True


@dataclass(frozen=True, eq=False, repr=False)
class Pick(Node):
    """`count` of `items` without replacement, or all of them if there are fewer."""

    CHILDREN = ("items", "count")
    ROLLS = True
    items: Node
    count: Node


@dataclass(frozen=True, eq=False, repr=False)
class Keep(Node):
    """Sort `count` rolls of the number `die`; fold `each` over the FACEs at ranks `start` to `stop` - 1."""

    CHILDREN = ("count", "die", "start", "stop", "each")
    ROLLS = True
    count: Node
    die: Node
    start: Node
    stop: Node
    each: Node
    fold: Fold = UNION

    @property
    def binds(self) -> tuple[str, ...]:
        return (FACE,)


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Node):
    """Roll `count` of the number `die`; fold `each` over every FACE, from the highest down.

    `each` sees how many dice show the face (COPIES, maybe 0) and how many beat it (BEFORE).
    The `extra` faces are visited even if the die lacks them.
    """

    CHILDREN = ("count", "die", "each")
    ROLLS = True
    count: Node
    die: Node
    each: Node
    fold: Fold
    extra: tuple[int, ...] = ()

    @property
    def binds(self) -> tuple[str, ...]:
        return (FACE, COPIES, BEFORE)


class Function(NamedTuple):
    """`composition` names a one- and a two-argument function that build this one up, element by element."""

    params: tuple[str, ...]
    body: Node
    composition: tuple[str, str] | None = None


ZERO, ONE, EMPTY = Const(0), Const(1), Const(())


def apply(op: str, *args: Node, span: Span | None = None) -> Apply:
    return Apply(op, args, span=span)


def field_of(record: Node, index: int) -> Apply:
    return Apply("field", (record, Const(index)))


def checked(node: Node, least: int, message: str, span: Span | None) -> Apply:
    """`node`, which must be a whole number of at least `least`."""
    return Apply("at_least", (node, Const(least), Const(message)), span=span)


def walk(node: Node) -> Iterator[Node]:
    """Every distinct node of a tree, parents first."""
    seen, stack = set(), [node]
    while stack:
        node = stack.pop()
        if id(node) not in seen:
            seen.add(id(node))
            yield node
            stack.extend(reversed(node.children))


def map_children(node: Node, change: Callable[[Node], Node]) -> Node:
    return node.with_children([change(child) for child in node.children])
