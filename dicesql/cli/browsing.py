"""list and show."""

from __future__ import annotations

import click

from dicesql import catalogue
from dicesql.display.sheets import Sheet, render
from dicesql.languages.mechanic.file import read_mechanic


@click.command("list")
def list_command() -> None:
    """The catalogue of mechanics."""
    rows = []
    for name, title in catalogue.titles().items():
        params = read_mechanic(catalogue.show(name), name).params
        rows.append([name, title, " ".join(f"{key}={value}" for key, value in params.items())])
    print(
        render(
            [Sheet(["name", "what it is", "parameters"], rows), "Try: dicesql run NAME, or dicesql show NAME"], "table"
        )
    )


@click.command("show", epilog="Example: dicesql show advantage > mine.toml")
@click.argument("name")
def show_command(name: str) -> None:
    """One mechanic's file, ready to copy and edit."""
    print(catalogue.show(name), end="")
