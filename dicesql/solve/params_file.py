"""`--params-from`: a CSV file with one setting a row, as a spreadsheet or a person saved it."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Sequence
from decimal import Decimal

from dicesql.core.errors import DiceError, nearest, shorten
from dicesql.core.limits import Limits
from dicesql.core.program import Param
from dicesql.languages.files import read_text
from dicesql.languages.reading import as_param
from dicesql.results.grid import Axis
from dicesql.solve.request import SourceName

_DELIMITERS = (",", ";", "\t", "|")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*\n', re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(?:[., '\xa0\u202f][0-9]{3})+")
_DECIMAL_COMMA = re.compile(r"[-+]?[0-9]+,[0-9]+")
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}|\d{1,2}[-/ ][A-Za-z]{3}\b.*|\(\d+\)|\d+[-–—]\d+")
_EXPONENT = re.compile(r"[-+]?[0-9]+(?:[.,][0-9]+)?[eE][-+]?[0-9]{1,2}")
_MISSING = re.compile(r"#.*|n/?a|nan|null|none|-?inf(?:inity)?|[-–—?]*", re.IGNORECASE)
_MARKED_AS_TEXT = re.compile(r'^="(.*)"$|^\'(.*)$')  # by a spreadsheet
_END = "\0"
Row = tuple[int, list[str]]  # the line number, and the cells


def _key(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())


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


def _table(text: str, wanted: set[str], file: str) -> list[Row]:
    """The header and the rows below it. The header is the line, split in the way, that names the most parameters."""
    declared = _SEPARATOR_LINE.match(text)
    best: tuple[tuple[int, int, int], list[Row]] = (0, 0, 0), []
    for delimiter in [declared[1]] if declared else _DELIMITERS:
        rows = _rows(text, delimiter, file)
        for index, (_, cells) in enumerate(rows[:30]):
            score = len(wanted.intersection(map(_key, cells))), sum(map(bool, cells)), -index
            if score[0] and score > best[0] and (rows[index + 2 :] or not best[1]):
                best = score, rows[index:]
            if score[0] and score[1] > 1:
                break
    if not best[1]:
        words = re.findall(r"\w+", text[:2000])
        close = next((f"{name}: {hint}" for name in sorted(wanted) if (hint := nearest(name, words, 0.75))), "")
        needs = f"one of: {', '.join(sorted(wanted))}" if wanted else "a parameter, and this roll has none left to fill"
        raise DiceError(f"no column of {file} is named for {needs}", hint=close and f"for {close}")
    *rows, (line, last) = best[1]
    if last != [_END]:
        raise DiceError(f"{file}, row {line}: a quote is never closed", hint='close it; inside quotes, write " as ""')
    return rows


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


def read_params_file(
    path: SourceName, usable: Sequence[str], given: Sequence[str], limits: Limits
) -> tuple[Axis, list[tuple[dict[str, Param], str]]]:
    """The file's columns as an axis, and each row's parameters with its name. `given` were set in another way."""
    file, spellings = os.fspath(path), {_key(name): name for name in usable}
    (_, header), *body = _table(read_text(file, limits, 10), set(spellings), file)
    body = [(line, cells) for line, cells in body if list(map(_key, cells)) != list(map(_key, header))]
    if not body:
        raise DiceError(f"{file} has a header but no rows")
    columns = [i for i, name in enumerate(header) if name or any(cells[i:] and cells[i] for _, cells in body)]
    names = [spellings.get(_key(header[i]), header[i] or f"column {i + 1}") for i in columns]
    for index, name in enumerate(names):
        if _key(name) in map(_key, names[:index]):
            raise DiceError(f"{file} has two columns named '{shorten(name)}'", hint="rename one")
        if _key(name) in map(_key, given):
            raise DiceError(f"'{name}' is both a column of {file} and given with -p", hint="keep one of them")
    for missed in spellings.keys() - map(_key, [*names, *given]):  # its default would stand in for every row
        for name in (name for name in names if name not in usable and nearest(_key(name), [missed], 0.85)):
            hint = f"rename the column; or, if it is a label, give -p {spellings[missed]}=..."
            raise DiceError(
                f"the column '{shorten(name)}' of {file} looks like a slip for '{spellings[missed]}'", hint=hint
            )
    axis, rows = Axis(tuple(names), []), []
    for line, cells in body:
        place = f"{file}, row {line}"
        if any(cells[len(header) :]):
            hint = "put quotes around a cell that holds the separator"
            raise DiceError(f"{place} has {len(cells)} cells, but the header has {len(header)}", hint=hint)
        padded = dict(zip(names, [cells[i] if cells[i:] else "" for i in columns], strict=True))
        params = {name: _value(cell, name, place) for name, cell in padded.items() if name in usable}
        axis.rows.append(tuple((padded | params).values()))
        rows.append((params, place))
    return axis, rows
