from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from engine.api import Verdict
from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import ValidatedData
from quizzes.api.paging import build_page, build_page_serializer
from quizzes.api.selection import PageCursor, ScoresQuery, select_quizzes, select_students
from quizzes.gradebook.queries.attempt_records import build_attempt_records
from quizzes.gradebook.queries.score_changes import filter_changed_attempts
from quizzes.models import Attempt, Enrollment, Quiz

STATES = [state for state in Attempt.State.values if state != Attempt.State.PRINTED]


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]})
class AnswerValueField(serializers.Field):
    pass


class PartSerializer(serializers.Serializer):
    name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    answer = AnswerValueField(help_text="As typed or picked.")
    points = serializers.FloatField(allow_null=True, help_text="Null until marked and released.")
    max_points = serializers.FloatField()
    verdict = serializers.ChoiceField(
        [verdict.value for verdict in Verdict], allow_null=True, help_text="The engine's, even if overridden."
    )
    mistake = serializers.CharField(allow_null=True)
    overridden = serializers.BooleanField()
    comment = serializers.CharField(help_text="From staff to the student.")


class ItemSerializer(serializers.Serializer):
    position = serializers.IntegerField(help_text="In this student's order.")
    slot_id = serializers.IntegerField()
    title = serializers.CharField()
    parts = PartSerializer(many=True)


class AttemptSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    quiz_id = serializers.IntegerField()
    quiz = serializers.CharField(help_text="Its title.")
    enrollment_id = serializers.IntegerField()
    username = serializers.CharField(allow_null=True)
    number = serializers.IntegerField()
    retry_number = serializers.IntegerField(
        help_text="0 for a whole attempt. Otherwise this retries one problem of attempt `number`."
    )
    retry_cost = serializers.IntegerField(help_text="The percent that comes off a retry's points.")
    state = serializers.ChoiceField(STATES)
    started_at = serializers.DateTimeField()
    deadline = serializers.DateTimeField(allow_null=True)
    submitted_at = serializers.DateTimeField(allow_null=True)
    days_late = serializers.IntegerField()
    withheld = serializers.BooleanField(help_text="The caller is a student, and the marks are not released.")
    points = serializers.FloatField(
        allow_null=True, help_text="After overrides of parts, a retry's cost and the late penalty."
    )
    retry_gain = serializers.FloatField(
        allow_null=True, help_text="The points that a retry adds to its attempt. Null for a whole attempt."
    )
    max_points = serializers.FloatField()
    problems = ItemSerializer(many=True, help_text="Empty until it is handed in.")


class AttemptQuery(ScoresQuery):
    state = serializers.ChoiceField(STATES, required=False)
    page_size = serializers.IntegerField(min_value=1, max_value=1000, default=100)


class AttemptListView(BaseApiView):
    @declare_operation(
        "list_attempts", build_page_serializer(AttemptSerializer), query=AttemptQuery, is_serialized=True
    )
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> Any:
        """Attempts with their answers and marks per part. A student gets their own, with released marks."""
        actor = permissions.get_enrollment_or_404(request.user, course_id)
        quizzes, page_size = select_quizzes(actor, query.get("quiz_id")), query["page_size"]
        start = PageCursor.parse_query(actor, quizzes, query)
        attempts = _filter_attempts(quizzes, select_students(actor, query)).filter(pk__gt=start.row)
        if "state" in query:
            attempts = attempts.filter(state=query["state"])
        if "changed_since" in query and actor.is_staff:
            attempts = filter_changed_attempts(quizzes, attempts, query["changed_since"])
        page_rows = list(attempts.order_by("pk")[: page_size + 1])
        cursor = str(start._replace(row=page_rows[page_size - 1].pk)) if len(page_rows) > page_size else None
        return build_page(request, build_attempt_records(actor, quizzes, page_rows[:page_size]), cursor)


class AttemptDetailView(BaseApiView):
    @declare_operation("get_attempt", AttemptSerializer, is_serialized=True)
    def get(self, request: TokenRequest, attempt_id: int) -> Any:
        """One attempt."""
        actor, attempt = permissions.get_student_attempt_or_404(request.user, attempt_id, permissions.MEMBERS)
        quizzes = select_quizzes(actor, attempt.quiz_id)
        attempts = _filter_attempts(quizzes, Enrollment.objects.filter(pk=attempt.enrollment_id))
        return build_attempt_records(actor, quizzes, [get_object_or_404(attempts, pk=attempt_id)])[0]


def _filter_attempts(quizzes: Sequence[Quiz], students: QuerySet[Enrollment]) -> QuerySet[Attempt]:
    attempts = Attempt.objects.filter(quiz__in=quizzes, enrollment__in=students)
    return attempts.exclude(state=Attempt.State.PRINTED).select_related("enrollment")
