"""Statistics on graded answers: item analysis, skill mastery and answer similarity."""
