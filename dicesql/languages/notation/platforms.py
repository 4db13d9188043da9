"""Notes for a roll whose home, a virtual tabletop or a bot, would give other odds than the ones counted here."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from dicesql.core.errors import DiceError, LimitError, Span, shorten
from dicesql.languages.notation.modifiers import EXPLOSIONS, REROLLS, WINDOWS, Modifier
from dicesql.languages.notation.parser import Parsed
from dicesql.languages.notation.pasted import Kind

_TABLETOPS = {"roll20": "Roll20", "foundry": "Foundry"}
_NOT_IN_FOUNDRY = {"!": "x", "e": "x", "pl": "dl", "ph": "dh", "f": "df", "ro": "r", "mi": "min", "ma": "max"}


def pasted_notes(parsed: Parsed, parse_as: Callable[[str], Parsed]) -> Iterator[str]:
    """For a roll with the marks of a platform, which was read as plain notation because no language was named."""
    if any(kind is Kind.COMMAND and span.quoted.lstrip().startswith("!") for kind, span in parsed.marks):
        yield from _avrae_notes(parsed)
        return
    for dialect in _tabletops(parsed.marks):
        platform = _TABLETOPS[dialect]
        try:
            there = parse_as(dialect)
        except LimitError:
            raise
        except DiceError as refusal:
            yield f"{platform} would not give these odds. With --lang {dialect} it is refused: {refusal.message}."
        else:
            if there.roll.node != parsed.roll.node:
                rule = shorten(there.roll.words, 300)
                yield f"{platform} reads this otherwise: {rule}. For those odds, add --lang {dialect}."


def _tabletops(marks: Sequence[tuple[Kind, Span]]) -> list[str]:
    if any(kind in (Kind.PROMPT, Kind.TRACKER) for kind, _ in marks):
        return ["roll20"]
    return list(_TABLETOPS)


def _avrae_notes(parsed: Parsed) -> Iterator[str]:
    for term in parsed.terms:
        if term.head.name.endswith("d%"):
            yield f"Avrae reads {term.head.span.quoted} as tens, 0 to 90. Here it is 1 to 100."
    for modifier in parsed.modifiers:
        written, size = modifier.span.quoted, modifier.size
        if modifier.spelling == "k":
            yield f"Avrae reads {written} as: keep the dice that show {size}. Here it keeps the highest {size}."
        elif not modifier.spelling:
            yield f"Avrae compares the total with {written}. Here it counts dice; for the total, put spaces around it."


def foundry_notes(parsed: Parsed) -> Iterator[str]:
    """For spellings that --lang foundry accepts, but that Foundry itself ignores or reads otherwise."""
    for modifier in parsed.modifiers:
        if note := _unlike_foundry(modifier):
            yield note
    for term in parsed.terms:
        counted = False
        for modifier in term.modifiers:
            written = modifier.span.quoted
            if counted and modifier.spelling in EXPLOSIONS | REROLLS:
                yield f"Foundry counts before {written}, and adds the faces of the new dice. Here they are counted."
            if modifier.spelling in REROLLS and modifier.point is None and term.head.name.endswith("dF"):
                yield f"Foundry's {written} rerolls a Fate die that shows +1. Here it rerolls the lowest face, -1."
            counted |= modifier.spelling in ("cs", "cf")


def _unlike_foundry(modifier: Modifier) -> str:
    written, spelling = modifier.span.quoted, modifier.spelling
    if not spelling:
        return f"Foundry ignores {written} and adds the dice up. Here it counts them, as cs{written} does there."
    if spelling in WINDOWS and modifier.size == 0:
        return f"Foundry reads the 0 of {written} as 1. Here it is 0."
    if spelling in _NOT_IN_FOUNDRY:
        same = _NOT_IN_FOUNDRY[spelling]
        return f"Foundry has no '{spelling}', and ignores or misreads it. Here it does what '{same}' does there."
    if spelling.startswith("!"):
        return f"Foundry has no '{spelling}', and ignores it. Here the dice explode."
    return ""
