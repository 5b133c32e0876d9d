from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from django import forms
from django.db.models import Prefetch

from quizzes.models import ProblemVersion, Quiz, Slot, SlotProblem
from quizzes.models.regrades import MarkingRules
from quizzes.web.forms.versioning import VersionedFormMixin


class RegradeForm(VersionedFormMixin, forms.Form):
    """The points and treatment of each slot, and the marking version of each of its entries."""

    never_lower = forms.BooleanField(
        label="Never lower a mark",
        required=False,
        help_text="Each part keeps its present mark if that is the higher one.",
    )
    reason = forms.CharField(required=False, max_length=300, help_text="Kept in the course's activity log.")

    def __init__(self, data: Any, quiz: Quiz, *, edited_problem_id: str = "") -> None:
        """Build the fields for `quiz`. Problem `edited_problem_id` defaults to its latest version."""
        current_regrades = quiz.regrades.filter(edition=quiz.edition)
        super().__init__(data, initial={"never_lower": current_regrades.filter(never_lower=True).exists()})
        versions = ProblemVersion.objects.filter(is_sound=True).only("problem", "number").order_by("-number")
        entries = SlotProblem.objects.select_related("version__problem").defer(
            "version__spec", "version__audit"
        )
        self.slots = quiz.slots.prefetch_related(
            Prefetch("entries", entries), Prefetch("entries__version__problem__versions", versions)
        )
        for slot in self.slots:
            self.fields[f"points-{slot.pk}"] = forms.DecimalField(
                label="Points",
                initial=f"{float(slot.points):g}",
                min_value=0,
                max_value=1000,
                decimal_places=2,
            )
            self.fields[f"treatment-{slot.pk}"] = forms.ChoiceField(
                label="Count it as", choices=Slot.Treatment.choices, initial=slot.treatment
            )
            for entry in slot.entries.all():
                self.fields[f"version-{entry.pk}"] = _build_version_field(entry, edited_problem_id)

    def get_stale_label(self, name: str) -> str:
        label = super().get_stale_label(name)
        for row in self.iter_slot_rows():
            fields = [row["points"], row["treatment"], *(field for _, field in row["entries"])]
            if any(field.name == name for field in fields):
                return f"Problem {row['slot'].position}, {label.lower()}"
        return label

    def iter_slot_rows(self) -> Iterator[dict[str, Any]]:
        for slot in self.slots:
            yield {
                "slot": slot,
                "points": self[f"points-{slot.pk}"],
                "treatment": self[f"treatment-{slot.pk}"],
                "entries": [(entry, self[f"version-{entry.pk}"]) for entry in slot.entries.all()],
            }

    def build_rules(self) -> MarkingRules:
        def get_prefixed_values(prefix: str) -> dict[str, Any]:
            fields = self.cleaned_data.items()
            return {name.removeprefix(prefix): value for name, value in fields if name.startswith(prefix)}

        return MarkingRules(
            points={pk: f"{Decimal(points):.2f}" for pk, points in get_prefixed_values("points-").items()},
            treatments=get_prefixed_values("treatment-"),
            versions=get_prefixed_values("version-"),
        )


def _build_version_field(entry: SlotProblem, edited_problem_id: str) -> forms.TypedChoiceField:
    def format_label(version: ProblemVersion) -> str:
        if version.pk == entry.version_id:
            return f"Version {version.number} (shown)"
        is_latest = version.pk == entry.version.problem.latest_id
        return f"Version {version.number}{' (latest)' if is_latest else ''}"

    choices = [(version.pk, format_label(version)) for version in entry.version.problem.versions.all()]
    problem = entry.version.problem
    initial = problem.latest_id if str(problem.pk) == edited_problem_id else entry.marking_version_id
    return forms.TypedChoiceField(label="Mark by", choices=choices, coerce=int, initial=initial)
