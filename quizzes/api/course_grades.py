from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import BodyReader, IdField, Input, ValidatedData, validate_form
from quizzes.api.paging import build_page, build_page_serializer
from quizzes.api.selection import PageCursor, StudentPageQuery, select_quizzes, select_students
from quizzes.gradebook.forms.course_grades import FinalGradeForm
from quizzes.gradebook.forms.overrides import MAX_NOTE_LENGTH
from quizzes.gradebook.queries.curves import compute_curve_points
from quizzes.gradebook.queries.released_grades import compute_released_grades
from quizzes.gradebook.queries.rows import iter_course_grades
from quizzes.gradebook.queries.schemes import (
    GradingScheme,
    LetterMinimum,
    WeightedCategory,
    load_grading_scheme,
)
from quizzes.gradebook.services import schemes
from quizzes.models import Course, FinalGradeOverride, Quiz

MAX_QUIZ_COUNT = 5000


def build_decimal_field(max_value: int, **options: Any) -> serializers.DecimalField:
    return serializers.DecimalField(9, 2, min_value=0, max_value=max_value, **options)


class GradeCategory(Input):
    name = serializers.CharField(max_length=60)
    weight = build_decimal_field(schemes.MAX_WEIGHT, help_text="Weights count in proportion to their sum.")
    drop_lowest = serializers.IntegerField(min_value=0, max_value=schemes.MAX_DROP_COUNT, default=0)
    quiz_ids = serializers.ListField(child=IdField(), max_length=MAX_QUIZ_COUNT, default=list)
    extra_credit = serializers.BooleanField(default=False, help_text="Adds up to `weight` percentage points.")


class LetterCutoff(Input):
    letter = serializers.CharField(max_length=20)
    minimum = build_decimal_field(schemes.MAX_PERCENT, help_text="Per cent.")


class GradingSchemeSerializer(Input):
    categories = serializers.ListField(
        child=GradeCategory(),
        max_length=schemes.MAX_CATEGORY_COUNT,
        required=False,
        help_text="With none, the grade is on total points.",
    )
    letters = serializers.ListField(child=LetterCutoff(), max_length=schemes.MAX_LETTER_COUNT, required=False)
    extra_credit_quiz_ids = serializers.ListField(
        child=IdField(),
        max_length=MAX_QUIZ_COUNT,
        required=False,
        help_text="They add to the points earned, but not to those possible.",
    )
    rounding = serializers.ChoiceField(Course.Rounding.values, required=False)
    late_days = serializers.IntegerField(min_value=0, max_value=schemes.MAX_LATE_DAYS, required=False)
    late_days_per_quiz = serializers.IntegerField(
        min_value=1, max_value=schemes.MAX_LATE_DAYS, required=False
    )
    send_zeros_to_lms = serializers.BooleanField(required=False)


class Total(serializers.Serializer):
    enrollment_id = serializers.IntegerField()
    username = serializers.CharField(allow_null=True)
    percent = serializers.FloatField(allow_null=True, help_text="Null if nothing counts yet.")
    letter = serializers.CharField(allow_null=True)
    overridden = serializers.BooleanField(help_text="Staff set the final grade.")
    points = serializers.FloatField(allow_null=True, help_text="The sum before weights and drops.")
    out_of = serializers.FloatField(allow_null=True)
    student_id = serializers.CharField(allow_null=True)


class TotalQuery(StudentPageQuery):
    page_size = serializers.IntegerField(min_value=1, max_value=10_000, default=1000)


class FinalGrade(Input):
    percent = build_decimal_field(schemes.MAX_PERCENT, allow_null=True, default=None)
    letter = serializers.CharField(
        max_length=20, allow_blank=True, allow_null=True, default="", help_text="Empty follows `percent`."
    )
    reason = serializers.CharField(max_length=MAX_NOTE_LENGTH)


class Curve(Input):
    curve = serializers.ChoiceField(Quiz.Curve.values)
    points = serializers.DecimalField(
        9,
        2,
        allow_null=True,
        default=None,
        help_text="What `add` adds, or the score that `scale` makes full marks.",
    )


