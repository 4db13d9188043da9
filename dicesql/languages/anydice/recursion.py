"""Recursion on rolled arguments, where no call is the same as another and the tests do not settle themselves."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from dicesql.core.errors import DiceError
from dicesql.core.node import Node
from dicesql.languages.anydice.expansion import inputs_of
from dicesql.languages.anydice.scope import Path, Scope, Unknown
from dicesql.languages.anydice.syntax import Signature

_FIRST_CHECK = 6  # calls deep; then at each doubling
_SPARE_CALLS = 16  # beyond twice the depth, before a recursion counts as branching


class Recursion:
    """One line of calls is written out, as far as some roll takes it.

    Calls that branch would double with each level. Their arguments are taken one value at a time instead, so that
    calls which meet again are compiled once.
    """

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._line: list[tuple[Signature, Node]] = []  # the calls under way, each with a rolled part of its arguments
        self._calls = self._deepest = 0  # since the first of them
        self._branching: set[Signature] = set()

    @contextmanager
    def calling(self, function: Signature, rolled: Node) -> Iterator[None]:
        """For a function that is running already, with a rolled part of its arguments."""
        if not self._line:
            self._calls = self._deepest = 0
        self._line.append((function, next(inputs_of(self._scope, rolled))))
        try:
            self._check(function)
            yield
        finally:
            self._line.pop()

    def _check(self, function: Signature) -> None:
        depth = len(self._line)
        self._calls, self._deepest = self._calls + 1, max(self._deepest, depth)
        if function in self._branching:
            raise Unknown(self._line[-1][1])
        if self._calls > 2 * self._deepest + _SPARE_CALLS:
            self._branching.update(own for own, _ in self._line)
            raise Unknown(self._line[0][1])
        is_due = depth % _FIRST_CHECK == 0 and (depth // _FIRST_CHECK).bit_count() == 1
        if is_due and not self._scope.is_reached(self._scope.path, Path()):
            raise DiceError("no roll gets this far")  # which, like any error that no roll reaches, only ends the path
