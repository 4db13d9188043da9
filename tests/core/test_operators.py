"""Each operator has a meaning, a range and SQL, and the three agree."""

import random
from fractions import Fraction

import pytest

from dicesql.core.errors import DiceError
from dicesql.core.intervals import RANGE_RULES, hull, of_value, operated
from dicesql.core.operators import COMPARISONS, FILTERS, MEANINGS, STACKS, WINDOWS, Op, operate
from dicesql.core.tree import Apply, Const
from dicesql.core.values import Record, collection
from dicesql.engine.columns import leaves, read_values, shape_of
from dicesql.engine.expressions.scalars import Scalars
from dicesql.engine.session import Session

ARGUMENTS = {
    "w": lambda chance: chance.randint(-7, 7),
    "n": lambda chance: chance.choice([chance.randint(-7, 7), Fraction(chance.randint(-9, 9) * 2 + 1, 4)]),
    "0": lambda chance: chance.randint(0, 4),
    "1": lambda chance: chance.randint(1, 2),
    "c": lambda chance: collection(chance.choices(range(-2, 5), k=chance.randint(0, 5))),
    "l": lambda chance: collection(chance.choices(range(-2, 5), k=3)),
    "-": lambda chance: collection(chance.choices(range(-3, 1), k=chance.randint(0, 3))),
    "+": lambda chance: collection(chance.choices(range(4), k=chance.randint(0, 3))),
    "t": lambda chance: chance.choice(["", "a", "it's", "two  \nlines"]),
    "m": lambda chance: "a message",
    "p": lambda chance: Record((chance.randint(0, 5), "x")),
    "i": lambda chance: chance.randint(0, 1),
}
SIGNATURES = {
    **dict.fromkeys([Op.ADD, Op.MUL, Op.DIV, Op.FLOORDIV, Op.MOD, *COMPARISONS], "nn"),
    **dict.fromkeys([Op.NEG, Op.ABS, Op.SGN, Op.FLOOR], "n"),
    **dict.fromkeys([Op.QUOTIENT, Op.REMAINDER], "01"),
    **dict.fromkeys([Op.NUMBER, Op.COLLECTION, Op.SUM, Op.COUNT, Op.MEDIAN, Op.TEXT], "c"),
    **dict.fromkeys([Op.MAXIMAL, Op.MINIMAL, Op.DIFFERENT], "c"),
    **dict.fromkeys([Op.SAME, Op.UNION, Op.MAX, Op.MIN, Op.KEEP, Op.DROP, Op.MINUS], "cc"),
    **dict.fromkeys([Op.COPIES, *WINDOWS], "0c"),
    **dict.fromkeys(FILTERS, "wc"),
    **dict.fromkeys([Op.BESIDE, *STACKS], "tt"),
    **dict.fromkeys([Op.FIELD, Op.COMPONENT], "pi"),
    Op.AT_LEAST: "wwm",
    Op.POWER: "n0",
    Op.CONCAT: "-+",
    Op.RANGE: "ww",
    Op.ITEM: "l1",
    Op.RECORD: "wc",
}


def test_no_operator_lacks_a_rule():
    assert MEANINGS.keys() == RANGE_RULES.keys() == SIGNATURES.keys() == set(Op)


def in_sql(session, op, values):
    layout = Scalars("BIGINT", session.raising, 120).compile(Apply(op, tuple(map(Const, values))), {})
    columns = session.fetch_columns(f"SELECT {', '.join(leaf.text for leaf in leaves(layout))}")
    return read_values(shape_of(layout), iter(columns))[0]


def outcome(work, *arguments):
    try:
        return work(*arguments)
    except DiceError as error:
        return ("error", error.message)


def arguments(chance, op):
    return [ARGUMENTS[letter](chance) for letter in SIGNATURES[op]]


@pytest.mark.parametrize("op", Op, ids=lambda op: op.name)
def test_the_sql_has_the_meaning(op):
    chance = random.Random(op.name)
    with Session() as session:
        for values in (arguments(chance, op) for _ in range(15)):
            assert outcome(in_sql, session, op, values) == outcome(operate, op, values, None), values


@pytest.mark.parametrize("op", Op, ids=lambda op: op.name)
def test_the_range_holds_the_meaning(op):
    chance = random.Random(op.name)
    for _ in range(200):
        values, others = arguments(chance, op), arguments(chance, op)
        if op in (Op.FIELD, Op.COMPONENT):
            others[1] = values[1]  # the index is always a constant
        try:
            result = of_value(operate(op, values, None))
        except DiceError:
            continue
        known = operated(op, *[hull(map(of_value, pair)) for pair in zip(values, others, strict=True)])
        assert hull([known, result]) == hull([known, known]), (values, others)
