"""Prove a claim that has held on its grid, for every value of the one parameter that it is about."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from dicesql.formulas.claims import Claim, judge
from dicesql.formulas.confirming import numbers_of
from dicesql.formulas.evaluation import free_names
from dicesql.formulas.expressions import OUTCOME
from dicesql.formulas.fits import Proof
from dicesql.formulas.proofs.patterns import NoProof, Reader
from dicesql.formulas.proofs.proving import prove
from dicesql.formulas.subjects import Subject
from dicesql.results.odds import Odds


def prove_claim(subject: Subject, claim: Claim, counts: Sequence[Odds]) -> Proof:
    """That is the parameter that varies, or if none does, the one that the formula names."""
    first, numbers = counts[0], numbers_of(counts[0])
    varying = {name for own in counts for name, value in own.params.items() if value != first.params[name]}
    about = varying or {own.value for own in free_names(claim.formula)} & numbers.keys()
    if len(about) != 1 or first.results[1:] or first.tail:
        return Proof()
    (parameter,) = about
    values = [numbers_of(own).get(parameter) for own in counts]
    if None in values or parameter in first.results:
        return Proof()
    try:
        pattern = Reader([OUTCOME, *first.results], parameter, numbers).of(claim.formula, claim.where)
    except (NoProof, RecursionError):
        return Proof()
    fixed = {name: value for name, value in subject.fixed.items() if name.lower() != parameter.lower()}
    fixed |= {name: first.params[own] for name in fixed for own in numbers if own.lower() == name.lower()}
    subject = replace(subject, fixed=fixed, grid={parameter: sorted({value or 0 for value in values})})
    subject.session.activity = "proving the claim"

    def holds(counted: Odds) -> bool:
        return judge(claim, [counted], subject.session.check_time).counterexample is None

    return prove(subject, claim.quantity, pattern, holds, gaps=True)
