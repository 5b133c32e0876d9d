from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.exceptions import ValidationError

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import MAX_DIGITS, BodyReader, IdField, Input, ValidatedData, validate_form
from quizzes.api.jobs import JobSerializer
from quizzes.api.paging import PageQuery, build_page_serializer, paginate_queryset
from quizzes.models import Enrollment, ProblemVersion, Quiz, Regrade, Slot, SlotProblem
from quizzes.regrades.forms import RegradeForm
from quizzes.regrades.queries.comparison import ChangeDirection
from quizzes.regrades.services import regrades
from quizzes.regrades.services.marking_rules import describe_changes


class RegradeSerializer(serializers.Serializer):
    edition = serializers.IntegerField(help_text="Its number within the quiz.")
    state = serializers.ChoiceField(Regrade.State.values)
    never_lower = serializers.BooleanField()
    reason = serializers.CharField()
    created_at = serializers.DateTimeField()
    job = JobSerializer(allow_null=True, help_text="Its latest step.")


class LowStaffMarkSerializer(serializers.Serializer):
    enrollment_id = serializers.IntegerField()
    attempt_id = serializers.IntegerField(allow_null=True, help_text="Null for a whole score.")
    label = serializers.CharField()  # type: ignore[assignment]
    staff_points = serializers.FloatField()
    automatic_points = serializers.FloatField()


class Preview(RegradeSerializer):
    rules = serializers.ListField(child=serializers.CharField(), help_text="What it changes, in words.")
    rose = serializers.IntegerField(help_text="Scores, by percentage. Counts are 0 until the job is done.")
    fell = serializers.IntegerField()
    marked = serializers.IntegerField(help_text="Scores that were waiting to be marked, and no longer are.")
    unmarked = serializers.IntegerField(help_text="Scores that now wait to be marked.")
    rescaled = serializers.IntegerField(help_text="Scores with other points but the same percentage.")
    unchanged = serializers.IntegerField()
    low_staff_marks = LowStaffMarkSerializer(
        many=True, help_text="Marks and scores set by staff that it leaves below the automatic one."
    )


class ScoreChange(serializers.Serializer):
    enrollment_id = serializers.IntegerField()
    username = serializers.CharField(allow_null=True)
    before = serializers.FloatField(allow_null=True, help_text="Null while it waits to be marked.")
    after = serializers.FloatField(allow_null=True)
    max_before = serializers.FloatField()
    max_after = serializers.FloatField()
    direction = serializers.ChoiceField([direction.value for direction in ChangeDirection])


class SlotRule(Input):
    id = IdField()
    points = serializers.DecimalField(MAX_DIGITS, 2, required=False)
    treatment = serializers.ChoiceField(Slot.Treatment.values, required=False)


class VersionRule(Input):
    problem_id = IdField()
    version = IdField()


class NewRegrade(Input):
    slots = SlotRule(many=True, required=False, max_length=100, help_text="New points or treatments.")  # type: ignore[call-arg]
    versions = VersionRule(many=True, required=False, max_length=1000, help_text="Versions to mark by.")  # type: ignore[call-arg]
    never_lower = serializers.BooleanField(
        required=False, help_text="As in the regrade in force, if left out."
    )
    reason = serializers.CharField(required=False, allow_blank=True)
    apply = serializers.BooleanField(default=False, help_text="Apply it as soon as it is worked out.")


