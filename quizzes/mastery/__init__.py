"""Mastery assignments: credit for reaching a level in chosen skills."""
