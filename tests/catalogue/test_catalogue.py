"""Each game in the catalogue against its rule, written out again and enumerated."""

from collections import Counter
from fractions import Fraction
from itertools import product
from math import comb

import pytest

import dicesql

D6, D10, D20 = range(1, 7), range(1, 11), range(1, 21)
OATH_ATTACK = [(1, 0)] * 3 + [(2, 0)] * 2 + [(4, 1)]  # half swords, and skulls
OATH_DEFENCE = [0, 0, 1, 1, 2, "double"]


def assert_follows(name, params, rule, *dice):
    ways = Counter(rule(*faces) for faces in product(*dice))
    assert_ways(name, params, ways)


def assert_ways(name, params, ways):
    found, total = dicesql.run(name, params), sum(ways.values())
    assert {v: Fraction(w, found.total) for v, w in found.ways.items()} == {
        v: Fraction(w, total) for v, w in ways.items()
    }


@pytest.mark.parametrize(("advantage", "ac", "modifier", "critical"), [(0, 15, 3, 20), (1, 30, -3, 19), (-1, 2, 0, 20)])
def test_d20_attack(advantage, ac, modifier, critical):
    def rule(first, second, harm, extra):
        roll = {0: first, 1: max(first, second), -1: min(first, second)}[advantage]
        if roll >= critical:
            return "critical", max(harm + extra + modifier, 0)
        return ("hit", max(harm + modifier, 0)) if roll != 1 and roll + 5 >= ac else ("miss", 0)

    params = {"advantage": advantage, "ac": ac, "modifier": modifier, "critical": critical, "damage": "d6"}
    assert_follows("d20_attack", params, rule, D20, D20, D6, D6)


def test_save_for_half():
    def rule(save, a, b):
        return (a + b + 1) // (2 if save + 3 >= 15 else 1)

    assert_follows("save_for_half", {"damage": "2d6+1"}, rule, D20, D6, D6)


@pytest.mark.parametrize("rank", [1, 3, 6])
def test_ability_scores(rank):
    scores = [sum(sorted(dice)[1:]) for dice in product(D6, repeat=4)]
    found = dicesql.run("ability_scores", {"rank": rank})
    for target in range(3, 19):
        p = Fraction(sum(score >= target for score in scores), len(scores))
        assert found.at_least(target) == sum(comb(6, k) * p**k * (1 - p) ** (6 - k) for k in range(rank, 7))


@pytest.mark.parametrize("dice", [0, 1, 4])
def test_success_pool(dice):
    def rule(*faces):
        successes = sum(face >= 6 for face in faces)
        return -1 if 1 in faces and not successes else max(successes - faces.count(1), 0)

    assert_follows("success_pool", {"dice": dice}, rule, *[D10] * dice)


@pytest.mark.parametrize(("ties", "label"), [(1, "win"), (0, "tie"), (-1, "loss")])
def test_opposed_pools(ties, label):
    def rule(*faces):
        lead = sum(face >= 5 for face in faces[:3]) - sum(face >= 5 for face in faces[3:])
        return "win" if lead > 0 else "loss" if lead else label

    assert_follows("opposed_pools", {"attack": 3, "defence": 2, "ties": ties}, rule, *[D6] * 5)


def test_three_tiers():
    assert_ways("three_tiers", {"bonus": 1}, {"miss": 10, "weak hit": 16, "strong hit": 10})


@pytest.mark.parametrize("dice", [0, 1, 2, 4])
def test_blades(dice):
    def rule(*faces):
        if dice and faces.count(6) > 1:
            return "critical"
        return {6: "success", 5: "partial", 4: "partial"}.get(max(faces) if dice else min(faces), "failure")

    assert_follows("blades", {"dice": dice}, rule, *[D6] * (dice or 2))


def test_fate():
    # Four Fate dice give -4 to 4 in 1, 4, 10, 16, 19, 16, 10, 4 and 1 ways.
    assert_ways("fate", {"skill": 3}, {"failure": 15, "tie": 16, "success": 35, "style": 15})


@pytest.mark.parametrize(("skill", "ways"), [(60, [1, 39, 30, 18, 11, 1]), (47, [5, 48, 24, 14, 8, 1])])
def test_percentile(skill, ways):
    labels = ["fumble", "failure", "success", "hard", "extreme", "critical"]
    assert_ways("percentile", {"skill": skill}, dict(zip(labels, ways, strict=True)))


