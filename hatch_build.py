"""What pyproject.toml cannot say about building a wheel."""

import runpy
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface
from packaging.requirements import Requirement
from packaging.tags import platform_tags


class ShellWhereAvailable(MetadataHookInterface):
    """Leave out duckdb-cli on musl, where it has no wheel. No environment marker tells musl from glibc."""

    def update(self, metadata: dict[str, Any]) -> None:
        has_glibc = any(tag.startswith("manylinux") for tag in platform_tags())
        if sys.platform == "linux" and not has_glibc:
            required = metadata["dependencies"]
            metadata["dependencies"] = [line for line in required if Requirement(line).name != "duckdb-cli"]


class PrecompileTemplates(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._folder = tempfile.TemporaryDirectory()
        if version != "editable":
            templates = runpy.run_path(str(Path(self.root, "dicesql", "engine", "templates.py")))
            templates["precompile"](Path(self._folder.name))
            build_data["force_include"][self._folder.name] = "dicesql/_precompiled"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
