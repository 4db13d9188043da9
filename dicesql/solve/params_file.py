"""`--params-from`: a CSV file with one setting a row, as a spreadsheet or a person saved it."""

from __future__ import annotations

import csv
import io
import os
import re
import shlex
import statistics
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from dicesql.core.errors import DiceError, nearest, shorten
from dicesql.core.limits import Limits
from dicesql.core.program import Param
from dicesql.languages.files import Upload, read_text
from dicesql.languages.reading import Parameter, as_param
from dicesql.results.grid import Axis
from dicesql.solve.request import SettingsFile

_DELIMITERS = (",", ";", "\t", "|")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*\n', re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:[., '\xa0\u202f][0-9]{3})+")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")
_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{1,2}[-/ ][A-Za-z]{3}\b.*|\(\d+\)|\d+[-–—]\d+")
_EXPONENT = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?[eE][-+]?[0-9]{1,2}")
_MISSING = re.compile(r"#.*|n/?a|nan|null|none|-?inf(?:inity)?|[-–—?]*", re.IGNORECASE)
_MARKED_AS_TEXT = re.compile(r'^="(.*)"$|^\'(.*)$')  # by a spreadsheet
_END = "\0"
Row = tuple[int, list[str]]  # the line number, and the cells


class ParamsFile(NamedTuple):
    axis: Axis  # its columns
    rows: list[tuple[dict[str, Param], str]]  # the parameters of each, and its name for an error
    notes: dict[str, str]  # by parameter


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFC", name).strip().lower())


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:100]).lower())


def _looks_meant_for(column: str, parameter: str) -> bool:
    """Whether they share a word, give or take a slip or an abbreviation, or one is the other's initials."""
    ours, theirs = _words(column), _words(parameter)
    for short, long in ((ours, theirs), (theirs, ours)):
        if len(long) > 1 and "".join(word[0] for word in long) in short:
            return True
        if any(other.startswith(word) for word in short if len(word) >= 3 for other in long):
            return True
    return any(nearest(word, [*theirs, "".join(theirs)], 0.8) for word in [*ours, "".join(ours)] if word)


