"""What each operation means on one set of known values: used to fold constants and to roll at random."""

from __future__ import annotations

import math
import operator
from collections import Counter
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import partial, reduce
from typing import Any

from dicesql.core.errors import DiceError, Span
from dicesql.core.limits import too_large
from dicesql.core.tree import Fold
from dicesql.core.values import LONGEST, Number, Record, Value, check_length, collection, elements, exact

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
WINDOWS = ("largest", "least", "drop_largest", "drop_least")
STACKS = ("above_left", "above_right", "above_centre")

NOT_A_NUMBER = "this must be a single number, but on some rolls it is not"
NUMBER_HINT = "use sum, count or max to make one number of a collection"
NOT_A_COLLECTION = "this must be a number or a collection, not a text or a pair"
NOT_A_PAIR = "this must be a pair, such as [a, b]"
BY_ZERO = "division by zero"
NO_MEDIAN = "an empty collection has no median"


def text_of(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Record):
        first, second = map(text_of, value.items)
        return reduce(_beside, ["[", first, " , ", second, "]"])
    return " ".join(map(str, elements(value)))


def _beside(left: str, right: str) -> str:
    a, b = left.split("\n"), right.split("\n")
    height = max(len(a), len(b))
    check_length(height * (len(a[0]) + len(b[0])))
    a, b = (lines + [" " * len(lines[0])] * (height - len(lines)) for lines in (a, b))
    return "\n".join(map(operator.add, a, b))


def _above(halves: int, top: str, bottom: str) -> str:
    """Stack two texts, with none, half or all of each line's padding on its left."""
    lines = f"{top}\n{bottom}".split("\n")
    width = max(map(len, lines))
    check_length(width * len(lines))
    return "\n".join((" " * ((width - len(line)) * halves // 2) + line).ljust(width) for line in lines)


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


OPERATORS: dict[str, Callable[..., Any]] = {
    "number": lambda x: _require(isinstance(x, int | Fraction), x, NOT_A_NUMBER, NUMBER_HINT),
    "collection": lambda x: _require(isinstance(x, int | tuple), x, NOT_A_COLLECTION),
    "at_least": lambda x, least, message: _require(isinstance(x, int) and x >= least, x, message),
    "add": lambda *xs: exact(sum(xs)),
    "mul": lambda a, b: exact(a * b),
    "neg": operator.neg,
    "div": lambda a, b: exact(Fraction(a) / _divisor(b)),
    "floordiv": lambda a, b: exact(a // _divisor(b)),
    "quotient": operator.floordiv,  # of whole numbers known to be positive, as is "remainder"
    "mod": lambda a, b: exact(a % _divisor(b)),
    "remainder": operator.mod,
    "power": _power,
    "abs": abs,
    "sgn": lambda x: (x > 0) - (x < 0),
    "floor": math.floor,
    **{op: partial(lambda compare, a, b: int(compare(a, b)), compare) for op, compare in COMPARISONS.items()},
    "same": lambda a, b: int(a == b),
    "max": partial(_extreme, max),
    "min": partial(_extreme, min),
    "union": lambda *cs: collection(x for c in cs for x in elements(c)),
    "range": _range,
    "copies": _copies,
    "sum": lambda c: exact(sum(elements(c))),
    "count": lambda c: len(elements(c)),
    "item": lambda c, i: elements(c)[i - 1],
    "least": lambda n, c: collection(elements(c)[:n]),
    "largest": lambda n, c: collection(elements(c)[::-1][:n]),
    "drop_least": lambda n, c: collection(elements(c)[n:]),
    "drop_largest": lambda n, c: collection(elements(c)[::-1][n:]),
    "minimal": lambda c: _among(True, c, elements(c)[:1]),
    "maximal": lambda c: _among(True, c, elements(c)[-1:]),
    "median": _median,
    "different": lambda c: collection(set(elements(c))),
    **{f"where{op}": partial(_where, compare) for op, compare in COMPARISONS.items()},
    "keep": lambda chosen, c: _among(True, c, chosen),
    "drop": lambda chosen, c: _among(False, c, chosen),
    "minus": lambda c, other: collection((Counter(elements(c)) - Counter(elements(other))).elements()),
    "record": lambda *xs: Record(xs),
    "field": lambda record, i: record.items[i],
    "component": lambda pair, i: _require(isinstance(pair, Record), pair, NOT_A_PAIR).items[i],
    "text": text_of,
    "beside": _beside,
    **{op: partial(_above, halves) for op, halves in zip(STACKS, (0, 2, 1), strict=True)},
}


def operate(op: str, values: Sequence[Value], span: Span | None) -> Value:
    try:
        result: Value = OPERATORS[op](*values)
    except DiceError as error:
        error.span = span
        raise
    return result


def identity(fold: Fold) -> Value:
    """What a fold makes of no values at all."""
    if fold.op == "record":
        return Record(tuple(map(identity, fold.parts)))
    return 0 if fold.op == "add" else "" if fold.op == "stack" else ()


def fold_values(fold: Fold, values: Sequence[Any]) -> Value:
    if not values:
        return identity(fold)
    if fold.op == "record":
        return Record(tuple(fold_values(part, [v.items[i] for v in values]) for i, part in enumerate(fold.parts)))
    if fold.op == "stack":
        return _above(2, values[0], "\n".join(values[1:])) if values[1:] else text_of(values[0])
    if fold.op in ("add", "max", "min", "union"):
        return operate(fold.op, values, None)
    united = operate("union", values, None)
    return operate(fold.op, [united] if fold.op == "different" else [fold.size, united], None)
