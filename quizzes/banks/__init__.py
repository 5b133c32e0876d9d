"""Problem banks, problem versions and the problem editor."""
