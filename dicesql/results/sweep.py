"""The public answer to a sweep or a comparison. The work is done by `Grid`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import overload

from dicesql.results.distribution import Distribution
from dicesql.results.grid import Grid, Versus
from dicesql.results.tabular import Tabular


class Sweep(Tabular, Sequence[Distribution]):
    """A sequence of distributions, the last axis varying fastest. Made by `dicesql.sweep` and `dicesql.compare`."""

    def __init__(self, grid: Grid) -> None:
        super().__init__(grid)
        self._distributions = list(map(Distribution, grid))

    @overload
    def __getitem__(self, index: int) -> Distribution: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Distribution]: ...
    def __getitem__(self, index: int | slice) -> Distribution | Sequence[Distribution]:
        return self._distributions[index]

    def __len__(self) -> int:
        return len(self._distributions)

    @property
    def labels(self) -> list[dict[str, int | str]]:
        """What sets each distribution apart: its swept parameters, its row of a file, its source."""
        return self._grid.labels

    def versus(self, first: int, second: int) -> Versus:
        """The chances that the roll at index `first` beats, ties and loses to an independent one at `second`."""
        return self._grid.versus(first, second)

    def __repr__(self) -> str:
        return f"<Sweep of {len(self):,} distributions over {', '.join(self.labels[0]) or 'nothing'}>"

    def __str__(self) -> str:
        from dicesql.display.sheets import Style, render
        from dicesql.display.sweep_pages import sweep_page

        return render(sweep_page(self._grid, Style()), "table")
