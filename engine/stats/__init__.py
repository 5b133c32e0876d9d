"""Least squares, residual tests and random sampling."""
