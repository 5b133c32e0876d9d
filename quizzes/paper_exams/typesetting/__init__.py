"""Typeset papers and keys as PDF with Typst. Only workers import this package."""
