"""Statistics, problem families and marking. No database, clock or global random state."""
