"""Exams in a supervised lab: Safe Exam Browser, allowed networks, and one browser at a time."""