def test_roll_and_keep():
    # A die of 30 or more puts the total past every outcome that is checked.
    chances = {face: Fraction(1, 10 ** (face // 10 + 1)) for face in range(1, 30) if face % 10}
    expected = Counter()
    for a, b, c in product(chances, repeat=3):
        expected[a + b + c - min(a, b, c)] += chances[a] * chances[b] * chances[c]
    found = dicesql.run("roll_and_keep", {"roll": 3, "keep": 2})
    assert [found.probability(total) for total in range(31)] == [expected[total] for total in range(31)]


def test_step_dice():
    def rule(*faces):
        return sum(sorted(face for face in faces if face > 1)[-2:]), faces.count(1)

    assert_follows("step_dice", {}, rule, D6, range(1, 9), D10)


@pytest.mark.parametrize("dice", [1, 5])
def test_sets(dice):
    params, pool = {"dice": dice, "sides": 6}, [D6] * dice
    assert_follows("matching_sets", params, lambda *faces: max(map(faces.count, faces)), *pool)
    assert_follows("largest_set", params, lambda *faces: max(face * faces.count(face) for face in faces), *pool)


@pytest.mark.parametrize(("attack", "defence"), [(3, 2), (3, 1), (1, 2), (1, 1)])
def test_risk_round(attack, defence):
    def rule(*faces):
        pairs = list(zip(sorted(faces[:attack])[::-1], sorted(faces[attack:])[::-1], strict=False))
        return sum(a <= b for a, b in pairs), sum(a > b for a, b in pairs)

    assert_follows("risk_round", {"attack": attack, "defence": defence}, rule, *[D6] * (attack + defence))


def test_hit_wound_save():
    def rule(*faces):
        return sum(harm for hit, wound, save, harm in (faces[:4], faces[4:]) if hit >= 3 and wound >= 4 and save < 5)

    thirds, halves = [2, 4, 6], [3, 4]  # one face for each equally likely case
    assert_follows("hit_wound_save", {"attacks": 2, "damage": "d3"}, rule, *[thirds, halves, thirds, [1, 2, 3]] * 2)
    assert dicesql.run("hit_wound_save", {"save": 7}).mean == Fraction(10, 3)


def defence_of(faces):
    return sum(face for face in faces if face != "double") * 2 ** faces.count("double")


def attack_of(faces):
    return sum(halves for halves, _ in faces) // 2, sum(skulls for _, skulls in faces)


@pytest.mark.parametrize("dice", [0, 1, 4])
def test_oath_dice(dice):
    assert_follows("oath_defence", {"dice": dice}, lambda *faces: defence_of(faces), *[OATH_DEFENCE] * dice)
    assert_follows("oath_attack", {"dice": dice}, lambda *faces: attack_of(faces), *[OATH_ATTACK] * dice)


def test_oath_battle():
    def rule(*faces):
        swords, skulls = attack_of(faces[:3])
        return swords - defence_of(faces[3:]) - 1, skulls

    assert_follows("oath_battle", {"warbands": 1}, rule, *[OATH_ATTACK] * 3, *[OATH_DEFENCE] * 2)


def test_seventy_oath_defence_dice():
    ways = Counter()
    for doubles in range(71):
        for twos in range(71 - doubles):
            rest = 70 - doubles - twos  # each is blank or one shield, in two ways apiece
            for ones in range(rest + 1):
                placings = comb(70, doubles) * comb(70 - doubles, twos) * comb(rest, ones)
                ways[(ones + 2 * twos) << doubles] += placings * 2**rest
    assert max(ways) == 2**70
    assert_ways("oath_defence", {"dice": 70}, ways)


def test_large_pools_are_never_listed():
    assert dicesql.run("success_pool", {"dice": 30}).probability(-1) == Fraction(5**30 - 4**30, 10**30)
    assert dicesql.run("blades", {"dice": 40}).probability("failure") == Fraction(1, 2**40)


@pytest.mark.parametrize("dc", [-5, 8, 15, 17, 18, 27, 28, 37])
def test_degrees_of_success(dc):
    def rule(die):
        total = die + 7
        degree = 3 if total >= dc + 10 else 2 if total >= dc else 0 if total <= dc - 10 else 1
        degree = min(degree + 1, 3) if die == 20 else max(degree - 1, 0) if die == 1 else degree
        return ["critical failure", "failure", "success", "critical success"][degree]

    assert_follows("degrees_of_success", {"dc": dc}, rule, D20)


@pytest.mark.parametrize("bonus", [0, 2, 7])
def test_ironsworn(bonus):
    def rule(action, *challenge):
        beaten = sum(min(action + bonus, 10) > die for die in challenge)
        return ["miss", "weak hit", "strong hit"][beaten], int(challenge[0] == challenge[1])

    assert_follows("ironsworn", {"bonus": bonus}, rule, D6, D10, D10)


@pytest.mark.parametrize("advantage", [-1, 0, 1])
def test_daggerheart(advantage):
    def rule(hope, fear, extra):
        outcome = "success" if hope + fear + 1 + advantage * extra >= 14 else "failure"
        return "critical" if hope == fear else f"{outcome} with {'hope' if hope > fear else 'fear'}"

    assert_follows("daggerheart", {"advantage": advantage}, rule, range(1, 13), range(1, 13), D6)


@pytest.mark.parametrize(("dice", "hunger", "difficulty"), [(4, 2, 3), (4, 1, 5), (3, 0, 2), (2, 4, 1)])
def test_hunger_dice(dice, hunger, difficulty):
    def rule(*faces):
        pairs = faces.count(10) // 2
        successes = 4 * pairs + faces.count(10) % 2 + sum(6 <= face <= 9 for face in faces)
        if successes < difficulty:
            return "bestial failure" if 1 in faces[:hunger] else "failure"
        return "success" if not pairs else "messy critical" if 10 in faces[:hunger] else "critical"

    assert_follows("hunger_dice", {"dice": dice, "hunger": hunger, "difficulty": difficulty}, rule, *[D10] * dice)


@pytest.mark.parametrize("need", [0, 1, 2])
def test_year_zero(need):
    def rule(base, gear, skill, *again):
        if [base, gear, skill].count(6) >= need:
            return [base, gear, skill].count(6), 0
        base = base if base in (1, 6) else again[0]
        gear = gear if gear in (1, 6) else again[1]
        skill = skill if skill == 6 else again[2]
        return [base, gear, skill].count(6), [base, gear].count(1)

    assert_follows("year_zero", {"base": 1, "gear": 1, "skill": 1, "need": need}, rule, *[D6] * 6)


GENESYS = {  # success, advantage, failure, threat; ! is a triumph and ? a despair
    "boost": "- - s sa aa a",
    "setback": "- - f f t t",
    "ability": "- s s ss a a sa aa",
    "difficulty": "- f ff t t t tt ft",
    "proficiency": "- s s ss ss a sa sa sa aa aa !",
    "challenge": "- f f ff ff t t ft ft tt tt ?",
}


@pytest.mark.parametrize("counts", [(0, 0, 2, 2, 1, 0), (1, 1, 0, 0, 1, 1), (0, 2, 0, 0, 0, 2), (0, 0, 0, 0, 0, 0)])
def test_genesys(counts):
    def rule(*faces):
        n = Counter("".join(faces))
        return n["s"] + n["!"] - n["f"] - n["?"], n["a"] - n["t"], n["!"], n["?"]

    params = dict(zip(GENESYS, counts, strict=True))
    assert_follows("genesys", params, rule, *[GENESYS[die].split() for die, n in params.items() for _ in range(n)])


@pytest.mark.parametrize(("cards", "wanted", "hand"), [(60, 24, 7), (40, 3, 5), (10, 10, 4), (10, 0, 4)])
def test_opening_hand(cards, wanted, hand):
    ways = {k: comb(wanted, k) * comb(cards - wanted, hand - k) for k in range(hand + 1)}
    found = dicesql.run("opening_hand", {"cards": cards, "wanted": wanted, "hand": hand})
    assert (dict(found.ways), found.total) == ({k: w for k, w in ways.items() if w}, comb(cards, hand))


def test_poker():
    runs, others = 10, comb(13, 5) - 10  # sets of five different ranks
    ways = {
        "high card": others * (4**5 - 4),
        "pair": 13 * comb(4, 2) * comb(12, 3) * 4**3,
        "two pairs": comb(13, 2) * comb(4, 2) ** 2 * 44,
        "three of a kind": 13 * 4 * comb(12, 2) * 4**2,
        "straight": runs * (4**5 - 4),
        "flush": others * 4,
        "full house": 13 * 4 * 12 * comb(4, 2),
        "four of a kind": 13 * 48,
        "straight flush": (runs - 1) * 4,
        "royal flush": 4,
    }
    found = dicesql.run("poker")
    assert (list(found.ways.items()), found.total) == (list(ways.items()), comb(52, 5))
