"""Read text files as people really save them."""

from __future__ import annotations

import codecs
import sys
from pathlib import Path

from dicesql.core.errors import DiceError, shorten
from dicesql.core.limits import Limits

SMART_QUOTES = "“”„‘’«»"
SMART_QUOTE_HINT = 'a word processor has curled the quotes: retype them as straight ones, "'
_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))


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
    text = decode(data)
    if "\0" in text or data.startswith((b"PK\3\4", b"{\\rtf")):
        raise DiceError(f"{name} is not a plain text file", hint="save it as plain text, or a spreadsheet as CSV")
    return text


def decode(data: bytes) -> str:
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and data[:200].count(0) > len(data[:200]) // 3:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
