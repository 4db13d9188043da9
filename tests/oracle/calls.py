"""Random files that call one another, in a folder and below it."""

import json
import operator
from functools import cache

from oracle import sheets
from oracle.callees import CATALOGUE, Callee, alone, die, recursion
from oracle.chances import mapped, paired, then, united
from oracle.sheets import NAMES, Answer, Example, Line, Part, Sheet, applied, entry, read
from oracle.terms import Scope, Terms


def remembered(chances):
    """The same function of a callee's arguments, worked out once for each."""

    @cache
    def once(items):
        return chances({name: dict(value) if isinstance(value, tuple) else value for name, value in items})

    return lambda given: once(tuple((k, tuple(v.items()) if isinstance(v, dict) else v) for k, v in given.items()))


class Writer(Terms):
    def __init__(self, random):
        super().__init__(random)
        self.files, self.called = {}, {}

    def saved(self, scope, folder, suffix, text):
        """The path of a new file, as `scope` names it."""
        path = f"{folder}f{len(self.files)}.{suffix}"
        self.files[path] = text
        return f'"{path.removeprefix(scope.folder)}"'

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

    def named_roll(self, scope):
        """The bare name of a catalogue entry or a file, and its distribution."""
        if self.random.random() < 0.2:
            return "normal", die(20)
        doubled = applied("{} * 2", lambda x: x * 2, read("x"))
        sheet = Sheet(lines=[roll_line("x", self.die())], results={"result": doubled})
        return self.filed(sheet, scope, scope.folder).name.strip('"'), sheets.kept(sheet.chances({}), sheet.results)

    def roll_parameter(self, scope):
        rolled = self.die()
        return (rolled.text, rolled.meaning({})) if self.random.random() < 0.7 else self.named_roll(scope)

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

    def add_results(self, sheet, scope, leaves):
        for name in self.random.sample([*scope.free[:2], "result"], self.random.choice([1, 1, 2])):
            sheet.results[name] = sheets.number(self.random, leaves)
        if self.random.random() < 0.25:
            sheet.results["word"] = sheets.label(self.random, leaves)

    def sheet(self, scope, depth):
        sheet = Sheet()
        self.add_params(sheet, scope)
        self.add_lines(sheet, scope, depth, 2)
        if depth > 1:
            self.add_call(sheet, scope, depth)
        self.add_results(sheet, scope, scope.leaves())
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
