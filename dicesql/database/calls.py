"""Find things in a user's query without rewriting the rest of it. DuckDB's own tokenizer says what is code."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

import duckdb

_WORD = re.compile(rb'\w+|"(?:[^"]|"")*"|.', re.DOTALL)
_BEFORE_A_TABLE = {"from", "join", ",", "(", "lateral", "using", "pivot", "unpivot", "summarize", "describe"}


class Token(NamedTuple):
    text: str  # a word in lower case, or the first character of anything else
    start: int


class Call(NamedTuple):
    start: int
    end: int
    arguments: str

    @property
    def inside(self) -> int:
        """Where the arguments start."""
        return self.end - 1 - len(self.arguments)


def tokens_of(sql: str) -> list[Token]:
    data, tokens, position, passed = sql.encode(), [], 0, 0
    for offset, kind in duckdb.tokenize(sql):  # offsets are in bytes
        position, passed = position + len(data[passed:offset].decode()), offset
        if kind != duckdb.token_type.comment and (word := _WORD.match(data, offset)):
            tokens.append(Token(word[0].decode(errors="replace").strip('"').lower(), position))
    return tokens


def split_arguments(arguments: str) -> list[str]:
    """At the commas outside brackets."""
    parts, depth, start = [], 0, 0
    for token in tokens_of(arguments):
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        if token.text == "," and depth == 0:
            parts.append(arguments[start : token.start])
            start = token.start + 1
    return [*parts, arguments[start:]]


def table_calls(sql: str, name: str) -> Iterator[Call]:
    """Each place where the table function `name` is called."""
    tokens = tokens_of(sql)
    words = [token.text for token in tokens]
    for index in range(1, len(words) - 1):
        if words[index : index + 2] != [name, "("] or words[index - 1] not in _BEFORE_A_TABLE:
            continue
        depth = 0
        for last in range(index + 1, len(words)):
            depth += (words[last] == "(") - (words[last] == ")")
            if depth == 0:
                end = tokens[last].start
                if words[last + 1 : last + 3] != ["as", "("]:  # that would define a table of the same name
                    yield Call(tokens[index].start, end + 1, sql[tokens[index + 1].start + 1 : end])
                break
