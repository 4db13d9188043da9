"""Leave out duckdb-cli when installing on musl, where it has no wheel. No environment marker tells musl from glibc."""

import sys
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement
from packaging.tags import platform_tags


class ShellWhereAvailable(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        has_glibc = any(tag.startswith("manylinux") for tag in platform_tags())
        if sys.platform == "linux" and not has_glibc:
            required = metadata["dependencies"]
            metadata["dependencies"] = [line for line in required if Requirement(line).name != "duckdb-cli"]
