"""Course members, sections and roster imports."""
