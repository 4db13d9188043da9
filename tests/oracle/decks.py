"""Random decks, dealt by listing every set of cards. A card is a tuple with an amount for each symbol."""

import math
from fractions import Fraction
from itertools import combinations, product
from typing import NamedTuple

from oracle import callees, calls, sheets
from oracle.chances import Unsuitable, certain, mapped, require, tally, then
from oracle.sheets import Answer, Line, Part, Sheet, applied, read
from oracle.terms import Scope, fixed

AMOUNTS = [0, 0, 1, 1, 2, 3, -1, Fraction(1, 2), Fraction(-3, 2)]
OF_EACH = {
    "len({})": len,
    "len(list_distinct({}))": lambda values: len(set(values)),
    "coalesce(list_max({}), 9)": lambda values: max(values, default=9),
    "coalesce(list_sum({}), 0)": sum,
    "coalesce({}[1], 9)": lambda values: values[0] if values else 9,
    "coalesce({}[-2], 9)": lambda values: values[-2] if values[1:] else 9,
    "len(list_filter({}, lambda t: t >= 2))": lambda values: sum(value >= 2 for value in values),
    "CAST(list_contains({}, 1) AS INTEGER)": lambda values: int(1 in values),
}


class Deck(NamedTuple):
    """`kinds` pairs each card with its copies: a number, or a parameter's name. Plain numbers have the symbol ""."""

    text: str
    symbols: tuple
    kinds: list

    def cards(self, named):
        return tuple(card for card, copies in self.kinds for _ in range(named.get(copies, copies)))

    def whole(self, index):
        return all(card[index] == int(card[index]) for card, _ in self.kinds)


def written(amount):
    return str(amount if isinstance(amount, int) else float(amount))


def listed(random, copies):
    """`copies` are the choices for how many there are of a card."""
    amounts = AMOUNTS if random.random() < 0.4 else AMOUNTS[:7]
    kinds = [
        ((random.choice(amounts), random.randint(0, 2)), random.choice(copies)) for _ in range(random.randint(2, 4))
    ]
    tables = []
    for index, (card, count) in enumerate(kinds):
        fields = [f"{s} = {written(x)}" for s, x in zip(("gold", "star"), card, strict=True) if x or index == 0]
        fields += [] if count == 1 else [f'copies = "@{count}"' if isinstance(count, str) else f"copies = {count}"]
        tables.append(f"{{ {', '.join(fields)} }}")
    return Deck(f"[{', '.join(tables)}]", ("gold", "star"), kinds)


def plain(random, _=None):
    values = random.choices(AMOUNTS if random.random() < 0.3 else AMOUNTS[:7], k=random.randint(3, 7))
    return Deck(f"[{', '.join(map(written, values))}]", ("",), [((value,), 1) for value in values])


def crossed(random, _):
    low, ranks, suits = random.randint(-1, 2), random.randint(2, 4), random.randint(1, 2)
    cards = product(range(low, low + ranks), range(1, suits + 1))
    text = f'{{ rank = "{low}..{low + ranks - 1}", suit = "1..{suits}" }}'
    return Deck(text, ("rank", "suit"), [(card, 1) for card in cards])


def symbol_names(hand, deck):
    return [f"{hand}.{symbol}" if symbol else hand for symbol in deck.symbols]


def held(hand, deck, cards):
    """The names that a hand gives values to."""
    columns = {name: sorted(card[index] for card in cards) for index, name in enumerate(symbol_names(hand, deck))}
    sums = [(name, sum(column)) for name, column in columns.items()]
    return (*sums, *[(f"each({name})", tuple(column)) for name, column in columns.items()])


def dealt(cards, count):
    """The distribution of (hand, rest)."""
    require(0 <= count <= len(cards))
    if (sets := math.comb(len(cards), count)) > 300:
        raise Unsuitable

    def split(places):
        return tuple(cards[i] for i in places), tuple(card for i, card in enumerate(cards) if i not in places)

    return tally((split(places), Fraction(1, sets)) for places in combinations(range(len(cards)), count))


def count_field(count):
    return count.text if count.text.isdigit() else f'"{count.text}"'


def hand_line(hand, name, deck, count):
    def chances(named):
        left = named.get(f"rest of {name}", deck.cards(named))
        hands = then(count.meaning(named), lambda size: dealt(left, size))
        return mapped(lambda split: (*held(hand, deck, split[0]), (f"rest of {name}", split[1])), hands)

    return Line("rolls", f'{hand} = {{ deck = "{name}", count = {count_field(count)} }}', chances)


