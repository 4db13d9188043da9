"""Calls are written out in place, down to AnyDice's depth limit. One that reads no roll is compiled only once."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from dicesql.core.errors import DiceError, Span, nearest, shorten
from dicesql.languages.anydice import expansion
from dicesql.languages.anydice import syntax as s
from dicesql.languages.anydice.branches import Exits, result_of
from dicesql.languages.anydice.builtins import BUILTINS, Builtin
from dicesql.languages.anydice.frames import Frame, Undecided
from dicesql.languages.anydice.recursion import Recursion
from dicesql.languages.anydice.scope import STEP, Cuts, Scope
from dicesql.languages.anydice.values import EMPTY_DIE, Value, rolled_parts

_CALL = 10 * STEP
RunBlock = Callable[[Frame, s.Block, Exits], bool]


class _Answer(NamedTuple):
    """What a call gave, and all that this depended on besides its arguments."""

    value: Value
    cuts: Cuts | None  # None if they are still in the scope
    borrowed: Mapping[str, Any]
    height: int
    room: int  # how many calls deep it was allowed to go

    def holds_for(self, caller: Frame, room: int) -> bool:
        same_cuts = room == self.room or self.height <= min(room, self.room)
        return same_cuts and all(caller.peek(name) == value for name, value in self.borrowed.items())


class Functions:
    def __init__(self, scope: Scope, run: RunBlock) -> None:
        self._scope, self._run = scope, run
        self._recursion = Recursion(scope)
        self._defined: dict[s.Signature, s.Definition | Builtin] = dict(BUILTINS)
        self._answers: dict[tuple[s.Signature, tuple[Value, ...]], list[_Answer]] = {}

    def define(self, definition: s.Definition) -> None:
        self._defined[definition.signature] = definition
        self.forget_answers()

    def forget_answers(self) -> None:
        self._answers.clear()

    def call(self, caller: Frame, call: s.Call, arguments: Sequence[Value]) -> Value:
        scope, function = self._scope, self._defined.get(call.signature)
        if function is None:
            raise _unknown_function(call, list(self._defined))
        if isinstance(function, Builtin):
            return expansion.call(scope, function.parameters, arguments, lambda own: function.body(scope, *own))
        values = tuple(expansion.converted(scope, *pair) for pair in zip(function.parameters, arguments, strict=True))
        scope.spend(_CALL)
        room = scope.function_depth - caller.depth
        earlier = self._answers.get((call.signature, values), ())
        answer = next((own for own in earlier if own.holds_for(caller, room)), None)
        answer = answer or self._answer(caller, function, values, room, call.span)
        caller.height = max(caller.height, answer.height + 1)
        for name in answer.borrowed:
            caller.read(name)
        if answer.cuts:
            answer.cuts.repeat()
        return answer.value

    def _answer(self, caller: Frame, function: s.Definition, values: tuple[Value, ...], room: int, at: Span) -> _Answer:
        scope = self._scope
        if room < 1:
            depth = scope.function_depth
            scope.cut_off(f'As in AnyDice, calls beyond the "maximum function depth" of {depth:,} were cut off.')
            return _Answer(EMPTY_DIE, None, {}, 1, room)
        if caller.depth >= scope.limits.recursion:
            raise scope.limits.exceeded("recursion", f"calls go more than {scope.limits.recursion:,} deep", at)
        recurs = function.signature in caller.running
        frame = Frame(caller, caller.depth + 1, caller.running | {function.signature})
        start, first_cut = scope.path, len(scope.cuts)
        is_mixed = any(map(expansion.expands, function.parameters, values))
        rolled = [node for own in values for node in rolled_parts(own)]
        with self._recursion.calling(function.signature, rolled[0]) if rolled and recurs else nullcontext():
            body = partial(self._body, frame, function, is_mixed, at)
            value = expansion.call(scope, function.parameters, values, body)
        if is_mixed:
            _check_nothing_is_carried(frame, at)
        answer = _Answer(value, None, frame.borrowed, frame.height, room)
        if not rolled and not any(isinstance(own, Undecided) or rolled_parts(own) for own in frame.borrowed.values()):
            answer = answer._replace(cuts=Cuts(scope, first_cut, start))
            self._answers.setdefault((function.signature, values), []).append(answer)
        return answer

    def _body(self, frame: Frame, function: s.Definition, is_mixed: bool, at: Span, values: list[Value]) -> Value:
        named = list(zip([parameter.name for parameter in function.parameters], values, strict=True))
        frame.variables = dict(reversed(named))  # of two with one name, the first counts
        result = result_of(self._scope, partial(self._run, frame, function.body), is_mixed)
        self._scope.span = at
        return result


def _check_nothing_is_carried(frame: Frame, span: Span) -> None:
    """AnyDice runs the body for one roll after another in one frame, so a roll can see what earlier ones assigned."""
    for name in sorted(frame.assigned & frame.borrowed.keys()):
        message = f"this function reads {shorten(name)} from outside and also assigns it, so in AnyDice its result"
        hint = f"pass {shorten(name)} in as a parameter, so that every roll starts from the same value"
        raise DiceError(f"{message} depends on the order in which the rolls are tried", span, hint)


def _with_slots_merged(signature: s.Signature) -> list[str]:
    return [word for word, _ in groupby(signature)]


def _unknown_function(call: s.Call, known: Sequence[s.Signature]) -> DiceError:
    message = f"there is no function [{shorten(' '.join(call.signature))}]"
    words = [word for word in call.signature if word != s.SLOT]
    if not words and len(call.arguments) == 1:
        return DiceError(message, call.span, "square brackets call a function; to group, use round ones")
    for own in known:
        if len(own) > len(call.signature) and _with_slots_merged(own) == _with_slots_merged(call.signature):
            hint = f"it is [{' '.join(own)}]; an argument that starts with d or - needs round brackets"
            return DiceError(message, call.span, hint)
    spellings = [f"[{' '.join(own)}]" for own in known]
    return DiceError(message, call.span, nearest(f"[{' '.join(call.signature)}]", spellings))
