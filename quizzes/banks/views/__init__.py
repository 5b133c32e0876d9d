"""Views for problem banks, problems and the editor."""
