"""Tree to equal tree. `Rewriter.rewrite` holds the order of the passes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from dicesql.core import tree as t
from dicesql.core.binding import fresh, substitute
from dicesql.core.operators import fold_values, identity
from dicesql.core.ranges import Env, Range, Ranges
from dicesql.core.tree import Apply, Const, Let, Node, Var, apply
from dicesql.rewrite import algebra, pools, records
from dicesql.rewrite.pushdown import Pushdown, Splitter, is_deck, unrolled
from dicesql.rewrite.sinking import evaluated_once, sink


def callees(functions: Mapping[str, t.Function], name: str) -> set[str]:
    """Every function that a call of this one may lead to."""
    found: set[str] = set()
    pending = [name]
    while pending:
        called = {node.function for node in t.walk(functions[pending.pop()].body) if isinstance(node, t.Call)}
        pending += called - found
        found |= called
    return found


class Rewriter:
    """With `tuned` off it only folds constants and drops checks, which leaves the plain cross join."""

    def __init__(
        self, functions: Mapping[str, t.Function], tuned: bool, check_time: Callable[[], None], split: Splitter
    ) -> None:
        self.functions = dict(functions)
        self.ranges = Ranges(self.functions)
        self.tuned = tuned
        self._check_time = check_time
        self._pushdown = Pushdown(self.functions, split)
        self._recursive: dict[str, bool] = {}
        self._known: dict[Any, Node] = {}
        self._summaries: dict[Any, Node] = {}

    def rewrite(self, node: Node, env: Env) -> Node:
        node = self.simplify(node, env)
        return self.simplify(self._summarise(node, env), env) if self.tuned else node

    def _summarise(self, node: Node, env: Env) -> Node:
        """Replace each bound pool by the few folds of it that are read."""
        if not node.random or not node.children:
            return node
        key = _key(node, env)
        if key not in self._summaries:
            named = pools.bound(node, partial(self.ranges.of, env=env))
            node = (named and pools.summarised(named, env, self.ranges, self.simplify)) or node
            found = self._on_children(node, env, self._summarise)
            if isinstance(found, Let):
                found = pools.summarised(found, env, self.ranges, self.simplify) or found
            if isinstance(found, Let):
                found = records.fewer_fields(found) or found
            self._summaries[key] = found
        return self._summaries[key]

    def _on_children(self, node: Node, env: Env, change: Callable[[Node, Env], Node]) -> Node:
        if not node.binds:
            return node.with_children([change(child, env) for child in node.children])
        node = node.with_children([*[change(child, env) for child in node.children[:-1]], node.children[-1]])
        return node.with_children([*node.children[:-1], change(node.children[-1], self.ranges.inside(node, env))])

    def simplify(self, node: Node, env: Env) -> Node:
        if not node.children:
            return node
        # Errors keep their own places, so a tree that may fail is only reused for the same stretch of text.
        key = _key(node, env), node.span if node.fallible else None
        found = self._known.get(key)
        if found is None:
            self._check_time()
            self._known[key] = node  # should the rules ever lead back here, this is as good a form as any
            found = self._simplify(node, env)
            self._known[key] = self._known[_key(found, env), found.span if found.fallible else None] = found
        return found

    def _simplify(self, node: Node, env: Env) -> Node:
        if isinstance(node, Let | t.If):
            first = self.simplify(node.children[0], env)
            if isinstance(node, Let) and isinstance(first, Const | Var):
                return self.simplify(substitute(node.body, {node.name: first}), env)
            if isinstance(node, t.If) and isinstance(first, Const):
                return self.simplify(node.then if first.value else node.otherwise, env)
        node = self._on_children(node, env, self.simplify)
        plainer = self._rule(node, partial(self.ranges.of, env=env))
        return node if plainer is None else self.simplify(plainer, env)

    def _rule(self, node: Node, range_of: Callable[[Node], Range]) -> Node | None:
        for child in node.children[: evaluated_once(node)]:
            if isinstance(child, t.Fail):
                return child
        match node:
            case Apply("field") if self.tuned and (alone := records.one_field(node)):
                return alone
            case Apply():
                plainer = algebra.simpler(node, range_of)
                return plainer or (self._pushdown.operation(node, range_of) if self.tuned else None)
            case Let(name, value, body):
                if not value.random:
                    return body if name not in body.free else value if body == Var(name) else None
                return sink(node) if self.tuned else None
            case t.If(test, Const(1), Const(0)) if range_of(test)[:3] == ("whole", 0, 1):
                return test
            case t.If(t.If(test, Const(0), Const(1)), then, otherwise):
                return t.If(test, otherwise, then)
            case t.Many():
                return self._many(node)
            case t.Each(items=Const()) if node.body.random:
                return unrolled(node)
            case t.Each() if self.tuned:
                return self._pushdown.each(node, range_of)
            case t.Keep(count, die, Const(0), stop, each, fold) if stop == count and not is_deck(die):
                return t.Many(count, Let(t.FACE, die, each), fold, span=node.span)
            case t.Pick(Const(tuple(cards)), Const(int(hand))) if self.tuned and 1 < hand < len(cards):
                deck = t.Faces(tuple(Counter(cards).items()), True)
                return t.Keep(node.count, deck, t.ZERO, node.count, Var(t.FACE), span=node.span)
            case t.Call():
                return self._call(node, range_of)
        return None

    def _many(self, node: t.Many) -> Node | None:
        count, body, fold = node.count, node.body, node.fold
        if isinstance(count, Const) and count.value in (0, 1):
            return body if count.value else Const(identity(fold))
        if not body.random:
            if fold.op in ("add", "union"):
                return apply("mul" if fold.op == "add" else "copies", count, body, span=node.span)
            if isinstance(count, Const) and isinstance(body, Const) and algebra.whole_constant(count) < 100:
                return Const(fold_values(fold, [body.value] * algebra.whole_constant(count)))
        if not self.tuned or not isinstance(count, Const):
            return None
        match body:
            case t.Many(Const() as inner, single, same) if same == fold and fold.cap is None:
                return node.but(count=apply("mul", count, inner), body=single)
            case Apply("add", (*rolled, Const() as bonus)) if fold == t.ADD:
                return apply("add", node.but(body=apply("add", *rolled)), apply("mul", count, bonus))
        return None

    def _call(self, node: t.Call, range_of: Callable[[Node], Range]) -> Node | None:
        params, body, composition = self.functions[node.function]
        if composition and (composed := self._composed(node, *composition, range_of)):
            return composed
        if node.function not in self._recursive:
            original = node.function.split("|")[0]
            self._recursive[node.function] = original in callees(self.functions, original)
        if self._recursive[node.function]:
            return None
        names = [fresh(param, node.free, frozenset(params) - {param}) for param in params]
        body = substitute(body, {param: Var(name) for param, name in zip(params, names, strict=True)})
        for name, arg in reversed(list(zip(names, node.args, strict=True))):
            body = Let(name, arg, body)
        return body

    def _composed(self, node: t.Call, unary: str, binary: str, range_of: Callable[[Node], Range]) -> Node | None:
        """A compositional function of a pool is that of one half combined with that of the other."""
        (items,) = node.args
        if not self.tuned:
            return None
        if range_of(items).integer:
            return t.Call(unary, (items,), span=node.span)
        match items:
            case t.Many(Const(int(count)), _, t.UNION):
                halves = [items.but(count=Const(size)) for size in (count // 2, count - count // 2)]
                return t.Call(binary, tuple(node.but(args=(half,)) for half in halves), span=node.span)
        return None


def _key(node: Node, env: Env) -> Any:
    return (node, *[env[name] for name in sorted(node.free)]) if node.free else node
