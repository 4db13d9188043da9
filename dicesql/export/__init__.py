"""A plan as SQL to take away, for DuckDB or another database, and as a list of steps."""
