"""Find the student whom a form names."""

from django import forms
from django.db.models import Q, QuerySet

from quizzes.accounts.queries.search import search_people
from quizzes.models import Enrollment


def find_student(students: QuerySet[Enrollment], query: str) -> Enrollment:
    """Return the one of `students` that `query` identifies, or raise ValidationError."""
    exact = students.filter(Q(student_id__iexact=query) | Q(username__iexact=query) | Q(email__iexact=query))
    matches = list(exact[:2] or search_people(students, query)[:2])
    if len(matches) != 1:
        count = "Several students match" if matches else "No student matches"
        raise forms.ValidationError(f"{count} “{query[:60]}”. Try their student ID.")
    return matches[0]
