"""Troll's grammar, by precedence climbing, since any prefix form may start any operand."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from dicesql.core import tree as t
from dicesql.core.errors import DiceError, Span, nearest
from dicesql.core.limits import Limits
from dicesql.core.tree import Const, Function, Node, Var, apply
from dicesql.core.values import Value
from dicesql.languages.reading import check_nesting, whole_number
from dicesql.languages.troll import forms
from dicesql.languages.troll.tokens import RESERVED, Token, tokens

# For each infix operator: how tightly it binds, and the loosest level that its right operand takes in.
_INFIX = dict.fromkeys(forms.TEXT_OPS, (2, 2)) | {"..": (3, 4), "@": (5, 5), "&": (5, 5), "+": (6, 7), "-": (6, 7)}
_INFIX |= dict.fromkeys(("drop", "keep", "pick", "--"), (4, 5)) | dict.fromkeys(("*", "/", "mod"), (7, 8))
_INFIX |= dict.fromkeys(forms.FILTERS, (10, 10)) | {"'": (9, 11), "#": (11, 11), "d": (12, 11), "z": (12, 11)}
_WORDY = 10
_PREFIX = dict.fromkeys((*forms.MEASURES, "choose", "sgn", "!", "'", "%1", "%2"), _WORDY) | {"-": 9, "d": 13, "z": 13}
_SLIPS = {
    ("for", "each"): "foreach is one word",
    ("=", "="): "write = to test for equality",
    ("!", "="): "write =/= for not equal",
}
_HEADER = ("name", "(", ",")  # what a declaration has before its closing bracket
_UNARY_PARTS = ("-", "d", "z", "sum", "count", "min", "max", "minimal", "maximal", "choose", "different", "sgn")


def parse(
    source: str, params: Mapping[str, Node], used: set[str], limits: Limits, origin: str = "", space: str = ""
) -> tuple[Node, dict[str, Function]]:
    """The main expression and the functions, whose names begin with `space`."""
    return _Parser(tokens(source, origin), params, used, limits, space).program()


def parameter_names(source: str, origin: str) -> list[str]:
    """The variables that the main expression reads without binding them."""
    found, used = tokens(source, origin), set[str]()
    names = list(dict.fromkeys(token.text for token in found if token.kind == "name"))
    _Parser(found, dict.fromkeys(names, t.ZERO), used, Limits(nesting=2_000), "").program()
    return [name for name in names if name in used]


def is_troll(source: str, limits: Limits) -> bool:
    try:
        return not any(isinstance(node, t.Fail) for node in t.walk(parse(source, {}, set(), limits)[0]))
    except DiceError:
        return False


class _Parser:
    def __init__(
        self, found: list[Token], params: Mapping[str, Node], used: set[str], limits: Limits, space: str
    ) -> None:
        self.tokens, self.params, self.used, self.limits, self.space = found, params, used, limits, space
        self.at = self.depth = 0
        self.scope: dict[str, str] = {}
        self.in_function = False
        self.functions: dict[str, Function] = {}
        self.arities: dict[str, int] = {}
        for index, token in enumerate(found[:-1]):  # a function may be called before it is declared
            if token.kind in ("function", "compositional"):
                header = next((i for i in range(index + 1, len(found)) if found[i].kind not in _HEADER), index)
                self.arities.setdefault(
                    found[index + 1].text, (header - index - 1) // 2 if token.kind == "function" else 1
                )

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def accept(self, *kinds: str) -> Token | None:
        if self.next.kind not in kinds:
            return None
        self.at += 1
        return self.tokens[self.at - 1]

    def expect(self, *kinds: str) -> Token:
        found = self.accept(*kinds)
        if found is None:
            raise self.unexpected(" or ".join("a name" if kind == "name" else f"'{kind}'" for kind in kinds))
        return found

    def unexpected(self, wanted: str) -> DiceError:
        token, before = self.next, self.tokens[max(self.at - 1, 0)]
        if token.kind == "end":
            hint = "leave out the last ;" if before.kind == ";" else ""
            return DiceError(f"the program ends too soon: {wanted} should follow", token.span, hint)
        hint = nearest(before.text, RESERVED, 0.75) if before.kind == "name" and len(before.text) > 2 else ""
        if before.kind == "name" and token.kind == "integer" and before.span.end == token.span.start:
            hint = "a name is made of letters only; for dice with a variable, add spaces: N d6"
        elif ":=" in (token.kind, self.tokens[self.at + 1].kind) or (wanted == "a name" and token.text in RESERVED):
            word = before.text if token.kind == ":=" else token.text
            hint = f"'{word}' is a reserved word, so choose another name" if word in RESERVED else hint
        elif (before.text, token.text) in _SLIPS or (token.text, self.tokens[self.at + 1].text) in _SLIPS:
            hint = _SLIPS.get((before.text, token.text)) or _SLIPS[token.text, self.tokens[self.at + 1].text]
        elif token.kind == "fraction":
            hint = "Troll has whole numbers only; a fraction may only follow ?"
        elif token.kind == ";":
            hint = "a ; only ends a binding, as in x := d6; x + 1"
        return DiceError(f"unexpected '{token.text}' where {wanted} should be", token.span, hint)

    def since(self, start: int) -> Span:
        first = self.tokens[start].span
        return Span(first.text, first.start, self.tokens[self.at - 1].span.end, first.origin)

    def program(self) -> tuple[Node, dict[str, Function]]:
        if self.next.kind == "end":
            raise DiceError("there is no program here", self.next.span, "try sum largest 3 4d6")
        self.declarations()
        if self.next.kind == "end" and self.functions:
            hint = (
                "a main expression that begins with d, z, - or ' is read as part of the function before it: bracket it"
            )
            raise DiceError("the program has no main expression", self.next.span, hint)
        main = self.expression()
        self.declarations()
        if self.next.kind != "end":
            raise self.unexpected("an operator or the end")
        return main, self.functions

    def declarations(self) -> None:
        self.in_function = True
        while keyword := self.accept("function", "compositional"):
            start, name = self.at - 1, self.space + self.expect("name").text
            self.expect("(")
            declared = self.function(name) if keyword.kind == "function" else self.compositional(name, start)
            if name not in self.functions:
                self.functions |= declared
        self.in_function = False

    def function(self, name: str) -> dict[str, Function]:
        params = [self.expect("name").text]
        while self.accept(","):
            params.append(self.expect("name").text)
            if params[-1] in params[:-1]:
                raise DiceError(f"the parameter '{params[-1]}' is named twice", self.tokens[self.at - 1].span)
        self.expect(")")
        self.expect("=")
        self.scope = {param: param for param in params}
        body, self.scope = self.expression(), {}
        return {name: Function(tuple(params), body)}

    def compositional(self, name: str, start: int) -> dict[str, Function]:
        empty, parts = self.expression(), {}
        for suffix, allowed, args in (("%one", _UNARY_PARTS, ["a"]), ("%two", ("+", "*", "@"), ["a", "b"])):
            self.expect(",")
            token = self.expect("name", *allowed)
            operands: list[Node] = [Var(arg, span=token.span) for arg in args]
            if token.kind == "name":
                body = self.call(token, operands, token.span)
            elif len(args) == 1:
                body = forms.prefix(token.kind, operands[0], token.span)
            else:
                body = forms.infix(token.kind, operands[0], operands[1], token.span)
            parts[name + suffix] = Function(tuple(args), body)
        self.expect(")")
        return parts | forms.compositional(name, empty, name + "%one", name + "%two", self.since(start))

    def expression(self, level: int = 1, stops: tuple[str, ...] = ()) -> Node:
        start = self.at
        self.depth += 1
        check_nesting(self.depth, self.limits, self.next.span)
        left = self.operand()
        while (op := self.next.kind) in _INFIX and _INFIX[op][0] >= level and op not in stops:
            self.at += 1
            right = self.expression(_INFIX[op][1])
            left = forms.infix(op, left, right, self.since(start))
            check_nesting(left.depth // 3, self.limits, left.span)
            if op == ".." == self.next.kind:
                raise DiceError("ranges cannot be chained", self.next.span)
        self.depth -= 1
        return left

    def operand(self) -> Node:
        start, token = self.at, self.next
        if self.accept(*_PREFIX, "largest", "least"):
            size = self.expression(1, ("d", "z", "-")) if token.kind not in _PREFIX else None
            operand = self.expression(_PREFIX.get(token.kind, _WORDY))
            if self.next.kind == "'" and _PREFIX.get(token.kind, _WORDY) == _WORDY:
                raise DiceError("it is not clear what this ' repeats", self.next.span, "bracket the number before it")
            span = self.since(start)
            return (
                forms.prefix(token.kind, operand, span)
                if size is None
                else forms.infix(token.kind, size, operand, span)
            )
        if self.accept("if"):
            test = self.expression()
            self.expect("then")
            then = self.expression()
            self.expect("else")
            return t.If(forms.truth(test), then, self.expression(), span=self.since(start))
        if self.accept("foreach", "repeat", "accumulate"):
            return self.loop(token.kind, start)
        if self.accept("call"):
            name = self.expect("name")
            self.expect("(")
            return self.call(name, self.listed(")"), self.since(start))
        return self.named(token) if self.accept("name") else self.atom()

    def binding(self, name: str) -> tuple[str, Node]:
        """What follows, with `name` in scope. Its variable must not hide one that a parameter stands for."""
        outer, variable = self.scope, f"{name}'" if self.space else name
        self.scope = {**outer, name: variable}
        body, self.scope = self.expression(), outer
        return variable, body

    def loop(self, kind: str, start: int) -> Node:
        name = self.expect("name").text
        self.expect("in" if kind == "foreach" else ":=")
        first = self.expression()
        word = self.expect("do") if kind == "foreach" else self.expect("while", "until")
        variable, second = self.binding(name)
        if kind == "foreach":
            return t.Each(variable, forms.collection(first), forms.collection(second), span=self.since(start))
        return forms.loop(kind, variable, first, word.kind == "until", second, self.since(start))

    def named(self, token: Token) -> Node:
        name, start = token.text, self.at - 1
        if self.accept(":="):
            value = self.expression()
            self.expect(";")
            variable, body = self.binding(name)
            return t.Let(variable, value, body, span=self.since(start))
        default = self.expression(11) if self.accept("~") else None
        if name in self.scope:
            return Var(self.scope[name], span=token.span)
        if name in self.params and not self.in_function:
            self.used.add(name)
            return self.params[name] if self.params[name].span else self._placed(self.params[name], token.span)
        if default is not None:
            return default
        hint = (
            nearest(name, [*self.scope, *self.params, *RESERVED], 0.7)
            or f"add -p {name}=3, or bind it: {name} := 3; ..."
        )
        if name[0] in "dz" and name[1:] in (*self.scope, *self.params):
            hint = f"add a space: {name[0]} {name[1:]}"
        elif name[0] in "dz" and name[1:].isupper():
            hint = "for Fate dice, write z2 - 1" if name == "dF" else f"for a die, add a space: {name[0]} {name[1:]}"
        elif self.in_function:
            hint = "a function sees only its own parameters"
        return t.Fail(f"the variable '{name}' has no value", hint, span=token.span)

    def _placed(self, node: Node, span: Span) -> Node:
        return type(node)(*node.key[1:], span=span)

    def call(self, name: Token, args: list[Node], span: Span) -> Node:
        if name.text not in self.arities:
            return t.Fail(f"no function '{name.text}' is declared", nearest(name.text, self.arities), span=name.span)
        if len(args) != self.arities[name.text]:
            wanted = self.arities[name.text]
            return t.Fail(f"'{name.text}' takes {wanted} argument{'s' * (wanted != 1)}, not {len(args)}", span=span)
        return t.Call(self.space + name.text, tuple(args), span=span)

    def listed(self, closer: str) -> list[Node]:
        items = [self.expression()]
        while self.expect(",", closer).kind == ",":
            items.append(self.expression())
        return items

    def atom(self) -> Node:
        start, token = self.at, self.accept("integer", "text", "?", "(", "{", "[")
        if token is None:
            raise self.unexpected("a value")
        if token.kind == "integer":
            return Const(whole_number(token.text, token.span), span=token.span)
        if token.kind == "text":
            check_nesting(token.text.count("|") // 2 + token.text.count("<>"), self.limits, token.span)
            return forms.text(token.text[1:-1], token.span)
        if token.kind == "?":
            if not self.accept("fraction"):
                raise DiceError("? needs a chance below 1 after it", self.next.span, "as in ?0.25")
            digits = self.tokens[self.at - 1].text[2:].rstrip("0")
            chance = Fraction(*[whole_number(part, self.since(start)) for part in (digits, "1" + "0" * len(digits))])
            faces: list[tuple[Value, int]] = [((), chance.denominator - chance.numerator), (1, chance.numerator)]
            return t.Faces(tuple(face for face in faces if face[1]), span=self.since(start))
        if token.kind == "(":
            inner = self.expression()
            self.expect(")")
            return inner
        items = [] if token.kind == "{" and self.accept("}") else self.listed("}" if token.kind == "{" else "]")
        if token.kind == "[":
            if len(items) != 2:
                raise DiceError("a pair has two parts", self.since(start), "for a collection, use braces: {1, 2, 3}")
            return apply("record", *items, span=self.since(start))
        if len(items) <= 1:
            return items[0] if items else Const((), span=self.since(start))
        return apply("union", *map(forms.collection, items), span=self.since(start))
