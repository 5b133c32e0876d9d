from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Prefetch
from django.forms import model_to_dict
from django.shortcuts import get_object_or_404
from rest_framework import serializers

from quizzes import permissions
from quizzes.api.endpoints import BaseApiView, TokenRequest, declare_operation
from quizzes.api.inputs import (
    BodyReader,
    IdField,
    Input,
    ValidatedData,
    build_input_serializer,
    validate_form,
)
from quizzes.api.paging import PageQuery, build_page, build_page_serializer, paginate_queryset
from quizzes.assignments.forms.quizzes import PickProblemsForm, QuizSettingsForm, SlotForm
from quizzes.assignments.services import quizzes, slots
from quizzes.attempts.queries.policy import build_attempt_policy
from quizzes.banks.queries.catalog import get_builtin_problems
from quizzes.banks.services.banks import copy_builtins
from quizzes.models import Enrollment, Quiz, Slot, SlotProblem

FLAG_HELP_TEXTS = {
    "published": "Students can see it.",
    "marks_released": "Released by hand, whatever `marks_release` says.",
    "solutions_released": "Released by hand, whatever `solutions_release` says.",
}


class QuizSerializer(serializers.ModelSerializer):
    course_id = serializers.IntegerField()
    max_points = serializers.FloatField()
    time_limit = serializers.FloatField(allow_null=True, help_text="In minutes.")
    access_code = serializers.CharField(allow_null=True, help_text="Null for students.")

    class Meta:
        model = Quiz
        fields = read_only_fields = [
            "id",
            "course_id",
            *QuizSettingsForm.Meta.fields,
            "max_points",
            "paper_only",
            *FLAG_HELP_TEXTS,
        ]


class EntrySerializer(serializers.Serializer):
    problem_id = serializers.IntegerField(source="version.problem_id")
    title = serializers.CharField(source="version.problem.title")
    version = serializers.IntegerField(source="version.number", help_text="The one that students see.")
    marking_version = serializers.IntegerField(source="marking_version.number")
    retired = serializers.BooleanField(help_text="No longer dealt, but some attempts have it.")


class SlotSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    position = serializers.IntegerField()
    pick = serializers.IntegerField(help_text="How many of its problems each student gets.")
    points = serializers.FloatField(help_text="For each problem.")
    treatment = serializers.ChoiceField(Slot.Treatment.values)
    skill = serializers.CharField(help_text="Set in a mastery assignment, whose slots have no problems.")
    problems = EntrySerializer(many=True, source="entries")


class QuizQuery(PageQuery):
    kind = serializers.ChoiceField(Quiz.Kind.values, required=False)
    published = serializers.BooleanField(required=False)


class NewSlots(Input):
    problem_ids = serializers.ListField(child=IdField(), max_length=slots.MAX_POOL_SIZE, default=list)
    builtin = serializers.ListField(
        child=serializers.CharField(max_length=100),
        max_length=slots.MAX_POOL_SIZE,
        default=list,
        help_text="Slugs of built-in problems, which are copied to your bank.",
    )
    pick = serializers.IntegerField(
        required=False, help_text="Make one pool of them, from which each student gets this many."
    )


NewQuiz = build_input_serializer("NewQuiz", QuizSettingsForm, required=("title",))
FLAG_FIELDS: ValidatedData = {
    name: serializers.BooleanField(required=False, help_text=text) for name, text in FLAG_HELP_TEXTS.items()
}
QuizSettings = build_input_serializer("QuizSettings", QuizSettingsForm, **FLAG_FIELDS)
SlotSettings = build_input_serializer("SlotSettings", SlotForm)


class QuizListView(BaseApiView):
    @declare_operation("list_quizzes", build_page_serializer(QuizSerializer), query=QuizQuery)
    def get(self, request: TokenRequest, course_id: int, query: ValidatedData) -> Any:
        """A course's quizzes. A student gets the published ones, with their own dates and limits."""
        actor = permissions.get_enrollment_or_404(request.user, course_id)
        quiz_page = paginate_queryset(
            request, permissions.get_visible_quizzes(actor).prefetch_related("slots"), query
        )
        _apply_student_policy(actor, quiz_page["results"])
        return quiz_page

    @declare_operation("create_quiz", QuizSerializer, body=NewQuiz, status=201)
    def post(self, request: TokenRequest, course_id: int, body: BodyReader) -> Quiz:
        """Make a draft. Settings left out come from the preset of its `kind`. For instructors."""
        actor, payload = (
            permissions.get_enrollment_or_404(request.user, course_id, permissions.INSTRUCTORS),
            body(),
        )
        preset = Quiz(**quizzes.PRESETS[payload.get("kind", Quiz.Kind.HOMEWORK)])
        form = validate_form(QuizSettingsForm(model_to_dict(preset) | payload, actor.course.zone))
        return quizzes.create_quiz(actor, **form.cleaned_data)


