"""The value of an expression."""

from __future__ import annotations

from collections.abc import Callable

from dicesql.core.errors import DiceError, Span, nearest, shorten
from dicesql.core.node import Node
from dicesql.core.values import check_length
from dicesql.languages.anydice import dice, operators, sequences
from dicesql.languages.anydice import syntax as s
from dicesql.languages.anydice.calls import Functions
from dicesql.languages.anydice.conversions import as_number, decided
from dicesql.languages.anydice.frames import Frame, Undecided
from dicesql.languages.anydice.scope import STEP, Scope, Unknown
from dicesql.languages.anydice.values import Die, Number, Seq, Value

ROLL_IT_FIRST = "to look at one roll of a die, pass it to a function's parameter that is marked :n"


class Evaluator:
    """`on_read` hears of each variable that is read."""

    def __init__(self, scope: Scope, functions: Functions, on_read: Callable[[Frame, str], None]) -> None:
        self._scope, self._functions, self._on_read = scope, functions, on_read

    def value(self, frame: Frame, expression: s.Expression) -> Value:
        scope = self._scope
        scope.spend(STEP)
        match expression:
            case s.Integer():
                return expression.value
            case s.Variable():
                return self.variable(frame, expression.name, expression.span)
            case s.Infix():
                left, right = self.value(frame, expression.left), self.value(frame, expression.right)
                scope.span = expression.span
                return operators.infix(scope, expression.sign, left, right)
            case s.Prefix():
                operand = self.value(frame, expression.operand)
                scope.span = expression.span
                return operators.prefix(scope, expression.sign, operand)
            case s.Listing():
                return sequences.joined(scope, [self._part(frame, part) for part in expression.parts])
            case s.Call():
                arguments = [self.value(frame, argument) for argument in expression.arguments]
                scope.span = expression.span
                return self._functions.call(frame, expression, arguments)

    def variable(self, frame: Frame, name: str, span: Span) -> Value:
        value = frame.read(name)
        if value is None:
            raise _unknown_variable(frame, name, span)
        if isinstance(value, Undecided):
            raise Unknown(value.test)
        self._on_read(frame, name)
        return self._scope.settled(value) if isinstance(value, Node) else value

    def _part(self, frame: Frame, part: s.Part) -> Seq:
        if part.last is None:
            items = self._spliced(decided(self.value(frame, part.first)), part.first.span)
        else:
            first, last = (self._number(frame, end, "the end of a range") for end in (part.first, part.last))
            items = sequences.counting(self._scope, first, last)
        if part.times is None:
            return items
        return sequences.repeated(self._scope, items, self._number(frame, part.times, "a number of repeats"))

    def _spliced(self, value: Value, span: Span) -> Seq:
        if not isinstance(value, Die):
            return value if isinstance(value, Seq) else Seq((value,))
        self._scope.span = span
        totals = dice.totals(self._scope, value)
        check_length(totals[-1] if isinstance(totals, range) else len(totals))
        return Seq(tuple(totals))

    def _number(self, frame: Frame, expression: s.Expression, role: str) -> Number:
        value = decided(self.value(frame, expression))
        if isinstance(value, Die):
            raise DiceError(f"{role} must be a number, not a die", expression.span, ROLL_IT_FIRST)
        self._scope.span = expression.span
        return as_number(self._scope, value)


def _unknown_variable(frame: Frame, name: str, span: Span) -> DiceError:
    following, preceding = span.text[span.end : span.end + 1], span.text[span.start - 1 : span.start]
    hint = nearest(name, [own for outer in frame.outward() for own in outer.variables], 0.75)
    if frame.caller and any(name in outer.assigned for outer in frame.outward()):
        hint = "only some rolls assign it, and here none sees what another assigned; set it at the top of the function"
    elif name == "F" and preceding == "d":
        hint = "a Fate die is d{-1..1}"
    elif name == "D" and following.isdigit():
        hint = "write a die with a small d"
    elif following.islower() and following != "d":
        hint = "the words of a function have only small letters"
    hint = hint or f"assign it first, as in {shorten(name)}: 3, or give it with -p {shorten(name)}=3"
    return DiceError(f"the variable {shorten(name)} has no value", span, hint)
