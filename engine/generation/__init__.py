"""Variant generation and fairness checks."""
