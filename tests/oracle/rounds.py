"""Random games: alone, called from another file, and played inside another game's round.

The main state is a track from 0 to a top, and the game ends at 0 if not before.
"""

import operator

from oracle import calls, decks, sheets
from oracle.callees import die
from oracle.chances import Refused, Unsuitable, tally
from oracle.rounds_meaning import Chain, Endless, Game
from oracle.sheets import Answer, Sheet, applied, case, constant, read
from oracle.terms import Scope, fixed

ROUNDS = read("rounds")
CLOCKS = [
    ("LEAST({}, 2)", lambda n: min(n, 2)),
    ("({} % 2)", lambda n: n % 2),
    ("CAST({} >= 3 AS INTEGER)", lambda n: int(n >= 3)),
]


def either(first, second):
    return applied("{} OR {}", lambda a, b: a or b, first, second)


def compared(part, op, value):
    return applied(f"{{}} {op} {{}}", sheets.COMPARISONS[op], part, constant(value))


def within(low, high, part):
    return applied(f"LEAST(GREATEST({{}}, {low}), {high})", lambda x: min(max(x, low), high), part)


class Maker:
    """Makes one game. `inner` says whether its round plays another."""

    def __init__(self, writer, inner=False):
        self.writer, self.random, self.inner = writer, writer.random, inner
        self.game, self.scope = Game(), Scope(writer.random)

    def chance(self, share):
        return self.random.random() < share

    def start(self, low, high):
        params = [name for name in self.game.params if name in self.scope.numbers]
        if params and self.chance(0.7):
            return within(low, high, read(self.random.choice(params)))
        return constant(self.random.randint(max(low, 1), high))

    def add_states(self):
        self.top, self.tracks = (
            self.random.randint(2, 4),
            [self.scope.free.pop() for _ in range(self.random.choice([1, 1, 2]))],
        )
        for name in self.tracks:
            self.game.state[name] = self.start(0, self.top)
        self.scope.numbers += self.tracks
        if self.chance(0.3):
            self.game.state["mood"] = constant("calm")
            self.scope.add("mood", str)
        if self.chance(0.25):
            name = self.scope.free.pop()
            self.game.standing.append(sheets.let_line(name, sheets.number(self.random, self.scope.leaves())))
            self.scope.add(name)
        self.lasting = self.scope.leaves()

    def add_rolls(self):
        """Gives what SQL may read of them."""
        writer, game, scope = self.writer, self.game, self.scope
        known, sides = len(scope.numbers), self.random.randint(2, 4)
        game.lines.append(calls.roll_line(name := scope.free.pop(), fixed(f"d{sides}", die(sides))))
        scope.add(name)
        self.luck = read(name)
        if self.inner:
            writer.add_call(game, scope, 1, called(writer, scope))
        elif self.chance(0.2):
            decks.add_hands(writer, game, scope, self.random.randint(1, 2))
        elif self.chance(0.7):
            self.random.choice([writer.add_roll] * 3 + [writer.add_pool, writer.add_call, writer.add_troll])(
                game, scope, 0
            )
        if self.chance(0.3):
            writer.add_let(game, scope, 0)
        return [read(name) for name in scope.numbers[known:]]

    def moved(self, name, leaves, sure):
        """A track that falls on a roll of 1 makes `sure` that the game ends. Most do in any case."""
        change = within(-2, self.random.choice([0, 1, 2]), sheets.number(self.random, leaves))
        if self.chance(0.85) or sure:
            change = case(compared(self.luck, "=", 1), constant(-self.random.randint(1, 2)), change)
        moved = applied("{} + {}", operator.add, read(name), change)
        return applied(f"LEAST({{}}, {self.top})", lambda x: min(x, self.top), moved)

    def add_next(self, leaves, sure):
        game = self.game
        for name in self.tracks:
            game.next[name] = self.moved(name, leaves, sure)
        if "mood" in game.state:
            other = self.random.choice([read("mood"), constant("calm"), constant("tired")])
            game.next["mood"] = case(sheets.condition(self.random, leaves), constant("furious"), other)
        if self.chance(0.3):
            game.state["last"] = constant(0)
            game.next["last"] = within(0, 2, self.random.choice(leaves))
            self.lasting += [read("last")] * self.random.choice([0, 3])

    def add_until(self):
        game, tests = self.game, [compared(read(name), "<=", 0) for name in self.tracks]
        if self.chance(0.3):
            tests.append(compared(read(self.tracks[0]), ">=", self.top))
        if "mood" in game.state and self.chance(0.3):
            tests.append(compared(read("mood"), "=", "furious"))
        if self.chance(0.1):
            tests.append(sheets.condition(self.random, self.lasting, ("=",)))
        if game.capped:
            tests.append(compared(ROUNDS, ">=", self.random.randint(1, 4)))
        game.until = tests[0]
        for test in tests[1:]:
            game.until = either(game.until, test)

    def add_score(self, leaves):
        game, gain = (
            self.game,
            within(self.random.choice([0, 0, 0, 0, 1, 1, -1]), 2, sheets.number(self.random, leaves)),
        )
        if self.chance(0.3):
            game.lines.append(sheets.let_line("gain", gain))
            gain = read("gain")
        added = applied("{} + {}", operator.add, *self.random.sample([read("score"), gain], 2))
        if self.chance(0.25):
            added = case(sheets.condition(self.random, leaves), added, read("score"))
        if self.chance(0.25):
            game.lines.append(sheets.let_line("raised", added))
            added = read("raised")
        game.state["score"], game.next["score"] = self.random.choice([constant(0), self.start(0, 5)]), added

    def add_unbounded_results(self):
        counters = [ROUNDS, *[read("score")] * 2 * ("score" in self.game.state)]
        counter, results = self.random.choice(counters), self.game.results
        if self.chance(0.6):
            results.clear()
        results["long"] = counter
        if self.chance(0.25):
            other = self.random.choice([*self.lasting, *counters, constant(3)])
            results["long"] = applied(*self.random.choice(sheets.NUMBERS), counter, other)

    def made(self, bounded):
        """A `bounded` game is one that is sure to end, and whose answer has no tail."""
        game = self.game
        self.writer.add_params(game, self.scope)
        self.add_states()
        rolled = self.add_rolls()
        leaves, game.capped = rolled * 3 + self.lasting, self.chance(0.15)
        reads_clock = self.chance(0.6 if game.capped else 0 if bounded else 0.12)
        leaves += [applied(*self.random.choice(CLOCKS), ROUNDS)] * 4 * reads_clock
        game.timed = game.capped or reads_clock
        self.add_until()
        self.add_next(leaves, sure=bounded)
        if self.chance(0.2 if bounded else 0.5):
            self.add_score(leaves)
        self.writer.add_results(game, self.scope, self.lasting)
        if not bounded and self.chance(0.6):
            self.add_unbounded_results()
        game.given = sheets.lenient(self.random, self.lasting) if self.chance(0.15) else None
        return game


