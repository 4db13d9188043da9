"""The answer to a roll: the internal `Odds` and `Grid`, and the public `Distribution` and `Sweep` over them."""
