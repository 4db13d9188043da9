"""Write files so that a failure, such as a full disk, leaves the old ones as they were."""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Mapping
from pathlib import Path


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Each is written in full under another name before any takes its place. A link is followed, and stays a link."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            target = Path(os.path.realpath(path))
            if path.exists() and not path.is_file():  # a pipe or a device must not be replaced by a file
                path.write_bytes(content)
            else:
                drafts[target] = target.with_name(f".dicesql-{secrets.token_hex(8)}")
                _write_draft(drafts[target], content, target)
        for target, draft in drafts.items():
            draft.replace(target)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _write_draft(draft: Path, content: bytes, target: Path) -> None:
    with draft.open("xb") as file:
        if target.exists():
            if not os.access(target, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            shutil.copymode(target, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
