from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import BodyReader, IdField, Input, NullableTextField, ValidatedData
from quizzes.api.paging import PageQuery, build_page_serializer, paginate_queryset
from quizzes.gradebook.forms.overrides import MAX_NOTE_LENGTH
from quizzes.gradebook.queries.marks import compute_part_maxima
from quizzes.gradebook.services import overrides
from quizzes.models import Enrollment, Override


class OverrideSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    kind = serializers.ChoiceField(Override.Kind.values)
    enrollment_id = serializers.IntegerField()
    quiz_id = serializers.IntegerField()
    attempt_id = serializers.IntegerField(source="item.attempt_id", allow_null=True)
    position = serializers.IntegerField(source="item.position", allow_null=True)
    part = NullableTextField()
    points = serializers.FloatField(allow_null=True, help_text="Null for an excusal.")
    out_of = serializers.FloatField(allow_null=True, help_text="The maximum when it was made.")
    reason = serializers.CharField()
    comment = serializers.CharField()
    created_at = serializers.DateTimeField()


class OverrideQuery(PageQuery):
    kind = serializers.ChoiceField(Override.Kind.values, required=False)
    quiz_id = IdField(required=False)
    enrollment_id = IdField(required=False)


class NewExcusal(Input):
    enrollment_id = IdField()
    reason = serializers.CharField(max_length=MAX_NOTE_LENGTH, help_text="Only staff see this.")


class NewScoreOverride(NewExcusal):
    points = serializers.DecimalField(9, 2)


class NewPartOverride(Input):
    position = serializers.IntegerField(
        min_value=1, max_value=10_000, help_text="Of the problem in the attempt."
    )
    part = serializers.CharField(max_length=60, help_text="Its name.")
    points = serializers.DecimalField(9, 2)
    reason = serializers.CharField(max_length=MAX_NOTE_LENGTH, help_text="Only staff see this.")
    comment = serializers.CharField(
        max_length=MAX_NOTE_LENGTH, allow_blank=True, default="", help_text="For the student."
    )
    replaces = IdField(
        allow_null=True, default=None, help_text="The id of the part's present override, if it has one."
    )


class OverrideListView(BaseApiView):
    @declare_operation("list_overrides", build_page_serializer(OverrideSerializer), query=OverrideQuery)
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> Any:
        """The part marks, quiz scores and excusals that staff have set and not withdrawn. For staff."""
        actor = permissions.get_enrollment_or_404(request.user, course_id, permissions.STAFF)
        students = permissions.get_visible_students(actor, with_dropped=True)
        rows = Override.objects.filter(enrollment__in=students, ended_at=None).select_related("item")
        return paginate_queryset(request, rows.defer("item__variant", "item__replaced"), query)


class OverrideDetailView(BaseApiView):
    @declare_operation("withdraw_override", None, status=204)
    def delete(self, request: TokenRequest, override_id: int) -> None:
        """Withdraw an override or an excusal. An assistant can withdraw the mark of a part only."""
        overrides.withdraw_override(*permissions.get_override_or_404(request.user, override_id))


class ScoreOverrideView(BaseApiView):
    @declare_operation("override_score", OverrideSerializer, body=NewScoreOverride, status=201)
    def post(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Override:
        """Set a student's score for a quiz, replacing any earlier one or excusal. For instructors."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        payload = body()
        return overrides.override_total(actor, quiz, _pop_student(actor, payload), **payload)


class ExcusalView(BaseApiView):
    @declare_operation("excuse_student", OverrideSerializer, body=NewExcusal, status=201)
    def post(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Override:
        """Leave a quiz out of a student's grade. For instructors."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        payload = body()
        return overrides.excuse_student(actor, quiz, _pop_student(actor, payload), **payload)


class PartOverrideView(BaseApiView):
    @declare_operation("override_part", OverrideSerializer, body=NewPartOverride, status=201)
    def post(self, request: TokenRequest, attempt_id: int, body: BodyReader) -> Override:
        """Mark one part, or change its mark. A score set for the whole quiz still stands. For staff."""
        actor, attempt = permissions.get_student_attempt_or_404(request.user, attempt_id)
        payload = body()
        item = attempt.items.filter(position=payload.pop("position")).first()
        if item is None:
            raise ValidationError({"position": ["The attempt has no problem at that position."]})
        if payload["part"] not in (part_names := compute_part_maxima(item.entry)):
            raise ValidationError({"part": [f"Choose from: {', '.join(part_names)}."]})
        return overrides.override_part(actor, item, **payload)


def _pop_student(actor: Enrollment, payload: ValidatedData) -> Enrollment:
    students = permissions.get_visible_students(actor, with_dropped=True)
    if student := students.filter(pk=payload.pop("enrollment_id")).first():
        return student
    raise ValidationError({"enrollment_id": ["No student of this course has that id."]})
