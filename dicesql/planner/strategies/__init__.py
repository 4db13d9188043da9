"""The ways to count a die, a pool, a loop or a call. `dispatch.py` lists them; none imports another."""
