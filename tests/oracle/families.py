"""Random rolls with parameters: k is a number of dice, s a number of sides, and b a bonus."""

from collections import Counter
from functools import reduce
from itertools import product
from operator import add, sub

from oracle.chances import NEGLIGIBLE, certain, mapped, paired, then, uniform, united


def _exploded(sides):
    """As far as it matters."""
    found, chance, passed = {}, uniform(range(sides))[0], 0
    while chance ** (passed + 1) > NEGLIGIBLE**2:
        found |= {passed * sides + face: chance ** (passed + 1) for face in range(1, sides)}
        passed += 1
    return found


def _die(random):
    """Its text after the count, and its chances for given parameters."""
    text, size = random.choice([("@{s}", lambda p: p["s"])] * 3 + [("4", lambda p: 4), ("6", lambda p: 6)])

    def fair(p):
        return uniform(range(1, size(p) + 1))

    faces = sorted(random.choices(range(-2, 5), k=random.randint(2, 4)))
    return random.choice(
        [(f"d{text}", fair)] * 5
        + [
            ("dF", lambda p: uniform([-1, 0, 1])),
            (f"d{{{','.join(map(str, faces))}}}", lambda p: uniform(faces)),
            (f"d{text}r1", lambda p: uniform(range(2, size(p) + 1))),
            (f"d{text}ro1", lambda p: then(fair(p), lambda x: fair(p) if x == 1 else certain(x))),
            (f"d{text}min2", lambda p: mapped(lambda x: max(x, 2), fair(p))),
            (f"d{text}!!", lambda p: _exploded(size(p))),
        ]
    )


def _pool(random):
    (die, chances), (count, dice) = _die(random), random.choice([("@{k}", "k")] * 3 + [("2", 2), ("3", 3)])
    scores = {"": int, ">=3": lambda x: int(x >= 3), ">=3f2": lambda x: (x >= 3) - (x == 2)}
    keeps = {"kh1": slice(-1, None), "kl1": slice(1), "kh2": slice(-2, None), "kl2": slice(2), "dl1": slice(1, None)}
    keeps |= {"kh2kl1": slice(-2, -1)}
    modifier = random.choice(["", "", "", *keeps, *([] if "!" in die else scores)])

    def law(p):
        times = p.get(dice, dice)
        if modifier in scores:
            return reduce(lambda a, b: paired(add, a, b), [mapped(scores[modifier], chances(p))] * times)
        return mapped(lambda pool: sum(pool[keeps[modifier]]), united([mapped(lambda x: (x,), chances(p))] * times))

    return f"{count}{die}{modifier}", law


def family(random, depth):
    """Notation, and a function from the parameters to its chances."""
    if not depth:
        return _pool(random)
    (a, first), (b, second), c = family(random, depth - 1), _pool(random), random.randint(2, 4)
    pairs = {f"({a}) + ({b})": add, f"({a}) - ({b})": sub, f"max({a}, {b})": max, f"min({a}, {b})": min}
    pairs |= {f"({a}) > ({b})": lambda x, y: int(x > y)}
    singles = {
        f"({a}) + @b": lambda x, p: x + p["b"],
        f"@b - ({a})": lambda x, p: p["b"] - x,
        f"{c} * ({a})": lambda x, p: c * x,
        f"floor(({a}) / {c})": lambda x, p: x // c,
        f"max(({a}) - @b, 1)": lambda x, p: max(x - p["b"], 1),
        f"min({a}, {3 * c})": lambda x, p: min(x, 3 * c),
        f"abs(({a}) - {c})": lambda x, p: abs(x - c),
        f"({a}) + @b >= {2 * c}": lambda x, p: int(x + p["b"] >= 2 * c),
    }
    text = random.choice([*pairs, *singles])
    if text in pairs:
        return text, lambda p: paired(pairs[text], first(p), second(p))
    return text, lambda p: mapped(lambda x: singles[text](x, p), first(p))


def _pick(random, dice, depth):
    """SQL that compares dice and constants and gives one of them, and the same in Python."""
    if not depth:
        leaf = random.choice([*dice * 5, "sides", "sides - 1", "1", "2", "5", "17"])
        return leaf, leaf
    (a, x), (b, y), (c, z), (d, w) = (_pick(random, dice, random.randrange(depth)) for _ in range(4))
    sign, same = random.choice([("=", "=="), ("<", "<"), (">=", ">="), ("<>", "!=")])
    return random.choice(
        [(f"GREATEST({a}, {b})", f"max({x}, {y})"), (f"LEAST({a}, {b})", f"min({x}, {y})")]
        + [(f"CASE WHEN {a} {sign} {b} THEN {c} ELSE {d} END", f"({z} if {x} {same} {y} else {w})")] * 3
    )


def comparing_rule(random):
    """A mechanic over like dice, and a function from their sides to its ways, out of every roll of all the dice."""
    dice = ["a", "b", "c"][: random.randint(2, 3)]
    sql, python = _pick(random, dice, random.randint(1, 3))
    rolls = "\n".join(f'{name} = "d@sides"' for name in dice)
    rule = eval(f"lambda sides, {', '.join(dice)}: {python}")

    def ways(sides):
        return Counter(rule(sides, *roll) for roll in product(range(1, sides + 1), repeat=len(dice)))

    return f'[params]\nsides = 20\n[rolls]\n{rolls}\n[results]\nresult = "{sql}"\n', ways
