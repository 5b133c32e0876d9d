from datetime import datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from django import forms
from django.db.models import QuerySet
from django.utils import timezone

from engine.api import TextError, render
from quizzes.assignments.services.quizzes import ATTEMPT_SETTINGS, MASTERY_SETTINGS
from quizzes.attempts.queries.attempts import select_student_attempts
from quizzes.attempts.queries.policy import build_attempt_policy
from quizzes.models import Accommodation, Quiz
from quizzes.web.forms.versioning import VersionedFormMixin

KIND_CHOICES = [
    (Quiz.Kind.HOMEWORK, "Homework: two attempts, with checks and hints along the way"),
    (Quiz.Kind.EXAM, "Exam: one attempt of 60 minutes, with marks held until it closes"),
    (Quiz.Kind.PRACTICE, "Practice: any number of attempts, and not part of the course total"),
    (Quiz.Kind.MASTERY, "Mastery assignment: credit for reaching a level in chosen skills"),
]


class CourseTimeField(forms.DateTimeField):
    """A datetime field in the course's time zone, regardless of the user's."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")
    zone: ZoneInfo

    def prepare_value(self, value: Any) -> Any:
        with timezone.override(self.zone):
            return super().prepare_value(value)

    def to_python(self, value: Any) -> datetime | None:
        with timezone.override(self.zone):
            timestamp = super().to_python(value)
        if timestamp and not 2000 <= timestamp.year <= 2200:
            raise forms.ValidationError("Check the year.")
        return timestamp


class OptionalCountField(forms.IntegerField):
    """An integer from 0 to `max_value`, where empty means 0."""

    def __init__(self, max_value: int, **options: Any) -> None:
        super().__init__(required=False, min_value=0, max_value=max_value, **options)

    def to_python(self, value: Any) -> int:
        return super().to_python(value) or 0


class DatesForm(VersionedFormMixin, forms.ModelForm):
    opens_at = CourseTimeField(label="Opens", required=False)
    due_at = CourseTimeField(label="Due", required=False)
    closes_at = CourseTimeField(label="Closes", required=False)

    def __init__(self, data: Any, zone: ZoneInfo, **options: Any) -> None:
        super().__init__(data, **options)
        for field in self.fields.values():
            if isinstance(field, CourseTimeField):
                field.zone = zone

    def clean(self) -> None:
        super().clean()
        opens, due, closes = (self.cleaned_data.get(name) for name in ("opens_at", "due_at", "closes_at"))
        if opens and due and due <= opens:
            self.add_error("due_at", "It must be due after it opens.")
        if opens and closes and closes <= opens:
            self.add_error("closes_at", "It must close after it opens.")
        elif due and closes and closes < due:
            self.add_error("closes_at", "It cannot close before it is due.")


class NewQuizForm(forms.Form):
    title = forms.CharField(max_length=200, widget=forms.TextInput({"autofocus": True}))
    kind = forms.ChoiceField(
        choices=KIND_CHOICES,
        initial=Quiz.Kind.HOMEWORK,
        widget=forms.RadioSelect,
        help_text="These are starting points. You can change every setting next.",
    )


class QuizSettingsForm(DatesForm):
    time_limit = forms.IntegerField(
        label="Time limit in minutes",
        required=False,
        min_value=1,
        max_value=10_080,
        help_text="Empty for none.",
    )
    max_attempts = forms.IntegerField(
        label="Attempts", required=False, min_value=1, max_value=100, help_text="Empty for any number."
    )
    late_penalty = forms.IntegerField(label="Percent off for each day late", min_value=0, max_value=100)
    checks = forms.IntegerField(
        label="Checks for each problem",
        min_value=0,
        max_value=100,
        help_text="A check tells the student at once which parts are right. Use 0 for an exam.",
    )
    retries = OptionalCountField(
        20,
        label="Retries of each problem",
        help_text="For homework: one problem again, on new data. The best result counts.",
    )
    retry_cost = OptionalCountField(
        100,
        label="Percent off for each retry",
        help_text="With 10, a first retry earns up to 90% and a second up to 80%.",
    )
    hint_cost = OptionalCountField(
        100, label="Percent off for each hint", help_text="It comes off the part that the hint is for."
    )
    mastery_percent = forms.IntegerField(
        label="Level to reach, in percent",
        min_value=1,
        max_value=100,
        help_text="In a mastery assignment: the average of a skill's results, with the latest counting most.",
    )
    mastery_problem_count = forms.IntegerField(
        label="Fewest problems in each skill",
        min_value=1,
        max_value=20,
        help_text="In a mastery assignment: so that one lucky answer is not enough.",
    )

    class Meta:
        model = Quiz
        fields = [
            "title",
            "instructions",
            "opens_at",
            "due_at",
            "closes_at",
            "time_limit",
            "max_attempts",
            "marks_release",
            "solutions_release",
            "kind",
            "counted",
            "late_penalty",
            "checks",
            "hints",
            "shuffle",
            "access_code",
            "retries",
            "retry_cost",
            "hint_cost",
            *MASTERY_SETTINGS,
        ]
        widgets = {"instructions": forms.Textarea({"rows": 2})}
        help_texts = {
            "access_code": "If set, students must type it to start. Read it out in the room.",
            "kind": "Practice quizzes are left out of the course total.",
        }

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """With a saved `instance`, keep only the fields and choices that apply to its kind."""
        super().__init__(*arguments, **options)
        quiz = self.instance
        if not quiz.pk:
            return
        self.fields["kind"].choices = [  # type: ignore[attr-defined]
            choice for choice in Quiz.Kind.choices if choice[0] != Quiz.Kind.MASTERY
        ]
        for name in ATTEMPT_SETTINGS if quiz.is_mastery else MASTERY_SETTINGS:
            del self.fields[name]
        if quiz.is_mastery and select_student_attempts(quiz).exists():
            for name in MASTERY_SETTINGS:
                del self.fields[name]

    def clean_instructions(self) -> str:
        instructions = self.cleaned_data["instructions"]
        # Stored text that cannot be rendered must not block a change to another setting.
        if instructions.split() != self.initial.get("instructions", "").split():
            try:
                render(instructions)
            except TextError as error:
                raise forms.ValidationError(str(error)) from None
        return instructions

    def clean(self) -> None:
        super().clean()
        cleaned_data = self.cleaned_data
        if cleaned_data.get("checks") and cleaned_data.get("marks_release") != Quiz.Release.ON_SUBMIT:
            self.add_error("checks", "Checks would give away the marks that you are holding back. Use 0.")
        if cleaned_data.get("retries") and cleaned_data.get("kind") != Quiz.Kind.HOMEWORK:
            self.add_error("retries", "Only homework has retries. Use 0.")
        elif cleaned_data.get("retries") and cleaned_data.get("marks_release") != Quiz.Release.ON_SUBMIT:
            self.add_error("retries", "Students need their marks on submitting to know what to retry. Use 0.")


class AccommodationForm(DatesForm):
    time_multiplier = forms.DecimalField(
        min_value=1,
        max_value=10,
        decimal_places=2,
        help_text="1.5 gives half as much time again, on every timed quiz in this course.",
    )
    separate_sitting = forms.BooleanField(
        label="A separate sitting, at exactly these times",
        required=False,
        help_text="For a student who sits earlier, or has less time. Without this the times are an "
        "extension: if the class's are later, now or after a change, the student gets the class's.",
    )
    extra_attempts = forms.IntegerField(min_value=0, max_value=100, initial=0)
    late_days = forms.IntegerField(
        label="Late days spent",
        min_value=0,
        max_value=100,
        required=False,
        help_text="They apply after the times above. Lower this to give days back.",
    )

    class Meta:
        model = Accommodation
        fields = ["opens_at", "due_at", "closes_at", "separate_sitting", "extra_attempts"]

    def __init__(self, data: Any, quiz: Quiz, **options: Any) -> None:
        super().__init__(data, quiz.course.zone, **options)
        self.quiz = quiz
        self.fields["late_days"].initial = self.instance.late_days or None

    def clean(self) -> None:
        """Validate the effective dates: an empty date inherits the quiz's, which may conflict with others."""
        super().clean()
        if self.errors:
            return
        accommodation = Accommodation(**{name: self.cleaned_data[name] for name in self.Meta.fields})
        conflict = build_attempt_policy(self.quiz, 1, accommodation).find_date_conflict()
        if not conflict and "opens_at" in self.changed_data:  # an extension may ignore this date
            conflict = (
                build_attempt_policy(self.quiz, 1, accommodation)
                ._replace(opens_at=accommodation.opens_at)
                .find_date_conflict()
            )
        if conflict:
            name, reason = conflict
            self.add_error(name, f"With the class's other times, {reason}. Set this time too.")
        elif not accommodation.separate_sitting:
            self._reject_stricter_dates(accommodation)

    def _reject_stricter_dates(self, accommodation: Accommodation) -> None:
        """Add an error to each newly entered date of `accommodation` that an extension would ignore."""
        policy = build_attempt_policy(self.quiz, 1, accommodation)
        effective_dates = {
            "opens_at": policy.opens_at,
            "due_at": policy.due_at or policy.closes_at,
            "closes_at": policy.closes_at,
        }
        for name, effective_date in effective_dates.items():
            is_new = not {name, "separate_sitting"}.isdisjoint(self.changed_data)
            if is_new and getattr(accommodation, name) not in (None, effective_date):
                self.add_error(
                    name,
                    "This gives the student less time than the class has, so it is no extension. "
                    "Change it, or tick “A separate sitting”.",
                )


class SlotForm(forms.Form):
    points = forms.DecimalField(min_value=Decimal(0), max_value=Decimal(1000), decimal_places=2)
    pick = forms.IntegerField(label="Problems for each student", min_value=1, max_value=100)


class PickProblemsForm(forms.Form):
    """A selection of problems from a user's banks (by id) and from the built-in bank (by slug)."""

    pick = forms.IntegerField(min_value=1, max_value=100, required=False)

    def __init__(self, data: Any, user_problems: QuerySet, slugs: list[str]) -> None:
        super().__init__(data)
        self.fields["own"] = forms.ModelMultipleChoiceField(
            user_problems.select_related("latest"), required=False
        )
        self.fields["builtin"] = forms.MultipleChoiceField(choices=[(s, s) for s in slugs], required=False)

    def clean(self) -> None:
        if not (self.cleaned_data.get("own") or self.cleaned_data.get("builtin")):
            raise forms.ValidationError("Tick at least one problem.")