class RegradeListView(BaseApiView):
    @declare_operation("list_regrades", build_page_serializer(RegradeSerializer), query=PageQuery)
    def get(self, request: TokenRequest, quiz_id: int, query: ValidatedData) -> Any:
        """A quiz's regrades. All of these operations are for instructors."""
        _, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        return paginate_queryset(request, quiz.regrades.select_related("job").defer("changes"), query)

    @declare_operation("start_regrade", RegradeSerializer, body=NewRegrade, status=202)
    def post(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Regrade:
        """Start a preview, and poll its job. Rules that are left out stay as they are."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        payload = body()
        form = _bind_regrade_form(quiz, payload)
        options = {name: form.cleaned_data[name] for name in ("never_lower", "reason")}
        return regrades.create_regrade(actor, quiz, form.build_rules(), apply=payload["apply"], **options)


class RegradeDetailView(BaseApiView):
    @declare_operation("get_regrade", Preview)
    def get(self, request: TokenRequest, quiz_id: int, edition: int) -> ValidatedData:
        """What it changes, and how many scores rise and fall. A preview includes the latest work."""
        actor, regrade = _get_regrade_or_404(request, quiz_id, edition)
        comparison = regrades.get_comparison(actor, regrade)
        return {
            **{name: getattr(regrade, name) for name in (*RegradeSerializer().fields, "unchanged")},
            **comparison.counts,
            "rules": list(describe_changes(quiz_id, regrade.before, regrade.after)),
            "low_staff_marks": comparison.low_staff_marks,
        }

    @declare_operation("discard_regrade", None, status=204)
    def delete(self, request: TokenRequest, quiz_id: int, edition: int) -> None:
        """Discard a preview that was never applied."""
        regrades.discard_regrade(_get_regrade_or_404(request, quiz_id, edition)[1])


class ScoreChangeListView(BaseApiView):
    @declare_operation(
        "list_score_changes", build_page_serializer(ScoreChange), query=PageQuery, is_serialized=True
    )
    def get(self, request: TokenRequest, quiz_id: int, edition: int, query: ValidatedData) -> Any:
        """Each score that it moves."""
        actor, regrade = _get_regrade_or_404(request, quiz_id, edition)
        changes_by_enrollment = {
            change.enrollment_id: change._asdict() | {"direction": change.direction}
            for change in regrades.get_comparison(actor, regrade).changes
        }
        student_page = paginate_queryset(
            request, actor.course.enrollments.filter(pk__in=changes_by_enrollment), query
        )
        rows = [
            {"enrollment_id": student.pk, "username": student.username or None}
            | changes_by_enrollment[student.pk]
            for student in student_page["results"]
        ]
        return student_page | {"results": rows}


class RegradeApplyView(BaseApiView):
    @declare_operation("apply_regrade", JobSerializer, status=202)
    def post(self, request: TokenRequest, quiz_id: int, edition: int) -> Any:
        """Make the previewed marks the ones that count. They do once this job is done."""
        return regrades.apply_regrade(*_get_regrade_or_404(request, quiz_id, edition))


class RegradeUndoView(BaseApiView):
    @declare_operation("undo_regrade", JobSerializer, status=202)
    def post(self, request: TokenRequest, quiz_id: int, edition: int) -> Any:
        """Go back to the marks from before the regrade that is in force."""
        return regrades.undo_regrade(*_get_regrade_or_404(request, quiz_id, edition))


def _get_regrade_or_404(request: TokenRequest, quiz_id: int, edition: int) -> tuple[Enrollment, Regrade]:
    actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
    return actor, get_object_or_404(quiz.regrades.select_related("job"), edition=edition)


def _bind_regrade_form(quiz: Quiz, payload: ValidatedData) -> RegradeForm:
    """Return the validated regrade form, bound to its initial values and the changes in `payload`."""
    data = {field.name: field.initial for field in RegradeForm(None, quiz)}
    data |= {name: payload[name] for name in ("never_lower", "reason") if name in payload}
    api_field_names = {}
    for index, rule in enumerate(payload.get("slots", ())):
        if f"points-{rule['id']}" not in data:
            raise ValidationError({f"slots.{index}.id": ["This quiz has no such slot."]})
        for name in rule.keys() - {"id"}:
            data[f"{name}-{rule['id']}"], api_field_names[f"{name}-{rule['id']}"] = (
                rule[name],
                f"slots.{index}.{name}",
            )
    entries = list(SlotProblem.objects.filter(slot__quiz=quiz).values_list("pk", "version__problem"))
    sound_versions = ProblemVersion.objects.filter(
        problem__in=[problem for _, problem in entries], is_sound=True
    )
    versions = {
        (problem, number): pk for pk, problem, number in sound_versions.values_list("pk", "problem", "number")
    }
    for index, rule in enumerate(payload.get("versions", ())):
        if not (version := versions.get((rule["problem_id"], rule["version"]))):
            message = "No problem in this quiz has such a version, or it did not pass its audit."
            raise ValidationError({f"versions.{index}": [message]})
        data |= {f"version-{pk}": version for pk, problem in entries if problem == rule["problem_id"]}
    return validate_form(RegradeForm(data, quiz), **api_field_names)
