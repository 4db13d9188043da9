"""A game with rounds, as a function that plays one round and then calls itself. The planner makes a chain of it.

    game(state) = if until then state else (rolls; game(next))

The results are worked out from what it gives back.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from dicesql.core import tree as t
from dicesql.core.building import apply, field_of, let_all, record
from dicesql.core.errors import DiceError, Span, nearest, shorten
from dicesql.core.intervals import ANY_TEXT, INF, number, only_rises
from dicesql.core.names import Name, Names, Symbol, fresh, in_order, spelling
from dicesql.core.node import Node
from dicesql.core.operators import Op
from dicesql.core.program import ROUNDS, Question
from dicesql.core.ranges import Ranges
from dicesql.core.shapes import Shape
from dicesql.core.tree import ONE, ZERO, Var
from dicesql.languages.mechanic import results
from dicesql.languages.mechanic.builder import Binding, Builder, needed_by
from dicesql.languages.mechanic.file import Game, Mechanic
from dicesql.languages.mechanic.lines import Lines, as_argument
from dicesql.languages.mechanic.merging import clamped, tick
from dicesql.languages.mechanic.names import Named, Namespace
from dicesql.languages.mechanic.parameters import Parameters
from dicesql.languages.mechanic.results import Answer
from dicesql.languages.mechanic.typed import NULL_HINT, NUMBERS, Typed, as_whole, choice

_DICE = re.compile(r"(?<![\w'])[0-9]+d[0-9]+|^d[0-9]+\b")


class _State(NamedTuple):
    name: str
    variable: Name
    kind: Shape
    start: Node


class _Round(NamedTuple):
    until: Node
    bindings: Sequence[Binding]
    following: dict[Name, Node]

    def needed_for(self, read: Names) -> Names:
        """These variables, and all that they are worked out from in any number of rounds."""
        while True:
            values = [node for variable, node in self.following.items() if variable in read]
            found = read | needed_by(record(*values), self.bindings).free
            if found == read:
                return read
            read = found


def played(builder: Builder, mechanic: Mechanic, outer: Parameters, question: Question) -> tuple[Node, Answer]:
    assert mechanic.game
    states = _first_states(builder, mechanic, mechanic.game, outer)
    env = builder.env | {s.variable: ANY_TEXT if s.kind == Shape.TEXT else number(-INF, INF) for s in states}
    counter, clock, *named = states
    in_round, at_end = Builder(builder.library, builder.service, env), Builder(builder.library, builder.service, env)
    round = _round(in_round, mechanic, mechanic.game, _with_states(outer, [clock, *named]), states)
    ending, answer = _ending(at_end, mechanic, _with_states(outer, [counter, *named]), question)
    for own in (own for own in named if own.kind == Shape.INT and own.variable in round.until.free):
        value = round.following[own.variable]
        round.following[own.variable] = clamped(value, Var(own.variable), round.until, ending, builder.ranges, env)
    builder.rolls |= in_round.rolls
    builder.notes += in_round.notes
    reported, call = _call(builder, mechanic.span(mechanic.game.until, "until"), states, round, ending)
    last = Var(fresh("last_state", env))
    fields = [(own.variable, field_of(last, index) if reported[1:] else last) for index, own in enumerate(reported)]
    ending = let_all([(last.name, call), *fields], ending)
    if answer.condition != ONE:
        ending = t.Until(ending, "no game meets the condition")
    return builder.wrapped(ending, ONE), answer


def _first_states(builder: Builder, mechanic: Mechanic, game: Game, outer: Parameters) -> list[_State]:
    """First `rounds` as the results read it, then as a round does, then the file's own."""
    found = [_State(ROUNDS, Symbol(ROUNDS, serial), Shape.INT, ZERO) for serial in range(2)]
    names = dict(outer.names)
    for name, text in game.start.items():
        sql = mechanic.span(text, "state", name)
        _check_first_value(mechanic, name, sql, names)
        value = builder.line(f"first_{name}", builder.expression(sql, names))
        kind = Shape.TEXT if value.kind == Shape.TEXT else Shape.INT
        found.append(_State(name, fresh(name, builder.env), kind, _as_state(value, name, kind, sql)))
        names.setdefault(name.lower(), Named(value))
    return found


def _check_first_value(mechanic: Mechanic, name: str, sql: Span, names: Namespace) -> None:
    word = sql.text.strip().lower()
    lines = {line.lower() for line in (*mechanic.rolls, *mechanic.lets)}
    if word in (*names, "true", "false"):
        return
    if word in lines or _DICE.search(word):
        hint = f'to roll it once, put the roll under [params], as in start = "2d6", and write {name} = "start" here'
        raise DiceError("a first value can read only the parameters, and the states above it", sql, hint)
    if word.replace(" ", "").replace("_", "").isalpha() and not word.startswith(("case ", "not ")):
        hint = nearest(word, names) or f"if it is a text, it needs quotes of its own: {name} = \"'{sql.text}'\""
        raise DiceError(f"no parameter, and no state above, is called '{shorten(sql.text)}'", sql, hint)


