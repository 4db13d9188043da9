"""`fit` and `check`: find the formula behind the counts, and test a claimed one."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple, Unpack

from dicesql.core.errors import DiceError, shorten
from dicesql.core.program import Param
from dicesql.engine.session import Session
from dicesql.formulas.checks import Check
from dicesql.formulas.claims import QUANTITIES, Claim, judge, read_claim, untested
from dicesql.formulas.expressions import OUTCOME
from dicesql.formulas.fits import Finding, Fit, NoFormula
from dicesql.formulas.search import Search
from dicesql.formulas.segments import CONFIRMATIONS
from dicesql.languages.sources import Source
from dicesql.results.numbers import exact_text
from dicesql.results.odds import Odds
from dicesql.solve.grids import settings_for
from dicesql.solve.request import Options, Params, Request, SourceName, request_for
from dicesql.solve.running import solve
from dicesql.solve.sweeping import naming, solve_all


class _Trial(NamedTuple):
    claim: Claim
    grid: Params
    only: str | None = None


def fit(
    source: SourceName,
    params: Params | None = None,
    *,
    over: Params | None = None,
    mean: bool = False,
    **options: Unpack[Options],
) -> Fit:
    """The simplest formula for a roll's counts, or with `mean` for its mean. If there is none, the status is "none".

    `over` names one parameter and its values, as in {"sides": "4..12"}, to keep as a variable in the formula.
    """
    return Fit(*search_for_formula(source, params, over, mean, options))


def search_for_formula(
    source: SourceName, params: Params | None, over: Params | None, mean: bool, options: Options
) -> tuple[str, dict[str, Param], Finding]:
    """The source's name, its fixed parameters, and what was found."""
    request = _exact_request(options)
    found = _find(request, source, [*(params or {}), *(over or {})])
    if mean and not over:
        raise DiceError("a mean is one number unless a parameter varies", hint="add --over, as in --over sides=4..12")
    with Session(request.limits) as session:
        if settings_for(params, None, [], request.limits)[0]:
            raise DiceError("fit takes one value for each parameter", hint="to vary one, use --over sides=4..12")
        if over:
            parameter, settings = _family(session, request, found, params or {}, over)
        else:
            parameter, settings = "", {0: solve(session, request.read(session, found, params), request)}
        session.activity = "looking for a formula"
        search = Search(session, request.settings, lambda roll, reach: solve(session, roll, request, reach))
        endless = any(own.tail for own in settings.values())
        try:
            over_values = search.mean_over if mean else search.counts_over
            finding = over_values(parameter, settings) if over else search.counts(settings[0])
        except NoFormula as failure:
            finding = Finding("mean" if mean else "probability" if endless else "ways", reason=str(failure))
    fixed = {name: value for name, value in next(iter(settings.values())).params.items() if name != parameter}
    return found.name, fixed, finding


def check(
    source: SourceName,
    params: Params | None = None,
    *,
    ways: str | None = None,
    probability: str | None = None,
    at_least: str | None = None,
    mean: str | None = None,
    where: str | None = None,
    **options: Unpack[Options],
) -> Check:
    """Test a formula at every outcome that meets `where`, or with none given, the claims in a mechanic's file.

    A parameter may be a list, a range, or a text such as "1..8": the claim is tested at every setting.
    """
    request = _exact_request(options)
    found = _find(request, source, list(params or {}))
    texts = zip(QUANTITIES, (ways, probability, at_least, mean), strict=True)
    typed = [
        _Trial(
            read_claim(quantity, exact_text(text) if isinstance(text, int | Fraction) else text, where), params or {}
        )
        for quantity, text in texts
        if text is not None
    ]
    if not typed and where is not None:
        raise DiceError("--where needs a claim to go with it", hint="add --ways, --probability, --at-least or --mean")
    trials, verdicts = typed or _filed_claims(found, params or {}), []
    with Session(request.limits) as session:
        counted: dict[str, list[Odds]] = {}
        for claim, grid, only in trials:
            key = repr((grid, only))
            if key not in counted:
                counted[key] = _count(session, replace(request, only=(only,) if only else request.only), found, grid)
            session.activity = "testing the claim"
            verdicts.append(judge(claim, counted[key], session.check_time))
    excused = bool(params) and any(verdict.tested for verdict in verdicts)  # a claim may be about other settings
    for trial, verdict in zip(trials, verdicts, strict=True):
        if not verdict.tested and not excused:
            raise untested(trial.claim, verdict)
    return Check(found.name, verdicts)


def _exact_request(options: Options) -> Request:
    request = request_for(options)
    if request.settings.approximate:
        raise DiceError("formulas need exact counts", hint="leave out --float")
    return request


def _find(request: Request, source: SourceName, names: list[str]) -> Source:
    found = request.find(source)
    if OUTCOME in names or (found.mechanic and OUTCOME in found.mechanic.params):
        raise DiceError(
            f"in a formula {OUTCOME} is the outcome, so no parameter may have that name", hint="call it dice or k"
        )
    return found


def _count(session: Session, request: Request, source: Source, grid: Params) -> list[Odds]:
    session.activity, jobs = "counting", []
    for setting in settings_for(grid, None, [], request.limits)[1]:
        session.check_time()
        with naming(setting.name):
            jobs.append((request.read(session, source, setting.params), setting.name))
    return solve_all(session, jobs, request)


def _filed_claims(source: Source, params: Params) -> list[_Trial]:
    """Each with its grid, where the caller's parameters replace the claim's own."""
    claims: list[_Trial] = []
    given = {name.lower() for name in params}
    for index, entry in enumerate(source.mechanic.claims if source.mechanic else [], 1):
        origin, quantities = f"claim {index} of {source.origin}", [own for own in QUANTITIES if own in entry]
        if not quantities:
            raise DiceError(f"{origin} has no formula", hint=f"give it one of {', '.join(QUANTITIES)}")
        grid = {name: value for name, value in entry.get("params", {}).items() if name.lower() not in given}
        for quantity in quantities:
            claim = read_claim(quantity, entry[quantity], entry.get("where"), entry.get("about"), origin)
            claims.append(_Trial(claim, {**grid, **params}, entry.get("only")))
    if not claims:
        hint = "give one with --ways, --probability, --at-least or --mean; dicesql fit looks for one"
        raise DiceError(f"{shorten(source.name)} comes with no claim to test", hint=hint)
    return claims


def _family(
    session: Session, request: Request, source: Source, params: Params, over: Params
) -> tuple[str, dict[int, Odds]]:
    if not isinstance(over, Mapping) or len(over) != 1:
        raise DiceError("a formula is fitted over one parameter", hint="fix the others with -p")
    (name,) = over
    if name.lower() in map(str.lower, params):
        raise DiceError(f"'{shorten(name)}' is both fixed with -p and varied with --over")
    listed = [setting.params[name] for setting in settings_for(over, None, [], request.limits)[1]]
    values = sorted({value for value in listed if isinstance(value, int)})
    if len(values) < len(set(listed)) or len(values) <= CONFIRMATIONS:
        message = f"--over needs at least {CONFIRMATIONS + 1} values, all whole numbers"
        raise DiceError(message, hint=f"as in --over {shorten(name)}=4..12")
    distributions = _count(session, request, source, {**params, name: values})
    spelling = next((own for own in distributions[0].params if own.lower() == name.lower()), name)
    return name if name in distributions[0].params else spelling, dict(zip(values, distributions, strict=True))
