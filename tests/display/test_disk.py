"""A write that fails leaves the old files as they were."""

import os
import stat
import subprocess
import sys

import pytest

from dicesql.display.disk import write_files

resource = pytest.importorskip("resource")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    "command",
    [["run", "roll.t", "--chart", "out/a.svg"], ["report", "roll.t", "--out", "out"]],
    ids=["chart", "report"],
)
def test_a_full_disk_changes_nothing(tmp_path, command):
    def run(**options):
        line = [sys.executable, "-m", "dicesql", *command]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=120, **options)

    def fill_the_disk():  # there is room for the report's page, but not for a chart
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    (tmp_path / "out").mkdir()
    (tmp_path / "roll.t").write_text("d4")
    assert run().returncode == 0
    before = contents(tmp_path / "out")
    (tmp_path / "roll.t").write_text("d6")
    done = run(preexec_fn=fill_the_disk)
    assert done.returncode == 2 and "cannot write" in done.stderr
    assert contents(tmp_path / "out") == before


def test_a_link_and_a_files_permissions_stay(tmp_path):
    file, link = tmp_path / "file.svg", tmp_path / "link.svg"
    file.write_bytes(b"old")
    file.chmod(0o640)
    link.symlink_to(file)
    write_files({link: b"new"})
    assert (link.is_symlink(), file.read_bytes(), stat.S_IMODE(file.stat().st_mode)) == (True, b"new", 0o640)


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe.svg"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_files({pipe: b"new"})
    assert (os.read(reader, 10), pipe.is_fifo()) == (b"new", True)
    os.close(reader)
