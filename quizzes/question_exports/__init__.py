"""Exports of problems, banks and quizzes as question files for Moodle and Canvas."""
