"""How counts of ways are carried in SQL. Templates multiply and add them without knowing which kind they got."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import mul
from typing import Any

from dicesql.core.values import Number

PRIME_BITS = 30  # one digit of a Python integer, which makes taking residues several times faster
WAYS = "ways"
_WORD = 63
_TERM = 34  # bits of a term that may go into a 64-bit sum as it is; with more than 2^28 terms the cast would raise


@lru_cache(maxsize=8)
def _largest_primes(count: int) -> tuple[int, ...]:
    top, width = 2**PRIME_BITS, 32 * count + 1000
    sieve = bytearray([1]) * width
    for factor in (2, 3, *range(5, 2 ** (PRIME_BITS // 2), 6), *range(7, 2 ** (PRIME_BITS // 2), 6)):
        first = (width - top) % factor
        if first < width:
            sieve[first::factor] = bytes(len(range(first, width, factor)))
    return tuple(top - width + offset for offset in range(width - 1, -1, -1) if sieve[offset])[:count]


def primes_for(bits: int) -> tuple[int, ...]:
    """Enough primes for their product to exceed any number of that many bits."""
    count = math.ceil((bits + 1) / (PRIME_BITS - 0.01))
    return _largest_primes(max(512, 1 << count.bit_length()))[:count]


def is_invertible(number: int) -> bool:
    """Whether residues can be divided by this."""
    return all(number % prime for prime in _largest_primes(8192 if number.bit_length() > 10_000 else 512))


@dataclass(frozen=True)
class Weights:
    """One column of `type`, or one column for each of `primes`. A DOUBLE holds a probability."""

    type: str
    primes: tuple[Any, ...] = ()  # numbers, or the name of a column that holds each row's prime

    @staticmethod
    def exact(peak: int, total: int) -> Weights:
        """The cheapest kind for intermediate values up to `peak` and an answer up to `total`."""
        if peak < 2**127:
            return BIGINT if peak < 2**63 else HUGEINT
        return Weights("BIGINT", primes_for(total.bit_length()))

    @property
    def width(self) -> int:
        return len(self.primes) or 1

    @property
    def approximate(self) -> bool:
        return self.type == "DOUBLE"

    def describe(self) -> str:
        return f"residues modulo {len(self.primes)} primes" if self.primes else self.type

    def names(self, group: str = WAYS) -> list[str]:
        return [f"{group}_{lane}" for lane in range(len(self.primes))] or [group]

    def of(self, alias: str, group: str = WAYS, at_most: int = 2**PRIME_BITS - 1) -> Weight:
        return Weight(self, [f"{alias}.{name}" for name in self.names(group)], min(at_most.bit_length(), PRIME_BITS))

    def by_rows(self, prime: str) -> Weights:
        """The same kind, for a table that has a row for each prime in place of a column."""
        return replace(self, primes=(prime,)) if self.primes else self

    def from_list(self, residues: str) -> Weight:
        return Weight(self, [f"{residues}[{lane + 1}]" for lane in range(self.width)])

    def residues(self, number: int) -> list[int]:
        return [number % prime for prime in self.primes]

    def inverses(self, number: int) -> list[int]:
        return [pow(number % prime, -1, prime) for prime in self.primes]

    def small(self, sql: str, at_most: int) -> Weight:
        """An expression whose value is below every prime."""
        return Weight(self, [sql] * self.width, at_most.bit_length())

    def lanes(self, ways: Sequence[int], per: Sequence[Number]) -> list[list[Any]]:
        """A column of constants as this kind stores it; `per` is what each is a share of."""
        if self.approximate:
            return [[_ratio(count, whole) for count, whole in zip(ways, per, strict=True)]]
        return [[count % prime for count in ways] for prime in self.primes] or [list(ways)]

    def number(self, ways: int, per: Number = 1) -> Weight:
        values = [lane[0] for lane in self.lanes([ways], [per])]
        if all(value == 1 for value in values):
            return self.one
        return Weight(self, [self.literal(value) for value in values])

    def literal(self, value: float) -> str:
        if self.approximate:
            return f"CAST('{value!r}' AS DOUBLE)"
        return str(value) if self.primes or self.type == "BIGINT" else f"CAST({value} AS {self.type})"

    @property
    def one(self) -> Weight:
        return Weight(self, ["1"] * self.width, 1, unit=True)

    def decode(self, rows: Sequence[Sequence[Any]], first: int) -> list[Any]:
        """The weights in the columns from `first` on, by the Chinese remainder theorem where they are residues."""
        if not self.primes:
            return [row[first] for row in rows]
        modulus, basis = remainder_basis(self.primes)
        return [sum(map(mul, row[first:], basis)) % modulus for row in rows]


@lru_cache(maxsize=32)
def remainder_basis(primes: tuple[int, ...]) -> tuple[int, tuple[int, ...]]:
    """The primes' product, and for each a number that is 1 modulo it and 0 modulo the others."""
    modulus = math.prod(primes)
    return modulus, tuple(modulus // prime * pow(modulus // prime % prime, -1, prime) for prime in primes)


def _ratio(count: int, whole: Number) -> float:
    try:
        return float(count / whole)
    except OverflowError:
        return math.inf  # the answer then fails its check, and is refused


BIGINT, HUGEINT, DOUBLE = Weights("BIGINT"), Weights("HUGEINT"), Weights("DOUBLE")
SUPPORT = Weights("BIGINT", (1073741789,))  # for reading which rows exist, whatever their weights


@dataclass(frozen=True)
class Weight:
    """A SQL expression for each column of a weight.

    Residues keep their sign, so they lie between -p and p. Taking one is the dearest part of the arithmetic, so it is
    put off for as long as `bits`, the most that the expression can have, leaves room.
    """

    kind: Weights
    lanes: list[str]
    bits: int = PRIME_BITS
    unit: bool = False
    compound: bool = False  # needs brackets inside a product

    def _within(self, bits: int) -> Weight:
        """Fit to be a factor, and as a residue no wider than this."""
        lanes = [f"({lane})" for lane in self.lanes] if self.compound else self.lanes
        if self.bits <= max(bits, PRIME_BITS) or not self.kind.primes:
            return Weight(self.kind, lanes, self.bits)
        return Weight(self.kind, [f"({lane} % {prime})" for lane, prime in zip(lanes, self.kind.primes, strict=True)])

    def __mul__(self, other: Weight) -> Weight:
        if self.unit or other.unit:
            return other if self.unit else self
        left = self._within(_WORD - min(other.bits, PRIME_BITS))
        right = other._within(_WORD - left.bits)
        lanes = [f"{a} * {b}" for a, b in zip(left.lanes, right.lanes, strict=True)]
        return Weight(self.kind, lanes, left.bits + right.bits)

    def _combine(self, sign: str, other: Weight) -> Weight:
        left, right = self._within(_WORD - 1), other._within(_WORD - 1)
        lanes = [f"{a} {sign} {b}" for a, b in zip(left.lanes, right.lanes, strict=True)]
        return Weight(self.kind, lanes, max(left.bits, right.bits) + 1, compound=True)

    def __add__(self, other: Weight) -> Weight:
        return self._combine("+", other)

    def __sub__(self, other: Weight) -> Weight:
        return self._combine("-", other)

    def summed(self, over: str = "", dense: bool = False) -> Weight:
        """Add up a group, or the window `over`.

        Reducing a 128-bit sum costs as much as reducing dozens of terms, so it pays only for `dense` groups.
        """
        window = f" OVER {over}" if over else ""
        if self.unit and not self.kind.primes:
            return Weight(self.kind, [self._cast(f"COUNT(*){window}", self.kind.type != "BIGINT")])
        if dense and self.bits > _TERM and self.kind.primes:
            pairs = zip(self.lanes, self.kind.primes, strict=True)
            return Weight(self.kind, [self._cast(f"SUM({lane}){window} % {prime}") for lane, prime in pairs])
        return Weight(self.kind, [self._cast(f"SUM({lane}){window}") for lane in self._within(_TERM).lanes], _WORD - 1)

    def divided(self, divisor: int) -> Weight:
        """By a factor that every value is known to have. A probability stays as it is."""
        if divisor == 1 or self.kind.approximate:
            return self
        if self.kind.primes:
            return self * Weight(self.kind, list(map(str, self.kind.inverses(divisor))))
        return self.inside("(", f" // {self.kind.literal(divisor)})")

    def _cast(self, lane: str, needed: bool = True) -> str:
        return f"CAST({lane} AS {self.kind.type})" if needed else lane

    def inside(self, before: str, after: str) -> Weight:
        """Each column between the same two pieces of SQL, which must not make it larger."""
        inner = self._within(PRIME_BITS)
        return Weight(self.kind, [f"{before}{lane}{after}" for lane in inner.lanes], inner.bits)

    def typed(self) -> Weight:
        """With its type spelt out, as the first rows of a recursive query need."""
        return self.inside("CAST(", f" AS {self.kind.type})")

    def named(self, group: str = WAYS) -> str:
        """A select list."""
        final = self.typed() if self.unit else self._within(PRIME_BITS) if self.kind.primes else self
        return ", ".join(f"{lane} AS {name}" for lane, name in zip(final.lanes, self.kind.names(group), strict=True))

    def __str__(self) -> str:
        return self.named()
