"""Collections in SQL: sorted lists, or a plain nullable number where there is at most one element."""

from __future__ import annotations

from dicesql.core import tree as t
from dicesql.core.errors import LimitError
from dicesql.core.operators import NO_MEDIAN, WINDOWS
from dicesql.core.values import LONGEST
from dicesql.engine.columns import BOOL, INT, LIST, OPT, Layout, Sql, shape_of
from dicesql.engine.expressions.values import ValueSql, bare


class CollectionSql(ValueSql):
    def aggregate(self, op: str, items: str) -> Sql:
        if op == "sum":
            return Sql(INT, f"CAST(COALESCE(list_sum({items}), 0) AS {self.whole})")
        return Sql(OPT, f"list_{op}({items})")

    def window(self, op: str, size: str, items: str) -> str:
        def cut(v: str, n: str) -> str:
            n = f"CAST(LEAST({n}, len({v})) AS BIGINT)"
            ends = {"least": f"1:{n}", "drop_least": f"{n} + 1:", "largest": f"len({v}) - {n} + 1:"}
            return f"({v})[{ends.get(op, f'1:len({v}) - {n}')}]"

        return self.once(items, lambda v: cut(v, size))

    def collection_operation(self, node: t.Apply, args: list[Layout]) -> Sql:
        op, last = node.op, args[-1]
        if isinstance(last, Sql) and last.shape in (BOOL, INT, OPT) and (small := self._on_one(node, args, last)):
            return small
        if op == "range":
            low, high = (f"CAST({self.to(arg, INT)} AS BIGINT)" for arg in args)
            listed = self._short(f"{high} - {low}", f"generate_series({low}, {high})", node)
            return Sql(LIST, f"CAST({listed} AS {self.type(LIST)})")
        if op == "item":
            return Sql(INT, f"({self.to(args[0], LIST)})[CAST({self.to(last, INT)} AS BIGINT)]")
        if op == "union":
            if all(shape_of(arg) in (BOOL, INT) for arg in args):
                return Sql(LIST, f"list_sort([{', '.join(bare(self.to(arg, INT)) for arg in args)}])")
            return Sql(LIST, f"list_sort(list_concat({', '.join(self.to(arg, LIST) for arg in args)}))")
        items = self.to(last, LIST, node.span)
        if op in ("sum", "max", "min"):
            return self.aggregate(op, items)
        if op == "count":
            return Sql(INT, f"CAST(len({items}) AS {self.whole})")
        if op == "median":
            middle, wrong = "({0})[len({0}) // 2 + 1]", self.fail(NO_MEDIAN, node.span)
            return Sql(INT, self.once(items, lambda v: self.case(f"len({v}) = 0", wrong, middle.format(v))))
        return Sql(LIST, self._rearranged(node, args[0], items))

    def _short(self, length: str, items: str, node: t.Apply) -> str:
        error = LimitError(f"one collection would be longer than {LONGEST:,}", node.span, "use a smaller one")
        return self.case(f"{length} > {LONGEST}", self.raising(error), items)

    def _test(self, op: str, given: Layout, element: str) -> str:
        if op in ("keep", "drop"):
            return f"{'NOT ' if op == 'drop' else ''}list_contains({self.to(given, LIST)}, {element})"
        return f"{self.to(given, INT)} {op.removeprefix('where').replace('!=', '<>')} {element}"

    def _on_one(self, node: t.Apply, args: list[Layout], item: Sql) -> Sql | None:
        op, text = node.op, self.to(item, OPT)
        if op in ("collection", "max", "min", "different", "minimal", "maximal"):
            return item
        if op == "sum":
            return Sql(INT, f"COALESCE({bare(text)}, 0)" if item.shape == OPT else text)
        if op == "count":
            return Sql(BOOL, f"({text} IS NOT NULL)")
        if op.startswith("where") or op in ("keep", "drop"):
            return Sql(OPT, self.once(text, lambda v: f"CASE WHEN {self._test(op, args[0], v)} THEN {v} END"))
        return None

    def _rearranged(self, node: t.Apply, first: Layout, items: str) -> str:
        op, x = node.op, self.temporary()
        if op in WINDOWS:
            return self.window(op, self.to(first, INT), items)
        match op:
            case "collection":
                return items
            case "different":
                return f"list_sort(list_distinct({items}))"
            case "minimal" | "maximal":
                end = 1 if op == "minimal" else -1
                return self.once(items, lambda v: f"list_filter({v}, lambda {x}: {x} = ({v})[{end}])")
            case "copies":
                count = self.to(first, INT)
                copies = f"list_sort(repeat(CAST({items} AS {self.type(LIST)}), CAST({count} AS BIGINT)))"
                return self._short(f"{count} * len({items})", copies, node)
            case "minus":  # an element stays if its place among its equals is past the number that cancel it
                place = self.temporary()
                equals = f"len(list_filter({items}, lambda {x}_: {x}_ = {x}))"
                rule = "list_filter({0}, lambda {1}, {2}: {2} - list_position({0}, {1}) >= {3})"
                return self.once(self.to(first, LIST), lambda v: rule.format(v, x, place, equals))
        return f"list_filter({items}, lambda {x}: {self._test(op, first, x)})"
