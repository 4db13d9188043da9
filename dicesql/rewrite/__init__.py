"""Tree to equal tree. Every pass is pure: none runs DuckDB, and none changes its input."""
