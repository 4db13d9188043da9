"""Random files that call one another, in a folder and below it."""

import json
import operator
from functools import cache

from oracle import sheets
from oracle.callees import CATALOGUE, Callee, alone, die, recursion
from oracle.chances import certain, mapped, paired, then, united
from oracle.sheets import NAMES, Answer, Example, Line, Part, Sheet, applied, entry, read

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


def remembered(chances):
    """The same function of a callee's arguments, worked out once for each."""

    @cache
    def once(items):
        return chances({name: dict(value) if isinstance(value, tuple) else value for name, value in items})

    return lambda given: once(tuple((k, tuple(v.items()) if isinstance(v, dict) else v) for k, v in given.items()))


class Writer:
    def __init__(self, random):
        self.random, self.files, self.called = random, {}, {}

    def one_of(self, *makers):
        return self.random.choice(makers)()

    def saved(self, scope, folder, suffix, text):
        """The path of a new file, as `scope` names it."""
        path = f"{folder}f{len(self.files)}.{suffix}"
        self.files[path] = text
        return f'"{path.removeprefix(scope.folder)}"'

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

    def callee(self, scope, depth):
        earlier = self.called.setdefault(scope, [])
        if earlier and self.random.random() < 0.3:
            return self.random.choice(earlier)
        if self.random.random() < 0.2:
            return self.random.choice(CATALOGUE)
        make = self.random.choice([self.mechanic_file] * 3 + [self.troll_file, self.notation_file])
        callee = make(scope, scope.folder + self.random.choice(["", "", "sub/"]), depth - 1)
        earlier.append(callee._replace(chances=remembered(callee.chances)))
        return earlier[-1]

    def troll_file(self, scope, folder, _):
        name = self.random.choice(NAMES)
        text, f = recursion(self.random, name)
        path = self.saved(scope, folder, "t", text)
        return Callee(path, {name: "troll"}, {"result": int}, lambda given: alone(then(given[name], f)), required=True)

    def notation_file(self, scope, folder, depth):
        inner = Scope(self.random, folder)
        inner.fresh.append(name := inner.free.pop())
        body = self.term(inner, depth)
        path = self.saved(scope, folder, "dice", f"{body.text} + @{name}")

        def chances(given):
            return alone(paired(operator.add, body.meaning(given), given[name]))

        return Callee(path, {name: "roll"}, {"result": int}, chances, required=True)

    def mechanic_file(self, scope, folder, depth):
        return self.filed(self.sheet(Scope(self.random, folder), depth), scope, folder)

    def filed(self, sheet, scope, folder):
        params = {name: "roll" if isinstance(value, dict) else "number" for name, (_, value) in sheet.params.items()}
        results = {name: str if name == "word" else int for name in sheet.results}
        return Callee(self.saved(scope, folder, "toml", sheet.text(self.random)), params, results, sheet.chances)

    def roll_parameter(self, scope):
        """As written, and its distribution: notation, a catalogue name, or a file's name."""
        if self.random.random() < 0.7:
            return (rolled := self.die()).text, rolled.meaning({})
        sheet = Sheet(
            lines=[roll_line("x", self.die())], results={"result": applied("{} * 2", lambda x: x * 2, read("x"))}
        )
        return self.filed(sheet, scope, scope.folder).name.strip('"'), sheets.kept(sheet.chances({}), sheet.results)

    def add_params(self, sheet, scope):
        for _ in range(self.random.randint(0, 2)):
            name, value = scope.free.pop(), self.random.randint(0, 3)
            rolled = self.random.random() < 0.4
            sheet.params[name] = self.roll_parameter(scope) if rolled else (value, value)
            (scope.fresh if rolled else scope.numbers).append(name)

    def add_roll(self, sheet, scope, depth):
        name, part = scope.free.pop(), self.term(scope, depth)
        sheet.lines.append(roll_line(name, part))
        scope.add(name)

    def add_call(self, sheet, scope, depth, callee=None):
        name, (callee, call) = scope.free.pop(), self.call(scope, max(depth, 1), callee)
        names = [f"{name}.{result}" for result in callee.results] if len(callee.results) > 1 else [name]

        def chances(named):
            return mapped(lambda outcome: tuple(zip(names, outcome, strict=True)), call.meaning(named))

        sheet.lines.append(Line("rolls", entry(name, call.text), chances))
        for each, kind in zip(names, callee.results.values(), strict=True):
            scope.add(each, kind)

    def add_troll(self, sheet, scope, _):
        start = self.random.choice([name for name in scope.numbers if "." not in name] or ["2"])
        name, (text, f) = scope.free.pop(), recursion(self.random, start)
        line = roll_line(name, Part(text, lambda named: f(named.get(start, 2))))
        sheet.lines.append(line._replace(text=f"{name} = {{ troll = {json.dumps(text)} }}"))
        scope.add(name)

    def add_pool(self, sheet, scope, _):
        name, count = scope.free.pop(), self.one_of(self.die, lambda: self.clamped(scope, 0, 2))
        faces = [self.random.randint(0, 2) for _ in range(3)]
        listed = ", ".join(f"{{ hits = {face} }}" for face in faces)
        one = alone(mapped(lambda side: faces[side - 1], die(3)))
        total = applied("{}", lambda counts: then(counts, lambda n: mapped(sum, united([one] * n))), count)
        text = f'{name} = {{ die = "die_{name}", count = "{count.text}" }}'
        sheet.tables.append(f"[dice.die_{name}]\nfaces = [{listed}]")
        sheet.lines.append(roll_line(f"{name}.hits", total)._replace(text=text))
        scope.add(f"{name}.hits")

    def add_let(self, sheet, scope, _):
        name = scope.free.pop()
        sheet.lines.append(sheets.let_line(name, sheets.number(self.random, scope.leaves())))
        scope.add(name)

    def add_lines(self, sheet, scope, depth, most):
        self.add_roll(sheet, scope, min(depth, 0))
        adders = [self.add_roll, self.add_let, self.add_let, self.add_troll, self.add_pool]
        for _ in range(self.random.randint(0, most)):
            self.random.choice(adders + [self.add_call, self.add_roll] * 3 * (depth > 0))(sheet, scope, depth)

    def add_results(self, sheet, leaves):
        for name in self.random.sample([*NAMES, "result"], self.random.choice([1, 1, 2])):
            sheet.results[name if name == "result" else f"r{name}"] = sheets.number(self.random, leaves)
        if self.random.random() < 0.25:
            sheet.results["word"] = sheets.label(self.random, leaves)

    def sheet(self, scope, depth):
        sheet = Sheet()
        self.add_params(sheet, scope)
        self.add_lines(sheet, scope, depth, 2)
        if depth > 1:
            self.add_call(sheet, scope, depth)
        self.add_results(sheet, scope.leaves())
        sheet.given = sheets.lenient(self.random, scope.leaves()) if self.random.random() < 0.3 else None
        return sheet

    def example(self, sheet, answer=None):
        """`sheet` as the main file, perhaps with other parameters and with some results left out."""
        params = {
            name: self.roll_parameter(Scope(self.random)) if isinstance(value, dict) else (value + 1,) * 2
            for name, (_, value) in sheet.params.items()
            if self.random.random() < 0.3
        }
        values, only = {name: value for name, (_, value) in params.items()}, sheets.some_of(self.random, sheet.results)
        options = {"params": {name: written for name, (written, _) in params.items()}, "only": only}
        answer = answer or (lambda values, only: Answer(sheets.kept(sheet.chances(values), sheet.results, only)))
        files = self.files | {"main.toml": sheet.text(self.random)}
        return Example(files, "main.toml", options, lambda: answer(values, only))


def roll_line(name, part):
    return Line("rolls", entry(name, part.text), lambda named: mapped(lambda x: ((name, x),), part.meaning(named)))


def example(random):
    writer, scope = Writer(random), Scope(random)
    if random.random() < 0.75:
        return writer.example(writer.sheet(scope, 2))
    roll = random.choice([writer.picked, writer.repeat])(scope, 2)
    return Example(writer.files, roll.text, {}, lambda: Answer(roll.meaning({})))
