"""The database-backed job queue and its status pages."""
