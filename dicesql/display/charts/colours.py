"""The colours of charts. Each is a middle tone, which shows on a white page and on a dark one."""

from __future__ import annotations

INK = "#787878"
# The hues are those of Okabe and Ito's palette for colour-blind readers.
COLOURS = ("#1f83c3", "#d55e00", "#009e73", "#c46b9c", "#b58400", "#787878", "#3d9bd1", "#8f6fd8")
# Steps along viridis. Each is lighter than the one before, so their order shows without colour vision.
SHADES = ("#3b528b", "#31688e", "#287c8e", "#21918c", "#22a884", "#44bf70", "#7ad151", "#bddf26")


def shades(count: int) -> list[str]:
    """So many of the `SHADES`, as far apart as can be."""
    return [SHADES[round(index * (len(SHADES) - 1) / max(count - 1, 1))] for index in range(count)]
