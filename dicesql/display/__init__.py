"""Odds as tables, JSON, notebook views and charts."""