class QuizDetailView(BaseApiView):
    @declare_operation("get_quiz", QuizSerializer)
    def get(self, request: TokenRequest, quiz_id: int) -> Quiz:
        """One quiz."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id)
        _apply_student_policy(actor, [quiz])
        return quiz

    @declare_operation("change_quiz", QuizSerializer, body=QuizSettings)
    def patch(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Quiz:
        """Change the settings that are sent; publish; release marks. For instructors."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        payload = body()
        initial = {"instructions": quiz.instructions}
        form = QuizSettingsForm(model_to_dict(quiz) | payload, actor.course.zone, initial=initial)
        cleaned = validate_form(form).cleaned_data
        return quizzes.update_quiz(
            actor, quiz, **{name: cleaned.get(name, payload[name]) for name in payload}
        )

    @declare_operation("delete_quiz", None, status=204)
    def delete(self, request: TokenRequest, quiz_id: int) -> None:
        """Delete a quiz that holds no student's work. For instructors."""
        quizzes.delete_quiz(*permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS))


class SlotListView(BaseApiView):
    @declare_operation("list_slots", build_page_serializer(SlotSerializer))
    def get(self, request: TokenRequest, quiz_id: int) -> Any:
        """A quiz's problems and pools, in order and all on one page. For staff."""
        _, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.STAFF)
        return build_page(request, _list_slots(quiz), None)

    @declare_operation("add_problems", build_page_serializer(SlotSerializer), body=NewSlots, status=201)
    def post(self, request: TokenRequest, quiz_id: int, body: BodyReader) -> Any:
        """Add problems at the end, yours first, until a student has started. For instructors."""
        actor, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        payload = body()
        form = PickProblemsForm(
            payload | {"own": payload["problem_ids"]},
            permissions.get_visible_problems(request.user),
            list(get_builtin_problems()),
        )
        problems_by_id = {
            problem.pk: problem for problem in validate_form(form, own="problem_ids").cleaned_data["own"]
        }
        with transaction.atomic():
            problems = [problems_by_id[pk] for pk in dict.fromkeys(payload["problem_ids"])]
            problems += copy_builtins(request.user, list(dict.fromkeys(payload["builtin"])))
            slots.add_problems(actor, quiz, problems, pick=payload.get("pick"))
        return build_page(request, _list_slots(quiz), None)


class SlotDetailView(BaseApiView):
    @declare_operation("change_slot", SlotSerializer, body=SlotSettings)
    def patch(self, request: TokenRequest, quiz_id: int, slot_id: int, body: BodyReader) -> Slot:
        """Set its points, or how many it deals. Once a student has started, regrade. For instructors."""
        _, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        slot = get_object_or_404(quiz.slots, pk=slot_id)
        slots.update_slot(slot, **validate_form(SlotForm(model_to_dict(slot) | body())).cleaned_data)
        return slot

    @declare_operation("remove_slot", None, status=204)
    def delete(self, request: TokenRequest, quiz_id: int, slot_id: int) -> None:
        """Take a problem or pool out, until a student has started. For instructors."""
        _, quiz = permissions.get_quiz_or_404(request.user, quiz_id, permissions.INSTRUCTORS)
        with transaction.atomic():
            for entry in get_object_or_404(quiz.slots, pk=slot_id).entries.order_by("-retired"):
                slots.remove_entry(entry)


def _list_slots(quiz: Quiz) -> list[Slot]:
    entries = SlotProblem.objects.select_related("version__problem", "marking_version")
    return list(quiz.slots.prefetch_related(Prefetch("entries", entries)))


def _apply_student_policy(actor: Enrollment, visible_quizzes: Sequence[Any]) -> None:
    """Apply a student's dates and limits to `visible_quizzes`, in place. Do not save them afterwards."""
    if actor.is_staff:
        return
    accommodations = {row.quiz_id: row for row in actor.accommodations.all()}
    for quiz in visible_quizzes:
        policy = build_attempt_policy(quiz, float(actor.time_multiplier), accommodations.get(quiz.pk))
        quiz.opens_at, quiz.due_at, quiz.closes_at = policy.opens_at, policy.due_at, policy.closes_at
        quiz.time_limit = policy.time_limit and policy.time_limit.total_seconds() / 60
        quiz.max_attempts, quiz.access_code = policy.max_attempts, None
