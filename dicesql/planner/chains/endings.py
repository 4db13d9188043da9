"""The refusals of a chain that does not end, in the words of what the user wrote: a game, a recursion or a loop."""

from __future__ import annotations

from dicesql.core.errors import DiceError, LimitError
from dicesql.core.names import spelling
from dicesql.core.quoting import quote
from dicesql.core.texts import text_of
from dicesql.core.tree import Const
from dicesql.planner.chains.states import State, States
from dicesql.rewrite.steps import steering

ONLY_CALLS_ITSELF = "this recursion can never stop: it only calls itself, with ever new arguments"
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
