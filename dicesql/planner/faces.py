"""Face by face: for sets, runs, uneven dice, and several folds of one pool. Polynomial in the size of the pool."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from dicesql.core import tree as t
from dicesql.core.operators import identity
from dicesql.core.ranges import folded, number
from dicesql.core.tree import BEFORE, COPIES, FACE, ONE, ZERO, Const, Node, Var, apply
from dicesql.planner.binomials import binomial_row, multisets, powers
from dicesql.planner.denominators import capped_total
from dicesql.planner.tables import VALUE, Flow, Table, over
from dicesql.rewrite.algebra import accumulator, combine, whole_constant
from dicesql.rewrite.pushdown import is_deck

if TYPE_CHECKING:
    from dicesql.planner.planner import Planner


def scanned(planner: Planner, node: t.Scan) -> Table:
    die, count = planner.closed(node.die), whole_constant(node.count)
    planner.reader.afford(1, count * math.log2(die.step.total), node.span)
    return face_by_face(planner, node, die, node.each, count, False, node.extra)


def _moves(
    planner: Planner, faces: Sequence[tuple[Any, int]], whole: int, count: int, horizon: int, each: Node
) -> Table:
    """For each face and number of dice placed before it: how many show it, what they add, and in how many ways."""
    relations = planner.relations
    most = count if horizon == count else horizon - 1
    placed, copies, ways = zip(
        *[(p, c, w) for p in range(most + 1) for c, w in enumerate(binomial_row(count - p, most - p))], strict=True
    )
    choices = relations.constants({BEFORE: placed, COPIES: copies}, ways, "choices", "Which dice show the face.")
    rows = [(turn, face, c, w) for turn, (face, one) in enumerate(faces) for c, w in enumerate(powers(one, most)) if w]
    turns, values, copies, ways = zip(*rows, strict=True)
    wholes = powers(whole, count)
    note = "The ways for that many dice to show each face."
    shown = {"turn": turns, FACE: values, "shown": copies}
    showing = relations.constants(shown, ways, "showing", note, per=[wholes[c] for c in copies])
    peak = (whole + 1) ** count
    moves = _contributions(planner, over(choices).join(showing, {COPIES: "shown"}, most + 1), each, "moves", peak)
    if horizon == count:
        return moves
    rows, rest = [], sum(ways for _, ways in faces)  # dice that were cut off are not among the lower ones
    for turn, (face, one) in enumerate(faces):
        rest -= one
        own, lower, either = powers(one, most), *(powers(base, count, count - most) for base in (rest, rest + one))
        for p, row in enumerate(binomial_row(count - p, most - p) for p in range(horizon)):
            too_few = sum(choice * own[c] * lower[most - p - c] for c, choice in enumerate(row))
            rows.append((turn, face, p, either[most - p] - too_few))
    turns, values, placed, ways = zip(*rows, strict=True)
    note = "The ways for a face to fill the last kept place; the other dice may show it or anything after it."
    ends = {"turn": turns, FACE: values, BEFORE: placed, COPIES: [horizon - p for p in placed]}
    filling = relations.constants(ends, ways, "filling", note, per=[wholes[count - p] for p in placed])
    last = _contributions(planner, over(filling), each, "last_moves", peak)
    return relations.branches([moves, last], "all_moves", "Every move.", False, total=1)


def _deals(planner: Planner, faces: Sequence[tuple[Any, int]], hand: int, each: Node) -> Table:
    """As `_moves`, for a deck: choose which of the cards with that face are drawn."""
    rows = [
        (turn, face, placed, copies, ways)
        for turn, (face, cards) in enumerate(faces)
        for copies, ways in enumerate(binomial_row(cards, min(cards, hand)))
        for placed in range(hand - copies + 1)
    ]
    *columns, ways = zip(*rows, strict=True)
    values = dict(zip(("turn", FACE, BEFORE, COPIES), columns, strict=True))
    drawn = planner.relations.constants(values, ways, "drawn", "The ways to draw that many cards of each face.")
    return _contributions(planner, over(drawn), each, "moves", max(ways))


def _contributions(planner: Planner, flow: Flow, each: Node, label: str, peak: int) -> Table:
    computed = {"placed": apply("add", Var(BEFORE), Var(COPIES)), "adds": each}
    return planner.relations.select(
        flow, computed, {"turn", BEFORE}, label, "What those dice contribute.", grouped=False, peak=peak
    )


def face_by_face(
    planner: Planner,
    node: t.Keep | t.Scan,
    die: Table,
    each: Node,
    horizon: int,
    upward: bool,
    extra: Sequence[int] = (),
) -> Table:
    """One round for each face. The state is the dice placed and the fold so far; `horizon` dice finish it."""
    relations, count, fold = planner.relations, whole_constant(node.count), node.fold
    (values,), ways, whole = listing = planner.reader.rows(die)
    if not values or not count:
        values, ways = [*values] or [0], [*ways] or [0]
    faces: list[tuple[Any, int]] = sorted(
        (dict.fromkeys(extra, 0) | dict(zip(values, ways, strict=True))).items(), reverse=not upward
    )
    # Dice that are still to come may lower a sum, and then it must not be cut off on the way.
    running = fold if fold.cap is None or min(faces)[0] >= 0 else fold._replace(cap=None)
    deck = is_deck(node.die)
    total = every = math.perm(whole, count) if deck else whole**count
    if (
        isinstance(node, t.Keep)
        and running.cap is not None
        and node.each == Var(FACE)
        and not planner.settings.approximate
    ):
        start, stop = whole_constant(node.start), whole_constant(node.stop)
        room = running.cap - (stop - start) * min(faces)[0]
        budget = room * (1 + count - stop + Fraction(start, stop - start))  # a dropped die only has to pass a kept one
        total = math.gcd(total, capped_total(listing, count, room, budget))
    bits, known = total.bit_length(), planner.ranges.of(node, {})
    planner.reader.afford(len(faces) * horizon**2 + (len(faces) + horizon) * horizon * 50, bits, node.span)
    outcomes = min(known.size(), multisets(len(faces), horizon))
    if fold.cap is not None and not fold.parts:
        outcomes = min(outcomes, fold.cap - known.lo + 1)
    listed = fold == t.UNION and outcomes == multisets(len(faces), horizon)
    states = int(
        min(outcomes * horizon // 3 + 1, multisets(len(faces) + 1, horizon) // (len(faces) if listed else 1) + 1)
    )
    work = outcomes * (len(faces) + horizon) if listed else states * len(faces) * (horizon // 3 + 1)
    if isinstance(node, t.Keep) or not fold.parts[1:]:
        planner.reader.afford(work, bits, node.span, rows=outcomes if listed else 0)
    dice = number(0, count)
    env = {FACE: number(min(faces)[0], max(faces)[0]), COPIES: dice, BEFORE: dice}
    each = planner.rewriter.simplify(each, env)
    moves = _deals(planner, faces, count, each) if deck else _moves(planner, faces, whole, count, horizon, each)
    moves = moves.renamed({"turn": "%turn", "placed": "%placed"})
    shapes = {"so_far": accumulator(fold, moves.fields["adds"].shape)}
    first = {"turn": ZERO, "placed": ZERO, "so_far": Const(identity(fold))}
    nothing_placed = relations.select(Flow(), first, (), "start", "No dice are placed yet.", shapes)

    def advance(state: Table) -> Table:
        flow = over(state).join(moves, {"turn": "%turn", "placed": BEFORE}, max(moves.step.rows, 1))
        following = {"turn": apply("add", Var("turn"), ONE), "placed": Var("%placed")}
        more = apply("<", Var("turn"), Const(len(faces) - 1))
        flow = flow.where(t.If(more, ONE, apply("=", Var("%placed"), Const(horizon))))
        if isinstance(node, t.Keep):
            flow = flow.where(apply("<", Var("placed"), Const(horizon)))
        folded_in = {**following, "so_far": combine(running, [Var("so_far"), Var("adds")])}
        return relations.select(flow, folded_in, (), "next_face", "Place the dice that show the next face.", shapes)

    ranges = {"turn": number(0, len(faces)), "placed": dice}
    ranges["so_far"] = folded(fold, number(0, len(faces)), moves.fields["adds"].range)
    note = "One round for each face, keeping the number of dice placed and the result so far."
    rows = int(min(states, planner.reader.limits.work / len(faces) / 100))
    scan = isinstance(node, t.Scan)
    rounds = relations.iterate(
        nothing_placed, advance, ranges, "by_face", note, len(faces), rows, (whole + 1) ** count, scan
    )
    done = apply("=", Var("turn"), Const(len(faces))) if scan else apply("=", Var("placed"), Const(horizon))
    strategy = "sorted collections" if fold == t.UNION else "face by face"
    step: dict[str, Any] = {
        "total": every,
        "scale": (math.factorial(count), every) if deck else (1, 1),  # hands count in every order
        "divisor": every // total,
        "at_most": outcomes,
        "strategy": strategy,
        "span": node.span,
        "lossy": die.step.lossy,
    }
    result = relations.select(
        over(rounds).where(done), {VALUE: Var("so_far")}, (), "placed", "All dice placed.", **step
    )
    result.step.stages = [die.step] if die.step.inputs else []
    return result.within(known)
