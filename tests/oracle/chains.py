"""Random Markov chains with cycles, written in Troll, and solved by Gaussian elimination over fractions."""

from fractions import Fraction
from itertools import product
from typing import NamedTuple


class Game(NamedTuple):
    """A round adds one of `to_a` to a and one from `to_b` to b, neither passing `top`, until one is 0 or less."""

    start: tuple[int, int]
    top: int
    to_a: list[int]
    to_b: list[int]
    in_turn: bool  # b's roll comes first, and a's only if b still stands
    gains: list[int]  # a roll from these is scored in each round; with none, the result says who fell

    def text(self):
        a, b = (
            f"min {{{self.top}, {name} + {_choice(faces)}}}" for name, faces in (("a", self.to_a), ("b", self.to_b))
        )
        ends = ("0", "0") if self.gains else ("b", "9")
        onward = f"(c := {b}; if c <= 0 then call f(a, c) else call f({a}, c))" if self.in_turn else f"call f({a}, {b})"
        scored = f"{_choice(self.gains)} + {onward}" if self.gains else onward
        body = f"if a <= 0 then {ends[0]} else if b <= 0 then {ends[1]} else {scored}"
        return f"function f(a, b) = {body}\ncall f{self.start}"

    def moves(self, a, b):
        """The next state and the chance of it, for each pair of rolls."""
        for x, y in product(self.to_a, self.to_b):
            spared = self.in_turn and b + y <= 0
            yield (
                (a if spared else min(self.top, a + x), min(self.top, b + y)),
                Fraction(1, len(self.to_a) * len(self.to_b)),
            )

    def expected(self, at_end, each_round):
        """For every state: the mean of what `each_round(state)` adds up, plus `at_end(state)`."""
        states = list(product(range(1, self.top + 1), repeat=2))
        rows = []
        for state in states:
            row = [Fraction(other == state) for other in states] + [Fraction(each_round(state))]
            for target, chance in self.moves(*state):
                if min(target) > 0:
                    row[states.index(target)] -= chance
                else:
                    row[-1] += chance * at_end(target)
            rows.append(row)
        return dict(zip(states, _solved(rows), strict=True))

    def chances(self):
        def chance(result):
            return self.expected(lambda end: (end[1] if end[0] <= 0 else 9) == result, lambda _: 0)[self.start]

        return {result: p for result in (*range(-2, self.top + 1), 9) if (p := chance(result))}

    def mean_and_variance(self):
        """The square of a gain g plus the rest r has the mean E(g^2) + 2 E(g) E(r) + E(r^2)."""
        gain, square = (Fraction(sum(g**power for g in self.gains), len(self.gains)) for power in (1, 2))
        means = self.expected(lambda _: 0, lambda _: gain)
        squares = self.expected(lambda _: 0, lambda state: square + 2 * gain * (means[state] - gain))
        return means[self.start], squares[self.start] - means[self.start] ** 2


def _choice(faces):
    return f"(choose {{{', '.join(map(str, faces))}}})"


def _solved(rows):
    for index in range(len(rows)):  # the diagonal of I - Q never becomes 0 in a chain that is sure to end
        rows[index] = pivot = [cell / rows[index][index] for cell in rows[index]]
        for other, row in enumerate(rows):
            if other != index and row[index]:
                rows[other] = [cell - row[index] * own for cell, own in zip(row, pivot, strict=True)]
    return [row[-1] for row in rows]


def game(random, scored):
    """Where a roll can add, the states form large cycles; where it can only miss, small ones."""

    def faces():
        others = random.choice([[0, -1, -2, -3], [0, 0, -2], [1, 0, -1, -3], [2, 1, -2]])
        return [-random.randint(1, 2), *random.choices(others, k=random.choice([1, 2, 6]))]

    top = random.randint(2, 5)
    gains = random.choice([[1], [1], [0, 2], [1, -1, 3]]) if scored else []
    return Game((random.randint(1, top), top), top, faces(), faces(), random.random() < 0.5, gains)
