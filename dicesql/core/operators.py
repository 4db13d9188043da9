"""The table of operators, and what each means on one set of known values: to fold constants and to roll."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from fractions import Fraction
from functools import partial
from typing import Any

from dicesql.core.errors import DiceError, Span
from dicesql.core.limits import too_large
from dicesql.core.texts import above, beside, text_of
from dicesql.core.values import LONGEST, Number, Record, Value, check_length, collection, elements, exact


class Op(Enum):
    """An operation that rolls nothing. Each has a meaning here, a range in `intervals.py` and SQL in the engine."""

    __hash__ = object.__hash__  # Enum's own is Python code, and trees are hashed all the time

    # Checks, which give their first argument or an error
    NUMBER = "number"
    COLLECTION = "collection"
    AT_LEAST = "at_least"  # (x, least, message)
    # Arithmetic
    ADD = "add"
    MUL = "mul"
    NEG = "neg"
    DIV = "div"  # exact
    FLOORDIV = "floordiv"
    MOD = "mod"
    QUOTIENT = "quotient"  # FLOORDIV and MOD, of whole numbers that are known not to be negative
    REMAINDER = "remainder"
    POWER = "power"
    ABS = "abs"
    SGN = "sgn"
    FLOOR = "floor"
    # Comparisons, which give 1 or 0
    LT = "<"
    LE = "<="
    GT = ">"
    GE = ">="
    EQ = "="
    NE = "!="
    SAME = "same"  # of values of any shape
    # Making and measuring collections
    UNION = "union"
    CONCAT = "concat"  # UNION of two, where no element of the first is above one of the second
    RANGE = "range"
    COPIES = "copies"  # (how many, of what)
    MAX = "max"
    MIN = "min"
    SUM = "sum"
    COUNT = "count"
    MEDIAN = "median"
    ITEM = "item"  # (collection, place from 1)
    # Parts of a collection, which is the last argument but for MINUS
    LARGEST = "largest"
    LEAST = "least"
    DROP_LARGEST = "drop_largest"
    DROP_LEAST = "drop_least"
    MAXIMAL = "maximal"
    MINIMAL = "minimal"
    DIFFERENT = "different"
    WHERE_LT = "where<"  # (bar, collection): the elements x with bar < x
    WHERE_LE = "where<="
    WHERE_GT = "where>"
    WHERE_GE = "where>="
    WHERE_EQ = "where="
    WHERE_NE = "where!="
    KEEP = "keep"  # (chosen, collection)
    DROP = "drop"
    MINUS = "minus"  # (collection, what to take out)
    # Records and texts
    RECORD = "record"
    FIELD = "field"
    COMPONENT = "component"  # FIELD, of what may not be a pair
    TEXT = "text"
    BESIDE = "beside"
    ABOVE_LEFT = "above_left"
    ABOVE_CENTRE = "above_centre"
    ABOVE_RIGHT = "above_right"


COMPARISONS: Mapping[Op, Callable[[Any, Any], bool]] = {
    Op.LT: operator.lt,
    Op.LE: operator.le,
    Op.GT: operator.gt,
    Op.GE: operator.ge,
    Op.EQ: operator.eq,
    Op.NE: operator.ne,
}
# The comparison that each filter makes between its bar and an element.
FILTERS = {
    Op.WHERE_LT: Op.LT,
    Op.WHERE_LE: Op.LE,
    Op.WHERE_GT: Op.GT,
    Op.WHERE_GE: Op.GE,
    Op.WHERE_EQ: Op.EQ,
    Op.WHERE_NE: Op.NE,
}
MIRRORED = {Op.LT: Op.GT, Op.LE: Op.GE, Op.GT: Op.LT, Op.GE: Op.LE, Op.EQ: Op.EQ, Op.NE: Op.NE}  # sides swapped
SELECTIONS = frozenset({*FILTERS, Op.KEEP, Op.DROP})  # these test each element by itself
WINDOWS = frozenset({Op.LARGEST, Op.LEAST, Op.DROP_LARGEST, Op.DROP_LEAST})  # these go by its rank
ASSOCIATIVE = frozenset({Op.ADD, Op.UNION, Op.MAX, Op.MIN})  # in any order, and with any number of arguments
STACKS = {Op.ABOVE_LEFT: 0, Op.ABOVE_CENTRE: 1, Op.ABOVE_RIGHT: 2}  # halves of a line's padding that go on its left
CHECKS = frozenset({Op.NUMBER, Op.COLLECTION, Op.AT_LEAST, Op.MEDIAN, Op.COMPONENT, Op.POWER})  # these may fail
DIVISIONS = frozenset({Op.DIV, Op.FLOORDIV, Op.MOD})  # and so may these, unless the divisor is known

NOT_A_NUMBER = "this must be a single number, but on some rolls it is not"
NUMBER_HINT = "use sum, count or max to make one number of a collection"
NOT_A_COLLECTION = "this must be a number or a collection, not a text or a pair"
NOT_A_PAIR = "this must be a pair, such as [a, b]"
BY_ZERO = "division by zero"
NO_MEDIAN = "an empty collection has no median"


def _require(holds: bool, value: Any, message: str, hint: str = "") -> Any:
    if not holds:
        raise DiceError(message, hint=hint)
    return value


def _divisor(value: Any) -> Any:
    return _require(value != 0, value, BY_ZERO)


def _power(base: Number, exponent: int) -> Number:
    if exponent > 127 and base not in (-1, 0, 1):
        raise too_large()
    return exact(base**exponent)


def _range(low: int, high: int) -> Value:
    check_length(high - low)
    return collection(range(low, high + 1))


def _copies(count: int, value: Value) -> Value:
    check_length(count * len(elements(value)))
    return collection(elements(value) * min(count, LONGEST))


def _where(compare: Callable[[Any, Any], bool], bar: int, items: Value) -> Value:
    return collection(x for x in elements(items) if compare(bar, x))


def _among(wanted: bool, items: Value, others: Value) -> Value:
    chosen = set(elements(others))
    return collection(x for x in elements(items) if (x in chosen) == wanted)


def _extreme(pick: Callable[[Any], Any], *values: Value) -> Any:
    items = [x for value in values for x in elements(value)]
    return pick(items) if items else ()


def _median(items: Value) -> Any:
    return elements(_require(items != (), items, NO_MEDIAN))[len(elements(items)) // 2]


MEANINGS: Mapping[Op, Callable[..., Any]] = {
    Op.NUMBER: lambda x: _require(isinstance(x, int | Fraction), x, NOT_A_NUMBER, NUMBER_HINT),
    Op.COLLECTION: lambda x: _require(isinstance(x, int | tuple), x, NOT_A_COLLECTION),
    Op.AT_LEAST: lambda x, least, message: _require(isinstance(x, int) and x >= least, x, message),
    Op.ADD: lambda *xs: exact(sum(xs)),
    Op.MUL: lambda a, b: exact(a * b),
    Op.NEG: operator.neg,
    Op.DIV: lambda a, b: exact(Fraction(a) / _divisor(b)),
    Op.FLOORDIV: lambda a, b: exact(a // _divisor(b)),
    Op.QUOTIENT: operator.floordiv,
    Op.MOD: lambda a, b: exact(a % _divisor(b)),
    Op.REMAINDER: operator.mod,
    Op.POWER: _power,
    Op.ABS: abs,
    Op.SGN: lambda x: (x > 0) - (x < 0),
    Op.FLOOR: math.floor,
    **{op: partial(lambda compare, a, b: int(compare(a, b)), compare) for op, compare in COMPARISONS.items()},
    Op.SAME: lambda a, b: int(a == b),
    Op.MAX: partial(_extreme, max),
    Op.MIN: partial(_extreme, min),
    **dict.fromkeys((Op.UNION, Op.CONCAT), lambda *cs: collection(x for c in cs for x in elements(c))),
    Op.RANGE: _range,
    Op.COPIES: _copies,
    Op.SUM: lambda c: exact(sum(elements(c))),
    Op.COUNT: lambda c: len(elements(c)),
    Op.ITEM: lambda c, i: elements(c)[i - 1],
    Op.LEAST: lambda n, c: collection(elements(c)[:n]),
    Op.LARGEST: lambda n, c: collection(elements(c)[::-1][:n]),
    Op.DROP_LEAST: lambda n, c: collection(elements(c)[n:]),
    Op.DROP_LARGEST: lambda n, c: collection(elements(c)[::-1][n:]),
    Op.MINIMAL: lambda c: _among(True, c, elements(c)[:1]),
    Op.MAXIMAL: lambda c: _among(True, c, elements(c)[-1:]),
    Op.MEDIAN: _median,
    Op.DIFFERENT: lambda c: collection(set(elements(c))),
    **{op: partial(_where, COMPARISONS[test]) for op, test in FILTERS.items()},
    Op.KEEP: lambda chosen, c: _among(True, c, chosen),
    Op.DROP: lambda chosen, c: _among(False, c, chosen),
    Op.MINUS: lambda c, other: collection((Counter(elements(c)) - Counter(elements(other))).elements()),
    Op.RECORD: lambda *xs: Record(xs),
    Op.FIELD: lambda record, i: record.items[i],
    Op.COMPONENT: lambda pair, i: _require(isinstance(pair, Record), pair, NOT_A_PAIR).items[i],
    Op.TEXT: text_of,
    Op.BESIDE: beside,
    **{op: partial(above, halves) for op, halves in STACKS.items()},
}


def operate(op: Op, values: Sequence[Value], span: Span | None) -> Value:
    try:
        result: Value = MEANINGS[op](*values)
    except DiceError as error:
        error.span = span
        raise
    return result
