"""Lines in any order, decks and rounds, on games small enough to work out by hand."""

from fractions import Fraction as F
from math import comb

import pytest

import dicesql

RUIN = """until = "purse <= 0 OR purse >= 5"
[state]
purse = 2
paid = 1
mood = "'calm'"
[rolls]
change = "d{-1, 1}"
[let]
bill = "paid + 3"
[next]
purse = "purse + change"
paid = "bill"
mood = "CASE WHEN change > 0 THEN 'glad' ELSE 'sad' END"
[results]
won = "purse > 0"
length = "rounds"
cost = "paid"
feeling = "mood"
"""


@pytest.fixture
def file(tmp_path):
    def written(text, name="game.toml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return written


def test_a_line_hides_a_parameter_only_from_those_below(file):
    text = '[params]\nn = 2\n[rolls]\na = "@n"\nn = "@n + 1"\nb = "@n + @c"\n[let]\nc = "n * 10"\n'
    assert dicesql.run(file(text + '[results]\nx = "a"\ny = "b"')).ways == {(2, 33): 1}


def test_a_file_without_a_state_may_use_the_words_of_a_game(file):
    text = '[rolls]\nrounds = "d2"\nuntil = "1"\n[results]\nresult = "rounds + until"'
    assert dicesql.run(file(text)).ways == {2: 1, 3: 1}


def test_hands_count_sets_of_cards(file):
    deck = '[params]\nlands = 4\n[decks.d]\ncards = [{ land = 1, copies = "@lands" }, { copies = "10 - @lands" }]\n'
    hands = (
        '[rolls]\na = { deck = "d", count = 3 }\nb = { deck = "d", count = 2 }\n[results]\nx = "a.land"\ny = "b.land"'
    )
    found = dicesql.run(file(deck + hands))
    assert found.total == comb(10, 3) * comb(7, 2)
    assert found.ways[2, 1] == comb(4, 2) * 6 * 2 * 5


def test_a_hand_that_nothing_reads_changes_only_the_ways(file):
    hands = "".join(f'{name} = {{ deck = "d", count = 13 }}\n' for name in "nesw")
    text = f'[decks.d]\ncards = [{{ ace = 1, copies = 4 }}, {{ copies = 48 }}]\n[rolls]\n{hands}[results]\nx = "s.ace"'
    found = dicesql.run(file(text))
    assert found.total == comb(52, 13) * comb(39, 13) * comb(26, 13)
    assert found.probability(4) == F(comb(48, 9), comb(52, 13))


def test_a_hand_whose_size_depends_on_an_earlier_one(file):
    """With no land in seven cards, seven more are drawn from the other 53."""
    deck = "[decks.d]\ncards = [{ land = 1, copies = 24 }, { copies = 36 }]\n"
    hands = '[rolls]\na = { deck = "d", count = 7 }\nb = { deck = "d", count = "7 - @a.land" }\n'
    found = dicesql.run(file(deck + hands + '[results]\nx = "a.land + b.land"'))
    assert found.probability(0) == F(comb(36, 7), comb(60, 7)) * F(comb(29, 7), comb(53, 7))


def test_a_rule_that_looks_through_the_ranks_of_a_hand_is_not_refused(file):
    """Of the 2,598,960 hands, 624 are four of a kind, and 5,148 are all of one suit."""
    text = """[decks.d]\ncards = { rank = "2..14", suit = "1..4" }\n[rolls]\nh = { deck = "d", count = 5 }
    [let]\nranks = "each(h.rank)"\nmiddle = "len(list_filter(ranks, lambda r: r = ranks[3]))"
    [results]\nfour = "middle = 4"\nflush = "list_unique(each(h.suit)) = 1\""""
    assert dicesql.run(file(text)).ways == {(0, 0): 2598960 - 624 - 5148, (0, 1): 5148, (1, 0): 624}


def test_each_lists_the_dice_of_a_symbol_pool(file):
    text = '[dice.d]\nfaces = [{ a = 1, b = -1 }, { a = 5 }]\n[rolls]\np = { die = "d", count = 2 }\n'
    found = dicesql.run(file(text + '[results]\nx = "each(p.a)"\ny = "p.b"'))
    assert found.ways == {((1, 1), -2): 1, ((1, 5), -1): 2, ((5, 5), 0): 1}


def test_results_that_do_not_add_up_have_no_tail(file):
    """A fair walk from 2 reaches 5 before 0 in 2 cases of 5."""
    found = dicesql.run(file(RUIN), only="won,feeling")
    assert (found.ways, found.tail) == ({(0, "sad"): 3, (1, "glad"): 2}, 0)


def test_what_adds_up_has_an_exact_mean_and_variance(file):
    """From k of n the walk takes k(n - k) rounds, with a variance of k(n - k)(k^2 + (n - k)^2 - 2) / 3."""
    length, cost = (dicesql.run(file(RUIN), only=name) for name in ("length", "cost"))
    assert (length.mean, length.variance, cost.mean, cost.variance) == (6, 22, 19, 9 * 22)
    assert length.exact and length.probability(2) == F(1, 4)


def test_joint_results_with_rounds_have_exact_rows_and_means(file):
    found = dicesql.run(file(RUIN))
    assert found.exact and 0 < found.tail <= 1e-12
    assert found.probability((1, 3, 10, "glad")) == F(1, 8)
    assert "length: mean 6," in str(found) and "won: mean 0.4 (2/5)," in str(found)


def test_a_caller_that_reads_one_result_gets_no_tail_from_another(file):
    file(RUIN, "ruin.toml")
    found = dicesql.run(file('[rolls]\ng = "use(ruin.toml)"\n[results]\nresult = "g.won"'))
    assert (found.probability(1), found.tail) == (F(2, 5), 0)


def test_until_is_tested_before_the_first_round(file):
    assert dicesql.run(file(RUIN.replace("purse = 2", "purse = 0")), only="length").ways == {0: 1}


@pytest.mark.parametrize(
    ("player", "first_wins"),
    [
        pytest.param("rounds % 2", F(6, 11), id="turn about"),
        pytest.param("CASE WHEN rounds < 2 THEN 0 ELSE 1 END", F(11, 36), id="two tries, then the other for ever"),
        pytest.param("CASE WHEN rounds = 0 THEN 0 ELSE (rounds + 1) % 2 END", 1 - F(5, 6) * F(5, 11), id="both"),
    ],
)
def test_a_round_that_reads_a_pattern_of_the_rounds_has_no_tail(file, player, first_wins):
    """Whoever rolls a six wins, which takes six rounds on average."""
    game = 'until = "winner >= 0"\n[state]\nwinner = -1\n[rolls]\ndie = "d6"\n[results]\nwho = "winner"\nn = "rounds"\n'
    path = file(f'{game}[next]\nwinner = "CASE WHEN die = 6 THEN {player} ELSE -1 END"')
    found = dicesql.run(path, only="who")
    assert (found.probability(0), found.tail, dicesql.run(path, only="n").mean) == (first_wins, 0, 6)


def test_a_gain_that_might_have_been_null_still_adds_up(file):
    """A fair walk from 2 of 5 takes six rounds, and each mood has at least three letters."""
    text = RUIN.replace('"bill"', '"paid + length(left(mood, 3))"')
    assert dicesql.run(file(text), only="cost").mean == 19


EXPLODING = """until = "hp <= 0"
[state]
hp = 2
aces = 0
gold = 0
[rolls]
blow = "d2!"
coins = "d6!"
[next]
hp = "hp - blow"
aces = "aces + (blow > 4)"
gold = "gold + coins"
[results]
a = "aces"
g = "gold"
"""


def test_an_exploding_die_that_a_round_reads_twice(file):
    """A d2! is 1, 3, 5... with chances 1/2, 1/4, 1/8..., so it passes 4 a quarter of the time, in 1.5 rounds."""
    assert dicesql.run(file(EXPLODING), only="a").probability(1) == F(3, 2) / 4
    troll = (
        "function f(hp, n) = if hp <= 0 then n else (b := sum accumulate x := d2 while x = 2; call f(hp - b, n + b))"
    )
    assert dicesql.run(f"{troll}\ncall f(2, 0)").probability(3) == pytest.approx(1 / 4)


def test_a_state_that_adds_an_exploding_die_has_an_exact_mean(file):
    """One round or two, each of a d6!, whose mean is 4.2 and whose variance is 10.64."""
    found = dicesql.run(file(EXPLODING), only="g")
    assert (found.mean, found.variance) == (F(3, 2) * F(21, 5), F(3, 2) * F(266, 25) + F(21, 5) ** 2 / 4)


def test_the_mean_of_a_score_and_of_the_games_that_are_won(file):
    """A fair walk from k that reaches n first takes (n^2 - k^2) / 3 rounds."""
    assert dicesql.run(file(RUIN), only="length", given="won").mean == 7
    assert dicesql.run(file(RUIN + 'score = "10 * won - 2 * rounds + paid"'), only="score").mean == 4 - 12 + 19


def test_a_first_value_may_read_a_state_above_it(file):
    text = RUIN.replace("[state]\npurse = 2", '[params]\nstake = "d4"\n[state]\nfirst = "stake"\npurse = "first"')
    assert dicesql.run(file(text + 'start = "first"'), only="start,won").probability((4, 1)) == F(1, 4) * F(4, 5)


def test_a_game_that_drifts_away_from_its_end(file):
    with pytest.raises(dicesql.DiceError, match=r"might never end: with a chance of 0\.75, 'purse' drifts"):
        dicesql.run(file(RUIN.replace(" OR purse >= 5", "").replace("-1, 1", "-1, 1, 1")), only="won")


def test_a_slip_in_a_label_is_no_chance_of_nothing():
    with pytest.raises(dicesql.DiceError, match="did you mean 'hit'"):
        dicesql.run("d20_attack").chance_of("damage > 1 AND outcome IN ('critical', 'Hit')")


def test_exploding_damage_is_finite_where_the_excess_is_lost():
    """A d2! is 1 half of the time, and else 3 or more. So 3 is reached in 1, 2 or 3 rounds."""
    found = dicesql.run("rounds_to_total", {"each": "d2!", "total": 3})
    assert (found.tail, [found.probability(n) for n in (1, 2, 3)]) == (0, [F(1, 2), F(1, 4), F(1, 4)])


def test_a_game_is_shown_round_by_round(cli, file):
    text = 'until = "n >= 2"\n[state]\nn = 0\n[rolls]\nx = "d1"\n[next]\nn = "n + x"\n[results]\nresult = "rounds"'
    assert cli("roll", file(text), "--show").out == "2\n  round 1: x d1: 1 -> n=1\n  round 2: x d1: 1 -> n=2\n"


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('purse = "purse + change"', 'purse = "CASE WHEN purse = 4 THEN 4 ELSE purse + change END"', "once purse = 4"),
        ("purse >= 5", "change > 0", "reads the roll 'change'.*state"),
        ('"paid + 3"', '"bill + 3"', "'bill' reads itself"),
        ('won = "purse > 0"', 'won = "change"', "reads the roll 'change'.*state"),
        ('paid = "bill"', 'payed = "bill"', "did you mean 'paid'"),
        ('paid = "bill"', 'paid = "mood"', "'paid' must be a whole number"),
        ('"purse + change"', '"purse + change / 2"', "must stay a whole number"),
        ('"purse + change"', '"CASE WHEN change > 0 THEN 5 END"', "'purse' can be NULL"),
        ("\"'calm'\"", '"calm"', "needs quotes of its own"),
        ("paid = 1", 'paid = "2d6"', r"put the roll under \[params\]"),
        ("paid = 1", 'paid = "change"', "only the parameters, and the states above"),
        ("paid = 1", "paid = 1\nrounds = 0", "it counts itself"),
        ('until = "purse <= 0 OR purse >= 5"', "", "does not say when it ends"),
        (
            'until = "purse <= 0 OR purse >= 5"\n[state]',
            '[state]\nuntil = "purse <= 0"',
            r"'until' is inside \[state\]",
        ),
    ],
)
def test_a_mistake_in_a_game(file, old, new, says):
    assert old in RUIN
    with pytest.raises(dicesql.DiceError, match=f"(?s){says}") as caught:
        dicesql.run(file(RUIN.replace(old, new)))
    assert caught.value.span


