"""Feed damaged sources to dicesql for a while: each must give a result or a DiceError, and soon.

python benchmarks/fuzz.py --seconds 120
"""

from __future__ import annotations

import argparse
import json
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import dicesql
from dicesql import catalogue

TESTS = Path(__file__).resolve().parent.parent / "tests"
LIMITS = dicesql.Limits(work=20_000_000, recursion=200, memory=500, seconds=2)
NOT_SOURCES = ("--lang", "-p", "troll", "notation", "roll20", "foundry")
PATIENCE = 10  # seconds, after which a case counts as a hang
TOKEN = re.compile(r"\s+|[A-Za-z_]+|[0-9]+|:=|[<>=!]=|\*\*|//|\.\.|.", re.DOTALL)
NUMBERS = ["0", "1", "2", "3", "-1", "0.5", "64", "127", "1000", str(2**31), str(2**63), str(2**127 - 1), "9" * 5000]
ODD = [*"()[]{}\"'\\@#!.,;\0\n\t\x1b−²٣é“\ue000\ue001", "(" * 600, "-" * 600, "1e999", "nan", "NULL", "true", "{}"]
FORMULAS = [
    "44n-63",
    "(2*sides + 4)*n - 3*sides - 3",
    "floor(n/2) + max(n, 3) - min(n % 4, n // 3) + n^2",
    "sum((-1)**k * binomial(3, k) * binomial(n - 6*k - 1, 2), k, 0, 3)",
    "2**(-valuation(n, 2)) / sides",
]
CONDITIONS = ["n >= 2", "n % 6 == 0", "2 <= n <= sides"]
SQL = [
    "CASE WHEN x IN (1, 2) AND NOT y BETWEEN 2 AND 3 THEN x / y ELSE COALESCE(NULLIF(y, 1), 0.5) END",
    "round(sqrt(x) * 10) // 3 + (1 << y) - x ** 2 % 5 + CAST(x / 2 AS INTEGER) + round(x / 3, y)",
    "len(list_filter(p, lambda v: v > x)) + list_sum([v * 2 for v in p if v > 0]) + p[-1] + list_max(p[1:2])",
    "if(x IS NOT NULL, concat('a', y), upper('b') || x::VARCHAR) LIKE 'a%' IS TRUE",
]
ANYDICE = [
    'loop N over {1..3} { output [highest 2 of Nd6] + [explode d4] named "[N] dice" }',
    "function: f R:s T:n { S: 0 loop X over R { if X >= T { S: S + X } } result: S / 2 } output [f 3d6 1d4]",
    'set "maximum function depth" to 3 function: g N:n { if N = 4 { result: N + [g d4] } if N > 1 { result: N } } '
    "output {1, 2:2}@[sort {#3d6, 2^2, d3}] * [g d4]",
]
ROLLS = '[rolls]\nx = "d4"\ny = "d3"\np = { troll = "3d3" }\n[results]\n'


class Damage:
    """Cuts, repeats and swaps the tokens of sound samples."""

    def __init__(self, chance: random.Random, samples: list[str]) -> None:
        self.chance, self.samples = chance, [TOKEN.findall(sample) for sample in samples if sample]

    def __call__(self) -> str:
        chance = self.chance
        tokens = list(chance.choice(self.samples))
        for _ in range(chance.choice([1, 1, 1, 2, 4])):
            at, other = chance.randrange(len(tokens) + 1), chance.choice(self.samples)
            digits, start = [i for i, token in enumerate(tokens) if token.isdigit()], chance.randrange(len(other))
            if digits and chance.random() < 0.35:
                tokens[chance.choice(digits)] = chance.choice(NUMBERS)
            else:
                new = chance.choice([[], [chance.choice(ODD)], other[start:][:1], other[start:][:5], other])
                tokens[at : at + chance.choice([0, 1, 1, 3])] = new
        return "".join(tokens)


def cases(name: str) -> list[str]:
    lines = (TESTS / "cases" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    return [max(json.loads(line)["args"], key=lambda arg: (arg not in NOT_SOURCES, len(arg))) for line in lines]


def targets(chance: random.Random, file: Path) -> dict[str, tuple[Callable[[], str], Callable[[str], object]]]:
    """For each language, how to make a text and how to use it."""

    def use(source: str | Path, lang: str | None = None) -> object:
        if chance.random() < 0.2:
            return dicesql.roll(source, n=3, seed=1, lang=lang, limits=LIMITS)
        return str(dicesql.run(source, lang=lang, limits=LIMITS, tolerance=1e-4))

    def use_file(text: str) -> object:
        file.write_text(text, encoding="utf-8")
        return use(file)

    files = [*map(catalogue.show, catalogue.names()), (TESTS / "fixtures/format_1.toml").read_text(encoding="utf-8")]
    dialects = [None, "notation", "roll20", "foundry"]
    return {
        "notation": (Damage(chance, cases("notation")), lambda text: text == "-" or use(text, chance.choice(dialects))),
        "troll": (Damage(chance, cases("troll")), lambda text: text == "-" or use(text, "troll")),
        "anydice": (Damage(chance, ANYDICE), lambda text: str(dicesql.sweep(text, lang="anydice", limits=LIMITS))),
        "mechanic": (Damage(chance, [re.sub(r"(?s)\[\[claims.*", "", text) for text in files]), use_file),
        "sql": (Damage(chance, SQL), lambda sql: use_file(f"{ROLLS}result = {json.dumps(sql, ensure_ascii=False)}")),
        "formula": (Damage(chance, FORMULAS), lambda text: dicesql.check("normal", ways=text, limits=LIMITS)),
        "condition": (
            Damage(chance, CONDITIONS),
            lambda text: dicesql.check("normal", ways="1", where=text, limits=LIMITS),
        ),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance, tally, seen = random.Random(options.seed), Counter[str](), set[str]()
    with tempfile.TemporaryDirectory() as folder:
        choices, end = list(targets(chance, Path(folder, "fuzz.toml")).items()), time.monotonic() + options.seconds
        while (started := time.monotonic()) < end:
            language, (make, use) = chance.choice(choices)
            text, verdict, finding = make(), "results", ""
            try:
                use(text)
            except dicesql.DiceError as error:
                verdict = "refusals"
                if "DuckDB could not" in str(error) and language in ("notation", "troll", "anydice"):
                    verdict, finding = "crashes", error.message[:80]  # here all the SQL is ours
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                verdict, finding = "crashes", f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            if time.monotonic() - started > PATIENCE:
                verdict, finding = "hangs", f"{time.monotonic() - started:.1f} seconds"
            tally[verdict] += 1
            if finding and finding not in seen:
                seen.add(finding)
                print(f"{finding}, in {language}: {text!r}", flush=True)
    print(", ".join(f"{count:,} {verdict}" for verdict, count in tally.most_common()))
    return 1 if seen else 0


if __name__ == "__main__":
    sys.exit(main())
