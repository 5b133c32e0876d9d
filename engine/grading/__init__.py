"""Grading of numeric answers against rounding intervals."""
