"""A mechanic and its parameters, as one tree: bind each roll, then each line of SQL, then give the results."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache

from dicesql.core import ranges
from dicesql.core import tree as t
from dicesql.core.binding import fresh
from dicesql.core.errors import DiceError, Span, unknown
from dicesql.core.limits import LARGEST, Limits
from dicesql.core.program import NULL_RESULT, RESULT, Param, Program
from dicesql.core.tree import ONE, ZERO, Const, Let, Node, Var, apply
from dicesql.core.values import Record, Value, exact
from dicesql.languages.mechanic import typed
from dicesql.languages.mechanic.expressions import blank, lowered, number
from dicesql.languages.mechanic.file import PLAIN_FACE, Mechanic
from dicesql.languages.mechanic.opaque import as_result
from dicesql.languages.mechanic.typed import Typed, both, choice, either
from dicesql.languages.notation import parser as notation
from dicesql.languages.reading import TypeOf, check_nesting
from dicesql.languages.troll import parser as troll

_ACCEPTED = Var("%accepted")
_NULL_HINT = "give each CASE an ELSE, or supply a value with COALESCE(..., 0)"


class _Builder:
    """Collects bindings in order. `names` is what SQL may read, by lower-case name."""

    def __init__(self, limits: Limits, functions: Mapping[str, t.Function], type_of: TypeOf) -> None:
        self.limits = limits
        self.type_of = type_of
        self.functions = dict(functions)
        self.ranges = ranges.Ranges(self.functions)
        self.env: dict[str, ranges.Range] = {}
        self.bindings: list[tuple[str, Node, str]] = []
        self.names: dict[str, Typed] = {}
        self.symbols: dict[str, dict[str, Typed]] = {}
        self.rolled_params: dict[str, Node] = {}
        self.rolls: dict[str, dict[Value, str]] = {}

    def bind(self, name: str, node: Node, kind: str) -> Var:
        check_nesting(len(self.bindings) + node.depth // 2, self.limits, node.span)
        name = fresh(name, self.env)
        self.env[name] = self.ranges.of(node, self.env)
        self.bindings.append((name, node, kind))
        return Var(name)

    def roll(self, name: str, node: Node) -> Typed:
        known = self.ranges.of(node, self.env)
        kinds = {
            ranges.WHOLE: typed.INT if known.single else typed.LIST,
            ranges.FRACTION: typed.FRAC,
            ranges.TEXT: typed.TEXT,
        }
        kind = typed.INT if known.kind == ranges.NEVER else kinds.get(known.kind, typed.OTHER)
        return Typed(self.bind(name, node, kind), kind)

    def resolve(self, parts: Sequence[str], span: Span) -> Typed:
        name = parts[0].lower()
        if name in self.symbols and (len(parts) > 1 or name not in self.names):
            symbols = self.symbols[name]
            if len(parts) != 2:
                raise DiceError(
                    f"say which symbol of '{name}' you mean", span, f"as in {name}.{next(iter(symbols), 'hits')}"
                )
            if parts[1].lower() not in symbols:
                raise unknown("symbol", parts[1], symbols, span)
            return symbols[parts[1].lower()]
        if len(parts) == 1 and name in self.names:
            return self.names[name]
        if len(parts) == 1 and name in self.rolled_params:
            return self.roll(name, self.rolled_params[name])
        raise unknown("name", ".".join(parts), [*self.names, *self.symbols, *self.rolled_params], span)

    def line(self, name: str, value: Typed) -> Typed:
        if value.kind == typed.RAW or isinstance(value.node, Const | Var):
            return value
        null = value.null if value.null == ZERO else self.bind(f"{name}_is_null", value.null, typed.BOOL)
        return Typed(self.bind(name, choice(null, blank(value.kind), value.node), value.kind), value.kind, null)

    def condition(self, sql: str, origin: str) -> Node:
        test = lowered(sql, origin, self.resolve, self.type_of)
        if test.kind not in typed.NUMBERS:
            raise DiceError("a condition must be true or false", Span(sql, 0, len(sql), origin))
        return test.holds

    def wrapped(self, body: Node, given: Node) -> Node:
        """`body` inside all the bindings. What the condition does not read is worked out only if it holds."""
        if given == ONE:
            return _inside([(name, node) for name, node, _ in self.bindings], body)
        needed = set(given.free)
        for name, node, _ in reversed(self.bindings):
            if name in needed or node.random:
                needed |= {name, *node.free}

        def guarded(node: Node, kind: str) -> Node:
            return choice(_ACCEPTED, node, blank(kind)) if node.fallible else node

        before = [(name, node) for name, node, _ in self.bindings if name in needed]
        after = [(name, guarded(node, kind)) for name, node, kind in self.bindings if name not in needed]
        round = _inside([*before, (_ACCEPTED.name, t.If(given, ONE, ZERO)), *after], apply("record", _ACCEPTED, body))
        return t.Until(round, "no roll meets the condition")


def _inside(bindings: Sequence[tuple[str, Node]], body: Node) -> Node:
    for name, node in reversed(bindings):
        body = Let(name, node, body)
    return body


def conditioned(roll: Program, given: str, limits: Limits, type_of: TypeOf) -> Program:
    """A roll in notation or Troll, given a condition on its result."""
    builder = _Builder(limits, roll.functions, type_of)
    result = builder.names[RESULT] = builder.roll(RESULT, roll.tree)
    tree = builder.wrapped(result.node, builder.condition(given, "--given"))
    return replace(roll, tree=tree, words=f"{roll.words}; given that {given}")


def lower(
    mechanic: Mechanic,
    source: str,
    params: Mapping[str, Param],
    given: str | None,
    only: str | None,
    limits: Limits,
    type_of: TypeOf,
) -> Program:
    builder, origin = _Builder(limits, {}, type_of), mechanic.origin
    usable = _parameters(builder, mechanic, params)
    shown = [rolled for name in mechanic.rolls for rolled in _roll(builder, mechanic, name, usable)]
    for name, sql in mechanic.lets.items():
        builder.names[name.lower()] = builder.line(
            name, lowered(sql, f"{origin}, [let] {name}", builder.resolve, type_of)
        )
    results: dict[str, Typed] = {}
    for name, sql in mechanic.results.items():
        span = Span(sql, 0, len(sql), f"{origin}, [results] {name}")
        results[name] = builder.line(name, as_result(lowered(sql, span.origin, builder.resolve, type_of), span))
        builder.names.setdefault(name.lower(), results[name])
    test = builder.condition(mechanic.given, f"{origin}, given") if mechanic.given else ONE
    builder.names |= {name.lower(): value for name, value in results.items()}
    test = both(test, builder.condition(given, "--given")) if given else test
    if only is not None:
        kept = [name for name in results if name.lower() == only.lower()]
        if not kept:
            raise unknown("result", only, results)
        results = {kept[0]: results[kept[0]]}
    nulls, example = either(value.null for value in results.values()), None
    if nulls != ZERO:
        example = (
            builder.wrapped(apply("record", *[node for _, node in shown]), both(test, nulls)),
            tuple(n for n, _ in shown),
        )
    values = []
    for name, value in results.items():
        if value.null != ZERO:
            sql = mechanic.results[name]
            error = t.Fail(NULL_RESULT, _NULL_HINT, span=Span(sql, 0, len(sql), f"{origin}, [results] {name}"))
            value = replace(value, node=builder.bind(name, choice(value.null, error, value.node), value.kind))
        values.append(value.node)
    tree = builder.wrapped(apply("record", *values) if values[1:] else values[0], test)
    words = mechanic.about or _in_words(mechanic)
    words += f" Given that {given}." if given else ""
    order = {name: labels for name, labels in mechanic.order.items() if name in results}
    return Program(
        source,
        "mechanic",
        tree,
        words,
        params,
        builder.functions,
        tuple(results),
        mechanic.title,
        order,
        example,
        builder.rolls,
    )


@lru_cache(maxsize=1024)
def _parsed(text: str, params: tuple[tuple[str, Param | Var], ...], limits: Limits, origin: str) -> Node:
    """Most rolls are the same in every setting of a sweep."""
    return notation.parse(text, "notation", dict(params), set(), limits, origin)[0]


def _parameters(builder: _Builder, mechanic: Mechanic, params: Mapping[str, Param]) -> dict[str, Param | Var]:
    """Make the parameters known to SQL, and return those that a roll may use."""
    usable: dict[str, Param | Var] = dict(params)
    for name, value in params.items():
        default = mechanic.params[name]
        if isinstance(value, int):
            builder.names[name.lower()] = number(value)
        elif (
            isinstance(default, str) and default.replace(" ", "").replace("_", "").isalpha() and default.lower() != "df"
        ):
            builder.names[name.lower()] = Typed(Const(value), typed.TEXT)  # a word, so the parameter is a label
        else:
            builder.rolled_params[name.lower()] = _parsed(f"@{name}", ((name, value),), builder.limits, "")
    return usable


def _roll(builder: _Builder, mechanic: Mechanic, name: str, usable: dict[str, Param | Var]) -> list[tuple[str, Node]]:
    """Bind one roll, which later rolls may then use like a parameter. Returns how to show what it rolled."""
    spec, origin, limits = mechanic.rolls[name], f"{mechanic.origin}, [rolls] {name}", builder.limits
    builder.names.pop(name.lower(), None)

    def from_notation(text: str) -> Node:
        read = tuple(
            (key, value) for key, value in usable.items() if f"@{key.lower()}" in text.lower().replace("@{", "@")
        )
        if text.count("@") == len(read) and not any(isinstance(value, Var) for _, value in read):
            with suppress(DiceError):  # the full parse has the better hint
                return _parsed(text, read, limits, origin)
        return notation.parse(text, "notation", usable, set(), limits, origin, builder.env)[0]

    if "troll" in spec:
        known = {key: _for_troll(builder, key, value) for key, value in usable.items()}
        node, functions = troll.parse(spec["troll"], known, set(), limits, origin, f"{name}.")
        builder.functions |= functions
    elif "notation" in spec:
        node = from_notation(spec["notation"])
    else:
        text = spec.get("count", "1")
        span = Span(text, 0, len(text), origin)
        count = t.checked(from_notation(text), 0, "the number of dice must be a whole number, and not negative", span)
        symbols = _symbol_pool(builder, name, mechanic.dice[spec["die"]], count, Span(f"{name}", 0, len(name), origin))
        if PLAIN_FACE not in symbols:
            builder.symbols[name.lower()] = symbols
            return [(f"{name}.{symbol}", value.node) for symbol, value in symbols.items()]
        node = symbols[PLAIN_FACE].node
    value = builder.roll(name, node)
    builder.names[name.lower()] = replace(value, pool="troll" in spec and value.kind == typed.INT)
    assert isinstance(value.node, Var)
    builder.rolls[value.node.name] = {}
    if value.kind in typed.NUMBERS or "troll" in spec:
        usable[name] = value.node
    return [(name, value.node)]


def _for_troll(builder: _Builder, name: str, value: Param | Var) -> Node:
    node = value if isinstance(value, Var) else builder.rolled_params.get(name.lower()) or Const(value)
    if builder.ranges.of(node, builder.env).kind != ranges.FRACTION:
        return node
    return t.checked(node, -LARGEST, f"Troll has whole numbers only, but '{name}' can be a fraction", None)


def _symbol_pool(
    builder: _Builder, name: str, faces: list[dict[str, Fraction]], count: Node, span: Span
) -> dict[str, Typed]:
    """Half symbols are counted in halves, so that the pool adds whole numbers."""
    symbols = list(dict.fromkeys(symbol for face in faces for symbol in face)) or ["nothing"]
    units = [math.lcm(*[face[symbol].denominator for face in faces if symbol in face]) for symbol in symbols]
    records = [
        Record(tuple(exact(face.get(s, 0) * unit) for s, unit in zip(symbols, units, strict=True))) for face in faces
    ]
    node = t.Many(
        count,
        t.Faces(tuple(Counter(records).items()), span=span),
        t.Fold("record", parts=(t.ADD,) * len(symbols)),
        span=span,
    )
    pool, found = builder.bind(name, node, typed.OTHER), {}
    builder.rolls[pool.name] = {record: _face_in_words(face) for record, face in zip(records, faces, strict=True)}
    for index, (symbol, unit) in enumerate(zip(symbols, units, strict=True)):
        amount = t.field_of(pool, index)
        found[symbol.lower()] = (
            Typed(amount, typed.INT) if unit == 1 else Typed(apply("div", amount, Const(unit)), typed.FRAC)
        )
    return found


def _face_in_words(face: Mapping[str, Fraction]) -> str:
    if PLAIN_FACE in face:
        return str(face[PLAIN_FACE])
    return f"[{', '.join(f'{amount} {symbol}' for symbol, amount in face.items() if amount) or 'blank'}]"


def _in_words(mechanic: Mechanic) -> str:
    rolls = [
        f"{s.get('count', 1)} {s['die']} dice" if "die" in s else next(iter(s.values()))
        for s in mechanic.rolls.values()
    ]
    rolled = ", ".join(f"{roll} as {name}" for name, roll in zip(mechanic.rolls, rolls, strict=True))
    lines = "; ".join(f"{name} is {sql}" for name, sql in [*mechanic.lets.items(), *mechanic.results.items()])
    return " ".join(f"Roll {rolled}; {lines}{f'; given that {mechanic.given}' if mechanic.given else ''}.".split())
