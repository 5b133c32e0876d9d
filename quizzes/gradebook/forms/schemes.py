"""Forms for a grading scheme and a curve."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django import forms
from django.db.models.functions import Coalesce

from quizzes.gradebook.forms.overrides import PointsField
from quizzes.gradebook.queries.curves import compute_curve_points
from quizzes.gradebook.queries.schemes import (
    GradingScheme,
    LetterMinimum,
    WeightedCategory,
    load_grading_scheme,
)
from quizzes.gradebook.services.schemes import (
    MAX_CATEGORY_COUNT,
    MAX_DROP_COUNT,
    MAX_LATE_DAYS,
    MAX_LETTER_COUNT,
    MAX_PERCENT,
    MAX_WEIGHT,
    find_scheme_errors,
)
from quizzes.models import Course, Quiz
from quizzes.web.forms.versioning import VersionedFormMixin

CATEGORY_FIELDS = ("name", "weight", "drop", "bonus")
NUMBER = r"(\d{1,3}(?:[.,]\d{1,2})?) ?%?"
# A letter, then its minimum or its range. "F below 60" means everything that is left.
LETTER_LINE = re.compile(
    r"([^≤<]{1,20}?)(?: [-–]| from|[ :=,;≥>]|(?=<))[ :=≥>]*(< ?|below |under )?"
    rf"{NUMBER}(?: ?(?:-|–|to) ?{NUMBER})?\+?",
    re.IGNORECASE,
)


class PercentField(PointsField):
    def to_python(self, value: Any) -> Any:
        return super().to_python(value and str(value).strip().removesuffix("%").strip())


class LettersField(forms.CharField):
    """Parses one letter and its minimum on each line, highest minimum first."""

    def clean(self, value: Any) -> list[LetterMinimum]:
        lines = [" ".join(line.split()) for line in super().clean(value).splitlines() if line.strip()]
        if len(lines) > MAX_LETTER_COUNT:
            raise forms.ValidationError(f"Give up to {MAX_LETTER_COUNT} letters.")
        return sorted(map(self._parse_line, lines), key=lambda row: -row.minimum)

    def _parse_line(self, line: str) -> LetterMinimum:
        match = LETTER_LINE.fullmatch(line)
        # In "A 90, B 80", the letter would otherwise be "A 90, B".
        if match is None or re.search(r" \d+%?([,; ]|$)|[:=]\d+%?[,; ]", match[1]):
            raise forms.ValidationError(
                f"Cannot read “{line}”. Each line needs one letter and its lowest percentage, such as B+ 87."
            )
        letter, is_upper_bound, *bounds = match.groups()
        minimum = min(Decimal(bound.replace(",", ".")) for bound in bounds if bound)
        if minimum > MAX_PERCENT:
            raise forms.ValidationError(f"“{line}” starts above {MAX_PERCENT}%.")
        return LetterMinimum(letter.strip(), Decimal(0) if is_upper_bound else minimum)


class GradingSchemeForm(VersionedFormMixin, forms.Form):
    """Has MAX_CATEGORY_COUNT rows of category fields, and two fields for each graded quiz."""

    letters = LettersField(
        label="Each letter, and the lowest percentage that earns it",
        required=False,
        max_length=2000,
        widget=forms.Textarea({"rows": 6, "placeholder": "A 90\nB 80\nC 70\nD 60\nF 0"}),
        help_text="One on each line. Leave this empty for no letters.",
    )
    rounding = forms.ChoiceField(
        label="Round the course percentage",
        choices=Course.Rounding,
        help_text="It is rounded once, and the letter follows the rounded figure. Students see this rule.",
    )
    late_days = forms.IntegerField(label="Late days for each student", min_value=0, max_value=MAX_LATE_DAYS)
    late_days_per_quiz = forms.IntegerField(label="Most on one quiz", min_value=1, max_value=MAX_LATE_DAYS)
    send_zeros_to_lms = forms.BooleanField(
        label="Send 0 to the LMS for missing work",
        required=False,
        help_text="Once it has closed for the student. This applies to a connected LMS and to LMS files.",
    )

    def __init__(self, data: Any, course: Course) -> None:
        stored = load_grading_scheme(course)
        letters = "\n".join(f"{letter} {float(minimum):g}" for letter, minimum in stored.letters)
        super().__init__(data, initial=stored._asdict() | {"letters": letters})
        self.course = course
        graded_quizzes = course.quizzes.exclude(kind=Quiz.Kind.PRACTICE)
        self.quizzes = list(
            graded_quizzes.order_by(Coalesce("due_at", "closes_at").asc(nulls_last=True), "pk")
        )
        categories = dict(enumerate(stored.categories, 1))
        choices = [("", "Not counted")]
        for number in range(1, MAX_CATEGORY_COUNT + 1):
            self._add_category_fields(number, categories.get(number))
            choices.append((str(number), self[f"name_{number}"].value() or f"Category {number}"))
        numbers = {pk: number for number, category in categories.items() for pk in category.quiz_ids}
        for quiz in self.quizzes:
            self.fields[f"quiz_{quiz.pk}"] = forms.TypedChoiceField(
                label=f"Category of {quiz}",
                choices=choices,
                coerce=int,
                required=False,
                initial=numbers.get(quiz.pk),
            )
            # Rendering the unused rows as options would take most of the page's time. A script adds new ones.
            selected = str(self[f"quiz_{quiz.pk}"].value())
            self.fields[f"quiz_{quiz.pk}"].widget.choices = [
                choice
                for choice in choices
                if choice[0] in ("", selected) or self[f"name_{choice[0]}"].value()
            ]
            self.fields[f"extra_{quiz.pk}"] = forms.BooleanField(
                label=f"{quiz} is extra credit", required=False, initial=quiz.extra_credit
            )

    def _add_category_fields(self, number: int, category: WeightedCategory | None) -> None:
        self.fields |= {
            f"name_{number}": forms.CharField(
                label=f"Name of category {number}", max_length=60, required=False
            ),
            f"weight_{number}": PercentField(
                label=f"Weight of category {number}", min_value=0, max_value=MAX_WEIGHT, required=False
            ),
            f"drop_{number}": forms.IntegerField(
                label=f"Scores dropped in category {number}",
                min_value=0,
                max_value=MAX_DROP_COUNT,
                required=False,
            ),
            f"bonus_{number}": forms.BooleanField(label=f"Category {number} is extra credit", required=False),
        }
        if category:
            values = (
                category.name,
                f"{float(category.weight):g}",
                category.drop_lowest or None,
                category.extra_credit,
            )
            self.initial = {
                **self.initial,
                **{f"{name}_{number}": value for name, value in zip(CATEGORY_FIELDS, values, strict=True)},
            }

    def iter_category_fields(self) -> Iterator[tuple[list[forms.BoundField], bool]]:
        """Yield the fields of each category row, and whether all are blank."""
        for number in range(1, MAX_CATEGORY_COUNT + 1):
            fields = [self[f"{name}_{number}"] for name in CATEGORY_FIELDS]
            yield fields, not any(field.value() for field in fields)

    def iter_quiz_fields(self) -> Iterator[tuple[Quiz, forms.BoundField, forms.BoundField]]:
        for quiz in self.quizzes:
            yield quiz, self[f"quiz_{quiz.pk}"], self[f"extra_{quiz.pk}"]

    def clean(self) -> None:
        if self.errors:
            return
        data, categories = self.cleaned_data, []
        for number in range(1, MAX_CATEGORY_COUNT + 1):
            name, weight, drop_count, is_extra = (data[f"{key}_{number}"] for key in CATEGORY_FIELDS)
            quiz_ids = [quiz.pk for quiz in self.quizzes if data[f"quiz_{quiz.pk}"] == number]
            if name and weight is not None:
                categories.append(WeightedCategory(name, weight, drop_count or 0, quiz_ids, is_extra))
            elif name:
                self.add_error(f"weight_{number}", "Give a weight.")
            elif weight is not None:
                self.add_error(f"name_{number}", "Give a name, or clear the weight to remove the category.")
        self.scheme = GradingScheme(
            categories,
            extra_credit_quiz_ids=[quiz.pk for quiz in self.quizzes if data[f"extra_{quiz.pk}"]],
            **{name: data[name] for name in self.declared_fields},
        )
        for field, message in find_scheme_errors(self.course, self.scheme).items():
            self.add_error(field if field in self.fields else None, message)


class CurveForm(VersionedFormMixin, forms.Form):
    curve = forms.ChoiceField(label="Curve", choices=Quiz.Curve, widget=forms.RadioSelect)
    points = PointsField(
        required=False, help_text="The points to add, or the score that counts as full marks."
    )

    def __init__(self, data: Any, quiz: Quiz) -> None:
        points = compute_curve_points(quiz)
        super().__init__(data, initial={"curve": quiz.curve, "points": points and f"{float(points):g}"})
