"""The heavy rolls, each written for dicesql and for every peer that can say it, the way its documentation recommends.

A contender takes no arguments and gives {outcome: ways}. Peers are imported by the runner, before the clock starts.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, reduce
from operator import add, mul
from pathlib import Path
from typing import Any

Contender = Callable[[], Mapping[Any, int]]
ATTACK = [(1, 0)] * 3 + [(2, 0)] * 2 + [(4, 1)]  # half swords, skulls
DEFENCE = [(0, 0), (0, 0), (1, 0), (1, 0), (2, 0), (0, 1)]  # shields, doubles
MINE = [(0, 0, 0), (1, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (1, 1, 0), (0, 2, 0), (1, 0, 1)]
THEIRS = [(0, 0, 0), (1, 0, 0), (2, 0, 0), (0, 1, 0), (0, 1, 0), (1, 1, 0), (0, 2, 0), (1, 0, 1)]


@dataclass
class Shape:
    name: str
    contenders: dict[str, Contender] = field(default_factory=dict)
    below: int | None = None  # of an endless roll, only the outcomes that every contender has exactly are compared


def peer(name: str) -> Any:
    return sys.modules[name]


def _ours(source: str | Path, **params: int) -> Contender:
    return lambda: peer("dicesql").run(source, params).ways


def sums(*terms: tuple[int, int]) -> Shape:
    """A negative count subtracts those dice."""
    source = "".join(f"{count:+}d{sides}" for count, sides in terms).removeprefix("+")

    def icepool() -> Any:
        return reduce(add, [count @ peer("icepool").d(sides) for count, sides in terms])

    def dyce() -> Any:
        return reduce(add, [abs(n) @ (peer("dyce").H(s) * (1 if n > 0 else -1)) for n, s in terms])

    def dicetables() -> Any:
        tables = peer("dicetables")
        table = tables.DiceTable.new()
        for count, sides in terms:
            table = table.add_die(tables.Die(sides) if count > 0 else tables.ModDie(sides, -sides - 1), abs(count))
        return table.get_dict()

    def flint() -> Any:
        product = reduce(mul, [peer("flint").fmpz_poly([1] * sides) ** abs(count) for count, sides in terms])
        low = sum(count if count > 0 else count * sides for count, sides in terms)
        return {low + power: int(ways) for power, ways in enumerate(product.coeffs())}

    peers = {"icepool": icepool, "dyce": dyce, "dicetables": dicetables, "flint": flint}
    return Shape(source, {"dicesql": _ours(source), **peers})


def keep(count: int, sides: int, kept: int) -> Shape:
    def dicetables() -> Any:
        tables = peer("dicetables")
        return tables.BestOfDicePool(tables.DicePool(tables.Die(sides), count), kept).get_dict()

    source = f"{count}d{sides}kh{kept}"
    return Shape(
        source,
        {
            "dicesql": _ours(source),
            "icepool": lambda: peer("icepool").d(sides).highest(count, kept),
            "dyce": lambda: (count @ peer("dyce").P(sides)).at(slice(-kept, None)),
            "dicetables": dicetables,
        },
    )


def rank(count: int, sides: int, place: int) -> Shape:
    return Shape(
        f"{place}th highest of {count}d{sides}",
        {
            "dicesql": _ours(f"{count}d{sides}kh{place}kl1"),
            "icepool": lambda: peer("icepool").d(sides).pool(count)[-place],
            "dyce": lambda: peer("dyce").H(sides).order_stat_for_n_at_pos(count, count - place),
        },
    )


def product(count: int, sides: int) -> Shape:
    source = "*".join([f"d{sides}"] * count)
    return Shape(
        source,
        {
            "dicesql": _ours(source),
            "icepool": lambda: reduce(mul, [peer("icepool").d(sides)] * count),
            "dyce": lambda: reduce(mul, [peer("dyce").H(sides)] * count),
        },
    )


def largest_set(count: int, sides: int) -> Shape:
    return Shape(
        f"largest set in {count}d{sides}",
        {
            "dicesql": _ours("matching_sets", dice=count, sides=sides),
            "icepool": lambda: peer("icepool").d(sides).pool(count).largest_count(),
        },
    )


def exploding_keep(count: int, sides: int, kept: int) -> Shape:
    source = f"{count}d{sides}!!kh{kept}"
    depth = next(depth for depth in range(100) if count / sides ** (depth + 1) <= 1e-12)  # our own tolerance
    return Shape(
        source,
        {
            "dicesql": _ours(source),
            "icepool": lambda: peer("icepool").d(sides).explode(depth=depth).highest(count, kept),
        },
        below=sides * (depth + 1),
    )


def _pool(faces: list[tuple[int, ...]], count: int) -> Any:
    icepool = peer("icepool")
    return count @ icepool.Die([icepool.Vector(face) for face in faces])


def oath(dice: int) -> Shape:
    def icepool() -> Any:
        attack = _pool(ATTACK, dice).map(lambda halves, skulls: (halves // 2, skulls), star=True)
        defence = _pool(DEFENCE, dice).map(lambda shields, doubles: shields << doubles, star=True)
        return peer("icepool").map(
            lambda swords, shields: (swords[0] - shields, swords[1]), attack, defence, star=False
        )

    return Shape(
        f"oath_battle, {dice} a side", {"dicesql": _ours("oath_battle", attack=dice, defence=dice), "icepool": icepool}
    )


def symbols(dice: int) -> Shape:
    return Shape(
        f"{dice} three-symbol dice against {dice}",
        {
            "dicesql": _ours(Path(__file__).with_name("symbols.toml"), dice=dice),
            "icepool": lambda: {tuple(net): ways for net, ways in (_pool(MINE, dice) - _pool(THEIRS, dice)).items()},
        },
    )


def rounds(damage: int) -> Shape:
    program = f"function rounds(left) = if left <= 0 then 0 else 1 + call rounds(left - sum 2d6)\ncall rounds({damage})"

    def icepool() -> Any:
        return (2 @ peer("icepool").d6).time_to_sum(damage)

    def dyce() -> Any:
        dyce = peer("dyce")
        hit = 2 @ dyce.H(6)

        @cache
        def needed(left: int) -> Any:
            return 0 if left <= 0 else dyce.expand(lambda dealt: needed(left - dealt.outcome) + 1, hit)

        return [needed(left) for left in range(damage + 1)][-1]

    return Shape(f"rounds to deal {damage} with 2d6", {"dicesql": _ours(program), "icepool": icepool, "dyce": dyce})


HEAVY = [
    sums((100, 6)),
    sums((100, 100)),
    sums((1000, 6)),
    sums((40, 12), (30, 20), (-25, 8)),
    keep(100, 20, 50),
    keep(50, 100, 10),
    keep(100, 100, 50),
    rank(1000, 100, 300),
    product(4, 100),
    largest_set(60, 20),
    exploding_keep(20, 10, 10),
    oath(30),
    symbols(8),
    rounds(250),
]
OTHER_SIZES = [
    sums((160, 8)),
    sums((60, 60)),
    sums((400, 4)),
    sums((55, 10), (35, 12), (-30, 6)),
    keep(80, 12, 30),
    keep(60, 60, 15),
    rank(400, 60, 150),
    product(4, 60),
    largest_set(50, 12),
    exploding_keep(14, 8, 7),
    oath(24),
    symbols(10),
    rounds(400),
]
