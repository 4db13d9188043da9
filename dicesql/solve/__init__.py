"""From a source to its odds: single rolls, sweeps, endless rolls, moments and random throws."""
