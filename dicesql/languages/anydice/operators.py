"""What each operator makes of numbers, sequences and dice."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

from dicesql.core.errors import DiceError
from dicesql.core.node import Node
from dicesql.core.operators import COMPARISONS, MIRRORED, Op
from dicesql.languages.anydice import arithmetic as a
from dicesql.languages.anydice import dice, expansion, sequences
from dicesql.languages.anydice.conversions import as_number, decided, known, loosely_as_die, pool_of
from dicesql.languages.anydice.scope import Scope
from dicesql.languages.anydice.syntax import Kind, Parameter
from dicesql.languages.anydice.values import EMPTY_DIE, Die, Number, Pool, Seq, Value

_Operation = Callable[[Scope, Number, Number], Number]
_COMPARISONS = {op.value: op for op in COMPARISONS}
_SKIP_THE_EMPTY_DIE = ("+", "-", "|")


def _comparison(op: Op) -> _Operation:
    return lambda scope, left, right: a.compare(scope, op, left, right)


def _rolled_once(operation: _Operation) -> _Operation:
    return lambda scope, left, right: expansion.of_totals(scope, operation, left, right)


def _power(scope: Scope, base: Number, exponent: Number) -> Number:
    undefined = a.both(scope, a.compare(scope, Op.EQ, base, 0), a.compare(scope, Op.LT, exponent, 0))
    _forbid(scope, undefined, "0 cannot be raised to a negative power")
    return a.power(scope, base, exponent)


def _forbid(scope: Scope, test: Number, message: str) -> None:
    """An error, if the test holds on a roll that gets here."""
    start = scope.path
    with scope.aside():
        if isinstance(test, Node):
            scope.assume(test)
        if test != 0 and scope.is_reached(scope.path, start):
            raise DiceError(message, scope.span)


_OPERATIONS: Mapping[str, _Operation] = {
    "+": a.add,
    "-": a.subtract,
    "*": a.multiply,
    "/": _rolled_once(a.divide),
    "^": _rolled_once(_power),
    "&": lambda scope, left, right: a.both(scope, a.truth(scope, left), a.truth(scope, right)),
    "|": lambda scope, left, right: a.either(scope, a.truth(scope, left), a.truth(scope, right)),
    **{sign: _comparison(op) for sign, op in _COMPARISONS.items()},
}


def infix(scope: Scope, sign: str, left: Value, right: Value) -> Value:
    if sign == "d":
        return dice.several_dice(scope, left, right)
    if sign == "@":
        return _at(scope, decided(left), decided(right))
    if sign == "^" or (sign in _COMPARISONS and (isinstance(left, Seq) or isinstance(right, Seq))):
        left, right = decided(left), decided(right)
    if isinstance(left, Die) or isinstance(right, Die):
        return _on_dice(scope, sign, loosely_as_die(scope, left), loosely_as_die(scope, right))
    if sign in _COMPARISONS:
        return _compared(scope, _COMPARISONS[sign], left, right)
    left, right = as_number(scope, left), as_number(scope, right)
    if sign == "^":
        _forbid(scope, a.compare(scope, Op.LT, right, 0), "a number cannot be raised to a negative power")
    return _OPERATIONS[sign](scope, left, right)


def _compared(scope: Scope, op: Op, left: Number | Seq, right: Number | Seq) -> Number:
    if isinstance(left, Seq):
        if isinstance(right, Seq):
            return sequences.compare(scope, op, left, right)
        return sequences.count(scope, op, left, right)
    if isinstance(right, Seq):
        return sequences.count(scope, MIRRORED[op], right, left)
    return a.compare(scope, op, left, right)


def _on_dice(scope: Scope, sign: str, left: Die, right: Die) -> Value:
    skips = sign in _SKIP_THE_EMPTY_DIE
    empty = (a.both if skips else a.either)(scope, left.empty, right.empty)
    if empty == 1:
        return EMPTY_DIE
    plain = [a.either(scope, own.is_number, own.empty) if skips else own.is_number for own in (left, right)]
    is_number = a.both(scope, a.both(scope, *plain), a.fails(scope, empty))
    number: Number = 0
    if is_number != 0:
        number = _OPERATIONS[sign](scope, *[a.choose(scope, own.empty, 0, own.number) for own in (left, right)])
    if is_number == 1:
        return number
    total = _OPERATIONS[sign](scope, left.total, right.total)
    pool = _pool_left(left, _negated(scope, right) if sign == "-" else right) if sign in ("+", "-") else None
    lost = a.either(scope, left.lost, right.lost)
    return Die(total if skips else a.choose(scope, empty, 0, total), pool, empty, lost, is_number, number)


def _pool_left(left: Die, right: Die) -> Pool | Node | None:
    """A sum is one die, unless the empty die was added to a pool."""
    for own, other in ((left, right), (right, left)):
        if own.pool and other.empty != 0:
            return other.empty if isinstance(other.empty, Node) else own.pool
    return None


def _at(scope: Scope, places: Value, items: Value) -> Value:
    if isinstance(places, Die):
        hint = "to look at a rolled position, pass the die to a function's parameter that is marked :n"
        raise DiceError("the left of @ must be a number or a sequence, not a die", scope.span, hint)
    wanted = places if isinstance(places, Seq) else Seq((places,))
    if isinstance(items, Die):
        if known(items.empty):
            return EMPTY_DIE
        if known(items.lost) and not known(sequences.count(scope, Op.EQ, wanted, 1)):  # its one die is never read
            return Die(0)
        return expansion.call(
            scope, [Parameter("roll", Kind.SEQUENCE)], [items], lambda own: _at(scope, wanted, own[0])
        )
    if not isinstance(items, Seq):
        digits = sequences.digits(scope, items)
        items = digits if scope.highest_first else sequences.backwards(digits)
    return sequences.at(scope, items, wanted)


def prefix(scope: Scope, sign: str, value: Value) -> Value:
    match sign:
        case "d":
            return dice.one_die(scope, value)
        case "#":
            return _size(scope, decided(value))
        case "-":
            return _negated(scope, value) if isinstance(value, Die) else a.negate(scope, as_number(scope, value))
        case "!":
            return infix(scope, "=", value if isinstance(value, Die) else as_number(scope, value), 0)
    return value


def _size(scope: Scope, value: Value) -> Number:
    if isinstance(value, Die):
        return pool_of(value).dice
    return sequences.length(scope, value if isinstance(value, Seq) else sequences.digits(scope, value))


def _negated(scope: Scope, die: Die) -> Die:
    pool = die.pool._replace(die=a.negate(scope, die.pool.die)) if isinstance(die.pool, Pool) else die.pool
    return replace(die, total=a.negate(scope, die.total), pool=pool, number=a.negate(scope, die.number))
