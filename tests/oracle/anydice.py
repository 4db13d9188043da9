"""Random AnyDice programs, as nested tuples and as text.

A variable's first letter says what it usually holds: N a number, S a sequence and D a die. Now and then it holds
something else, so that types come to depend on rolls.
"""

from oracle.anydice_meaning import COMPARISONS

KINDS = {"N": "n", "S": "s", "D": "d"}


class Programs:
    def __init__(self, chance):
        self.chance, self.functions, self.names = chance, {}, []

    def program(self):
        chance, block = self.chance, [("assign", "NG", self.chance.randint(0, 3))]
        block.append(("set", "maximum function depth", chance.randint(2, 4)))
        if chance.random() < 0.25:
            block.append(("set", "position order", "lowest first"))
        for word in ("first", "second")[: chance.randint(1, 2)]:
            letters = chance.choice(["N", "S", "S", "NN", "SN", "SS", "ND", "SD"])
            parameters = [(letter + "PQ"[i], KINDS[letter]) for i, letter in enumerate(letters)]
            name = " ".join([word, *"?" * len(letters)])
            if chance.random() < 0.25:  # it may call itself
                self.functions[name] = letters
            self.names = ["NG", *[own for own, _ in parameters]]
            start = [self.assignment(own, 1) for own in ("NA", chance.choice(["SA", "SA", "DA", "NB"]))]
            ending = [("result", self.any(2))] if chance.random() < 0.9 else []
            block.append(("function", name, parameters, [*start, *self.block(2), *ending]))
            self.functions[name] = letters
        self.names = ["NG"]
        return [*block, ("output", ("call", name, *[self.small_pool() for _ in letters]))]

    def assignment(self, name, depth):
        value = self.any(depth) if self.chance.random() < 0.07 else self.of(name[0], depth)
        self.names.append(name)
        return ("assign", name, value)

    def block(self, depth):
        return [self.statement(depth) for _ in range(self.chance.randint(1, 2))]

    def statement(self, depth):
        chance, pick = self.chance, self.chance.random() if depth else 1
        if pick < 0.4:
            then = [("result", self.any(2))] if chance.random() < 0.4 else self.block(depth - 1)
            return ("if", self.test(2), then, self.block(depth - 1) if chance.random() < 0.4 else [])
        if pick < 0.7:
            items = self.sequence(1)
            self.names += ["NI"] * 3
            body = self.block(depth - 1)
            self.names = [name for name in self.names if name != "NI"]
            return ("loop", "NI", items, body)
        name = chance.choice([name for name in self.names if name != "NG" or chance.random() < 0.1])
        if chance.random() < 0.4:
            return self.assignment(name, 2)
        if name[0] == "S":
            return ("assign", name, ("sequence", (name, None, None), (self.number(1), None, None)))
        return ("assign", name, ("+", name, self.of(name[0], 1)))

    def of(self, letter, depth):
        return {"N": self.number, "S": self.sequence, "D": self.die}[letter](depth)

    def any(self, depth):
        return self.of(self.chance.choice("NNNSDD"), depth)

    def variable(self, letter, otherwise):
        names = [name for name in self.names if name[0] == letter]
        return self.chance.choice(names) if names and self.chance.random() < 0.75 else otherwise

    def one_of(self, *makers):
        return self.chance.choice(makers)()

    def test(self, depth):
        sides = [self.of(letter, depth - 1) for letter in self.chance.choice(["NN", "NN", "NN", "SN", "NS", "SS"])]
        return (self.chance.choice(list(COMPARISONS)), *sides)

    def number(self, depth):
        if depth <= 0:
            return self.variable("N", self.chance.randint(-1, 4))
        chance, less = self.chance, depth - 1
        return self.one_of(
            lambda: self.number(0),
            lambda: self.test(depth),
            lambda: (chance.choice("+++--**/&|^"), self.of(chance.choice("NNS"), less), self.number(less)),
            lambda: ("@", self.of(chance.choice("NNS"), less), self.of(chance.choice("SSSSN"), less)),
            lambda: (chance.choice("#-!"), self.of(chance.choice("NS"), less)),
            lambda: self.one_of(
                lambda: ("call", "count ? in ?", self.sequence(less), self.sequence(less)),
                lambda: ("call", "? contains ?", self.sequence(less), self.number(less)),
                lambda: ("call", chance.choice(["highest", "lowest"]) + " of ? and ?", *map(self.number, [less] * 2)),
                lambda: ("call", "absolute ?", self.number(less)),
                lambda: self.one_of(lambda: ("call", "maximum of ?", self.die(less)), lambda: ("#", self.die(less))),
            ),
        )

    def sequence(self, depth):
        chance, less = self.chance, depth - 1
        if depth <= 0:
            listed = [(chance.randint(0, 4), None, None) for _ in range(chance.randint(0, 3))]
            return self.variable("S", ("sequence", *listed))
        return self.one_of(
            lambda: self.sequence(0),
            lambda: self.sequence(0),
            lambda: ("sequence", *[(self.of(chance.choice("NNSSD"), less), None, None) for _ in range(2)]),
            lambda: ("sequence", (chance.choice([1, self.number(less)]), self.number(less), None)),
            lambda: ("sequence", (self.of(chance.choice("NS"), less), None, self.number(0))),
            lambda: ("call", chance.choice(["sort ?", "reverse ?"]), self.sequence(depth)),
        )

    def small_pool(self):
        chance = self.chance
        faces = ("sequence", *[(chance.randint(-1, 4), None, None) for _ in range(3)])
        return ("d", chance.randint(1, 3), chance.choice([2, 3, 4, faces]))

    def die(self, depth):
        chance, less = self.chance, depth - 1
        if depth <= 0:
            return self.variable("D", ("d", ("sequence",)) if chance.random() < 0.1 else self.small_pool())
        if self.functions and chance.random() < 0.4:
            name, letters = chance.choice(list(self.functions.items()))
            call = ("call", name, *[self.of(chance.choice([own, "D"]), less) for own in letters])
            return chance.choice([call, ("+", self.number(0), call)])
        return self.one_of(
            lambda: self.die(0),
            lambda: ("d", self.of(chance.choice("NNND"), 0), self.any(less)),
            lambda: (chance.choice("d-!"), self.any(less)),
            lambda: (chance.choice([*"++-*/&|^", *COMPARISONS]), *chance.sample([self.die(less), self.any(less)], 2)),
            lambda: ("@", self.of(chance.choice("NS"), less), self.die(less)),
            lambda: (
                "call",
                chance.choice(["highest", "lowest", "middle"]) + " ? of ?",
                self.number(0),
                self.die(less),
            ),
            lambda: ("call", "explode ?", self.die(less)),
        )


