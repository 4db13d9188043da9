"""A pool that adds up several things at once need only carry those that are read, and `hits - ones` is just one."""

from __future__ import annotations

from dicesql.core import tree as t
from dicesql.core.binding import substitute
from dicesql.core.tree import ADD, Apply, Const, Fold, Let, Node, Var, apply


def _record_fold(node: Node) -> Fold | None:
    if isinstance(node, t.Many | t.Each | t.Scan) and node.fold.parts and node.fold.cap is None:
        return node.fold
    return None


def one_field(node: Apply) -> Node | None:
    """One field of a fold of records is the fold of that field."""
    pool, index = node.args
    fold = _record_fold(pool)
    if fold is None or not isinstance(index, Const) or not isinstance(index.value, int):
        return None
    each = t.field_of(pool.children[-1], index.value)
    return pool.with_children([*pool.children[:-1], each]).but(fold=fold.parts[index.value])


def fewer_fields(node: Let) -> Node | None:
    pool, name, fold = node.value, node.name, _record_fold(node.value)
    if fold is None:
        return None
    found: dict[Node, Fold] = {}

    def fold_of(part: Node) -> Fold | None:
        """How a field combines. A sum of multiples of sums is itself a sum."""
        match part:
            case Apply("field", (Var(record), Const(int(index)))) if record == name:
                return fold.parts[index]
            case Apply("add" | "neg", terms) if all(fold_of(term) == ADD for term in terms):
                return ADD
            case Apply("mul", (Const(int()), term) | (term, Const(int()))) if fold_of(term) == ADD:
                return ADD
        return None

    def visit(part: Node) -> Node:
        if name not in part.free:
            return part
        if own := fold_of(part):
            found.setdefault(part, own)
            return t.field_of(Var(name), list(found).index(part))
        if isinstance(part, Var):
            raise LookupError  # the record is read whole
        if isinstance(part, Apply) and part.op == "add":
            sums = [term for term in part.args if fold_of(term) == ADD]
            if sums[1:]:
                return part.but(args=(visit(apply("add", *sums)), *[visit(x) for x in part.args if x not in sums]))
        *outer, last = part.children
        return part.with_children([*map(visit, outer), last if name in part.binds else visit(last)])

    try:
        body = visit(node.body)
    except LookupError:
        return None
    if not found or 1 < len(found) >= len(fold.parts):
        return None
    (only, *others), parts = found, tuple(found.values())
    each = Let(name, pool.children[-1], apply("record", *found) if others else only)
    narrower = pool.with_children([*pool.children[:-1], each]).but(
        fold=Fold("record", parts=parts) if others else parts[0]
    )
    return Let(name, narrower, body if others else substitute(body, {name: apply("record", Var(name))}))
