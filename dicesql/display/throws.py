"""A random roll as text."""

from __future__ import annotations

from dicesql.results.outcomes import Outcome, as_text


def throw_text(outcome: Outcome, results: tuple[str, ...], story: str) -> str:
    """The outcome and its dice; then a line for each round of a game."""
    if results[1:]:
        text = " ".join(f"{name}={as_text(part)}" for name, part in zip(results, outcome, strict=True))
    else:
        text = as_text(outcome)
    dice, *rounds = story.split("\n")
    return "\n  ".join([f"{text}\t({dice})" if dice else text, *rounds])
