"""Games by linear algebra over fractions, or round by round where a result has no bound.

A position is the finite part of the state. `score` only adds up, so it is kept out of positions: a move has a gain.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction

from oracle import sheets
from oracle.chains import _solved
from oracle.chances import Refused, Unsuitable, tally
from oracle.sheets import Answer, Part, Sheet, entry


class Endless(Exception):
    """The game might never end."""


def folded(rounds):
    """Until and next tell late rounds apart only as odd or even."""
    return rounds if rounds < 6 else 4 + rounds % 2


@dataclass
class Game(Sheet):
    state: dict = field(default_factory=dict)
    next: dict = field(default_factory=dict)
    until: Part | None = None
    standing: list = field(default_factory=list)  # the lets that depend on no roll
    timed: bool = False  # until or next reads `rounds`
    capped: bool = False  # until stops it after some number of rounds

    def head(self):
        return [*super().head(), entry("until", self.until.text)]

    def sections(self):
        found = super().sections()
        found["let"] += [line.text for line in self.standing]
        starts = [entry(name, written_start(sql)) for name, sql in self.state.items()]
        return found | {"state": starts, "next": [entry(name, sql.text) for name, sql in self.next.items()]}

    def chances(self, arguments):
        """For results that read neither `score` nor `rounds`."""
        try:
            return sheets.normalised(Chain(self, arguments).endings())
        except (Endless, Refused):
            raise Unsuitable from None  # an error, unless nothing reads this call

    def answer(self, arguments, only):
        chain, texts = Chain(self, arguments), [self.results[name].text for name in only or self.results]
        finite = self.capped or not self.timed
        if not any("rounds" in text or "score" in text for text in texts):
            chances = sheets.kept(sheets.normalised(chain.endings()), self.results, only)
            return Answer(chances, no_tail=finite, exact_rows=finite)
        allowed = sum(chain.endings().values())
        if not allowed:
            raise Unsuitable
        chances = {outcome: p / allowed for outcome, p in sheets.kept(chain.stepped(), self.results, only).items()}
        promised = texts in (["rounds"], ["score"]) and finite and not self.given
        rises = all(gain >= 0 for moves in chain.moves.values() for _, gain in moves)
        return Answer(chances, None, chain.moments(texts[0]) if promised else None, self.capped, promised and rises)


def written_start(sql):
    bare = sql.text.strip("()")
    return int(bare) if bare.lstrip("-").isdigit() else sql.text


class Chain:
    def __init__(self, game, arguments):
        self.game, self.params = game, game.bound(arguments)
        first = {name: sql.meaning(self.params) for name, sql in game.state.items()}
        self.first_score = first.pop("score", 0)
        self.start = (*first.items(), ("rounds", 0))
        self.moves, self.ends = {}, set()
        self.explore()
        self.check_that_it_ends()

    def named(self, position, **others):
        return sheets.worlds(self.game.standing, self.params | dict(position) | {"score": 0} | others)[0][0]

    def move(self, position, named):
        new = {name: sql.meaning(named) for name, sql in self.game.next.items()}
        new["rounds"] = folded(named["rounds"] + 1) if self.game.timed else 0
        return tuple((name, new.get(name, old)) for name, old in position), new.get("score", 0)

    def explore(self):
        waiting, work = [self.start], 0
        while waiting:
            position = waiting.pop()
            if position in self.moves or position in self.ends:
                continue
            named = self.named(position)
            if self.game.until.meaning(named):
                self.ends.add(position)
                continue
            rolled = sheets.worlds(self.game.lines, named)
            self.moves[position] = tally((self.move(position, world), p) for world, p in rolled)
            waiting += [target for target, _ in self.moves[position]]
            work += len(rolled)
            if len(self.moves) > 40 or work > 6000:
                raise Unsuitable

    def check_that_it_ends(self):
        stuck = set(self.moves)
        while freed := {old for old in stuck if any(new not in stuck for new, _ in self.moves[old])}:
            stuck -= freed
        if stuck:
            raise Endless

    def solved(self, constants, transposed=False):
        """x = constants + Q x, where Q has the chances of the moves between unfinished positions."""
        place = {position: index for index, position in enumerate(self.moves)}
        rows = [[*[Fraction(other == own) for other in place], Fraction(constants(own))] for own in place]
        for old, moves in self.moves.items():
            for (new, _), p in moves.items():
                if new in place:
                    row, column = (new, old) if transposed else (old, new)
                    rows[place[row]][place[column]] -= p
        return defaultdict(Fraction, zip(place, _solved(rows), strict=True))

    def outcomes(self, endings):
        return tally((self.game.outcome(named), p) for named, p in endings if self.game.allows(named))

    def endings(self):
        """From the mean number of visits to each position. What `given` leaves out is missing."""
        visits = self.solved(lambda position: position == self.start, transposed=True)
        arrivals = [(new, visits[old] * p) for old, moves in self.moves.items() for (new, _), p in moves.items()]
        ends = tally((new, p) for new, p in [(self.start, Fraction(1)), *arrivals] if new in self.ends)
        return self.outcomes((self.named(end), p) for end, p in ends.items())

    def stepped(self):
        going, ended = {(self.start, self.first_score): Fraction(1)}, []
        for rounds in range(60):
            ended += [(self.named(at, score=s, rounds=rounds), p) for (at, s), p in going.items() if at in self.ends]
            going = tally(
                ((new, score + gain), p * q)
                for (old, score), p in going.items()
                if p > 1e-9
                for (new, gain), q in self.moves.get(old, {}).items()
            )
            if rounds > 8 and sum(going.values()) < 1e-6:
                break
        return self.outcomes(ended)

    def moments(self, name):
        """The square of a gain g plus the rest r has the mean E(g^2 + 2 g E(r)) + E(r^2)."""

        def mean_of(worth):
            def one_round(old):
                return sum(p * worth(gain if name == "score" else 1, new) for (new, gain), p in self.moves[old].items())

            return self.solved(one_round)

        means = mean_of(lambda gain, _: gain)
        squares = mean_of(lambda gain, new: gain**2 + 2 * gain * means[new])
        mean = means[self.start]
        return mean + (self.first_score if name == "score" else 0), squares[self.start] - mean**2
