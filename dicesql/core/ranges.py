"""What is known of a node's value on every roll. This proves rewrites, estimates sizes, and shows that a roll rises."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from dicesql.core import tree as t
from dicesql.core.operators import COMPARISONS, STACKS, WINDOWS
from dicesql.core.values import Record, Value, elements

INF = math.inf
_VAST = 2**200  # beyond this a bound is only loosened, so that it always mixes with infinity
NEVER, WHOLE, FRACTION, TEXT, RECORD, UNKNOWN = "never", "whole", "fraction", "text", "record", "unknown"


class Range(NamedTuple):
    """`few` to `most` elements, each between `lo` and `hi`. A record has a range for each of its `parts`."""

    kind: str = UNKNOWN
    lo: Any = -INF
    hi: Any = INF
    few: Any = 0
    most: Any = INF
    parts: tuple[Range, ...] = ()

    @property
    def single(self) -> bool:
        return self.kind in (WHOLE, FRACTION) and self.few == self.most == 1

    @property
    def integer(self) -> bool:
        return self.kind == WHOLE and self.few == self.most == 1

    @property
    def fixed(self) -> bool:
        """Only one value is possible."""
        if self.kind == RECORD:
            return all(part.fixed for part in self.parts)
        return self.kind == NEVER or self.most == 0 or (self.lo == self.hi and self.few == self.most)

    def size(self) -> Any:
        """At most how many values it holds."""
        if self.kind == RECORD:
            return reduce(times, [part.size() for part in self.parts], 1)
        if self.fixed:
            return 1
        if self.kind != WHOLE or INF in (self.hi - self.lo, self.most) or min(self.hi - self.lo, self.most) > 500:
            return self.hi - self.lo + 1 if self.integer else INF
        faces = max(int(self.hi - self.lo) + 1, 1)
        return min(math.comb(faces + self.most - (self.few == self.most), self.most), _VAST)


Env: TypeAlias = Mapping[str, Range]
NOTHING = Range(NEVER, INF, -INF, INF, 0)
NO_ELEMENTS = Range(WHOLE, INF, -INF, 0, 0)


def number(lo: Any, hi: Any, kind: str = WHOLE) -> Range:
    return Range(kind, -INF if lo < -_VAST else min(lo, _VAST), INF if hi > _VAST else max(hi, -_VAST), 1, 1)


def times(a: Any, b: Any) -> Any:
    product = 0 if a == 0 or b == 0 else a * b
    return product if abs(product) <= _VAST**2 else INF if product > 0 else -INF


def of_value(value: Value) -> Range:
    if isinstance(value, Record):
        return Range(RECORD, parts=tuple(map(of_value, value.items)))
    if isinstance(value, str):
        return Range(TEXT)
    items = elements(value)
    kind = FRACTION if isinstance(value, Fraction) else WHOLE
    return Range(kind, items[0], items[-1], len(items), len(items)) if items else NO_ELEMENTS


def hull(ranges: Iterable[Range]) -> Range:
    return reduce(_hull, ranges, NOTHING)


def _hull(a: Range, b: Range) -> Range:
    if NEVER in (a.kind, b.kind):
        return b if a.kind == NEVER else a
    if a.kind == b.kind == RECORD and len(a.parts) == len(b.parts):
        return Range(RECORD, parts=tuple(map(_hull, a.parts, b.parts)))
    if {a.kind, b.kind} <= {WHOLE, FRACTION}:
        return Range(_kind([a, b]), min(a.lo, b.lo), max(a.hi, b.hi), min(a.few, b.few), max(a.most, b.most))
    return Range(TEXT if a.kind == b.kind == TEXT else UNKNOWN)


def _kind(ranges: Sequence[Range]) -> str:
    return FRACTION if any(r.kind == FRACTION for r in ranges) else WHOLE


def _widened(old: Range, new: Range, depth: int = 0) -> Range:
    if old.kind != new.kind or old == new:
        return new
    if new.kind == RECORD:
        parts = tuple(_widened(a, b, depth + 1) for a, b in zip(old.parts, new.parts, strict=True))
        return Range(RECORD, parts=parts) if depth < 4 else Range()
    lo, hi = old.lo if new.lo == old.lo else -INF, old.hi if new.hi == old.hi else INF
    return Range(new.kind, lo, hi, old.few if new.few == old.few else 0, old.most if new.most == old.most else INF)


def _product(a: Range, b: Range) -> Range:
    corners = [times(x, y) for x in (a.lo, a.hi) for y in (b.lo, b.hi)]
    return number(min(corners), max(corners), _kind([a, b]))


def _floor(bound: Any) -> Any:
    return bound if abs(bound) == INF else math.floor(bound)


def _ratio(a: Range, b: Range) -> Range:
    lo, hi = b.lo, b.hi
    if b.kind == WHOLE:  # dividing by 0 is an error, not a value
        lo, hi = lo or 1, hi or -1
    if lo <= 0 <= hi or lo > hi:
        return number(-INF, INF, FRACTION)
    ends = [0 if abs(end) == INF else 1 / Fraction(end) for end in (hi, lo)]
    return _product(a, Range(FRACTION, ends[0], ends[1], 1, 1))


def _compared(op: str, a: Range, b: Range) -> Range:
    if a.single and b.single:
        apart = a.hi < b.lo or b.hi < a.lo
        verdicts = {COMPARISONS[op](a.lo, b.hi), COMPARISONS[op](a.hi, b.lo)}
        if len(verdicts) == 1 and (op not in ("=", "!=") or apart or (a.fixed and b.fixed)):
            return of_value(int(verdicts.pop()))
    return number(0, 1)


def _extreme(op: str, args: Sequence[Range]) -> Range:
    every, sure = hull(args), [r for r in args if r.few >= 1]
    lo = max((r.lo for r in sure), default=every.lo) if op == "max" else every.lo
    hi = min((r.hi for r in sure), default=every.hi) if op == "min" else every.hi
    return Range(_kind(args), lo, hi, min(len(sure), 1), min(every.most, 1))


def _power(base: Range, exponent: Range) -> Range:
    top = max(abs(base.lo), abs(base.hi), 1)
    hi = top ** max(int(exponent.hi), 0) if top < 2**64 and exponent.hi <= 200 else INF
    lo = base.lo ** int(min(max(exponent.lo, 0), 127)) if base.lo >= 1 else 0 if base.lo >= 0 else -hi
    return number(lo, hi, base.kind)


def _arithmetic(op: str, args: Sequence[Range]) -> Range | None:
    a, b = args[0], args[-1]
    match op:
        case "add":
            return number(sum(r.lo for r in args), sum(r.hi for r in args), _kind(args))
        case "mul":
            return _product(a, b)
        case "neg":
            return number(-a.hi, -a.lo, _kind(args))
        case "div":
            return _ratio(a, b)
        case "floordiv" | "quotient" | "floor":
            exact = a if op == "floor" else _ratio(a, b)
            return number(_floor(exact.lo), _floor(exact.hi))
        case "mod" | "remainder":
            step = _kind(args) == WHOLE
            return number(min(b.lo + step, 0), max(b.hi - step, 0), _kind(args))
        case "power":
            return _power(a, b)
        case "abs":
            return number(max(a.lo, -a.hi, 0), max(a.hi, -a.lo), _kind(args))
        case "sgn":
            return number((a.lo > 0) - (a.lo < 0), (a.hi > 0) - (a.hi < 0))
    return None


def operated(op: str, args: Sequence[Range]) -> Range:
    """The range of an operation's result, given those of its arguments."""
    if any(r.kind == NEVER for r in args):
        return NOTHING
    a, c = args[0], args[-1]
    if op in COMPARISONS:
        return _compared(op, a, c)
    if op in WINDOWS:
        if op.startswith("drop"):
            return Range(WHOLE, c.lo, c.hi, max(c.few - a.hi, 0), max(c.most - max(a.lo, 0), 0))
        return Range(WHOLE, c.lo, c.hi, min(c.few, max(a.lo, 0)), min(c.most, max(a.hi, 0)))
    if op.startswith("where") or op in ("keep", "drop"):
        return Range(WHOLE, c.lo, c.hi, 0, c.most)
    if op in ("text", "beside", *STACKS):
        return Range(TEXT)
    match op:
        case "same":
            return number(0, 1)
        case "number" | "median" | "item":
            return number(a.lo, a.hi, _kind([a])) if a.lo <= a.hi and a.kind not in (TEXT, RECORD) else NOTHING
        case "at_least":
            return number(max(a.lo, args[1].lo), a.hi) if a.hi >= args[1].lo else NOTHING
        case "collection":
            return NOTHING if a.kind in (TEXT, RECORD) else a._replace(kind=WHOLE)
        case "record":
            return Range(RECORD, parts=tuple(args))
        case "field" | "component":
            return a.parts[c.lo] if a.kind == RECORD else Range() if a.kind == UNKNOWN else NOTHING
        case "max" | "min":
            return _extreme(op, args)
        case "union":
            every = hull(args)
            return Range(WHOLE, every.lo, every.hi, sum(r.few for r in args), sum(r.most for r in args))
        case "range":
            return Range(WHOLE, a.lo, c.hi, max(c.lo - a.hi + 1, 0), max(c.hi - a.lo + 1, 0))
        case "copies":
            return folded(t.UNION, a, c)
        case "sum":
            return _product(number(c.few, c.most), c) if c.most and c.lo <= c.hi else of_value(0)
        case "count":
            return number(c.few, c.most)
        case "minus":
            return Range(WHOLE, a.lo, a.hi, 0, a.most)
        case "minimal" | "maximal" | "different":
            most = min(c.most, max(c.hi - c.lo + 1, 0)) if op == "different" else c.most
            return Range(WHOLE, c.lo, c.hi, min(c.few, 1), most)
    result = _arithmetic(op, args)
    assert result is not None, op
    return result


