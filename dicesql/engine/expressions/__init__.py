"""A tree that rolls nothing, as SQL expressions."""
