"""Parsers for numbers, formulas and problem files."""
