"""Print pip constraints that hold each requirement in pyproject.toml to the lowest version that it allows."""

import re
import sys
import tomllib
from pathlib import Path

LOWER_BOUND = re.compile(r"(?P<name>[\w.-]+)[^;]*?(?:>=|~=|==)\s*(?P<version>[\w.]+)")

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
optional = [requirement for extra in project["optional-dependencies"].values() for requirement in extra]
for requirement in [*project["dependencies"], *optional]:
    if bound := LOWER_BOUND.match(requirement):
        print(f"{bound['name']}=={bound['version']}")
    elif requirement in project["dependencies"]:
        sys.exit(f"{requirement} needs a lower bound")
