"""The tables of a face-by-face count: the moves of each source, and the states that they lead to."""
