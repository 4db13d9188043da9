"""A naive AnyDice: a die is a table of chances, and a function's body is run for every roll of its arguments.

A number is an int and a sequence a tuple. Programs are the nested tuples that `anydice.py` makes.
"""

import operator
from collections import Counter
from fractions import Fraction
from itertools import product
from typing import NamedTuple


class Rejected(Exception):
    """A calculation error."""


class TooLong(Exception):
    """More than the oracle has patience for."""


class Die(NamedTuple):
    count: int
    one: dict


EMPTY = Die(0, {})
COMPARISONS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, ">": operator.gt}
COMPARISONS |= {"<=": operator.le, ">=": operator.ge}


def mixture(pairs):
    chances = Counter()
    for outcome, chance in pairs:
        chances[outcome] += chance
    if len(chances) > 300 or any(abs(outcome) > 10**9 for outcome in chances if isinstance(outcome, int)):
        raise TooLong
    return dict(chances)


def rolls(die):
    """Each sorted roll, highest first."""
    found = {(): Fraction(1)}
    if die.count > 12:
        raise TooLong
    for _ in range(die.count):
        pairs = product(found.items(), die.one.items())
        found = mixture((tuple(sorted((*roll, face), reverse=True)), p * q) for (roll, p), (face, q) in pairs)
    return found if die.count else {}


def number(value):
    return sum(value) if isinstance(value, tuple) else value


def totals(value):
    if not isinstance(value, Die):
        return {number(value): Fraction(1)}
    return mixture((sum(roll), chance) for roll, chance in rolls(value).items())


def is_empty(value):
    return isinstance(value, Die) and value.count == 0


def is_sequence(value):
    return type(value) is tuple


def arithmetic(sign, x, y):
    if sign == "/":
        return int(Fraction(x, y)) if y else 0
    if sign == "^":
        if x == 0 and y < 0:
            raise Rejected
        if abs(y) > 8 or abs(x) > 1000:
            raise TooLong
        return int(Fraction(x) ** y)
    plain = {"+": operator.add, "-": operator.sub, "*": operator.mul, **COMPARISONS}
    return int(bool(x and y) if sign == "&" else bool(x or y) if sign == "|" else plain[sign](x, y))


def negated(value):
    return Die(value.count, {-x: p for x, p in value.one.items()}) if isinstance(value, Die) else -number(value)


def combined(sign, x, y):
    if is_empty(x) or is_empty(y):
        if sign not in ("+", "-", "|") or (is_empty(x) and is_empty(y)):
            return EMPTY
        if sign != "|":
            other = x if is_empty(y) else y if sign == "+" else negated(y)
            return other if isinstance(other, Die) else number(other)
        x, y = (0 if is_empty(own) else own for own in (x, y))
    if isinstance(x, Die) or isinstance(y, Die):
        pairs = product(totals(x).items(), totals(y).items())
        return Die(1, mixture((arithmetic(sign, a, b), p * q) for (a, p), (b, q) in pairs))
    if sign in COMPARISONS and is_sequence(x) != is_sequence(y):
        return sum(arithmetic(sign, a, b) for a, b in product(*[v if is_sequence(v) else (v,) for v in (x, y)]))
    if sign == "^" and number(y) < 0:
        raise Rejected
    return arithmetic(sign, x, y) if sign in COMPARISONS else arithmetic(sign, number(x), number(y))


def one_die(faces):
    if isinstance(faces, Die):
        return faces
    if isinstance(faces, int):
        if abs(faces) > 100:
            raise TooLong
        faces = tuple(range(1, faces + 1)) or tuple(range(faces, 0)) or (0,)
    return Die(1, mixture((face, Fraction(1, len(faces))) for face in faces)) if faces else EMPTY


def dice(count, faces):
    die = one_die(faces)
    if isinstance(count, Die):
        parts = [(totals(dice(n, die)), p) for n, p in totals(count).items()]
        return Die(1, mixture((x, p * q) for part, p in parts for x, q in part.items()))
    count = number(count)
    if count == 1 or is_empty(die):
        return die
    one = totals(die if count > 0 else negated(die))
    return Die(abs(count), one) if count else Die(1, {0: Fraction(1)})


def by_roll(die, rule):
    return Die(1, mixture((rule(roll), chance) for roll, chance in rolls(die).items())) if die.count else EMPTY


