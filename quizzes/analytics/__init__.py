"""Class and quiz reports, skill mastery and answer similarity."""
