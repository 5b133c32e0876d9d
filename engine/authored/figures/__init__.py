"""Compiles an author's `figures`, and the parts that show figures."""
