"""Proofs by counting: polynomials of low degree that agree on a large enough grid agree everywhere."""
