"""Practice sets that follow an exam, aimed at each student's own mistakes."""
