"""Read the modifiers after a dice term or a group."""

from __future__ import annotations

import re
from typing import NamedTuple

from dicesql.core.errors import Span
from dicesql.core.limits import Limits
from dicesql.core.operators import COMPARISONS
from dicesql.languages.notation.text import NUMBER, Text
from dicesql.languages.reading import check_nesting

OP = re.compile(r"<=|>=|<>|==|<|>|=")
DICE_AHEAD = re.compile(rf"d(?:[0-9%{{({NUMBER}]|f(?![0-9<>={NUMBER}]))")
OP_WORDS = {"<": "less than", "<=": "at most", ">": "more than", ">=": "at least", "=": "equal to", "!=": "not"}
WINDOWS = {"kh": "largest", "k": "largest", "kl": "least", "dh": "drop_largest", "ph": "drop_largest"}
WINDOWS |= dict.fromkeys(("dl", "pl", "d"), "drop_least")
EXPLOSIONS = {"!": "explode", "e": "explode", "x": "explode", "!!": "compound", "xo": "explode once"}
EXPLOSIONS |= {"!p": "penetrate", "!!p": "compound and penetrate"}
_KINDS = WINDOWS | EXPLOSIONS | {"r": "reroll", "rr": "reroll", "ro": "reroll once", "cs": "count", "cf": "count"}
_KINDS |= {"min": "min", "mi": "min", "max": "max", "ma": "max", "f": "fail", "df": "fail"}
_KINDS |= dict.fromkeys(("s", "sa", "sd"), "sort")
_UNSUPPORTED = ("u", "m", "ra", "ms", "sf", "even", "odd")
_NAME = re.compile("|".join(sorted([*_KINDS, *_UNSUPPORTED], key=len, reverse=True)))
_RUN = re.compile(f"(?>{_NAME.pattern})+")  # modifiers with nothing between them, as opposed to a word
_TARGET = re.compile(rf"-?(?:[0-9]+(?![0-9.])|{NUMBER})")
_WORD = re.compile(r"[a-z]+")
_MODIFIER_HINTS = {
    "k": "to keep one die, write kh1 (highest) or kl1 (lowest)",
    "d": "to drop one die, write dl1 (lowest) or dh1 (highest)",
}


class Point(NamedTuple):
    op: str
    value: int

    def holds(self, value: int) -> bool:
        return COMPARISONS[self.op](value, self.value)

    def __str__(self) -> str:
        return str(self.value) if self.op == "=" else f"{OP_WORDS[self.op]} {self.value}"


class Modifier(NamedTuple):
    kind: str
    spelling: str  # empty for a count that is written as a bare comparison
    span: Span
    point: Point | None = None
    size: int = 1


def meaning(op: str, dialect: str) -> str:
    op = {"==": "=", "<>": "!="}.get(op, op)
    return op + "=" if dialect == "roll20" and op in "<>" else op


