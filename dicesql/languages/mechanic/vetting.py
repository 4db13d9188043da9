"""Parse a user's SQL, and refuse all but one deterministic scalar expression."""

from __future__ import annotations

import logging
import re
from functools import lru_cache

import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from dicesql.core.errors import DiceError, Span, nearest, shorten
from dicesql.languages.files import SMART_QUOTE_HINT, SMART_QUOTES

# Functions whose result depends on their arguments alone. The list and text families are matched by prefix below.
FUNCTIONS = frozenset(
    """abs acos acosh ascii asin asinh atan atan2 atanh bit_count cbrt ceil ceiling chr coalesce concat concat_ws
    contains cos cosh cot degrees ends_with even exp factorial flatten floor format gamma gcd
    generate_series greatest greatest_common_divisor if ifnull instr isfinite isinf isnan lcm least
    least_common_multiple left len length lgamma ln log log10 log2 lower lpad ltrim mod nullif pi position
    pow power prefix printf radians range repeat replace reverse right round round_even roundbankers rpad
    rtrim sign sin sinh split split_part sqrt starts_with str_split string_split strpos substr substring
    suffix tan tanh translate trim trunc ucase lcase unicode upper xor""".split()  # noqa: SIM905
)
_FAMILY = re.compile(r"(list|array|regexp)_\w+")
_SYNTAX = (TokenType.IN, TokenType.NOT, TokenType.AND, TokenType.OR, TokenType.BETWEEN, TokenType.CASE, TokenType.WHEN)
_KEYWORDS = {"then", "else", "cast", "try_cast", "like", "ilike", "is", "decimal", "numeric", "varchar", "for", "as"}
_KEYWORDS |= {"from", "similar to", "glob", "escape"}
_FORBIDDEN = (
    *(exp.Query, exp.Table, exp.Window, exp.Star, exp.Placeholder, exp.Parameter, exp.SessionParameter),
    *(exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.CurrentUser, exp.PositionalColumn, exp.Alias),
)
_ONE_EXPRESSION = "one expression over the rolls, with no query, table or setting"
logging.getLogger("sqlglot").addHandler(logging.NullHandler())


@lru_cache(maxsize=1024)
def vetted(sql: str, origin: str) -> exp.Expr:
    whole = Span(sql, 0, len(sql), origin)
    try:
        tokens = sqlglot.tokenize(sql, read="duckdb")
        for token, following in zip(tokens, [*tokens[1:], None], strict=True):
            span, word = Span(sql, token.start, token.end + 1, origin), token.text.lower()
            if token.token_type != TokenType.STRING and any(quote in word for quote in SMART_QUOTES):
                raise DiceError("this has smart quotes", span, SMART_QUOTE_HINT.replace('"', "'"))
            if token.token_type in (TokenType.SELECT, TokenType.SEMICOLON, TokenType.PARAMETER) or span.quoted == "@":
                raise DiceError(
                    f"this must be {_ONE_EXPRESSION}", span, "in SQL a parameter has no @" if "@" in word else ""
                )
            called = following is not None and following.token_type == TokenType.L_PAREN and re.match(r"\w", word)
            if called and token.token_type not in _SYNTAX and word not in _KEYWORDS:
                _check_function(word, span)
        (parsed,) = sqlglot.Dialect.get_or_raise("duckdb").parser().parse_into(exp.Condition, tokens, sql)
    except ParseError as error:
        detail = next((item for item in error.errors if item.get("highlight")), {})
        start = sql.find(
            f"{detail.get('highlight', '')}{detail.get('end_context', '')}", len(detail.get("start_context", ""))
        )
        span = Span(sql, max(start, 0), max(start, 0) + len(detail.get("highlight", sql)), origin)
        raise DiceError(
            f"this SQL goes wrong at '{shorten(span.quoted)}'",
            span,
            "dice belong under [rolls]" if re.search(r"\dd\d", sql) else "",
        ) from None
    except (SqlglotError, ValueError, IndexError, AttributeError, TypeError, KeyError):
        raise DiceError("this is not a SQL expression", whole, "is a quote or a comment left open?") from None
    if parsed is None:
        raise DiceError("this expression is empty", whole)
    if parsed.find(*_FORBIDDEN):
        raise DiceError(f"this must be {_ONE_EXPRESSION}", whole)
    return parsed


def _check_function(name: str, span: Span) -> None:
    if name in ("max", "min", "sum", "count", "avg"):
        hint = {"max": "use GREATEST(a, b)", "min": "use LEAST(a, b)"}.get(name, f"for a list, use list_{name}(pool)")
        raise DiceError(f"{name}() runs over a table, and here there is only one roll at a time", span, hint)
    if name not in FUNCTIONS and not _FAMILY.fullmatch(name):
        hint = "only functions of numbers, texts and lists are allowed: nothing random, no file and no setting"
        hint = nearest(name, sorted(FUNCTIONS), 0.75) or hint
        raise DiceError(f"the function '{shorten(name)}' is not available here", span, hint)
