"""Regression quantities and base classes that several families share."""