def folded(fold: t.Fold, count: Range, each: Range) -> Range:
    """The range of `count` values combined."""
    if count.kind == NEVER or (each.kind == NEVER and count.lo > 0):
        return NOTHING
    if fold.op == "record":
        parts = each.parts or [NOTHING] * len(fold.parts)
        return Range(RECORD, parts=tuple(folded(f, count, part) for f, part in zip(fold.parts, parts, strict=True)))
    if fold.op == "stack":
        return Range(TEXT)
    if each.kind == NEVER:
        return of_value(0) if fold.op == "add" else NO_ELEMENTS
    count = number(max(count.lo, 0), max(count.hi, 0))
    if fold.op == "add":
        return _product(count, each)
    united = Range(_kind([each]), each.lo, each.hi, times(count.lo, each.few), times(count.hi, each.most))
    return operated(fold.op, [of_value(fold.size), united] if fold.op in WINDOWS else [united])


class Ranges:
    """Finds ranges, and remembers them."""

    def __init__(self, functions: Mapping[str, t.Function]) -> None:
        self.functions = functions
        self._known: dict[Any, Range] = {}
        self._calls: dict[str, tuple[Range, ...]] | None = None  # while solving recursion: arguments met so far
        self._results: dict[str, Range] = {}
        self._reached: dict[tuple[str, tuple[Range, ...]], dict[str, tuple[Range, ...]]] = {}
        self._rising: set[t.Node] = set()

    def learn_rising(self, round: t.Node) -> None:
        """Note that no round of this loop but the last adds less than nothing."""
        self._rising.add(round)
        self._known.clear()

    def arguments_met(self, function: str, args: tuple[Range, ...]) -> dict[str, tuple[Range, ...]]:
        """The arguments of every call that this one may lead to, by function."""
        self.called(function, args)
        return self._reached[function, args]

    def of(self, node: t.Node, env: Env) -> Range:
        if isinstance(node, t.Var):
            return env[node.name]
        key = (node, *[env[name] for name in sorted(node.free)]) if node.free else node
        found = self._known.get(key)
        if found is None:
            found = self._known[key] = self._find(node, env)
        return found

    def inside(self, node: t.Node, env: Env) -> Env:
        """The variables that the last child of `node` sees."""
        match node:
            case t.Let(name, value):
                return {**env, name: self.of(value, env)}
            case t.Each(name, items):
                return {**env, name: operated("item", [self.of(items, env)])}
            case t.Keep(_, die):
                return {**env, t.FACE: self.of(die, env)}
            case t.Scan(count, die, _, _, extra):
                dice = number(0, self.of(count, env).hi)
                faces = hull([self.of(die, env), *map(of_value, extra)])
                return {**env, t.FACE: faces, t.COPIES: dice, t.BEFORE: dice}
        return env

    def _find(self, node: t.Node, env: Env) -> Range:
        match node:
            case t.Const(value):
                return of_value(value)
            case t.Fail():
                return NOTHING
            case t.Faces(faces):
                return hull(of_value(value) for value, _ in faces)
            case t.If(test, then, otherwise):
                verdict = self.of(test, env)
                reached = [(then, not verdict.lo == verdict.hi == 0), (otherwise, verdict.lo <= 0 <= verdict.hi)]
                return hull(self.of(branch, env) for branch, possible in reached if possible)
            case t.Let(_, _, body):
                return self.of(body, self.inside(node, env))
        outer = node.children[:-1] if node.binds else node.children
        inner = [self.of(node.children[-1], self.inside(node, env))] if node.binds else []
        return self.combined(node, [*[self.of(child, env) for child in outer], *inner])

    def combined(self, node: t.Node, parts: Sequence[Range]) -> Range:
        """The range of `node`, given those of its children."""
        match node:
            case t.Apply(op):
                return operated(op, parts)
            case t.Opaque(shape=shape):
                return {"text": Range(TEXT), "list": Range(WHOLE), "bool": number(0, 1)}.get(shape, number(-INF, INF))
            case t.Die():
                return number(1, max(parts[0].hi, 1))
            case t.Many(fold=fold):
                return folded(fold, parts[0], parts[1])
            case t.Each(fold=fold):
                return folded(fold, operated("count", parts[:1]), parts[1])
            case t.Until():
                return operated("field", [parts[0], of_value(1)])
            case t.Loop(round, fold):
                each = operated("field", [parts[0], of_value(1)])
                every = folded(fold, number(1, INF), each)
                return every._replace(lo=each.lo) if fold.op == "add" and round in self._rising else every
            case t.Pick():
                return operated("least", [parts[1], parts[0]])
            case t.Keep(fold=fold):
                return folded(fold, operated("add", [parts[3], operated("neg", [parts[2]])]), parts[4])
            case t.Scan(fold=fold, extra=extra):
                return folded(fold, number(1, parts[1].size() + len(extra)), parts[2])
            case t.Call(function):
                return self.called(function, tuple(parts))
        raise AssertionError(node)

    def called(self, function: str, args: tuple[Range, ...]) -> Range:
        """Solve for all the calls that this one leads to, giving up on any bound that keeps moving."""
        if self._calls is not None:
            self._calls[function] = tuple(map(_hull, self._calls.get(function, args), args))
            return self._results.get(function, NOTHING)
        if (function, args) not in self._known:
            solver = Ranges(self.functions)
            solver._calls = calls = {function: args}
            for turn in range(1000):
                before = dict(calls), dict(solver._results)
                for name in before[0]:
                    solver._known = {}
                    params, body, _ = self.functions[name]
                    result = solver.of(body, dict(zip(params, calls[name], strict=True)))
                    solver._results[name] = _hull(solver._results.get(name, NOTHING), result)
                if (calls, solver._results) == before:
                    break
                if turn > 2 + len(calls):
                    for name, old in before[0].items():
                        calls[name] = tuple(map(_widened, old, calls[name]))
                        solver._results[name] = _widened(before[1].get(name, NOTHING), solver._results[name])
            else:
                solver._results[function] = Range()
            self._known[function, args] = solver._results[function]
            self._reached[function, args] = calls
        return self._known[function, args]
