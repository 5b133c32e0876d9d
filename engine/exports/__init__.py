"""Exports variants as question files for a learning management system (LMS)."""
