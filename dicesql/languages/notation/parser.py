"""Expressions of dice notation. Spaces next to a comparison carry meaning, so this reads characters, not tokens."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

from dicesql.core import tree as t
from dicesql.core.errors import DiceError, Span, nearest
from dicesql.core.limits import Limits
from dicesql.core.program import Param
from dicesql.core.ranges import Env, Range, Ranges
from dicesql.core.tree import Const, Node, Var, apply
from dicesql.core.values import exact
from dicesql.languages.notation.modifiers import OP, OP_WORDS, WINDOWS, Modifier, ModifierReader, meaning
from dicesql.languages.notation.pools import Pool, ranked, sample
from dicesql.languages.notation.text import NUMBER, ROLLED, Text
from dicesql.languages.reading import check_nesting, whole_number

DIALECTS = ("notation", "roll20", "foundry")
_FUNCTIONS = {"min": "the lowest of", "max": "the highest of", "abs": "the absolute value of"}
_ROUNDINGS = {"floor": "rounded down", "ceil": "rounded up", "round": "rounded"}
_CALL = re.compile(rf"({'|'.join([*_FUNCTIONS, *_ROUNDINGS])}) *\(")
_DECIMAL = re.compile(r"([0-9]*)\.([0-9]+)")
_THEN_DICE = re.compile(rf" *d *[0-9%f{{({NUMBER}]")
_PLUS_NUMBER = re.compile(rf" *[+-] *(?:[0-9.]++|{NUMBER})(?! *d)")
_COMPARISON, _SIGN, _FACTOR = re.compile(f"!=|{OP.pattern}"), re.compile(r" *[+-]"), re.compile(r" *(?://|/|\*(?!\*))")
_STRAY = re.compile(r"[a-z]+|\*\*|[0-9.]+|.")
_SIZE = Var("%sides")
_CHAIN_HINT = "for a range, run each comparison alone or use --given; to test a count, bracket it: 2 <= (5d10>=8)"
_WORD_HINTS = {"adv": "write 2d20kh1", "dis": "write 2d20kl1", "dro": "write 4d6dl1", "kee": "write 4d6kh3"}
_WORD_HINTS |= {"h": "to keep the highest die, write kh1", "l": "kl1 keeps the lowest die, and dl1 drops it"}
_WORD_HINTS |= {"x": "write * to multiply", "d": "a die needs its number of sides, as in d6"}
_SYMBOL_HINTS = {
    "(": "write * to multiply, as in 2*d6, or 2d6 for two dice",
    "[": "this label has no closing ]",
    ")": "no bracket is open here",
    ",": "put several rolls in a group, as in {d6, d8}kh1, or use dicesql compare",
    **dict.fromkeys("<>", "write >= for at least, and <= for at most"),
    **dict.fromkeys("0123456789", "is a + missing? A number or a modifier has no space inside it"),
}


@dataclass
class Part:
    node: Node
    words: str
    pools: list[Pool] | None = None  # if it is a sum of dice terms, plus `bonus`
    bonus: int | None = None
    dice: float = 0  # thrown outside any brackets
    noun: str = ""  # a name for it, if it is simple enough to have one

    @property
    def wrapped(self) -> str:
        return self.noun or (f"({self.words})" if " " in self.words else self.words)


def parse(
    source: str,
    dialect: str,
    params: Mapping[str, Param | Var],
    used: set[str],
    limits: Limits,
    origin: str = "",
    env: Env | None = None,
) -> tuple[Node, str]:
    """The tree and the rule in words. The names of the parameters that it reads are added to `used`."""
    text = Text(source, params, used, origin)
    if not text.text.strip():
        raise DiceError("there is no roll here", text.span(0) if origin else None, "try 4d6kh3 or d20+5")
    parser = _Parser(text, dialect, limits, env or {})
    part = parser.expression(False)
    text.skip_spaces()
    if text.at < len(text.text):
        raise parser.stray()
    check_nesting(part.node.depth, limits, None)
    return part.node, part.words


class _Parser:
    def __init__(self, text: Text, dialect: str, limits: Limits, env: Env) -> None:
        self.text, self.dialect, self.limits, self.env = text, dialect, limits, env
        self.ranges = Ranges({})
        self.depth = 0
        self.opening = 0  # where the innermost expression begins
        self.has_count = False  # whether an earlier term of it is a count

    def known(self, node: Node) -> Range:
        check_nesting(node.depth, self.limits, node.span)
        return self.ranges.of(node, self.env)

    def stray(self, wanted: str = "") -> DiceError:
        text = self.text
        text.skip_spaces()
        start, word = text.at, text.take(_STRAY)
        if not word:
            return text.error(f"the roll ends too soon: {wanted or 'a number or dice'} should follow", start)
        typed = text.span(start).quoted
        typed = text.shown(start) if typed[1:] and typed[0] == "@" else typed
        if word in ("%", "^", "**") or (word[0] == "." and text.text[start - 1 : start] == "f"):
            return text.error(f"'{typed}' is not supported", start, hint="a mechanic file or Troll can say more")
        if word.isalpha():
            hint = "a word may change the roll, so it is not skipped; put a label in [brackets] or after #"
            if word[0] in "kdrx" and len(word) < 3 and text.text[start - 1 : start] == ")":
                hint = "a modifier goes straight after its dice, as in 2d6kh1; to pool several, write {2d6+d8}kh2"
            hint = _WORD_HINTS.get(word[:3]) or nearest(word, [*_FUNCTIONS, *_ROUNDINGS], 0.75) or hint
            return text.error(f"unexpected '{typed}'", start, hint=hint)
        hint = "retype it as a plain minus sign, -" if typed in ("—", "‐", "‑") else _SYMBOL_HINTS.get(word[0], "")
        hint = "" if wanted and word in ("(", ")", ",") else hint
        return text.error(f"unexpected '{typed}'" + (f" where {wanted} should be" if wanted else ""), start, hint=hint)

    def close(self, bracket: str) -> None:
        if not self.text.accept(bracket):
            raise self.stray(f"'{bracket}'")

    def expression(self, exactly: bool) -> Part:
        """`exactly` holds inside floor, ceil and round, where division does not round."""
        text, outer = self.text, (self.opening, self.has_count)
        text.skip_spaces()
        start = self.opening = text.at
        self.has_count = False
        part = self.sum(exactly)
        spaced = text.skip_spaces() or text.text[text.at - 1 : text.at] == " "
        where, op = text.at, text.take(_COMPARISON)
        if op:
            if self.dialect == "roll20" and part.dice > 1 and not spaced and not text.text.startswith(" ", text.at):
                left = text.shown(start, where)
                hint = f"write {left} {op} ... for the total, or {{{left}}}{op}... to test each die"
                raise text.error("Roll20 would test each die here, not the total", where, hint=hint)
            right, op = self.sum(exactly), meaning(op, self.dialect)
            words = f"1 if {part.wrapped} is {OP_WORDS[op]} {right.wrapped}, else 0"
            part = Part(apply(op, part.node, right.node, span=text.span(start)), words)
            text.skip_spaces()
            where = text.at
            if text.take(_COMPARISON):
                raise text.error("comparisons cannot be chained", where, hint=_CHAIN_HINT)
        self.opening, self.has_count = outer
        return part

    def sum(self, exactly: bool) -> Part:
        text, start = self.text, self.text.at
        first = self.product(exactly)
        terms, words = [first.node], [first.wrapped]
        pools, bonus, dice = first.pools, first.bonus, first.dice
        while sign := text.take(_SIGN).strip():
            term = self.product(exactly)
            terms.append(term.node if sign == "+" else apply("neg", term.node))
            words += ["plus" if sign == "+" else "minus", term.wrapped]
            pooled = pools is not None and term.pools is not None and (sign == "+" or not term.pools)
            pools, dice = [*(pools or []), *(term.pools or [])] if pooled else None, dice + term.dice
            bonus = bonus if term.bonus is None else (bonus or 0) + int(f"{sign}1") * term.bonus
        return (
            Part(apply("add", *terms, span=text.span(start)), " ".join(words), pools, bonus, dice)
            if terms[1:]
            else first
        )

    def product(self, exactly: bool) -> Part:
        text, start = self.text, self.text.at
        part = self.unary(exactly)
        while symbol := text.take(_FACTOR).strip():
            right = self.unary(exactly)
            op = (
                "mul"
                if symbol == "*"
                else "div"
                if symbol == "/" and (exactly or self.dialect != "notation")
                else "floordiv"
            )
            words = f"{part.wrapped} {'times' if op == 'mul' else 'divided by'} {right.wrapped}"
            node = apply(op, part.node, right.node, span=text.span(start))
            check_nesting(node.depth, self.limits, node.span)
            part = Part(node, words + (", rounded down" if op == "floordiv" else ""), dice=part.dice + right.dice)
        return part

    def unary(self, exactly: bool) -> Part:
        self.text.skip_spaces()
        self.depth += 1
        check_nesting(self.depth, self.limits, self.text.span(self.text.at, self.text.at + 1))
        sign = self.text.take(_SIGN)
        part = self.unary(exactly) if sign else self.primary(exactly)
        self.depth -= 1
        if sign != "-":
            return part
        constant = part.pools == []
        negated = Const(-(part.bonus or 0)) if constant else apply("neg", part.node)
        if constant:
            return Part(negated, str(-(part.bonus or 0)), [], -(part.bonus or 0))
        return Part(negated, f"minus {part.wrapped}", dice=part.dice)

    def primary(self, exactly: bool) -> Part:
        text, start = self.text, self.text.at
        if call := text.sees(_CALL):
            text.at = call.end()
            return self.call(call[1], start, exactly)
        if decimal := text.sees(_DECIMAL):
            text.at = decimal.end()
            digits = whole_number(decimal[1] + decimal[2], text.span(start))
            if text.sees(_THEN_DICE):
                raise text.error("the number of dice must be a whole number", start)
            return Part(Const(exact(Fraction(digits, 10 ** len(decimal[2])))), decimal[0])
        if (number := text.integer(signed=text.text.startswith(NUMBER, start))) is not None:
            return (
                self.dice(start, Const(number))
                if text.sees(_THEN_DICE)
                else Part(Const(number), str(number), [], number)
            )
        if text.sees(_THEN_DICE):
            return self.dice(start, t.ONE)
        if text.accept(ROLLED):
            earlier = text.values[start]
            assert isinstance(earlier, Var)
            return Part(earlier, earlier.name)
        if not (text.accept("(") or text.accept("{")):
            if text.text[start:].strip() == "d":
                raise text.error("'d' needs the number of sides after it", start, start + 1, "as in d6")
            raise self.stray("a number or dice")
        braces = text.text[start] == "{"
        is_count = not braces and start in text.closers and text.sees(_THEN_DICE, text.closers[start] + 1)
        members = self.members(exactly and not is_count, "}" if braces else ")")
        if braces or members[1:]:
            return self.group(start, members)
        (inner,) = members
        return self.dice(start, inner.node) if is_count else Part(inner.node, inner.words, noun=inner.noun)

    def members(self, exactly: bool, closer: str) -> list[Part]:
        members = [self.expression(exactly)]
        while self.text.accept(","):
            members.append(self.expression(exactly))
        self.close(closer)
        return members

    def call(self, name: str, start: int, exactly: bool) -> Part:
        args = self.members(exactly or name in _ROUNDINGS, ")")
        nodes, span = [arg.node for arg in args], self.text.span(start)
        if name in ("min", "max") and len(args) < 2:
            hint = "for the highest die of a pool, write 3d6kh1; for the lowest, 3d6kl1"
            raise DiceError(f"{name} needs two or more arguments", span, hint)
        if name not in ("min", "max") and len(args) > 1:
            raise DiceError(f"{name} takes one argument", span)
        if name in _FUNCTIONS:
            return Part(
                apply(name, *nodes, span=span), f"{_FUNCTIONS[name]} {' and '.join(arg.wrapped for arg in args)}"
            )
        return Part(_rounded(name, nodes[0]), f"{args[0].wrapped}, {_ROUNDINGS[name]}")

    def sides(self) -> tuple[Node, list[int] | None]:
        """The number of sides, or the list of faces."""
        text = self.text
        if text.accept("%"):
            return Const(100), None
        if text.accept("f"):
            return t.ONE, [-1, 0, 1]
        if text.accept("("):
            size = self.expression(False).node
            self.close(")")
            return size, None
        if not text.accept("{"):
            text.skip_spaces()
            return Const(text.integer(signed=True) or 0), None
        faces: list[int] = []
        while not faces or text.accept(","):
            text.skip_spaces()
            if (face := text.integer(signed=True)) is None:
                error = self.stray("a face")
                raise DiceError(error.message, error.span, "list each face as a whole number, as in d{1,1,2}")
            faces.append(face)
        self.close("}")
        return Const(max(faces)), faces

    def read_modifiers(self, start: int, written: int | None, group: bool) -> list[Modifier]:
        may_count = start == self.opening or self.has_count
        modifiers = ModifierReader(self.text, self.dialect, start, written, may_count, group).read(self.limits)
        self.has_count |= any(modifier.kind == "count" for modifier in modifiers)
        return modifiers

    def dice(self, start: int, count: Node) -> Part:
        text = self.text
        text.accept("d")
        size, faces = self.sides()
        name, head = text.shown(start).replace(" ", "").replace("df", "dF"), text.span(start)
        written = count.value if isinstance(count, Const) and isinstance(count.value, int) else None
        modifiers = self.read_modifiers(start, written, False)
        span = text.span(start)
        if written == 0:
            return Part(t.ZERO, "no dice", [Pool(t.EMPTY, name, self.dialect, set(), span)])
        if written == 1 and [m.spelling for m in modifiers] == [""] and text.sees(_PLUS_NUMBER):
            op = text.shown(start)[len(name) :]
            hint = f"write {name} {OP.findall(op)[0]} ... for the total, or ({name}{op})+... to add to the count"
            raise DiceError("this could compare with the whole sum, or add to a count of one die", span, hint)
        if self.dialect == "roll20" and written is None:
            count = _rounded("round", count)
        count = t.checked(count, 0, "the number of dice must be a whole number, and not negative", head)
        size = size if faces else t.checked(size, 1, "a die needs a whole number of sides, at least 1", head)
        sizes, most = self.known(size), self.known(count).hi
        rolled = size.random or bool(size.free)
        top = _SIZE if rolled else Const(sizes.hi) if sizes.fixed and isinstance(sizes.hi, int) else size
        die = t.Faces(tuple(sorted(Counter(faces).items())), span=head) if faces else t.Die(top, span=head)
        values = set(faces) if faces else sample(1, max(sizes.hi, 1), modifiers)
        if sizes.kind == "never" and most != 0:
            modifiers = []
        pool = Pool(t.Many(count, die, span=span), name, self.dialect, values, span, die, set(values), top, most, True)
        pool.modify(modifiers)
        score = pool.scoring(modifiers)
        node = pool.worth(score)
        if rolled:
            node, pool.node = (t.Let(_SIZE.name, size, body, span=span) for body in (node, pool.node))
        rolls = f"a {name.removeprefix('1')}" if written == 1 else name
        noun = {(): rolls, ("add them",): f"the total of {rolls}"}.get(tuple(pool.words), "")
        return Part(node, ", ".join([f"roll {rolls}", *pool.words]), None if score else [pool], dice=most, noun=noun)

    def group(self, start: int, members: list[Part]) -> Part:
        modifiers = self.read_modifiers(start, len(members) if members[1:] else None, True)
        span, nodes, first = self.text.span(start), [member.node for member in members], members[0]
        for modifier in modifiers:
            if modifier.spelling not in WINDOWS and not (modifier.kind in ("count", "fail") and modifier.point):
                raise DiceError(
                    "a group takes only keeps, drops, and counts with a target", modifier.span, "move this inside"
                )
        listed = " and ".join(member.wrapped for member in members)
        if not modifiers:
            return Part(apply("add", *nodes, span=span), f"the sum of {listed}" if members[1:] else first.words)
        keeps, known = [m for m in modifiers if m.spelling in WINDOWS], list(map(self.known, nodes))
        if members[1:] or self.dialect == "foundry":
            ends = [[bound if abs(bound) == math.inf else math.floor(bound) for bound in (r.lo, -r.hi)] for r in known]
            values = set().union(*[sample(low, -high, modifiers) for low, high in ends if low <= -high])
            pool = Pool(apply("union", *nodes), "this group", self.dialect, values, span, most=len(members))
            pool.words.append(f"take {listed}")
        else:
            pool, known = self.pooled(first, bool(keeps), span), []
        for keep in keeps:
            pool.keep(keep)
        score = pool.scoring(modifiers)
        fractions = any(r.kind == "fraction" for r in known)
        return Part(ranked(nodes, keeps, score) if fractions else pool.worth(score), ", ".join(pool.words))

    def pooled(self, member: Part, keeps: bool, span: Span) -> Pool:
        """The dice of a group's only member, as one pool."""
        pools, bonus = member.pools or [], member.bonus or 0
        if keeps and (not pools or member.bonus is not None):
            hint = "add numbers outside it, or separate the members with commas: {2d6, d8+1}kh1"
            raise DiceError("to keep dice from a group of one member, it must be a sum of dice terms", span, hint)
        if not keeps and (self.dialect != "roll20" or len(pools) != 1):
            hint = "write (3d6+1) >= 5 for the total, or 3d6>=4 to count dice"
            raise DiceError("this could test each die or the total", span, hint)
        node: Node = apply("union", *[pool.node for pool in pools])
        if bonus:
            node = t.Each("%die", node, apply("add", Var("%die"), Const(bonus)))
        values = {value + bonus for pool in pools for value in pool.values}
        pool = Pool(node, "this group", self.dialect, values, span, most=sum(pool.most for pool in pools))
        named = " and ".join(" ".join([p.name, *[f"({w})" for w in p.words if w != "add them"]]) for p in pools)
        pool.words += [f"roll {named} as one pool", *([f"add {bonus} to each"] if bonus else [])]
        return pool


def _rounded(how: str, node: Node) -> Node:
    if how == "ceil":
        return apply("neg", apply("floor", apply("neg", node)))
    return apply("floor", apply("add", node, Const(Fraction(1, 2))) if how == "round" else node)