class Machine:
    def __init__(self):
        self.frames, self.functions, self.outputs = [{}], {}, []
        self.settings = {"position order": "highest first", "explode depth": 2, "maximum function depth": 10}
        self.cut_off = self.lost_mass = False
        self.steps = 0

    def ordered(self, items):
        return tuple(sorted(items, reverse=self.settings["position order"] == "highest first"))

    def run(self, block):
        """The result, if one is met."""
        for kind, *parts in block:
            result = getattr(self, f"do_{kind}")(*parts)
            if result is not None:
                return result
        return None

    def do_assign(self, name, expression):
        self.frames[-1][name] = self.value(expression)

    def do_if(self, test, then, otherwise):
        verdict = self.value(test)
        if not isinstance(verdict, int):
            raise Rejected
        return self.run(then if verdict else otherwise)

    def do_loop(self, name, items, body):
        sequence = self.value(items)
        if not is_sequence(sequence):
            raise Rejected
        return self.run([statement for item in sequence for statement in [("assign", name, item), *body]])

    def do_result(self, expression):
        return self.value(expression)

    def do_output(self, expression):
        value = self.value(expression)
        self.outputs.append(totals(one_die(value) if is_sequence(value) else value))

    def do_set(self, name, value):
        self.settings[name] = value

    def do_function(self, name, parameters, body):
        self.functions[name] = parameters, body

    def value(self, expression):
        self.steps += 1
        if self.steps > 30_000:
            raise TooLong
        match expression:
            case int():
                return expression
            case str():
                for frame in reversed(self.frames):
                    if expression in frame:
                        return frame[expression]
                raise Rejected
            case ("sequence", *parts):
                return tuple(item for part in parts for item in self.part(*part))
            case ("call", name, *arguments):
                return self.call(name, [self.value(argument) for argument in arguments])
            case (sign, operand):
                return self.prefix(sign, self.value(operand))
        sign, x, y = expression[0], self.value(expression[1]), self.value(expression[2])
        return dice(x, y) if sign == "d" else self.at(x, y) if sign == "@" else combined(sign, x, y)

    def part(self, first, last, times):
        def plain(expression):
            value = self.value(expression)
            if isinstance(value, Die):
                raise Rejected
            if abs(number(value)) > 30:
                raise TooLong
            return number(value)

        value = self.value(first) if last is None else tuple(range(plain(first), plain(last) + 1))
        items = tuple(sorted(totals(value))) if not is_sequence(value) else value
        return items if times is None else items * plain(times)

    def prefix(self, sign, value):
        if sign == "#":
            return value.count if isinstance(value, Die) else len(value if is_sequence(value) else str(abs(value)))
        if sign == "!":
            return combined("=", value if isinstance(value, Die) else number(value), 0)
        return one_die(value) if sign == "d" else negated(value)

    def at(self, places, items):
        if isinstance(places, Die):
            raise Rejected
        if isinstance(items, Die):
            return by_roll(items, lambda roll: self.at(places, self.ordered(roll)))
        if isinstance(items, int):
            digits = tuple(int(digit) * (-1 if items < 0 else 1) for digit in str(abs(items)))
            items = digits if self.settings["position order"] == "highest first" else digits[::-1]
        return sum(items[p - 1] for p in (places if is_sequence(places) else (places,)) if 1 <= p <= len(items))

    def call(self, name, arguments):
        if name not in self.functions:
            kinds, body = self.builtins()[name]
            return self.expanded(kinds, arguments, lambda values: body(*values))
        if len(self.frames) > self.settings["maximum function depth"]:
            self.cut_off = True
            return EMPTY
        parameters, body = self.functions[name]

        def run(values):
            self.frames[-1].update(zip([own for own, _ in parameters], values, strict=True))
            result = self.run(body)
            return EMPTY if result is None else result

        self.frames.append({})  # all the runs of one call share it
        result = self.expanded([kind for _, kind in parameters], arguments, run)
        self.frames.pop()
        return result

    def expanded(self, kinds, arguments, body):
        choices = [self.choices(kind, argument) for kind, argument in zip(kinds, arguments, strict=True)]
        if not any(isinstance(own, Die) and kind in "ns" for kind, own in zip(kinds, arguments, strict=True)):
            return body([own[0][0] for own in choices])
        kept, pairs = Fraction(0), []
        for combination in product(*choices):
            result, chance = body([value for value, _ in combination]), Fraction(1)
            for _, share in combination:
                chance *= share
            if not is_empty(result):
                kept += chance
                pairs += [(outcome, chance * share) for outcome, share in totals(result).items()]
        if not all(choices):
            self.lost_mass = True
            return Die(1, {})
        return Die(1, mixture((outcome, chance / kept) for outcome, chance in pairs)) if kept else EMPTY

    def choices(self, kind, value):
        if kind == "n":
            return list(totals(value).items())
        if kind == "s" and isinstance(value, Die):
            return [(self.ordered(roll), chance) for roll, chance in rolls(value).items()]
        if kind == "d" and not isinstance(value, Die):
            value = Die(1, totals(value))
        return [((value,) if kind == "s" and isinstance(value, int) else value, 1)]

    def explode(self, die):
        first = found = totals(die)
        self.cut_off |= bool(first)
        for _ in range(self.settings["explode depth"] if first else 0):
            top = max(first)
            again = [(top + outcome, first[top] * chance) for outcome, chance in found.items()]
            found = mixture([*[pair for pair in first.items() if pair[0] != top], *again])
        return Die(1, found) if die.count else EMPTY

    def builtins(self):
        def middle(n, roll):
            n = min(max(n, 0), len(roll))
            return sum(roll[(len(roll) - n) // 2 :][:n])

        return {
            "absolute ?": ("n", abs),
            "? contains ?": ("sn", lambda items, n: int(n in items)),
            "count ? in ?": ("ss", lambda wanted, items: sum(map(items.count, wanted))),
            "highest of ? and ?": ("nn", max),
            "lowest of ? and ?": ("nn", min),
            "highest ? of ?": ("nd", lambda n, die: by_roll(die, lambda roll: sum(roll[: max(n, 0)]))),
            "lowest ? of ?": ("nd", lambda n, die: by_roll(die, lambda roll: sum(roll[::-1][: max(n, 0)]))),
            "middle ? of ?": ("nd", lambda n, die: by_roll(die, lambda roll: middle(n, roll))),
            "explode ?": ("d", self.explode),
            "maximum of ?": ("d", lambda die: max(totals(die), default=0)),
            "reverse ?": ("s", lambda items: items[::-1]),
            "sort ?": ("s", self.ordered),
        }
