"""SQL as the product: stored tables, the database for the stock shell, and queries."""
