"""Backups, schema upgrades, health checks and periodic maintenance."""
