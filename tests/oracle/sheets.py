"""Mechanic files as objects that can be both written out and enumerated.

`named` maps each name to its value: "pool.hits" is a name, and a parameter that is a roll has a distribution.
"""

import json
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from oracle.chances import Unsuitable, certain, tally

NAMES = ("a", "b", "m", "n", "p", "q", "u", "v", "w", "x", "y", "g")  # every file draws on these, so they clash


class Part(NamedTuple):
    """SQL and its value, or notation and its distribution."""

    text: str
    meaning: Callable


class Line(NamedTuple):
    """A roll or a let. `chances(named)` is the distribution of what it adds: a tuple of (name, value)."""

    section: str
    text: str
    chances: Callable


class Answer(NamedTuple):
    chances: dict  # of an endless roll, only those reached
    total: int | None = None
    moments: tuple | None = None  # the mean and variance, where they are promised
    no_tail: bool = True
    exact_rows: bool = True


class Example(NamedTuple):
    files: dict[str, str]
    source: str
    options: dict
    answer: Callable[[], Answer]

    def __str__(self):
        return "".join(f"--- {name}\n{text}\n" for name, text in self.files.items()) + f"{self.source} {self.options}"


NUMBERS = [
    *[("({} + {})", operator.add), ("({} - {})", operator.sub)] * 2,
    ("({} * {})", operator.mul),
    ("GREATEST({}, {})", max),
    ("LEAST({}, {})", min),
    ("(({} + {}) % 3)", lambda x, y: (x + y) % 3),
]
COMPARISONS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne, ">=": operator.ge}


def constant(value):
    return Part(f"'{value}'" if isinstance(value, str) else f"({value})", lambda _: value)


def read(name):
    return Part(name, operator.itemgetter(name))


def applied(pattern, function, *parts):
    text = pattern.format(*[part.text for part in parts])
    return Part(text, lambda named: function(*[part.meaning(named) for part in parts]))


def case(test, yes, no):
    return applied("CASE WHEN {} THEN {} ELSE {} END", lambda holds, x, y: x if holds else y, test, yes, no)


def number(random, leaves, depth=1):
    if depth <= 0 or random.random() < 0.15:
        return random.choice(leaves) if leaves and random.random() < 0.85 else constant(random.randint(-1, 3))
    operands = [number(random, leaves, depth - 1) for _ in range(2)]
    return (
        case(condition(random, leaves), *operands)
        if random.random() < 0.2
        else applied(*random.choice(NUMBERS), *operands)
    )


def condition(random, leaves, ops=tuple(COMPARISONS)):
    op, left = random.choice(ops), number(random, leaves, 0)
    right = (
        number(random, [leaf for leaf in leaves if leaf != left], 0)
        if random.random() < 0.4
        else constant(random.randint(0, 3))
    )
    return applied(f"({{}} {op} {{}})", COMPARISONS[op], left, right)


def lenient(random, leaves):
    """A condition that usually holds."""
    return condition(random, leaves, ("<>", "<>", ">=", "<="))


def label(random, leaves):
    return case(condition(random, leaves), constant("yes"), constant("no"))


def entry(name, value):
    return f"{name} = {json.dumps(value)}"


def let_line(name, sql):
    return Line("let", entry(name, sql.text), lambda named: certain(((name, sql.meaning(named)),)))


def worlds(lines, named):
    """Every way that the lines can fall, with its chance."""
    found = [(named, 1)]
    for line in lines:
        found = [(old | dict(new), p * q) for old, p in found for new, q in line.chances(old).items()]
        if len(found) > 3000:
            raise Unsuitable
    return found


def normalised(chances):
    if not chances:
        raise Unsuitable  # an error, unless nothing reads this call
    whole = sum(chances.values())
    return {outcome: p / whole for outcome, p in chances.items()}


@dataclass
class Sheet:
    """`lines` are in an order in which they can be evaluated; the file has them in any."""

    params: dict = field(default_factory=dict)  # name: (as written, value)
    lines: list = field(default_factory=list)
    tables: list = field(default_factory=list)  # the text of dice and decks
    results: dict = field(default_factory=dict)
    given: Part | None = None

    def sections(self):
        return {
            "params": [entry(name, written) for name, (written, _) in self.params.items()],
            "rolls": [line.text for line in self.lines if line.section == "rolls"],
            "let": [line.text for line in self.lines if line.section == "let"],
        }

    def head(self):
        return [entry("given", self.given.text)] if self.given else []

    def text(self, random):
        rows = [*self.head(), *self.tables]
        for section, entries in self.sections().items():
            rows += [f"[{section}]", *random.sample(entries, len(entries))] if entries else []
        return "\n".join([*rows, "[results]", *[entry(name, sql.text) for name, sql in self.results.items()]])

    def bound(self, arguments):
        return {name: value for name, (_, value) in self.params.items()} | arguments

    def allows(self, named):
        return not self.given or self.given.meaning(named)

    def outcome(self, named):
        return tuple(sql.meaning(named) for sql in self.results.values())

    def chances(self, arguments):
        """Each outcome is a tuple of all the results."""
        found = worlds(self.lines, self.bound(arguments))
        return normalised(tally((self.outcome(named), p) for named, p in found if self.allows(named)))


def kept(chances, results, only=None):
    """With one result, an outcome is not a tuple."""
    pick = operator.itemgetter(*[list(results).index(name) for name in only or results])
    return tally((pick(outcome), p) for outcome, p in chances.items())


def some_of(random, results):
    """A value for `only`."""
    if len(results) == 1 or random.random() < 0.5:
        return None
    chosen = random.sample(list(results), random.randint(1, len(results) - 1))
    return [name for name in results if name in chosen]