class ModifierReader:
    """`written` is the count of dice as typed. `may_count` says whether a bare comparison here counts dice."""

    def __init__(self, text: Text, dialect: str, term: int, written: int | None, may_count: bool, group: bool) -> None:
        self.text, self.dialect, self.term = text, dialect, term
        self.written, self.may_count, self.group = written, may_count, group
        self.found: list[Modifier] = []

    def read(self, limits: Limits) -> list[Modifier]:
        text, taken = self.text, 0
        while True:
            before, taken = text.at, taken + 1
            check_nesting(taken, limits, text.span(self.term))
            spaced = text.skip_spaces()
            if not (self._named(spaced) or (not spaced and self._bare_count())):
                text.at = before
                return self.found

    def _counted(self) -> bool:
        return any(modifier.kind == "count" for modifier in self.found)

    def _add(self, kind: str, spelling: str, start: int, point: Point | None = None, size: int = 1) -> bool:
        if kind == "count" and self._counted():
            hint = f"to test the number of successes, add spaces: {self.text.shown(self.term, start)} >= 2"
            raise self.text.error("one pool cannot be counted twice", start, hint=hint)
        if kind == "fail" and not self._counted():
            raise self.text.error("failures need a count of successes before them", start, hint="as in 5d10>=8f1")
        self.found.append(Modifier(kind, spelling, self.text.span(start), point, size))
        return True

    def _bare_count(self) -> bool:
        text, start = self.text, self.text.at
        op = text.sees(OP)
        if op is None or not (self.may_count or self._counted()):
            return False
        if text.text.startswith("(", op.end()):
            term = text.shown(self.term)
            hint = f"for the total, add spaces: {term} {op[0]} (...); to count dice, write the target as one number"
            raise text.error("this could count dice or compare their total", start, op.end() + 1, hint)
        target = text.sees(_TARGET, op.end())
        if target is None or text.sees(DICE_AHEAD, target.end()):
            return False
        return self._add("count", "", start, self._point(""))

    def _named(self, spaced: bool) -> bool:
        text, start = self.text, self.text.at
        if text.text.startswith("!=", start) and (self.group or (spaced and text.text.startswith("!= ", start))):
            return False
        name = text.take(_NAME)
        if not name:
            return False
        word = text.sees(_WORD, start)
        if word and not _RUN.fullmatch(word[0]):
            text.at = start
            if spaced:
                return False
            hint = _MODIFIER_HINTS.get(name[0], "the usual ones are kh, kl, dh, dl, r, ro, !, !!, min and max")
            raise text.error(f"unknown modifier '{word[0]}'", start, word.end(), hint)
        if name in _UNSUPPORTED:
            raise text.error(f"the modifier '{name}' is not supported", start, hint="Troll can say more: --lang troll")
        if name == "!" and text.text.startswith("=", text.at) and (spaced or text.text.startswith("= ", text.at)):
            term = text.shown(self.term, start)
            hint = f"write {term} != 5 to compare the total, or {term}!5 to explode on 5"
            raise text.error("this could mean 'not equal' or an explosion", start, start + 2, hint)
        kind = _KINDS[name]
        if name in WINDOWS or kind in ("min", "max"):
            self._add(kind, name, start, size=self._size(name, start, spaced))
        elif kind != "sort":
            self._pointed(name, kind, start)
        if text.text.startswith("(", text.at):
            raise text.error("a modifier takes a plain number, not a computed one", start, text.at + 1, "as in 4d6kh2")
        return True

    def _size(self, name: str, start: int, spaced: bool) -> int:
        text = self.text
        size = text.integer()
        term = text.shown(self.term, start)
        if name == "k" and size is None and (op := text.sees(OP)):
            hint = f"to keep one die and test it, write {term}kh{op[0]}..."
            raise text.error("on some platforms this keeps dice by their value", start, op.end(), hint)
        if name == "d" and (size is None or spaced or 0 < (self.written or 0) <= size):
            rest = text.shown(start) if size is not None else "d..."
            hint = f"write {term}+{rest} to add, ({term}){rest} to roll that many, or {term}dl{size or 1} to drop"
            raise text.error(f"it is not clear what '{rest}' does here", start, hint=hint)
        if size is None and name not in WINDOWS:
            raise text.error(f"'{name}' needs a number", start, hint=f"as in {term}{name}2")
        return 1 if size is None else size

    def _pointed(self, name: str, kind: str, start: int) -> None:
        text, dialect = self.text, self.dialect
        bare = text.sees(OP) is None
        point = self._point(name)
        term = text.shown(self.term, start)
        if name == "x" and bare and point and dialect != "foundry":
            hint = f"write {term}*{point.value} to multiply, or {term}!{point.value} to explode"
            raise text.error(f"x{point.value} could multiply or explode", start, hint=hint)
        if dialect == "foundry" and name in ("r", "rr", "x", "xo") and bare and point and text.sees(OP):
            raise text.error(
                "in Foundry this number limits the rethrows, which is not supported", start, hint="leave it out"
            )
        if name in ("cs", "cf") and dialect == "roll20":
            return  # these only colour the dice there
        if name == "cf" and dialect != "foundry":
            hint = "use --lang roll20 or --lang foundry, or count with a comparison: 4d6<3"
            raise text.error("'cf' marks fumbles in Roll20 but counts them in Foundry", start, hint=hint)
        if kind == "fail" and point is None:
            raise text.error(f"'{name}' needs a value", start, hint="as in 5d10>=8f1; for Fate dice, write +4dF")
        once = name == "r" and dialect == "foundry"
        self._add("reroll once" if once else kind, name, start, point or (Point("=", 1) if name == "cf" else None))

    def _point(self, name: str) -> Point | None:
        text, start = self.text, self.text.at
        op = text.take(OP)
        if op and text.text.startswith(" ", text.at):
            text.at = start
            return None
        value = text.integer(signed=bool(op) or text.text.startswith(NUMBER, start))
        if op and (value is None or text.text.startswith(".", text.at) or (name == "!" and text.sees(DICE_AHEAD))):
            hint = "to compare totals, put spaces around the comparison"
            raise text.error(f"'{name}{op}' needs a whole number after it", start, hint=hint)
        return None if value is None else Point(meaning(op or "=", self.dialect), value)
