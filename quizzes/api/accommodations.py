from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import BodyReader, ValidatedData, build_input_serializer, validate_form
from quizzes.api.paging import PageQuery, build_page_serializer, paginate_queryset
from quizzes.assignments.forms.quizzes import AccommodationForm
from quizzes.assignments.services import quizzes
from quizzes.models import Accommodation, Enrollment, Quiz


class AccommodationSerializer(serializers.ModelSerializer):
    quiz_id = serializers.IntegerField()
    enrollment_id = serializers.IntegerField()
    time_multiplier = serializers.FloatField(
        source="enrollment.time_multiplier", help_text="On every quiz of the course."
    )

    class Meta:
        model = Accommodation
        fields = read_only_fields = [
            "quiz_id",
            "enrollment_id",
            *quizzes.ACCOMMODATION_DEFAULTS,
            "late_days",
            "time_multiplier",
        ]


AccommodationSettings = build_input_serializer("AccommodationSettings", AccommodationForm)


class AccommodationListView(BaseApiView):
    @declare_operation("list_accommodations", build_page_serializer(AccommodationSerializer), query=PageQuery)
    def get(self, request: TokenRequest, quiz_id: int, query: ValidatedData) -> Any:
        """The students who have their own dates, attempts or late days for a quiz. For instructors."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        rows = quiz.accommodations.filter(enrollment__in=permissions.get_visible_students(actor))
        return paginate_queryset(request, rows.select_related("enrollment"), query)


class AccommodationDetailView(BaseApiView):
    @declare_operation("get_accommodation", AccommodationSerializer)
    def get(self, request: TokenRequest, quiz_id: int, enrollment_id: int) -> Accommodation:
        """One student's terms for a quiz. A null date is the class's. For instructors."""
        _, quiz, student = _get_subjects_or_404(request, quiz_id, enrollment_id)
        return _load_accommodation(quiz, student)

    @declare_operation("set_accommodation", AccommodationSerializer, body=AccommodationSettings)
    def put(self, request: TokenRequest, quiz_id: int, enrollment_id: int, body: BodyReader) -> Accommodation:
        """Replace a student's dates and attempts. `time_multiplier` and `late_days` stay unless sent."""
        actor, quiz, student = _get_subjects_or_404(request, quiz_id, enrollment_id)
        data = quizzes.ACCOMMODATION_DEFAULTS | {"time_multiplier": student.time_multiplier} | body()
        form = AccommodationForm(data, quiz, instance=_load_accommodation(quiz, student))
        fields = validate_form(form).cleaned_data
        with transaction.atomic():
            quizzes.set_time_multiplier(actor, student, fields.pop("time_multiplier"))
            quizzes.set_accommodation(actor, quiz, student, **fields)
        return _load_accommodation(quiz, student)

    @declare_operation("remove_accommodation", None, status=204)
    def delete(self, request: TokenRequest, quiz_id: int, enrollment_id: int) -> None:
        """Give a student the class's dates and attempts. Their extra time and late days stay."""
        quizzes.set_accommodation(*_get_subjects_or_404(request, quiz_id, enrollment_id))


def _get_subjects_or_404(
    request: TokenRequest, quiz_id: int, enrollment_id: int
) -> tuple[Enrollment, Quiz, Enrollment]:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
    return actor, quiz, get_object_or_404(permissions.get_visible_students(actor), pk=enrollment_id)


def _load_accommodation(quiz: Quiz, student: Enrollment) -> Accommodation:
    return quiz.accommodations.filter(enrollment=student).first() or Accommodation(
        quiz=quiz, enrollment=student
    )
