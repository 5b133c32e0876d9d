"""Database helpers: bulk writes, row locks and compiled queries."""
