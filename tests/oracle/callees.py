"""Things to call that call nothing themselves: catalogue entries, and Troll programs whose function is always `f`."""

import operator
from collections.abc import Callable
from typing import NamedTuple

from oracle.chances import certain, mapped, paired, then, uniform


class Callee(NamedTuple):
    """A parameter is a "number", "sides" (2 to 4), a "roll", or a roll in "troll". Each outcome is a tuple."""

    name: str
    params: dict[str, str]
    results: dict[str, type]
    chances: Callable
    required: bool = False  # its parameters have no defaults


def die(sides):
    return uniform(range(1, sides + 1))


def alone(chances):
    return mapped(lambda value: (value,), chances)


def two_dice(name, pick):
    def chances(given):
        return alone(paired(pick, die(given["sides"]), die(given["sides"])))

    return Callee(name, {"sides": "sides"}, {"result": int}, chances, required=True)


def attack(given):
    def struck(natural):
        if natural < 20 and (natural == 1 or natural + given["bonus"] < 15):
            return certain(("miss", 0))
        harm = paired(operator.add, given["damage"], given["damage"] if natural == 20 else certain(0))
        return mapped(lambda x: ("critical" if natural == 20 else "hit", max(x + given["modifier"], 0)), harm)

    return then(die(20), struck)


ATTACK = {"bonus": "number", "damage": "roll", "modifier": "number"}
CATALOGUE = [
    two_dice("advantage", max),
    two_dice("disadvantage", min),
    Callee("d20_attack", ATTACK, {"outcome": str, "damage": int}, attack, required=True),
]
JOINS = {"{} + {}": operator.add, "{} - {}": operator.sub, "max {{{}, {}}}": max}


def recursion(random, start):
    """A program that calls f on the variable `start`, and its distribution for a value of that."""
    (pattern, join), base, sides = random.choice([*JOINS.items()]), random.randint(0, 2), random.randint(2, 3)
    falls = random.choice([1, 2])
    step = pattern.format(f"(d{sides})", f"(call f(n - d{falls}))")

    def f(n):
        return certain(base) if n <= 0 else paired(join, die(sides), then(die(falls), lambda fall: f(n - fall)))

    text = f"function f(n) = if n <= 0 then {base} else {step}\ncall f(min {{{start}, 2}})"
    return text, lambda value: f(min(value, 2))
