"""Course settings, course copies and the course dashboard."""
