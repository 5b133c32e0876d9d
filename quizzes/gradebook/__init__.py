"""Scores, overrides, manual grading and grade exports."""
