"""The real DuckDB shell, as the duckdb-cli package ships it."""

import json
import os
import subprocess
import sys

import pytest


def stock_shell(sql, *arguments, program=None):
    """The rows of the one statement in `sql` that gives any, each as a dictionary. `program` is another shell."""
    if program is None:
        pytest.importorskip("duckdb_cli")
    shell = [program] if program else [sys.executable, "-m", "duckdb_cli"]
    command = [*shell, "-init", os.devnull, "-json", "-bail", *map(str, arguments)]
    done = subprocess.run(command, input=sql, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "[]")
