"""Troll's rectangles of text in SQL: lines of equal width, joined by line breaks."""

from __future__ import annotations

from functools import reduce

from dicesql.core import tree as t
from dicesql.core.operators import STACKS, Op
from dicesql.core.shapes import Shape
from dicesql.engine.columns import Layout, Sql
from dicesql.engine.expressions.values import ValueSql


class TextSql(ValueSql):
    def text_operation(self, node: t.Apply, args: list[Layout]) -> Sql | None:
        if node.op not in (Op.TEXT, Op.BESIDE, *STACKS):
            return None
        texts = [self.text(arg) for arg in args]
        if node.op in STACKS:
            return Sql(Shape.TEXT, self._above(STACKS[node.op], texts[0], texts[1]))
        return Sql(Shape.TEXT, reduce(self._beside, texts))

    def text(self, value: Layout) -> str:
        if isinstance(value, list):
            return reduce(self._beside, ["'['", self.text(value[0]), "' , '", self.text(value[1]), "']'"])
        shape, text = value
        if shape == Shape.TEXT:
            return text
        if shape == Shape.ANY:
            pair = "substr({0}, 11, CAST(substr({0}, 2, 9) AS BIGINT))"
            return self.once(text, lambda v: self.case(f"{v} LIKE 'P%'", pair.format(v), f"substr({v}, 2)"))
        if shape == Shape.LIST:
            return f"COALESCE(array_to_string({text}, ' '), '')"
        return f"COALESCE(CAST({text if shape == Shape.NEVER else self.to(value, Shape.OPT)} AS VARCHAR), '')"

    def _beside(self, left: str, right: str) -> str:
        v, row = self.temporary(), self.temporary()
        both = f"{{'a': string_split({left}, chr(10)), 'b': string_split({right}, chr(10))}}"
        line = " || ".join(f"COALESCE({v}.{s}[{row}], repeat(' ', length({v}.{s}[1])))" for s in "ab")
        lines = f"list_transform(generate_series(1, GREATEST(len({v}.a), len({v}.b))), lambda {row}: {line})"
        return f"list_transform([{both}], lambda {v}: array_to_string({lines}, chr(10)))[1]"

    def _above(self, halves: int, top: str, bottom: str) -> str:
        v, line = self.temporary(), self.temporary()
        width = f"CAST(GREATEST(length({v}[1]), length({v}[-1])) AS INTEGER)"
        padded = f"rpad(repeat(' ', ({width} - length({line})) * {halves} // 2) || {line}, {width}, ' ')"
        joined = f"array_to_string(list_transform({v}, lambda {line}: {padded}), chr(10))"
        return f"list_transform([string_split({top} || chr(10) || {bottom}, chr(10))], lambda {v}: {joined})[1]"
