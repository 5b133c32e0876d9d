"""Ungraded exercises and student progress pages."""
