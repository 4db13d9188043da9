"""Installing asks for duckdb-cli just where it has a wheel."""

import sys
from pathlib import Path

import pytest
from packaging import tags
from packaging.requirements import Requirement

GLIBC, MUSL = ["manylinux_2_28_x86_64", "linux_x86_64"], ["musllinux_1_2_x86_64", "linux_x86_64"]


@pytest.mark.parametrize(
    ("system", "wheels", "version", "has_shell"),
    [
        pytest.param("linux", GLIBC, "#1 SMP Debian 6.1.55-1", True, id="glibc"),
        pytest.param("linux", MUSL, "#1 SMP Debian 6.1.55-1", False, id="musl in a container"),
        pytest.param("darwin", ["macosx_11_0_arm64"], "Darwin Kernel Version 20.6.0: Thu Jul 6", False, id="macOS 11"),
        pytest.param("darwin", ["macosx_12_0_arm64"], "Darwin Kernel Version 21.6.0: Mon Jun 24", True, id="macOS 12"),
        pytest.param("win32", ["win_amd64"], "10.0.22631", True, id="Windows"),
    ],
)
def test_only_the_shell_depends_on_the_platform(monkeypatch, system, wheels, version, has_shell):
    core = pytest.importorskip("hatchling.metadata.core")
    manager = pytest.importorskip("hatchling.plugin.manager").PluginManager()
    with monkeypatch.context() as patch:
        patch.setattr(tags, "platform_tags", lambda: wheels)
        patch.setattr(sys, "platform", system)
        lines = core.ProjectMetadata(str(Path(__file__).parents[1]), manager).core.dependencies
    platform = {"sys_platform": system, "platform_version": version}
    names = {own.name for own in map(Requirement, lines) if not own.marker or own.marker.evaluate(platform)}
    assert "duckdb" in names and ("duckdb-cli" in names) == has_shell
