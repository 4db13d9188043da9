"""Rerolls by conditioning, and explosions as a series."""

from __future__ import annotations

import math
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

from dicesql.core import tree as t
from dicesql.core.errors import DiceError, LimitError
from dicesql.core.operators import identity
from dicesql.core.ranges import folded, number
from dicesql.core.tree import ONE, ZERO, Const, Fold, If, Let, Var, apply
from dicesql.core.values import Record
from dicesql.planner.binomials import multisets, powers
from dicesql.planner.tables import VALUE, Flow, Table, over
from dicesql.rewrite.algebra import accumulator, combine
from dicesql.rewrite.pushdown import going_on_and_last

if TYPE_CHECKING:
    from dicesql.planner.planner import Planner

_ROUND = Var("%round")
_LAST, _ADDS = t.field_of(_ROUND, 0), t.field_of(_ROUND, 1)
LOOP = "%loop"  # begins the name of a function that stands for a loop
NEVER_STOPS = "this loop can never stop"


class Endless(Exception):
    """This roll has no end, and nothing says where to cut it. Its sum seldom reaches `ceiling`."""

    def __init__(self, ceiling: int = 0, mean: float = 0) -> None:
        self.ceiling, self.mean = ceiling, mean


class Split(NamedTuple):
    """One round of a loop: the ways to each value that stops it or lets it go on, out of `total`."""

    stop: dict[Any, int]
    go: dict[Any, int]
    total: int


def conditioned(planner: Planner, node: t.Until) -> Table:
    """Rolling again until a round is accepted just takes the rejected rounds out of the total."""
    relations, round = planner.relations, over(planner.closed(node.round).called(_ROUND.name))
    verdicts = relations.select(round, {VALUE: If(_LAST, ONE, ZERO)}, (), "verdicts", "Is the round accepted?")
    (accepted,), ways, total = planner.reader.rows(verdicts)
    rest = total - sum(count for verdict, count in zip(accepted, ways, strict=True) if not verdict)
    if rest == 0 and total != verdicts.step.total:
        raise LimitError(
            "no roll meets the condition often enough for floating point to tell", node.span, "leave out --float"
        )
    if rest == 0:
        raise DiceError(node.never, node.span)
    step: dict[str, Any] = {
        "total": rest if total == verdicts.step.total else None,
        "strategy": "conditioning",
        "span": node.span,
    }
    note = "Only the accepted rolls count."
    return relations.select(
        round.where(_LAST), {VALUE: _ADDS}, (), "accepted", note, scale=(1, Fraction(rest, total)), **step
    )


def split(planner: Planner, node: t.Loop) -> Split:
    table = planner.closed(node.round)
    if table.step not in planner.splits:
        (rounds,), ways, total = planner.reader.rows(table)
        parts: tuple[dict[Any, int], dict[Any, int]] = {}, {}
        for round, count in zip(rounds, ways, strict=True):
            assert isinstance(round, Record)
            part = parts[round.items[0] == 0]
            part[round.items[1]] = part.get(round.items[1], 0) + count
        if not parts[0] and not table.step.lossy:
            raise DiceError(NEVER_STOPS, node.span, "on every roll, its condition asks for another round")
        planner.splits[table.step] = Split(*parts, total)
    return planner.splits[table.step]


def split_if_known(planner: Planner, node: t.Loop) -> tuple[dict[Any, int], dict[Any, int]] | None:
    """For a loop that may never be reached, so that its errors must wait."""
    if node.free or node.round.looping or planner.settings.depth:
        return None
    try:
        return split(planner, node)[:2]
    except DiceError:
        planner.session.check_time()
        return None


def _saturates(fold: Fold) -> bool:
    return (
        all(map(_saturates, fold.parts)) if fold.parts else fold.op in ("max", "min", "largest", "least", "different")
    )


def series(planner: Planner, node: t.Loop) -> Table:
    stop, go, read_total = split(planner, node)
    relations, fold, depth = planner.relations, node.fold, planner.settings.depth
    table = planner.closed(node.round)
    flow, total, nothing = over(table.called(_ROUND.name)), read_total, identity(fold)
    if nothing in go and depth is None:  # a round that adds nothing and goes on might as well not have been
        total -= go[nothing]
        go = {value: count for value, count in go.items() if value != nothing}
        flow = flow.where(If(_LAST, ONE, If(apply("same", _ADDS, Const(nothing)), ZERO, ONE)))
    note = "One round: whether it is the last, and what it adds."
    fields = {"last": If(_LAST, ONE, ZERO), "adds": _ADDS}
    scale = (1, Fraction(total, read_total))
    nominal = total if read_total == table.step.total else table.step.total
    round = relations.select(flow, fields, (), "one_round", note, scale=scale, total=nominal, span=node.span)
    if not go:
        return relations.select(over(round), {VALUE: Var("adds")}, (), "only_round", "No round goes on.", total=nominal)
    if depth is not None:
        rounds = depth - node.made
    elif _saturates(fold):
        return _as_recursion(planner, node)
    elif fold.cap is not None:
        return _capped(planner, node, round, stop, go)
    else:
        stays = math.log(total) - math.log(sum(go.values()))
        rounds = math.ceil(-math.log(planner.chance or planner.settings.tolerance / 20) / max(stays, 1e-300))
        if planner.chance is None:
            sums = [abs(_summed(fold, value)) * count for value, count in go.items()]
            highest = max((_summed(fold, value) for value in stop), default=0)
            mean = (sum(sums) + sum(_summed(fold, value) * n for value, n in stop.items())) / (
                sum(stop.values()) or total
            )
            raise Endless(math.ceil(min(rounds, 10**9) * Fraction(sum(sums), sum(go.values())) + highest + 1), mean)
    if rounds <= 0:
        return relations.nothing(lossy=True)
    return _rounds(planner, node, round, rounds - 1, len(go), None)