def test_a_number_that_skips_the_end_shows_where(file):
    text = 'until = "n = 0"\n[state]\nn = 3\n[rolls]\nx = "d2"\n[next]\nn = "n - x"\n[results]\nresult = "rounds"'
    with pytest.raises(dicesql.DiceError, match="can never end once n = -1\n"):
        dicesql.run(file(text))


@pytest.mark.parametrize(
    ("cards", "count", "result", "says"),
    [
        ("[1, 2, 3]", 4, "h", "4 cards are drawn from 'd', which holds 3"),
        ("[1, 2, 3]", '"d4"', "h", "on some rolls more cards are drawn"),
        ("[1, 2, 3]", '"d4"', "1", "on some rolls more cards are drawn"),
        ("[1, 2, 3]", 1.5, "h", "number of cards must be a whole number"),
        ("[{ a = 1, copies = 2.5 }]", 1, "h.a", "number of copies must be a whole number"),
        ("[]", 1, "h", "needs some cards"),
        ("[1, { a = 1 }]", 1, "h", "all be tables"),
        ('{ suit = ["hearts"] }', 1, "h.suit", "must be a number"),
        ('{ rank = "9..2" }', 1, "h.rank", "write 2..9"),
        ("[{ a = 1, copies = -1 }]", 0, "h.a", "not negative"),
        ("[{ a = 0.5 }]", 1, "each(h.a)", "has fractions"),
        ("[{ rank = 1 }]", 1, "h.rnak", "did you mean 'rank'"),
        ("[{ rank = 1 }]", 1, "each(h)", r"each\(h.rank\)"),
        ("[{ rank = 1 }]", 1, "each(h.rank + 1)", "one symbol"),
    ],
)
def test_a_mistake_in_a_deck(file, cards, count, result, says):
    text = f'[decks.d]\ncards = {cards}\n[rolls]\nh = {{ deck = "d", count = {count} }}\n[results]\nresult = "{result}"'
    with pytest.raises(dicesql.DiceError, match=says) as caught:
        dicesql.run(file(text))
    assert caught.value.span