def pool_line(pool, name, die, count):
    def thrown(size):
        faces = die.cards({})
        return tally((held(pool, die, each), Fraction(1, len(faces) ** size)) for each in product(faces, repeat=size))

    text = f'{pool} = {{ die = "{name}", count = {count_field(count)} }}'
    return Line("rolls", text, lambda named: then(count.meaning(named), thrown))


def exactly(size):
    return Part(str(size), lambda _: certain(size))


def readings(random, scope, hand, deck):
    """What SQL may read of a hand. Its whole sums go into `scope` too, for later counts."""
    found = []
    for index, name in enumerate(symbol_names(hand, deck)):
        found.append(read(name))
        if deck.whole(index):
            scope.add(name)
            found.append(applied(*random.choice([*OF_EACH.items()]), read(f"each({name})")))
    return found


def add_hands(writer, sheet, scope, hands):
    """One deck and its hands. Gives what SQL may read of each hand, the deck, and the counts."""
    random, name, leaves, counts = writer.random, f"deck{len(sheet.tables)}", [], []
    params = [name for name, (_, value) in sheet.params.items() if isinstance(value, int)]
    deck = random.choice([listed, listed, plain, crossed])(random, [1, 1, 2, 2, 3, *params * 2])
    sheet.tables.append(f"[decks.{name}]\ncards = {deck.text}")
    left = len(deck.cards(sheet.bound({})))
    for _ in range(hands):
        size = max(0, min(left, random.choice([0, 1, 1, 1, 2, 2, 2, 3, left]))) + (random.random() < 0.02)
        if random.random() < 0.65 or left < 2:
            counts.append(exactly(size))
        else:
            size = 2
            counts.append(writer.clamped(scope, 0, 2) if scope.numbers else fixed("d2", callees.die(2)))
        hand, left = scope.free.pop(), left - size
        sheet.lines.append(hand_line(hand, name, deck, counts[-1]))
        leaves.append(readings(random, scope, hand, deck))
    return leaves, deck, counts


def add_pool(writer, sheet, scope):
    random, pool = writer.random, scope.free.pop()
    die = random.choice([listed, listed, plain])(random, [1])
    sheet.tables.append(f"[dice.special]\nfaces = {die.text}")
    count = exactly(random.randint(0, 3)) if random.random() < 0.5 else writer.clamped(scope, 0, 2)
    sheet.lines.append(pool_line(pool, "special", die, count))
    return readings(random, scope, pool, die)


def sets_of_cards(size, counts):
    total = 1
    for count in counts:
        total, size = total * math.comb(size, count), size - count
    return total


def example(random):
    writer, scope, sheet = calls.Writer(random), Scope(random), Sheet()
    if random.random() < 0.4:
        sheet.params[name := scope.free.pop()] = (random.randint(0, 3),) * 2
        scope.add(name)
    if random.random() < 0.2:
        writer.add_roll(sheet, scope, -1)
    hands, deck, counts = add_hands(writer, sheet, scope, random.choice([1, 2, 2, 3]))
    if random.random() < 0.3:
        hands += add_hands(writer, sheet, scope, 1)[0] if random.random() < 0.4 else [add_pool(writer, sheet, scope)]
    leaves, reads_all = [leaf for hand in hands for leaf in hand], random.random() < 0.5
    writer.add_results(sheet, scope, leaves)
    if reads_all:
        sheet.results = {f"r{index}": random.choice(hand) for index, hand in enumerate(hands)}
    sheet.given = sheets.lenient(random, leaves) if random.random() < 0.25 else None
    only_hands = len(sheet.lines) == len(counts) and all(count.text.isdigit() for count in counts)

    def answer(values, only):
        chances = sheets.kept(sheet.chances(values), sheet.results, only)
        if not (only_hands and reads_all) or only or sheet.given:
            return Answer(chances)
        size = len(deck.cards(sheet.bound(values)))
        return Answer(chances, sets_of_cards(size, [int(count.text) for count in counts]))

    return writer.example(sheet, answer)


def called_example(random):
    """Each call has a deck of its own, whose copies may come from an earlier roll."""
    writer, scope, sheet = calls.Writer(random), Scope(random), Sheet()
    inner, dealer = Scope(random), Sheet()
    dealer.params[name := inner.free.pop()] = 1, 1
    inner.add(name)
    hands, _, _ = add_hands(writer, dealer, inner, random.randint(1, 2))
    dealer.results = {f"r{index}": random.choice(hand) for index, hand in enumerate(hands)}
    callee = writer.filed(dealer, scope, "")
    sheet.lines.append(calls.roll_line(first := scope.free.pop(), writer.die()))
    scope.add(first)
    writer.add_call(sheet, scope, 1, callee)
    sheet.results = {f"r{index}": read(each) for index, each in enumerate(scope.numbers)}
    return writer.example(sheet)