def _as_state(value: Typed, name: str, kind: Shape, sql: Span) -> Node:
    if value.kind not in ((Shape.TEXT, Shape.NULL) if kind == Shape.TEXT else NUMBERS):
        what = "a text" if kind == Shape.TEXT else "a whole number"
        raise DiceError(f"'{name}' must be {what}", sql, "a state is a whole number or a text, and stays what it was")
    message = f"'{name}' must stay a whole number; round it with floor(...), or divide with //"
    return choice(value.null, t.Fail(f"'{name}' can be NULL", NULL_HINT, span=sql), as_whole(value, message, sql).node)


def _with_states(outer: Parameters, states: Sequence[_State]) -> Parameters:
    """A state hides a parameter of the same name."""
    values = {state.name: Typed(Var(state.variable), state.kind) for state in states}
    names = {name.lower(): Named(value) for name, value in values.items()}
    arguments = {name: value for name, value in outer.arguments.items() if name.lower() not in names}
    return Parameters(arguments | {name: as_argument(name, own) for name, own in values.items()}, outer.names | names)


def _round(builder: Builder, mechanic: Mechanic, game: Game, inside: Parameters, states: Sequence[_State]) -> _Round:
    test = mechanic.span(game.until, "until")
    moves = {name: mechanic.span(sql, "next", name) for name, sql in game.next.items()}
    lines = Lines(builder, mechanic, inside, moves.values())
    lines.bind_without_rolls(test)
    until = needed_by(builder.condition(test, lines.names), builder.bindings)
    _check_unrolled(builder, test)
    lines.bind_all()
    (counter, clock, *named), following = states, dict[Name, Node]()
    for name, variable, kind, _ in named:
        value = builder.expression(moves[name], lines.names) if name in moves else Typed(Var(variable), kind)
        following[variable] = _as_state(value, name, kind, moves.get(name, test))
    whole = needed_by(record(until, *following.values()), builder.bindings)
    following[clock.variable] = tick(Var(clock.variable), whole, builder.ranges)
    following[counter.variable] = apply(Op.ADD, Var(counter.variable), ONE)
    return _Round(until, builder.bindings, following)


def _ending(builder: Builder, mechanic: Mechanic, inside: Parameters, question: Question) -> tuple[Node, Answer]:
    """The outcome, in terms of the last state. Under a condition, it comes with whether that holds."""
    lines, readers = Lines(builder, mechanic, inside, ()), results.sql_of(mechanic)
    for sql in readers:
        lines.bind_without_rolls(sql)
    for sql in results.sql_in(question).values():
        lines.bind_without_rolls(sql, hidden=[name.lower() for name in mechanic.results])
    answer = results.answer_of(builder, mechanic, lines.names, question)
    _check_unrolled(builder, readers[0]._replace(origin=f"{mechanic.origin}, [results]"))
    outcome = results.outcome_of(builder, answer, mechanic)
    if answer.condition != ONE:
        outcome = record(t.If(answer.condition, ONE, ZERO), outcome)
    return needed_by(outcome, builder.bindings), answer


def _check_unrolled(builder: Builder, sql: Span) -> None:
    for name, node, _ in builder.bindings:
        if node.random:
            hint = f'to roll it once, put kept = "{spelling(name)}" first under [state], and read kept everywhere else'
            raise DiceError(f"the parameter '{spelling(name)}' is a roll, and nothing can be rolled here", sql, hint)


def _call(
    builder: Builder, span: Span, states: Sequence[_State], round: _Round, ending: Node
) -> tuple[list[_State], Node]:
    """The states that the game gives back, and its first call. States that nothing depends on are left out."""
    steering = round.needed_for(round.until.free)
    needed = round.needed_for(steering | ending.free.intersection(round.following))
    kept = [state for state in states if state.variable in needed]
    passed = in_order(needed - round.following.keys())  # what the caller has rolled for the parameters
    functions, name = builder.library.functions, builder.library.name_for("game")
    again = t.Call(name, (*[round.following[own.variable] for own in kept], *map(Var, passed)), span=span)
    first = again.but(args=(*[own.start for own in kept], *map(Var, passed)))

    def giving(reported: Sequence[_State]) -> t.Function:
        last = [Var(own.variable) for own in reported]
        result = last[0] if len(last) == 1 else record(*last) if last else ZERO
        body = t.If(round.until, result, needed_by(again, round.bindings))
        return t.Function((*[own.variable for own in kept], *passed), body, states=tuple(own.name for own in kept))

    reported = [own for own in kept if own.variable in ending.free]
    functions[name] = giving(reported)
    # A record without an end is capped by its first whole number. So put first a state that adds up, such as `rounds`.
    if reported[1:]:
        ranges = dict(zip(reported, Ranges(functions).of(first, builder.env).parts, strict=False))
        reported.sort(key=lambda own: own.variable in steering or not only_rises(ranges.get(own, ANY_TEXT)))
        functions[name] = giving(reported)
    return reported, first
