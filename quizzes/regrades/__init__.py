"""Previewing, applying and undoing regrades."""
