"""The student filters, quiz filters and cursor that the grade and attempt lists share."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from django.db.models import QuerySet
from rest_framework import serializers

from quizzes import permissions
from quizzes.api.inputs import IdField, Input, TimestampField, ValidatedData
from quizzes.exceptions import BusinessRuleError
from quizzes.gradebook.queries.rows import list_gradebook_quizzes
from quizzes.gradebook.queries.scores import load_quiz_snapshots
from quizzes.models import Enrollment, Quiz


class StudentsQuery(Input):
    section = serializers.CharField(required=False, help_text="Its name.")
    username = serializers.CharField(required=False)
    enrollment_id = IdField(required=False)
    include_dropped = serializers.BooleanField(default=False)


class StudentPageQuery(StudentsQuery):
    cursor = serializers.RegexField(
        r"^[0-9]{1,18}(-[0-9]{1,18}){2}$", required=False, help_text="Follow `next`, which sets this."
    )


class ScoresQuery(StudentPageQuery):
    quiz_id = IdField(required=False)
    changed_since = TimestampField(
        required=False, help_text="Every row that changed at or after this time, and maybe some that did not."
    )


def select_students(actor: Enrollment, query: ValidatedData) -> QuerySet[Enrollment]:
    lookups = {"section": "section__name", "username": "username__iexact", "enrollment_id": "pk"}
    students = permissions.get_visible_students(actor, with_dropped=query["include_dropped"])
    return students.filter(**{lookup: query[name] for name, lookup in lookups.items() if name in query})


def select_quizzes(actor: Enrollment, quiz_id: int | None = None) -> list[Quiz]:
    quizzes = permissions.get_visible_quizzes(actor)
    if quiz_id:
        return load_quiz_snapshots(quizzes.filter(pk=quiz_id))
    return list_gradebook_quizzes(actor.course) if actor.is_staff else load_quiz_snapshots(quizzes)


class PageCursor(NamedTuple):
    """The last row of a page, with a checksum of the editions so that pages never mix two editions."""

    row: int
    quiz_id: int
    editions_checksum: int

    def __str__(self) -> str:
        return "-".join(map(str, self))

    @classmethod
    def parse_query(cls, actor: Enrollment, quizzes: Sequence[Quiz], query: ValidatedData) -> PageCursor:
        # A student must not be able to detect a regrade whose marks are withheld.
        regraded = sorted((quiz.pk, quiz.edition) for quiz in quizzes if quiz.edition and actor.is_staff)
        editions_checksum = crc32(str(regraded).encode())
        cursor = cls(*map(int, query.get("cursor", f"0-0-{editions_checksum}").split("-")))
        if cursor.editions_checksum != editions_checksum:
            raise BusinessRuleError(
                "A regrade has changed the marks since the first page. Fetch the list again."
            )
        return cursor
