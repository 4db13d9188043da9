"""Rolls that fit the grammar but could mean two things. Each is refused with both spellings, or read with a note."""

from __future__ import annotations

import re
from collections.abc import Sequence

from dicesql.core.errors import DiceError
from dicesql.core.tree import Const
from dicesql.languages.hints import Edit, after, around, either, offer, through
from dicesql.languages.notation.modifier_reader import spaced_out
from dicesql.languages.notation.phrases import stat_block_figure
from dicesql.languages.notation.strays import SUM_OF_DICE
from dicesql.languages.notation.terms import Part, Term
from dicesql.languages.notation.text import INTEGER, Text
from dicesql.languages.notation.tidying import NUMBER

_PLUS_NUMBER = re.compile(rf" *[+-] *(?:[0-9.]++|{NUMBER})(?! *d)")
_ONE_DIE = re.compile(r"1?(d[0-9]+)", re.IGNORECASE)


def check_count_of_one(text: Text, term: Term) -> None:
    """d20>=10+2"""
    if term.head.written == 1 and [m.spelling for m in term.modifiers] == [""] and text.sees(_PLUS_NUMBER):
        total = spaced_out("for the total", term.modifiers[0].op_span)
        hint = either(total, offer("to add to the count", *around(term.span)))
        raise DiceError("this could compare with the whole sum, or add to a count of one die", term.span, hint)


def check_roll20_total(text: Text, left: Part, start: int, op: int) -> None:
    """3d6+1>=5, with the cursor after the comparison."""
    if left.dice > 1 and text.text[op - 1] != " " and not text.text.startswith(" ", text.at):
        hint = spaced_out("for the total", text.span(op))
        if len(left.pools or []) == 1 and text.text[op] != "!":
            hint = either(hint, offer("to test each die", *around(text.span(start, op), "{", "}")))
        raise text.error("Roll20 would test each die here, not the total", op, hint=hint)


def chained(text: Text, second: re.Match[str], terms: Sequence[Term]) -> DiceError:
    """1 < d6 < 5, or 2 <= 5d10>=8"""
    op, hint = text.span(*second.span()), "for a range, run each comparison alone, or use --given"
    target = text.sees(INTEGER, second.end())
    if terms and terms[-1].span.end == op.start and terms[-1].head.written != 1 and target:
        count = through(terms[-1].span, text.span(*target.span()))
        hint = either(offer("to test a count", *around(count)), hint)
    return DiceError("comparisons cannot be chained", op, hint)


def check_versus(text: Text, phrase: re.Match[str], target: Part, terms: Sequence[Term], dialect: str) -> list[str]:
    """A DC, an AC or a d20 shows that a tie succeeds. Other games roll under, or give ties to the defender."""
    if phrase["named"]:
        return []
    span = text.span(*phrase.span())
    if target.node.random:
        more_than = ">= 1 +" if dialect == "roll20" else ">"
        padded = text.spaced_span(phrase.start(), phrase.end())._replace(end=text.char(phrase.end() - 1).end)
        hint = either(
            offer("if a tie wins", Edit(padded, " >= ")), offer("if a tie loses", Edit(padded, f" {more_than} "))
        )
        raise DiceError("against another roll, it is not clear who wins a tie", span, hint)
    if any(term.head.size == Const(20) for term in terms):
        return []
    return [f"'{span.quoted}' is read as at least. If the roll must not pass the target, put <= in its place."]


def check_reach_of_words(text: Text, term: Term, opening: int) -> list[str]:
    """2d6 + d8 keep highest: a phrase after several dice terms may be meant for all of them."""
    phrase = next((modifier.span for modifier in term.modifiers if modifier.in_words), None)
    if phrase is None:
        return []
    pooled = "to pool several terms, put them in {braces}"
    if dice := text.sees(SUM_OF_DICE, opening):
        pooled = offer("to pool the dice", *around(text.span(*dice.span()), "{", "}"))
    if term.head.written == 1:
        raise DiceError(f"'{phrase.quoted}' would apply to {term.head.name} alone, which is one die", phrase, pooled)
    return [f"'{phrase.quoted}' applies to {term.head.name} alone; {pooled}"]


def check_stat_block(text: Text, figure: int, roll: Part, start: int, number_end: int) -> None:
    """12 (2d6 + 5), with the cursor after it. With no space, 3(d6) is as likely a product as a stat block."""
    bracket = text.text.index("(", number_end)
    expected = stat_block_figure(roll.node)
    if figure == expected and (bracket > number_end or roll.dice > 1):
        return
    number, brackets = text.span(start, number_end), text.span(bracket)
    offers = [offer("to multiply", after(number, "*" if bracket == number_end else " *"))]
    if brackets.quoted.startswith("(") and (die := _ONE_DIE.fullmatch(brackets.quoted[1:-1].strip())):
        whole = through(number, brackets)
        count = f"({number.quoted})" if number.quoted.startswith("@") else number.quoted
        offers = [offer("to multiply", Edit(whole, f"{number.quoted}*{die[0]}"))]
        offers.append(offer("for that many dice", Edit(whole, count + die[1])))
    if roll.node.random and (bracket > number_end or figure == expected):
        offers.append(offer("for the roll alone", Edit(number, "")))
    message = "a number before a bracket needs an operator"
    if expected not in (None, figure) and bracket > number_end:
        message += f"; a stat block would have {expected} here"
    raise DiceError(message, text.char(bracket), either(*offers))
