"""Random notation with calls and repeats. What there is to call comes from `calls.Writer`."""

import operator

from oracle import sheets
from oracle.callees import alone, die
from oracle.chances import certain, mapped, paired, then, united
from oracle.sheets import NAMES, Part, applied, read

OPERATORS = {"({} + {})": operator.add, "({} - {})": operator.sub, "max({}, {})": max, "({} * {})": operator.mul}
GROUPS = [
    *[("", sum)] * 3,
    ("kh1", lambda pool: sum(pool[-1:])),
    ("kl1", lambda pool: sum(pool[:1])),
    ("kh2", lambda pool: sum(pool[-2:])),
    ("dl1", lambda pool: sum(pool[1:])),
    (" s>=2", lambda pool: sum(x >= 2 for x in pool)),
]


class Scope:
    """What one file has named so far."""

    def __init__(self, random, folder=""):
        self.folder, self.free = folder, random.sample(NAMES, len(NAMES))
        self.numbers, self.texts, self.fresh = [], [], []  # `fresh` are the parameters that are rolls

    def add(self, name, kind=int):
        (self.numbers if kind is int else self.texts).append(name)

    def leaves(self):
        """Numbers for SQL to read, the latest more often."""
        words = [applied("length({})", len, read(name)) for name in self.texts]
        return [*map(read, self.numbers + self.numbers[-2:] * 2), *words]


def fixed(text, chances):
    return Part(text, lambda _: chances)


class Terms:
    def __init__(self, random):
        self.random = random

    def one_of(self, *makers):
        return self.random.choice(makers)()

    def die(self):
        sides = self.random.randint(2, 3)
        return fixed(f"d{sides}", die(sides))

    def steady(self, scope):
        """Notation that rolls nothing."""
        if scope.numbers and self.random.random() < 0.75:
            name = self.random.choice(scope.numbers)
            return Part(f"@{name}", lambda named: certain(named[name]))
        value = self.random.randint(0, 3)
        return fixed(str(value), certain(value))

    def clamped(self, scope, low, high):
        text = f"min(max({{}}, {low}), {high})"
        return applied(text, lambda c: mapped(lambda x: min(max(x, low), high), c), self.steady(scope))

    def leaf(self, scope):
        if scope.fresh and self.random.random() < 0.5:
            name = self.random.choice(scope.fresh)
            return Part(f"@{name}", operator.itemgetter(name))
        return self.one_of(self.die, self.die, lambda: self.steady(scope))

    def term(self, scope, depth):
        """Notation for one number. `depth` bounds how deep its calls go."""
        makers = [self.binary, self.repeat, *[self.picked] * 3 * (depth > 0)]
        return self.leaf(scope) if self.random.random() < 0.3 or depth < 0 else self.random.choice(makers)(scope, depth)

    def binary(self, scope, depth):
        pattern, join = self.random.choice([*OPERATORS.items()])
        left = self.term(scope, depth - self.random.randint(0, 1))
        right = left if self.random.random() < 0.25 else self.leaf(scope)
        return applied(pattern, lambda a, b: paired(join, a, b), left, right)

    def repeat(self, scope, depth):
        modifier, worth = self.random.choice(GROUPS)
        count = self.one_of(lambda: fixed("2", certain(2)), self.die, lambda: self.clamped(scope, 0, 3))
        each = self.picked(scope, depth) if depth > 0 and self.random.random() < 0.6 else self.term(scope, depth - 1)

        def chances(counts, one):
            return then(counts, lambda count: mapped(worth, united([alone(one)] * count)))

        return applied(f"(repeat({{}}, {{}}){modifier})", chances, count, each)

    def picked(self, scope, depth):
        callee, call = self.call(scope, depth)
        name = self.random.choice([name for name, kind in callee.results.items() if kind is int])
        pattern = "{}" if len(callee.results) == 1 and self.random.random() < 0.8 else f"{{}}.{name}"
        return applied(pattern, lambda chances: sheets.kept(chances, callee.results, [name]), call)

    def argument(self, scope, kind, depth):
        if kind == "troll":  # read as Troll, like a value of -p
            return self.leaf(scope)
        if kind == "roll" and self.random.random() < 0.15:
            return fixed(*self.named_roll(scope))
        if kind == "roll":
            return self.term(scope, depth - 2) if self.random.random() < 0.7 else self.term(scope, depth - 1)
        steady = self.clamped(scope, 2, 4) if kind == "sides" else self.steady(scope)
        return applied("{}", lambda chances: next(iter(chances)), steady)

    def call(self, scope, depth, callee=None):
        """A callee, and notation that calls it and has all its results."""
        callee = callee or self.callee(scope, depth)
        passed = {
            name: self.argument(scope, kind, depth)
            for name, kind in callee.params.items()
            if callee.required or self.random.random() < 0.75
        }
        listed = [f"{name}={part.text}" for name, part in passed.items()]
        opening, listed = ("use", [callee.name, *listed]) if callee.name[0] == '"' else (callee.name, listed)

        def chances(named):
            return callee.chances({name: part.meaning(named) for name, part in passed.items()})

        return callee, Part(f"{opening}({', '.join(listed)})", chances)