def _rows(text: str, delimiter: str, file: str) -> list[Row]:
    """The last row is just `_END`, unless a quote that was left open has swallowed it."""
    reader, rows, line = csv.reader(io.StringIO(f"{text}\n{_END}"), delimiter=delimiter, skipinitialspace=True), [], 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and not cells[0].startswith("```"):
                rows.append((line, [cell.strip() for cell in cells]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise DiceError(f"{file}, row {line}: {error}", hint="is a quote left open?") from None
    return rows


def _delimiters_of(text: str) -> Sequence[str]:
    declared = _SEPARATOR_LINE.match(text)
    return [declared[1]] if declared else _DELIMITERS


def _from_header(text: str, file: str, count_wanted: Callable[[list[str]], int]) -> list[Row]:
    """The header and the rows below it. The header is the line, split in the way, that has the most wanted cells."""
    best: tuple[tuple[int, int, int], list[Row]] = (0, 0, 0), []
    for delimiter in _delimiters_of(text):
        rows = _rows(text, delimiter, file)
        for index, (_, cells) in enumerate(rows[:30]):
            wanted, filled = count_wanted(cells), sum(map(bool, cells))
            has_body = bool(rows[index + 2 :])
            if wanted and (wanted, filled, -index) > best[0] and (has_body or not best[1]):
                best = (wanted, filled, -index), rows[index:]
            if wanted and filled > 1:
                break
    return best[1]


def _table(text: str, names: Sequence[str], given: Sequence[str], file: str) -> list[Row]:
    keys = set(map(_key, names))
    unset = [name for name in names if _key(name) not in map(_key, given)]

    def named(cells: list[str]) -> int:
        return len(keys.intersection(map(_key, cells)))

    def nearly_named(cells: list[str]) -> int:
        if re.search(r"\b[0-9]", " ".join(cells)):  # a row of data, such as: Armoured ogre,5
            return 0
        return sum(_looks_meant_for(cell, name) for cell in cells for name in unset)

    found = _from_header(text, file, named) or _from_header(text, file, nearly_named)
    if not found:
        needs = f"one of: {', '.join(sorted(keys))}" if keys else "a parameter, and this roll has none left to fill"
        raise DiceError(f"no column of {file} is named for {needs}")
    return found


def _names_and_body(found: list[Row], parameters: Sequence[str], file: str) -> tuple[list[str], list[Row]]:
    """The names of the columns that are in use, spelt as the parameters are, and the rows with a cell for each."""
    *rows, (line, last) = found
    if last != [_END]:
        raise DiceError(f"{file}, row {line}: a quote is never closed", hint='close it; inside quotes, write " as ""')
    header, spellings = rows[0][1] if rows else [], {_key(name): name for name in parameters}
    body = [(line, cells) for line, cells in rows if list(map(_key, cells)) != list(map(_key, header))]
    if not body:
        raise DiceError(f"{file} has a header but no rows")
    columns = [i for i, name in enumerate(header) if name or any(cells[i:] and cells[i] for _, cells in body)]
    names = [spellings.get(_key(header[i]), header[i] or f"column {i + 1}") for i in columns]
    for index, name in enumerate(names):
        if _key(name) in map(_key, names[:index]):
            raise DiceError(f"{file} has two columns named '{shorten(name)}'", hint="rename one")
    for line, cells in body:
        if any(cells[len(header) :]):
            hint = "put quotes around a cell that holds the separator"
            raise DiceError(f"{file}, row {line} has {len(cells)} cells, but the header has {len(header)}", hint=hint)
    return names, [(line, [cells[i] if cells[i:] else "" for i in columns]) for line, cells in body]


def _value(cell: str, name: str, place: str) -> Param:
    cell = _MARKED_AS_TEXT.sub(lambda match: match[1] or match[2] or "", cell)
    if _MISSING.fullmatch(cell):
        found = f", only '{shorten(cell)}'" if cell else ""
        raise DiceError(f"{place}: there is no value for '{name}'{found}", hint="fill it in, or remove the row")
    if _EXPONENT.fullmatch(cell):
        return as_param(name, Decimal(cell.replace(",", ".")))
    if _THOUSANDS.fullmatch(cell):
        raise DiceError(
            f"{place}: '{cell}' could be a whole number or a decimal", hint="write it with no thousands separator"
        )
    if _DATE.fullmatch(cell):
        raise DiceError(
            f"{place}: '{shorten(cell)}' looks like a date, a range or an accountant's minus",
            hint="write a number or a roll",
        )
    return as_param(name, cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell)


def _notes_on_unfilled(unfilled: Sequence[Parameter], labels: Sequence[str], file: str) -> dict[str, str]:
    """A default stands in for every row, which is a surprise if some column was meant to replace it."""
    notes = {}
    for name, has_default in unfilled:
        columns = [f"'{shorten(label)}'" for label in labels if _looks_meant_for(label, name)]
        if not columns:
            continue
        which = " or ".join(columns[:3])
        if not has_default:
            hint = f"did you mean {which}? Rename that column {name}, or add -p {shlex.quote(f'{name}=3')}"
            raise DiceError(f"no column of {file} is named for '{name}'", hint=hint)
        notes[name] = f"'{name}' kept its default in every row. To take it from the column {which}, rename that {name}."
    return notes


def read_params_file(
    path: SettingsFile, parameters: Sequence[Parameter], given: Sequence[str], limits: Limits
) -> ParamsFile:
    """The `given` parameters were set in another way."""
    usable = [parameter.name for parameter in parameters]
    file, text = path if isinstance(path, Upload) else (os.fspath(path), read_text(os.fspath(path), limits, 10))
    names, body = _names_and_body(_table(text, usable, given, file), usable, file)
    for name in (name for name in names if _key(name) in map(_key, given)):
        raise DiceError(f"'{name}' is both a column of {file} and given with -p", hint="keep one of them")
    filled = set(map(_key, [*names, *given]))
    unfilled = [parameter for parameter in parameters if _key(parameter.name) not in filled]
    notes = _notes_on_unfilled(unfilled, [name for name in names if name not in usable], file)
    axis, rows = Axis(tuple(names), []), []
    for line, cells in body:
        place, named = f"{file}, row {line}", dict(zip(names, cells, strict=True))
        params = {name: _value(cell, name, place) for name, cell in named.items() if name in usable}
        axis.rows.append(tuple((named | params).values()))
        rows.append((params, place))
    return ParamsFile(axis, rows, notes)


def read_columns(file: Upload) -> dict[str, list[Any]]:
    """A file as a table, whose header is its first line with as many cells as most have. An empty cell is None.

    A column holds numbers if all its cells would pass for numbers in a column of settings, and otherwise texts.
    """
    layouts = [_from_widest(_rows(file.text, delimiter, file.name)) for delimiter in _delimiters_of(file.text)]
    found = max(layouts, key=lambda rows: (len(rows[0][1]) > 1, _evenness(rows), len(rows[0][1])))
    names, body = _names_and_body(found, [], file.name)
    return {name: _typed([cells[index] for _, cells in body]) for index, name in enumerate(names)}


def _from_widest(rows: list[Row]) -> list[Row]:
    """Without the title above the header, whose last filled cell comes sooner than that of most rows."""
    widths = [max(place for place, cell in enumerate(cells) if cell) for _, cells in rows]
    usual = statistics.median_high(widths[:-1] or widths)
    return rows[next(index for index, width in enumerate(widths) if width >= usual) :]


def _evenness(rows: list[Row]) -> float:
    """The share of the rows that have as many cells as the first."""
    return sum(len(cells) == len(rows[0][1]) for _, cells in rows) / len(rows)


def _typed(cells: Sequence[str]) -> list[Any]:
    with suppress(DiceError):  # such as for 1.200, which may be a whole number or a decimal
        values = [None if _MISSING.fullmatch(cell) else _value(cell, "", "") for cell in cells]
        known = [value for value in values if value is not None]
        if known and all(isinstance(value, int) for value in known):
            return values
        if known and all(_NUMBER.fullmatch(str(value)) for value in known):
            return [None if value is None else float(value) for value in values]
    return [cell or None for cell in cells]
