"""The keyword arguments that the public functions share."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from numbers import Real
from typing import Any, TypeAlias, TypedDict

from dicesql.core.errors import DiceError, shorten, unknown
from dicesql.core.limits import Limits
from dicesql.core.program import Program, Question
from dicesql.core.settings import Method, Settings
from dicesql.engine.lengths import may_build_long_values
from dicesql.engine.session import Session
from dicesql.engine.stack import with_room_to_recurse
from dicesql.languages import sources
from dicesql.languages.files import Upload
from dicesql.results.distribution import Distribution
from dicesql.solve.operands import name_of, program_of

FileName: TypeAlias = str | os.PathLike[str]
SourceName: TypeAlias = FileName | Distribution | sources.Source
SettingsFile: TypeAlias = FileName | Upload
Params: TypeAlias = Mapping[str, Any]
METHODS = tuple(method.value for method in Method)


class Options(TypedDict, total=False):
    """Each is the command-line option of the same name; `approximate` is --float."""

    lang: str | None
    given: str | None
    only: str | Sequence[str] | None
    tolerance: float
    depth: int | None
    method: str
    approximate: bool
    limits: Limits | None


class Wanted(Enum):
    TABLE = auto()
    NO_TABLE = auto()  # only the chances of conditions
    MEAN = auto()
    MEAN_AND_TABLE = auto()  # the table is left out if it is past the limits


@dataclass(frozen=True)
class Request:
    """Checked options."""

    lang: str | None
    given: str | None
    only: tuple[str, ...]
    settings: Settings
    limits: Limits
    wanted: Wanted = Wanted.TABLE

    def find(self, source: SourceName) -> sources.Source:
        if isinstance(source, sources.Source):
            return source
        if isinstance(source, Distribution):
            return sources.built_from(name_of(source), "@roll", {"roll": program_of(source)})
        return sources.find(source, self.lang, self.limits)

    @with_room_to_recurse
    def read(self, session: Session, source: sources.Source, params: Params | None) -> Program:
        if source.mechanic:  # whose parameters are the same in any case
            for name, times in Counter(str(name).lower() for name in params or {}).items():
                if times > 1:
                    raise DiceError(f"the parameter '{shorten(name)}' is given twice", hint="give it once")
        values = {
            name: program_of(own) if isinstance(own, Distribution) else own for name, own in (params or {}).items()
        }
        return self._read(session, source, values, Question(self.given, self.only))

    @with_room_to_recurse
    def _read(self, session: Session, source: sources.Source, params: Params, question: Question) -> Program:
        def asking(other: Question) -> Program:
            with Session(self.limits) as own:
                return self._read(own, source, params, other._replace(given=self.given))

        roll = source.read(params, self.limits, session, question)
        trees = [roll.tree, *[function.body for function in roll.functions.values()]]
        session.budget.checks_lengths |= any(map(may_build_long_values, trees))
        return replace(roll, asking=asking)


def request_for(options: Options) -> Request:
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument '{name}'")
    tolerance, depth, method = options.get("tolerance", 1e-12), options.get("depth"), options.get("method", "auto")
    if not isinstance(tolerance, Real) or not 1e-250 <= float(tolerance) < 1:
        raise DiceError(
            "the tolerance must be a chance from 1e-250 up to, but not including, 1", hint="the default is 1e-12"
        )
    if depth is not None and (not isinstance(depth, int) or depth < 1):
        raise DiceError("the depth must be a whole number, at least 1")
    if method not in METHODS:
        raise unknown("method", str(method), METHODS)
    approximate = options.get("approximate", False)
    if approximate and tolerance < 1e-13:
        raise DiceError("floating point cannot measure a tail below 1e-13", hint="leave out --float, or --tolerance")
    settings = Settings(float(tolerance), depth, Method(method), approximate)
    only = _names_in(options.get("only"))
    return Request(options.get("lang"), options.get("given"), only, settings, options.get("limits") or Limits())


def _names_in(only: str | Sequence[str] | None) -> tuple[str, ...]:
    """Of "a,b" or ["a", "b"]."""
    texts = [] if only is None else [only] if isinstance(only, str) else only
    names = [name.strip() for text in texts for name in str(text).split(",")]
    return tuple({name.lower(): name for name in names}.values())