def _summed(fold: Fold, value: Any) -> Any:
    if fold.parts:
        return value.items[fold.parts.index(t.ADD)] if t.ADD in fold.parts else 0
    return value if fold.op == "add" else 0


def _capped(planner: Planner, node: t.Loop, round: Table, stop: dict[Any, int], go: dict[Any, int]) -> Table:
    """Go on until the sum is sure to reach the cap, and give all such rolls the cap as their value. None is lost."""
    fold = node.fold
    assert fold.cap is not None
    least_gain = min(_summed(fold, value) for value in go)
    if least_gain <= 0 or round.step.lossy:
        raise Endless
    bar = fold.cap - min(least_gain, *[_summed(fold, value) for value in stop])
    so_far = t.field_of(Var("so_far"), fold.parts.index(t.ADD)) if fold.parts else Var("so_far")
    return _rounds(planner, node, round, max(math.ceil(bar / least_gain), 0), len(go), apply("<", so_far, Const(bar)))


def _rounds(planner: Planner, node: t.Loop, round: Table, most: int, gains: int, open_: t.Node | None) -> Table:
    """Up to `most` rounds that go on, then a last one. Without `open_`, longer loops are dropped."""
    relations, limits, fold, whole = planner.relations, planner.session.limits, node.fold, round.step.total
    if most > limits.recursion:
        message = f"this loop would have to be followed for {most:,} rounds"
        raise limits.exceeded("recursion", message, node.span, "allow a larger --tolerance")
    adds = round.fields["adds"]
    known = folded(fold, number(0, most), adds.range)
    rows = int(min(multisets(gains, most), known.size(), fold.cap or math.inf if not fold.parts else math.inf))
    planner.reader.afford(most * (rows * round.step.rows / 4 + 50), (most + 1) * math.log2(whole), node.span)
    shapes = {"so_far": accumulator(fold, adds.shape)}
    start = relations.select(
        Flow(), {"round": ZERO, "so_far": Const(identity(fold))}, (), "start", "No round yet.", shapes
    )
    pair = [Var("so_far"), Var("adds")]

    def advance(state: Table) -> Table:
        flow = over(state, round).where(If(Var("last"), ZERO, ONE), open_ or apply("<", Var("round"), Const(most)))
        following = {"round": apply("add", Var("round"), ONE), "so_far": combine(fold._replace(cap=None), pair)}
        return relations.select(flow, following, (), "going_on", "One more round that goes on.", shapes)

    ranges = {"round": number(0, most), "so_far": known}
    note = "What the rounds that go on have added, after each number of them."
    states = relations.iterate(start, advance, ranges, "going_on", note, most, -(-rows // 4), whole ** (most + 1))
    factors = powers(whole, most)[::-1]
    note = "Shorter loops are scaled to the total of the longest."
    scales = relations.constants({"rounds": range(most + 1)}, factors, "scales", note, per=factors)
    ends = If(Var("last"), ONE, If(open_, ZERO, ONE)) if open_ else Var("last")
    flow = over(states, round).join(scales, {"round": "rounds"}, most + 1).where(ends)
    note = "Add the last round." + (f" Sums of {fold.cap} and more are all counted as {fold.cap}." if open_ else "")
    step = {"total": whole ** (most + 1), "lossy": not open_, "strategy": "series", "span": node.span}
    if open_ and not fold.parts and adds.range.integer:
        step["at_most"] = max((fold.cap or 0) - min(adds.range.lo, 0), 0) + 1
    table = relations.select(flow, {VALUE: combine(fold, pair)}, (), "looped", note, **step)
    return table.within(planner.ranges.of(node, {}))


def stops_apart(planner: Planner, node: t.Many) -> t.Node | None:
    """The best few of many exploding dice: the last throws are plain dice, and the others have few outcomes."""
    loop = node.body
    if not (isinstance(loop, t.Loop) and loop.fold == node.fold and loop.fold.size):
        return None
    parts = split_if_known(planner, loop)
    return combine(node.fold, going_on_and_last(node, loop)) if parts and len(parts[0]) > 1 else None


def _as_recursion(planner: Planner, node: t.Loop) -> Table:
    """A loop that keeps only a few dice has finitely many states, so it has an exact answer with no tail."""
    name = f"{LOOP}{len(planner.rewriter.functions)}"
    following = Var("%following")
    again = Let(
        following.name, combine(node.fold, [Var("%kept"), _ADDS]), If(_LAST, following, t.Call(name, (following,)))
    )
    planner.rewriter.functions[name] = t.Function(("%kept",), Let(_ROUND.name, node.round, again))
    return planner.closed(t.Call(name, (Const(identity(node.fold)),), span=node.span)).within(
        planner.ranges.of(node, {})
    )