def text_of(block):
    return "\n".join(map(_statement, block))


def _statement(statement):
    match statement:
        case ("assign", name, value):
            return f"{name}: {_expression(value)}"
        case ("if", test, then, otherwise):
            return f"if {_expression(test)} {{ {text_of(then)} }} else {{ {text_of(otherwise)} }}"
        case ("loop", name, items, body):
            return f"loop {name} over {_expression(items)} {{ {text_of(body)} }}"
        case ("set", name, value):
            return f'set "{name}" to ' + (f'"{value}"' if isinstance(value, str) else str(value))
        case ("function", name, parameters, body):
            return f"function: {_filled(name, map(':'.join, parameters))} {{\n{text_of(body)}\n}}"
    return f"{'result:' if statement[0] == 'result' else 'output'} {_expression(statement[1])}"


def _filled(name, slots):
    return name.replace("?", "{}").format(*slots)


def _expression(expression):
    match expression:
        case int() if expression < 0:
            return f"({expression})"
        case int() | str():
            return str(expression)
        case ("sequence", *parts):
            return "{" + ", ".join(map(_part, parts)) + "}"
        case ("call", name, *arguments):
            return f"[{_filled(name, map(_expression, arguments))}]"
        case (sign, operand):
            return f"({sign}{_expression(operand)})"
    sign, left, right = expression
    return f"({_expression(left)} {sign} {_expression(right)})"


def _part(part):
    return "".join(sign + _expression(own) for sign, own in zip(("", "..", ":"), part, strict=True) if own is not None)