class GradingSchemeView(BaseApiView):
    @declare_operation("get_grading_scheme", GradingSchemeSerializer)
    def get(self, request: TokenRequest, course_id: int) -> GradingScheme:
        """How scores become a course grade. A student gets the ids of published quizzes only."""
        actor = permissions.get_enrollment_or_404(request.user, course_id)
        scheme = load_grading_scheme(actor.course)
        visible_ids = set(permissions.get_visible_quizzes(actor).values_list("pk", flat=True))
        return scheme._replace(
            categories=[
                row._replace(quiz_ids=sorted(visible_ids.intersection(row.quiz_ids)))
                for row in scheme.categories
            ],
            extra_credit_quiz_ids=sorted(visible_ids.intersection(scheme.extra_credit_quiz_ids)),
        )

    @declare_operation("set_grading_scheme", GradingSchemeSerializer, body=GradingSchemeSerializer)
    def put(self, request: TokenRequest, course_id: int, body: BodyReader) -> GradingScheme:
        """Replace each field that is sent. A quiz in no category does not count. For instructors."""
        actor, payload = (
            permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS),
            body(),
        )
        for name, row_type in (("categories", WeightedCategory), ("letters", LetterMinimum)):
            if name in payload:
                payload[name] = [row_type(**row) for row in payload[name]]
        scheme = load_grading_scheme(actor.course)._replace(**payload)
        if errors := schemes.find_scheme_errors(actor.course, scheme):
            raise ValidationError({field: [message] for field, message in errors.items()})
        return schemes.save_grading_scheme(actor, scheme)


class TotalListView(BaseApiView):
    @declare_operation("list_totals", build_page_serializer(Total), query=TotalQuery, is_serialized=True)
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> Any:
        """Each student's course grade. A student gets their own, from released marks only."""
        actor = permissions.get_enrollment_or_404(request.user, course_id)
        scheme, quizzes, page_size = (
            load_grading_scheme(actor.course),
            select_quizzes(actor),
            query["page_size"],
        )
        start = PageCursor.parse_query(actor, quizzes, query)
        students = select_students(actor, query).filter(pk__gt=start.row).order_by("pk")
        rows = list(students.values_list("pk", "username", "student_id")[: page_size + 1])
        cursor = str(start._replace(row=rows[page_size - 1][0])) if len(rows) > page_size else None
        ids = [pk for pk, *_ in rows[:page_size]]
        if actor.is_staff:
            batches = list(iter_course_grades(scheme, quizzes, ids))
        else:
            batches = [compute_released_grades(scheme, actor).grades for _ in ids]
        totals = (total for grades in batches for total in grades.list_totals())
        results = [
            {
                "enrollment_id": pk,
                "username": username or None,
                **total._asdict(),
                "student_id": student_id or None,
            }
            for (pk, username, student_id), total in zip(rows[:page_size], totals, strict=True)
        ]
        return build_page(request, results, cursor)


class FinalGradeView(BaseApiView):
    @declare_operation("set_final_grade", FinalGrade, body=FinalGrade)
    def put(self, request: TokenRequest, enrollment_id: int, body: BodyReader) -> FinalGradeOverride:
        """Replace a student's course percentage, letter or both. For instructors."""
        actor, student = permissions.get_student_or_404(request.user, enrollment_id, permissions.INSTRUCTORS)
        return schemes.override_final_grade(
            actor, student, **validate_form(FinalGradeForm(body())).cleaned_data
        )

    @declare_operation("withdraw_final_grade", None, status=204)
    def delete(self, request: TokenRequest, enrollment_id: int) -> None:
        """Let the calculated grade count again. For instructors."""
        schemes.withdraw_final_grade(
            *permissions.get_student_or_404(request.user, enrollment_id, permissions.INSTRUCTORS)
        )


class CurveView(BaseApiView):
    @declare_operation("get_curve", Curve)
    def get(self, request: TokenRequest, quiz_id: int) -> Any:
        """A quiz's curve. For staff."""
        _, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
        return {"curve": quiz.curve, "points": compute_curve_points(quiz)}

    @declare_operation("set_curve", Curve, body=Curve)
    def put(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Any:
        """Curve a quiz's scores, or remove the curve with `none`. For instructors."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        quiz = schemes.set_curve(actor, quiz, **body())
        return {"curve": quiz.curve, "points": compute_curve_points(quiz)}
