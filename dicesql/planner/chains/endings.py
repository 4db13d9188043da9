"""The refusals of a chain that does not end, in the words of what the user wrote: a game, a recursion or a loop."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from dicesql.core.building import whole_constant
from dicesql.core.errors import DiceError, LimitError
from dicesql.core.intervals import INF, NOTHING, meet, number
from dicesql.core.names import spelling
from dicesql.core.quoting import quote
from dicesql.core.texts import text_of
from dicesql.core.tree import Const
from dicesql.planner.chains.states import State, States
from dicesql.rewrite.steps import steering

ONLY_CALLS_ITSELF = "this recursion can never stop: it only calls itself, with ever new arguments"
_FAR = 2**60  # beyond any bound that a game would name
_SEARCHED = 200  # states among which to look for an early one to show


def _game_states(states: States) -> tuple[str, ...] | None:
    functions = states.chain.functions
    return states.context.rewriter.functions[functions[0][0]].states if functions else None


def never_ends(states: States, state: State) -> DiceError:
    chain, names = states.chain, _game_states(states)
    if names is not None:
        every = dict(enumerate(zip(names, state[1:], strict=False), 1))
        own = [every[index] for index in steering(chain) if index in every] or list(every.values())
        shown = " and ".join(f"{name} = {quote(x) if isinstance(x, str) else text_of(x)}" for name, x in own)
        hint = "make until hold there too, or let [next] lead out of it"
        return DiceError(f"this game can never end{f' once {shown}' if shown else ''}", chain.span, hint)
    if not chain.functions:
        return DiceError("this loop can never stop", chain.span)
    name, arity = chain.functions[int(str(state[0])) - 1]
    call = f"{spelling(name)}({', '.join(map(text_of, state[1 : 1 + arity]))})"
    return DiceError(f"this recursion can never stop once it calls {call}", chain.span)


def check_frontier(states: States) -> None:
    """A game may run off for ever without a cycle, as when a falling number skips the one value that ends it."""

    def is_lost(state: State) -> bool:
        onward = states.chain.but(args=(*map(Const, state), states.chain.step))
        return states.context.ranges.of(onward, {}).never

    if states.frontier and _game_states(states) is not None:
        for far in filter(is_lost, (min(states.frontier), max(states.frontier))):
            raise never_ends(states, next(filter(is_lost, states.numbered[:_SEARCHED]), far))


class Direction(NamedTuple):
    parameter: int
    sign: int


def open_directions(states: States) -> list[Direction]:
    """Those in which one of a game's numbers meets no end and no bound, however far it goes."""
    chain = states.chain

    def is_open(index: int, sign: int) -> bool:
        far = meet(states.ranges[chain.params[index]], number(_FAR, INF) if sign > 0 else number(-INF, -_FAR))
        step = states.context.ranges.of(chain.step, {**states.ranges, chain.params[index]: far})
        result, _, following = step.parts or [NOTHING] * 3
        onward = following.parts[index] if following.parts else NOTHING
        return result.never and onward.integer and min(sign * onward.lo, sign * onward.hi) > _FAR / 2

    if _game_states(states) is None:
        return []
    numbers = [index for index in steering(chain) if states.ranges[chain.params[index]].integer]
    return [Direction(index, sign) for index in numbers for sign in (1, -1) if is_open(index, sign)]


def check_drift(states: States, ways_out: Sequence[Direction], far: State, chance: float) -> None:
    names, start = _game_states(states) or (), states.numbered[0]
    for index, sign in ways_out:
        here, there = whole_constant(Const(start[index])), whole_constant(Const(far[index]))
        if sign * (there - here) > 0 and index <= len(names):
            name = names[index - 1]
            message = f"this game might never end: with a chance of {chance:.2g}, '{name}' drifts as far as {there}"
            hint = f"hold '{name}' within bounds, or add a last round to until, as in OR rounds >= 100"
            raise DiceError(message, states.chain.span, hint)


def only_goes_on(states: States) -> DiceError:
    """No state that has been met can end, and the parameters that steer have nowhere new to go."""
    is_game = _game_states(states) is not None
    return never_ends(states, states.numbered[0]) if is_game else _too_long(states, ONLY_CALLS_ITSELF)


def still_going(states: States, rounds: int | None) -> LimitError:
    """`rounds` is None where the states are too many, rather than too far."""
    explored = len(states.explored)
    if _game_states(states) is not None:
        how_far = f"{explored:,} different states" if rounds is None else f"{rounds:,} rounds"
        return _too_long(states, f"this game is still going after {how_far}")
    if rounds is None and not states.step_range.result.never:
        message = f"this recursion makes more than {explored:,} different calls"
        way_out = "make sure that it stops, or start it with smaller numbers"
        return states.context.limits.exceeded("recursion", message, states.chain.span, way_out)
    how_far = f"{explored:,} different calls" if rounds is None else f"{rounds:,} calls in a row"
    no_result = "" if states.can_end else ", and no call has given a result"
    return _too_long(states, f"this recursion is still going after {how_far}{no_result}")


def not_all_but_over(states: States, rounds: int) -> LimitError:
    if _game_states(states) is not None:
        return _too_long(states, f"this game is not all but over after {rounds:,} rounds")
    return _too_long(states, f"this recursion is not all but over after {rounds:,} calls in a row")


def _too_long(states: States, message: str) -> LimitError:
    return states.context.limits.exceeded(
        "recursion", message, states.chain.span, "make sure that it stops, or set --depth"
    )
