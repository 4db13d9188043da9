"""Cut endless sums off at a ceiling, and prove which results that cannot have changed.

A capped loop gives min(its true sum, cap). Following that through the tree yields a range: wherever the capped
roll and the true one differ, both lie in it. Every outcome outside that range therefore has its exact probability.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from dicesql.core import tree as t
from dicesql.core.ranges import INF, NEVER, NOTHING, RECORD, Env, Range, Ranges, folded, hull, number, operated
from dicesql.core.tree import Node
from dicesql.planner.convolution import driver


def meet(a: Range, b: Range) -> Range:
    if NEVER in (a.kind, b.kind):
        return NOTHING
    if a.kind == b.kind == RECORD:
        parts = tuple(map(meet, a.parts, b.parts))
        return NOTHING if NOTHING in parts else a._replace(parts=parts)
    if a.single and b.single:
        return a._replace(lo=max(a.lo, b.lo), hi=min(a.hi, b.hi)) if max(a.lo, b.lo) <= min(a.hi, b.hi) else NOTHING
    return a


def _unless_fixed(known: Range) -> Range:
    """Two values in a range of one are the same."""
    return NOTHING if known.fixed else known


def _sums(fold: t.Fold) -> bool:
    return fold.op == "add" or t.ADD in fold.parts


def _from(fold: t.Fold, whole: Range, floor: int) -> Range:
    """`whole`, where the sum that a cap applies to is at least `floor`."""
    if not fold.parts:
        return whole._replace(lo=max(floor, whole.lo))
    first = fold.parts.index(t.ADD)
    return whole._replace(parts=tuple(_from(t.ADD, p, floor) if i == first else p for i, p in enumerate(whole.parts)))


def _may_fail_there(node: Node, parts: Sequence[Range], index: int, differs: Range) -> bool:
    """Whether a true value could be an error where the capped one is not."""
    match node:
        case t.If(_, then, otherwise):
            return index == 0 and (then.fallible or otherwise.fallible)
        case t.Apply("at_least"):
            return not (differs.integer and differs.lo >= parts[1].lo)
        case t.Apply("div" | "floordiv" | "mod"):
            return bool(index == 1 and differs.lo <= 0 <= differs.hi)
        case t.Apply("number" | "median"):
            return not differs.single
    return False


class Caps:
    """`visit` gives the capped tree and the range in which it may differ from the true one; NOTHING if it cannot."""

    def __init__(self, ranges: Ranges, ceiling: int) -> None:
        self.ranges = ranges
        self.ceiling = ceiling
        self.blind = False  # a capped sum does not settle whether some roll is accepted, or is an error
        self._known: dict[Node, tuple[Node, Range]] = {}

    def visit(self, node: Node, env: Env, moved: Mapping[str, Range]) -> tuple[Node, Range]:
        if not node.looping and node.free.isdisjoint(moved):
            return node, NOTHING
        if isinstance(node, t.Var):
            return node, moved[node.name]
        if node not in self._known:
            capped, differs = self._let(node, env, moved) if isinstance(node, t.Let) else self._other(node, env, moved)
            if node.free:
                return capped, _unless_fixed(differs)
            self._known[node] = capped, _unless_fixed(differs)
        return self._known[node]

    def _let(self, node: t.Let, env: Env, moved: Mapping[str, Range]) -> tuple[Node, Range]:
        value, differs = self.visit(node.value, env, moved)
        inner, others = self.ranges.inside(node, env), {name: r for name, r in moved.items() if name != node.name}
        body, elsewhere = self.visit(node.body, inner, others)
        if differs.kind != NEVER:
            body, through = self.visit(node.body, inner, {**others, node.name: differs})
            given = self.ranges.of(node.body, {**inner, node.name: differs})
            elsewhere = hull([elsewhere, _unless_fixed(meet(given, through))])
        return node.with_children([value, body]), elsewhere

    def _other(self, node: Node, env: Env, moved: Mapping[str, Range]) -> tuple[Node, Range]:
        scopes = [(env, moved)] * len(node.children)
        if node.binds:
            scopes[-1] = self.ranges.inside(node, env), {n: r for n, r in moved.items() if n not in node.binds}
        visited = [self.visit(child, *scope) for child, scope in zip(node.children, scopes, strict=True)]
        parts = [self.ranges.of(child, scope) for child, (scope, _) in zip(node.children, scopes, strict=True)]
        changed = {index: differs for index, (_, differs) in enumerate(visited) if differs.kind != NEVER}
        whole, capped = self.ranges.of(node, env), node.with_children([child for child, _ in visited])
        if isinstance(capped, t.Loop | t.Call):
            return (capped, whole) if changed else self._source(capped, whole)
        differs = hull(_unless_fixed(self._through(node, parts, index, r, whole)) for index, r in changed.items())
        pool = isinstance(capped, t.Many | t.Keep) and _sums(capped.fold) and node.free.isdisjoint(moved)
        if pool and differs.kind != NEVER:
            assert isinstance(capped, t.Many | t.Keep)
            sums = driver(capped.fold, differs) if whole.kind == differs.kind else Range()
            if sums.integer and sums.hi == INF and sums.lo > -INF:
                capped, differs = capped.but(fold=capped.fold._replace(cap=sums.lo)), _from(capped.fold, whole, sums.lo)
        return capped, differs

    def _source(self, node: t.Loop | t.Call, whole: Range) -> tuple[Node, Range]:
        """Cap a loop or a call. One that cannot be capped is taken as exact, and the planner says if it is not."""
        fold = node.fold if isinstance(node, t.Loop) else t.ADD
        sums = driver(fold, whole) if _sums(fold) and whole.kind != NEVER else Range()
        if not (sums.integer and sums.hi == INF and sums.lo > -INF):
            return node, NOTHING
        cap = max(self.ceiling, sums.lo)
        return node.but(fold=fold._replace(cap=cap), cap=cap), _from(fold, whole, cap)

    def _through(self, node: Node, parts: Sequence[Range], index: int, differs: Range, whole: Range) -> Range:
        """Where `node` may differ, on the rolls where its child at `index` does."""
        last = index == len(parts) - 1
        self.blind |= _may_fail_there(node, parts, index, differs)
        match node:
            case t.If():
                return differs if index else whole
            case t.Until() if differs.kind == RECORD and differs.parts[0].fixed:
                return differs.parts[1] if differs.parts[0].lo else NOTHING
            case t.Until():
                self.blind = True
            case t.Apply("max" | "min") if all(part.single for part in parts):
                return meet(whole, differs)  # a die that differs can only change the best or worst by becoming it
            case t.Apply("mul") if parts[1 - index].integer and parts[1 - index].lo == 0:
                return operated("mul", [differs, parts[1 - index]._replace(lo=1)])  # times 0, nothing differs
            case t.Many(fold=fold) | t.Each(fold=fold) if last:
                count = parts[0] if isinstance(node, t.Many) else operated("count", parts[:1])
                return self._among(fold, count, differs, parts[1], whole)
            case t.Keep(each=each, fold=fold) if index == 1 and each == t.Var(t.FACE):
                count = operated("add", [parts[3], operated("neg", [parts[2]])])
                return self._among(t.ADD if whole.single and fold == t.UNION else fold, count, differs, parts[1], whole)
            case t.Apply() | t.Opaque() | t.Many() if not (last and isinstance(node, t.Many)):
                return self.ranges.combined(node, [differs if i == index else part for i, part in enumerate(parts)])
        return whole

    def _among(self, fold: t.Fold, count: Range, differs: Range, each: Range, whole: Range) -> Range:
        """The fold of `count` values of which one differs."""
        if fold.op in ("max", "min") and each.single:
            return meet(whole._replace(few=1), differs)
        if not _sums(fold) or differs.kind != each.kind:
            return whole
        others = folded(t.ADD, number(max(count.lo - 1, 0), count.hi - 1), driver(fold, each))
        return _from(fold, whole, driver(fold, differs).lo + others.lo)
