"""Markov chains: find the states, count the moves between them, solve the cycles, and walk the rest in order."""
