"""The one list of the shapes that a value can have, shared by ranges, SQL columns and mechanic files."""

from __future__ import annotations

from enum import Enum


class Shape(Enum):
    __hash__ = object.__hash__  # quicker than Enum's own

    NEVER = "never"  # no value at all: an error, or a roll that never stops
    NULL = "null"  # SQL's NULL, while a mechanic's SQL is being read
    BOOL = "bool"  # a comparison, which is stored as 1 or 0
    INT = "int"  # a whole number; in a range, any collection of them
    OPT = "opt"  # a whole number that may be absent, as the highest of no dice is
    LIST = "list"  # a sorted collection of whole numbers
    FRAC = "frac"  # an exact fraction
    TEXT = "text"
    RECORD = "record"  # in a range. In a table a record takes a column for each field.
    ANY = "any"  # differs from roll to roll, or is not known
    RAW = "raw"  # some other SQL type, which only a mechanic's own SQL can use
