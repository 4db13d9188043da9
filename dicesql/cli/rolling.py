"""roll."""

from __future__ import annotations

import click

from dicesql.cli import shared
from dicesql.core.errors import printable
from dicesql.core.limits import Limits
from dicesql.engine.session import Session
from dicesql.languages import sources
from dicesql.results.outcomes import as_text
from dicesql.solve.rolling import throws


@click.command("roll", cls=shared.RollCommand, epilog="Example: dicesql roll 4d6kh3 -n 6 --seed 1 --show")
@shared.source_argument()
@click.option("-n", type=click.IntRange(0), default=1, help="How many times to roll.")
@click.option("--seed", metavar="S", help="The same seed gives the same rolls.")
@click.option("--show", is_flag=True, help="List the dice thrown and dropped.")
@shared.reading_options
def roll_command(
    source: str,
    n: int,
    seed: str | None,
    show: bool,
    params: dict[str, str],
    lang: str | None,
    given: str | None,
    only: str | None,
    limits: Limits,
) -> None:
    """Random rolls, one a line."""
    lines = []
    with Session(limits) as session:
        read = sources.find(source, lang, limits).read(shared.one_setting(params, limits), limits, session, given, only)
        for outcome, story in throws(session, read, n, seed, show):
            parts = (
                [f"{name}={as_text(part)}" for name, part in zip(read.results, outcome, strict=True)]
                if read.results[1:]
                else []
            )
            lines.append((" ".join(parts) or as_text(outcome)) + (f"\t({story})" if story else ""))
    if lines:
        print(printable("\n".join(lines)))