def called(writer, scope):
    callee = writer.filed(Maker(writer).made(bounded=True), scope, "")
    return callee._replace(chances=calls.remembered(callee.chances))


def example(random):
    writer = calls.Writer(random)
    game = Maker(writer).made(bounded=False)
    return writer.example(game, game.answer)


def nested_example(random):
    writer = calls.Writer(random)
    if random.random() < 0.5:
        game = Maker(writer, inner=True).made(bounded=False)
        return writer.example(game, game.answer)
    sheet, scope = Sheet(), Scope(random)
    writer.add_lines(sheet, scope, -1, 1)
    callee = called(writer, scope)
    for _ in range(random.choice([1, 1, 2])):
        writer.add_call(sheet, scope, 1, callee)
    writer.add_results(sheet, scope, scope.leaves())
    return writer.example(sheet)


def endless_call_example(random):
    """Arithmetic on a game's length or score, which has no bound, with an earlier roll as an argument."""
    writer, scope, sheet = calls.Writer(random), Scope(random), Sheet()
    game = Maker(writer).made(bounded=True)
    counter = random.choice([ROUNDS, read("score") if "score" in game.state else ROUNDS])
    game.results, game.given = game.results | {"long": counter}, None
    callee = writer.filed(game, scope, "")._replace(
        chances=calls.remembered(lambda given: Chain(game, given).stepped())
    )
    writer.add_roll(sheet, scope, -1)
    writer.add_call(sheet, scope, 1, callee)
    long = read(scope.numbers[-1])
    result = applied(*random.choice(sheets.NUMBERS), long, sheets.number(random, scope.leaves(), 0))
    sheet.results["result"] = result

    def answer(values, _):
        try:
            found = sheets.worlds(sheet.lines, values)
        except (Endless, Refused):
            raise Unsuitable from None
        return Answer(tally((result.meaning(named), p) for named, p in found), no_tail=False, exact_rows=False)

    return writer.example(sheet, answer)
