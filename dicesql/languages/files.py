"""Read text files as people really save them."""

from __future__ import annotations

import json
import math
import sys
from pathlib import Path

from dicesql.core.errors import DiceError, shorten
from dicesql.core.limits import Limits

SMART_QUOTES = "“”„‘’«»"
SMART_QUOTE_HINT = 'a word processor has curled the quotes: retype them as straight ones, "'


def read_text(path: str | Path, limits: Limits, scale: int = 1) -> str:
    """`-` is standard input. The file may be `scale` times the size limit."""
    most, name = int(limits.size) * 4 * scale, "standard input" if path == "-" else f"'{shorten(str(path), 200)}'"
    try:
        if path == "-":
            data = sys.stdin.buffer.read(most + 1)
        else:
            with Path(path).expanduser().open("rb") as file:
                data = file.read(most + 1)
    except (OSError, ValueError, RuntimeError) as error:
        raise DiceError(f"cannot read {name}: {str(getattr(error, 'strerror', None) or error).lower()}") from None
    if len(data) > most:
        raise limits.exceeded("size", f"{name} is larger than {most:,} bytes")
    text = _decoded(data)
    if "\0" in text or data.startswith((b"PK\3\4", b"{\\rtf")):
        raise DiceError(f"{name} is not a plain text file", hint="save it as plain text, or a spreadsheet as CSV")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _decoded(data: bytes) -> str:
    """By the first encoding that fits. A roll does not look like prose, so the library's scoring of prose is off."""
    from charset_normalizer import from_bytes

    encodings = [json.detect_encoding(data).removesuffix("-sig"), "cp1252", "latin_1"]
    matches = from_bytes(
        data, cp_isolation=encodings, steps=1, chunk_size=1, threshold=math.inf, preemptive_behaviour=False
    )
    return str(matches.best())
