"""Take the independent rolls of a round one after the other, with a state in between.

`duel(a - blow, b - claws)` has a move for each pair of rolls. As `duel(a - blow, b)` followed by `(a, b - claws)` it
has twice the states, but only the sum of the two rolls' moves, since the ways to each state in between merge.
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import reduce
from typing import Any, TypeAlias

from dicesql.core import tree as t
from dicesql.core.binding import substitute
from dicesql.core.building import switch
from dicesql.core.folds import ADD, identity
from dicesql.core.intervals import INF, Env, number, times
from dicesql.core.names import NO_NAMES, Name, Names, Symbol, fresh, in_order
from dicesql.core.node import Node
from dicesql.core.ranges import Ranges
from dicesql.core.tree import ZERO, Const, If, Let, Var
from dicesql.rewrite.staging import split

_WORTHWHILE = 30  # moves from a state; with fewer, the moves that are saved do not pay for the new states
_FLAGS = 2  # yes-or-no facts that a phase may hand to the next, such as whether the foe still stands
_PHASE = Symbol("phase")
Origins: TypeAlias = Mapping[Name, Names]  # for each variable in scope, the parameters that it was worked out from


def in_phases(chain: t.Chain, ranges: Ranges) -> t.Chain | None:
    """The same chain with more parameters: the phase, and some flags. None if no round can be cut in two."""
    if _moves_at_most(chain.step, ranges) < _WORTHWHILE:
        return None
    # Each flag makes the states wider, so take the fewest that give the most phases.
    cutter = max((_Cutter(chain, ranges, flags) for flags in range(_FLAGS + 1)), key=lambda own: len(own.steps))
    if not cutter.later:
        return None
    step = switch(_PHASE, cutter.steps, 0)
    return chain.but(params=(*chain.params, *cutter.extra), args=(*chain.start, *[ZERO for _ in cutter.extra], step))


def _moves_at_most(node: Node, ranges: Ranges) -> Any:
    """The product of the outcomes of the rolls that read no variable."""
    if not node.random:
        return 1
    if not node.free and not isinstance(node, t.Go | t.Stop):
        return ranges.of(node, {}).cardinality()
    return reduce(times, [_moves_at_most(child, ranges) for child in node.children], 1)


class _Cutter:
    def __init__(self, chain: t.Chain, ranges: Ranges, flags: int) -> None:
        self._chain, self._ranges = chain, ranges
        self._flags: list[Name] = [Symbol(f"flag{index}") for index in range(flags)]
        self.extra: list[Name] = [_PHASE, *self._flags]
        self.later: list[Node] = []  # the steps of phase 1 and on
        self.origins: Origins = {name: frozenset([name]) for name in chain.params} | dict.fromkeys(
            self._flags, NO_NAMES
        )
        unknown = dict.fromkeys(chain.free, number(-INF, INF))
        self.env = {**ranges.inside(chain, unknown), **dict.fromkeys(self._flags, number(0, 1))}
        self.steps = [self.cut(chain.step, self.origins, self.env, rolled=False)]
        for later in self.later:  # grows as those are cut in turn
            self.steps.append(self.cut(later, self.origins, self.env, rolled=False))

    def cut(self, step: Node, origins: Origins, env: Env, rolled: bool) -> Node:
        """`rolled` says that this phase has made a roll already, so that the next one may begin a new phase."""
        if rolled and _rolls_first(step) and (handed := self._handed_over(step, origins, env)):
            return handed
        match step:
            case If(test, then, otherwise):
                rolled |= test.random
                return step.but(
                    then=self.cut(then, origins, env, rolled), otherwise=self.cut(otherwise, origins, env, rolled)
                )
            case Let(name, value, body):
                inner = {**origins, name: _origins_of(value, origins)}
                return step.but(body=self.cut(body, inner, self._ranges.inside(step, env), rolled or value.random))
            case t.Go(args):
                random = [index for index, arg in enumerate(args) if arg.random]
                if len(random) > 1:
                    first = fresh(Symbol("first"), origins)
                    return self.cut(
                        Let(first, args[random[0]], step.with_child(random[0], Var(first))), origins, env, rolled
                    )
                return t.Go((*args, *[ZERO for _ in self.extra]))
        return step

    def _handed_over(self, step: Node, origins: Origins, env: Env) -> Node | None:
        """A move to a new phase that takes `step`, if all that it reads fits in the parameters and the flags.

        A number goes in the parameter that it came from, so one that only falls still does.
        """
        parts, rest = split(step, frozenset(origins), origins, "handed")
        slots: dict[Name, Node] = {}
        places: dict[Name, Node] = {}
        for name in in_order(rest.free):
            value = parts.get(name, Var(name))
            slot = self._slot_for(value, origins, env, slots)
            if slot is None:
                return None
            slots[slot], places[name] = value, Var(slot)
        self.later.append(substitute(rest, places))
        state = [slots.get(name, Var(name)) for name in self._chain.params]
        nothing = Const(identity(self._chain.fold or ADD))
        return t.Go((nothing, *state, Const(len(self.later)), *[slots.get(flag, ZERO) for flag in self._flags]))

    def _slot_for(self, value: Node, origins: Origins, env: Env, used: Container[Name]) -> Name | None:
        known, sources = self._ranges.of(value, env), _origins_of(value, origins)
        if isinstance(value, Var) and value.name in self.origins:
            choices = [value.name]
        elif known.integer and known.lo >= 0 and known.hi <= 1:
            choices = list(self._flags)
        else:
            choices = [name for name in sources if len(sources) == 1 and known.integer and env[name].integer]
        return next((name for name in choices if name not in used), None)


def _rolls_first(step: Node) -> bool:
    """Whether the next thing that happens is a roll."""
    if isinstance(step, If | Let):
        return step.children[0].random
    return isinstance(step, t.Go) and step.random


def _origins_of(node: Node, origins: Origins) -> Names:
    return NO_NAMES.union(*[origins[name] for name in node.free])
