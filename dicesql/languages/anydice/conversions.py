"""A value as the type that an operator needs."""

from __future__ import annotations

from dicesql.core.node import Node
from dicesql.languages.anydice import sequences
from dicesql.languages.anydice.scope import Scope, Unknown
from dicesql.languages.anydice.values import Die, Number, Pool, Seq, Value


def known(number: Number) -> int:
    if isinstance(number, Node):
        raise Unknown(number)
    return number


def decided(value: Value) -> Value:
    """For where it matters whether the value is a number or a die."""
    return value.number if isinstance(value, Die) and known(value.is_number) else value


def as_number(scope: Scope, value: Number | Seq) -> Number:
    return sequences.total(scope, value) if isinstance(value, Seq) else value


def as_die(scope: Scope, value: Value, single: bool = False) -> Die:
    """If it must be `single`, a pool becomes one die that shows its total."""
    if isinstance(value, Die):
        return Die(value.total, None if single else value.pool, value.empty, value.lost)
    return Die(as_number(scope, value))


def loosely_as_die(scope: Scope, value: Value) -> Die:
    """A die that remembers where it is really a number."""
    if isinstance(value, Die):
        return value
    number = as_number(scope, value)
    return Die(number, is_number=1, number=number)


def pool_of(die: Die) -> Pool:
    if known(die.empty):
        return Pool(0, 0)
    if isinstance(die.pool, Node):
        raise Unknown(die.pool)
    return die.pool or Pool(1, die.total)
