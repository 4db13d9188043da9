"""Lower the common SQL onto the tree, with exact arithmetic: then the planner can reason about it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import lru_cache, reduce

from sqlglot import exp

from dicesql.core import tree as t
from dicesql.core.errors import DiceError, LimitError, Span
from dicesql.core.limits import too_large
from dicesql.core.tree import ONE, ZERO, Const, If, Node, apply
from dicesql.core.values import Number, Value, exact
from dicesql.languages.mechanic.lists import of_a_pool
from dicesql.languages.mechanic.opaque import left_to_duckdb, whole_from_float
from dicesql.languages.mechanic.typed import (
    BOOL,
    FRAC,
    INT,
    LIST,
    NULL,
    NUMBERS,
    RAW,
    TEXT,
    Typed,
    as_whole,
    both,
    choice,
    either,
    negated,
)
from dicesql.languages.mechanic.vetting import vetted
from dicesql.languages.reading import TypeOf, open_terms

Resolve = Callable[[Sequence[str], Span], Typed]
Local = Mapping[str, Typed]
_COMPARISONS: dict[type, str] = {exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">=", exp.EQ: "=", exp.NEQ: "!="}
_Answers = dict[tuple[tuple[str, ...], Span], Typed]  # what each name stood for, at each place
_BINARY = (
    exp.Add,
    exp.Sub,
    exp.Mul,
    exp.Div,
    exp.IntDiv,
    exp.Mod,
    exp.Pow,
    exp.BitwiseLeftShift,
    exp.BitwiseRightShift,
)
_ROUNDING = (exp.Floor, exp.Ceil, exp.Round, exp.Trunc)
_LONGEST = 200_000  # nodes
_BLANKS: dict[str, Value] = {TEXT: "", LIST: ()}


def lowered(sql: str, origin: str, resolve: Resolve, type_of: TypeOf) -> Typed:
    """Most lines read the same values in every setting of a sweep, so the last lowering of each is kept."""
    last, answers = _last_lowering(sql, origin), _Answers()
    if last:
        before, value = last[0]
        answers = {use: resolve(*use) for use in before}
        if answers == before:
            return value

    def once(parts: Sequence[str], span: Span) -> Typed:  # resolving a name may roll a die
        if (use := (tuple(parts), span)) not in answers:
            answers[use] = resolve(parts, span)
        return answers[use]

    value = _lowered(sql, origin, once, type_of)
    last[:] = [(answers, value)]
    return value


@lru_cache(maxsize=1024)
def _last_lowering(sql: str, origin: str) -> list[tuple[_Answers, Typed]]:
    return []


def _lowered(sql: str, origin: str, resolve: Resolve, type_of: TypeOf) -> Typed:
    parsed = vetted(sql, origin)
    for mark, node in enumerate(parsed.walk()):
        node.meta["dicesql"] = mark
    span = Span(sql, 0, len(sql), origin)
    value = _Lowering(span, resolve, type_of).lower(parsed, {})
    if _written_out(value.holds, {}) > _LONGEST:
        raise LimitError("this expression is too involved", span, "give its parts names under [let]")
    return value


def _written_out(node: Node, sizes: dict[int, int]) -> int:
    """Rounding and NULLs read an operand more than once, so nesting them multiplies the size of the tree."""
    if id(node) not in sizes:
        sizes[id(node)] = 1 + sum([_written_out(child, sizes) for child in node.children])
    return sizes[id(node)]


def blank(kind: str) -> Node:
    """A stand-in for a value that nothing will read."""
    return Const(_BLANKS.get(kind, 0))


def number(value: Number) -> Typed:
    return Typed(Const(exact(value)), INT if value.denominator == 1 else FRAC)


class _Unusual(Exception):
    """Not one of the forms that the tree has."""


def _kind(*values: Typed) -> str:
    return FRAC if any(value.kind == FRAC for value in values) else INT


def _strict(node: Node, kind: str, *values: Typed) -> Typed:
    return Typed(node, kind, either(value.null for value in values))


def _half_away(node: Node) -> Node:
    nearest = apply("floor", apply("add", apply("abs", node), Const(Fraction(1, 2))))
    return apply("mul", apply("sgn", node), nearest)


class _Lowering:
    def __init__(self, span: Span, resolve: Resolve, type_of: TypeOf) -> None:
        self.span, self.resolve, self.type_of = span, resolve, type_of
        self._known: dict[tuple[int, tuple[Node, ...]], Typed] = {}

    def lower(self, node: exp.Expr, local: Local) -> Typed:
        # Copies made for DuckDB keep their mark, so a part is lowered once however many times it is tried.
        mark = node.meta["dicesql"], tuple(value.node for value in local.values())
        if mark not in self._known:
            try:
                found = self._known_form(node, local)
            except _Unusual:
                found = left_to_duckdb(node, self.lower, local, self.span, self.type_of)
                if found.kind == RAW and isinstance(node, _ROUNDING) and not node.args.get("decimals"):
                    found = whole_from_float(found)
            self._known[mark] = found
        return self._known[mark]

    def numbers(self, nodes: Sequence[exp.Expr], local: Local) -> list[Typed]:
        values = [self.lower(node, local) for node in nodes]
        if any(value.kind == TEXT for value in values):
            raise DiceError("this uses a text as a number", self.span)
        if any(value.kind == RAW for value in values):
            raise _Unusual
        return [v if v.kind in NUMBERS else Typed(apply("number", v.node, span=self.span), INT, v.null) for v in values]

    def test(self, node: exp.Expr, local: Local) -> Typed:
        (value,) = self.numbers([node], local)
        return value if value.kind == BOOL else Typed(apply("!=", value.node, ZERO), BOOL, value.null)

    def _known_form(self, node: exp.Expr, local: Local) -> Typed:
        match node:
            case exp.Paren():
                return self.lower(node.this, local)
            case exp.Column() | exp.Identifier():
                return self._name(node, local)
            case exp.Literal():
                return Typed(Const(node.this), TEXT) if node.is_string else self._literal(node.this)
            case exp.Boolean():
                return Typed(Const(int(node.this)), BOOL)
            case exp.Null():
                return Typed(ZERO, NULL, ONE)
            case exp.Case() | exp.If() | exp.Coalesce() | exp.Nullif() | exp.Greatest() | exp.Least():
                return self._chosen(node, local)
            case exp.Predicate() | exp.Connector() | exp.Not():
                return self._logic(node, local)
            case exp.Cast():
                return self._cast(node, local)
        if isinstance(node, _BINARY):
            return self._arithmetic(node, *self.numbers([node.this, node.expression], local))
        if isinstance(node, (exp.Neg, exp.Abs, exp.Sign, *_ROUNDING)):
            return self._unary(node, local)
        if folded := of_a_pool(node, self.lower, local):
            return folded
        raise _Unusual

    def _name(self, node: exp.Expr, local: Local) -> Typed:
        parts = node.parts if isinstance(node, exp.Column) else [node]
        if len(parts) == 1 and node.name.lower() in local:
            return local[node.name.lower()]
        start, end = parts[0].meta.get("start", 0), parts[-1].meta.get("end", self.span.end - 1) + 1
        return self.resolve([part.name for part in parts], self.span._replace(start=start, end=end))

    def _literal(self, text: str) -> Typed:
        try:
            value = Decimal(text)
        except InvalidOperation:
            raise DiceError(f"'{text}' is not a number", self.span) from None
        if abs(value.adjusted()) > 40:
            raise too_large(self.span)
        return number(Fraction(value))

    def _arithmetic(self, node: exp.Expr, a: Typed, b: Typed) -> Typed:
        x, y, span, kind = a.node, b.node, self.span, _kind(a, b)
        match node:
            case exp.Add() | exp.Sub():
                earlier = open_terms(x) or (x,)
                return _strict(
                    apply("add", *earlier, y if isinstance(node, exp.Add) else apply("neg", y), span=span), kind, a, b
                )
            case exp.Mul() | exp.Mod():
                return _strict(apply("mul" if isinstance(node, exp.Mul) else "mod", x, y, span=span), kind, a, b)
            case exp.Div():
                return _strict(apply("div", x, y, span=span), FRAC, a, b)
            case exp.IntDiv():
                return _strict(apply("floordiv", x, y, span=span), INT, a, b)
            case exp.Pow():
                if b.kind == FRAC and not isinstance(node.expression and node.expression.unnest(), exp.Pow):
                    raise _Unusual
                y = as_whole(b, "this exponent must be a whole number", span).node
                inverse = apply("div", ONE, apply("power", x, apply("abs", y), span=span), span=span)
                power = If(apply(">=", y, ZERO), apply("power", x, y, span=span), inverse)
                whole = a.kind != FRAC and isinstance(y, Const) and isinstance(y.value, int) and y.value >= 0
                return _strict(power, INT if whole else FRAC, a, b)
        x, y = (as_whole(side, "only whole numbers can be shifted", span).node for side in (a, b))
        factor = apply("power", Const(2), t.checked(y, 0, "a shift must not be negative", span), span=span)
        return _strict(
            apply("mul" if isinstance(node, exp.BitwiseLeftShift) else "floordiv", x, factor, span=span), INT, a, b
        )

    def _unary(self, node: exp.Expr, local: Local) -> Typed:
        (value,) = self.numbers([node.this], local)
        x, places = value.node, node.args.get("decimals")
        if isinstance(node, exp.Neg) and isinstance(x, Const) and isinstance(x.value, int):
            return Typed(Const(-x.value), INT, value.null)
        if isinstance(node, exp.Neg | exp.Abs | exp.Sign):
            op = "neg" if isinstance(node, exp.Neg) else "abs" if isinstance(node, exp.Abs) else "sgn"
            return Typed(apply(op, x), INT if op == "sgn" else _kind(value), value.null)
        scale = self._arithmetic(exp.Pow(), number(10), *self.numbers([places], local)) if places else number(1)
        x = apply("mul", x, scale.node) if places else x
        if isinstance(node, exp.Floor | exp.Ceil):
            x = apply("floor", x) if isinstance(node, exp.Floor) else apply("neg", apply("floor", apply("neg", x)))
        else:
            x = (
                _half_away(x)
                if isinstance(node, exp.Round)
                else apply("mul", apply("sgn", x), apply("floor", apply("abs", x)))
            )
        return _strict(apply("div", x, scale.node), FRAC, value, scale) if places else Typed(x, INT, value.null)

    def _cast(self, node: exp.Cast, local: Local) -> Typed:
        value = self.lower(node.this, local)
        if node.to.is_type(exp.DataType.Type.BOOLEAN) and value.kind in NUMBERS:
            return self.test(node.this, local)
        if node.to.is_type(*exp.DataType.INTEGER_TYPES) and value.kind in NUMBERS:
            return Typed(_half_away(value.node) if value.kind == FRAC else value.node, INT, value.null)
        if node.to.is_type(*exp.DataType.TEXT_TYPES) and value.kind in (INT, FRAC):
            whole = as_whole(value, "only a whole number can become a text", self.span)
            return Typed(apply("text", whole.node), TEXT, value.null)
        if node.to.is_type(*exp.DataType.INTEGER_TYPES) and value.type == "DOUBLE":
            return whole_from_float(value)
        raise _Unusual

    def _compared(self, op: str, a: Typed, b: Typed) -> Typed:
        kinds = {a.kind, b.kind} - {NULL}
        if RAW in kinds or kinds == {LIST}:
            raise _Unusual
        if TEXT in kinds and len(kinds) > 1:
            raise DiceError("this compares a text with a number", self.span)
        x, y = (v.node if v.kind in (*NUMBERS, TEXT) else apply("number", v.node, span=self.span) for v in (a, b))
        return Typed(ZERO, BOOL, ONE) if NULL in (a.kind, b.kind) else _strict(apply(op, x, y), BOOL, a, b)

    def _connected(self, every: bool, parts: Sequence[Typed]) -> Typed:
        """AND or OR, in SQL's three-valued logic."""
        doubt = either(part.null for part in parts)
        if every:
            value = reduce(both, [either([part.null, part.node]) for part in parts])
            return Typed(value, BOOL, both(doubt, value))
        value = either(part.holds for part in parts)
        return Typed(value, BOOL, both(doubt, negated(value)))

    def _logic(self, node: exp.Expr, local: Local) -> Typed:
        if isinstance(node, exp.And | exp.Or):
            return self._connected(isinstance(node, exp.And), [self.test(side, local) for side in node.flatten()])
        if isinstance(node, exp.Not):
            inner = self.test(node.this, local)
            return Typed(negated(inner.node), BOOL, inner.null)
        if (
            type(node) not in (*_COMPARISONS, exp.Between, exp.In, exp.Is, exp.NullSafeEQ, exp.NullSafeNEQ)
            or node.args.get("symmetric")
            or node.args.get("field")
        ):
            raise _Unusual
        left = self.lower(node.this, local)
        if isinstance(node, exp.Between):
            ends = [(">=", node.args["low"]), ("<=", node.args["high"])]
            return self._connected(True, [self._compared(op, left, self.lower(end, local)) for op, end in ends])
        if isinstance(node, exp.In):
            return self._connected(
                False, [self._compared("=", left, self.lower(item, local)) for item in node.expressions]
            )
        if isinstance(node, exp.Is):
            holds = left.null
            if isinstance(node.expression, exp.Boolean):
                test = self.test(node.this, local)
                holds = test.holds if node.expression.this else both(negated(test.null), negated(test.node))
            elif not isinstance(node.expression, exp.Null):
                raise _Unusual
            return Typed(negated(holds) if node.args.get("negate") else holds, BOOL)
        if isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ):
            right = self.lower(node.expression, local)
            same = either([both(left.null, right.null), self._compared("=", left, right).holds])
            return Typed(same if isinstance(node, exp.NullSafeEQ) else negated(same), BOOL)
        return self._compared(_COMPARISONS[type(node)], left, self.lower(node.expression, local))

    def _either(self, test: Node, then: Typed, otherwise: Typed) -> Typed:
        kinds = {then.kind, otherwise.kind} - {NULL} or {NULL}
        if RAW in kinds:
            raise _Unusual
        if len(kinds) > 1 and not kinds <= set(NUMBERS):
            raise DiceError(
                "every branch must give the same kind of value: all numbers, all texts or all lists", self.span
            )
        kind = kinds.pop() if len(kinds) == 1 else _kind(then, otherwise)
        a, b = (blank(kind) if side.kind == NULL else side.node for side in (then, otherwise))
        return Typed(choice(test, a, b), kind, choice(test, then.null, otherwise.null))

    def _chosen(self, node: exp.Expr, local: Local) -> Typed:
        nothing = Typed(ZERO, NULL, ONE)
        if isinstance(node, exp.Case | exp.If):
            default = node.args.get("default" if isinstance(node, exp.Case) else "false")
            subject = self.lower(node.this, local) if isinstance(node, exp.Case) and node.this else None
            result = self.lower(default, local) if default else nothing
            for branch in reversed(node.args["ifs"] if isinstance(node, exp.Case) else [node]):
                test = (
                    self._compared("=", subject, self.lower(branch.this, local))
                    if subject
                    else self.test(branch.this, local)
                )
                result = self._either(test.holds, self.lower(branch.args["true"], local), result)
            return result
        if isinstance(node, exp.Nullif):
            value = self.lower(node.this, local)
            return self._either(self._compared("=", value, self.lower(node.expression, local)).holds, nothing, value)
        values = [self.lower(part, local) for part in (node.this, *node.expressions)]
        if isinstance(node, exp.Coalesce):
            return reduce(self._first_present, values)
        if all(value.kind == TEXT for value in values):
            raise _Unusual
        op = "max" if isinstance(node, exp.Greatest) else "min"

        def better(a: Typed, b: Typed) -> Typed:
            best = apply(op, a.node, b.node, span=self.span)
            return Typed(choice(a.null, b.node, choice(b.null, a.node, best)), _kind(a, b), both(a.null, b.null))

        return reduce(better, self.numbers([node.this, *node.expressions], local))

    def _first_present(self, a: Typed, b: Typed) -> Typed:
        return self._either(a.null, b, Typed(a.node, a.kind))
