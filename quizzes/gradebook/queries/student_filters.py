"""Build the enrollment filter that gives the fastest query plan."""

from collections.abc import Sequence

from django.db import connection
from django.db.models import F, Q, QuerySet
from django.db.models.lookups import In

from quizzes.models import Enrollment, Quiz

# One index seek costs about as much as scanning five attempt rows.
INDEX_SEEK_COST = 5
TABLE_SCAN_THRESHOLD = 200


def build_student_filter(students: QuerySet[Enrollment], student_count: int, quizzes: Sequence[Quiz]) -> Q:
    """Return a filter for rows whose `enrollment` is in `students`, a queryset of `student_count` rows.

    The caller also filters by `quizzes`. SQLite cannot estimate that `students` is a large share of the
    course; adding 0 to the column prevents an index seek for each student.
    """
    student_ids = students.values("pk")
    if quizzes and student_count > TABLE_SCAN_THRESHOLD and connection.vendor == "sqlite":
        enrollment_count = Enrollment.objects.filter(course=quizzes[0].course_id).count()
        if student_count * INDEX_SEEK_COST > enrollment_count:
            return Q(In(F("enrollment") + 0, student_ids.query))
    return Q(enrollment__in=student_ids)
