from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.db.models import Q

from engine.api import MAX_BYTES, MAX_PROBLEMS, SKILLS
from quizzes import permissions
from quizzes.banks.queries.catalog import search_problems
from quizzes.models import Bank, Problem, Role, User
from quizzes.web.forms.versioning import VersionedFormMixin


class ProblemSearchForm(forms.Form):
    """Search filters for `problems`. The choices are limited to the skills and tags that occur in them."""

    words = forms.CharField(label="Search", required=False, max_length=200, widget=forms.SearchInput)
    skill = forms.ChoiceField(required=False)
    difficulty = forms.TypedChoiceField(
        required=False, coerce=int, choices=[("", "Any"), *Problem.Difficulty.choices]
    )
    tag = forms.ChoiceField(required=False)

    def __init__(self, data: Mapping[str, Any], problems: Iterable[Problem]) -> None:
        super().__init__(data)
        self.problems = list(problems)
        skills = {skill for problem in self.problems for skill in problem.skills}
        tags = {tag for problem in self.problems for tag in problem.tags}
        self._set_choices("skill", [(name, skill.label) for name, skill in SKILLS.items() if name in skills])
        self._set_choices("tag", [(tag, tag) for tag in sorted(tags, key=str.casefold)])

    def _set_choices(self, name: str, choices: list[tuple[str, str]]) -> None:
        self.fields[name] = forms.ChoiceField(required=False, choices=[("", "Any"), *choices])

    def list_matches(self) -> list[Problem]:
        return search_problems(self.problems, **self.cleaned_data) if self.is_valid() else []


class BankForm(VersionedFormMixin, forms.ModelForm):
    shared_with = forms.ModelMultipleChoiceField(
        User.objects.none(),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        label="Share with",
        help_text="They can use, edit and export its problems. Only you can rename, share or delete it.",
    )

    class Meta:
        model = Bank
        fields = ["title", "shared_with"]

    def __init__(self, data: Mapping[str, Any] | None, bank: Bank) -> None:
        super().__init__(data, instance=bank)
        course_ids = (
            permissions.filter_active_enrollments(bank.owner).filter(role=Role.INSTRUCTOR).values("course")
        )
        is_colleague = Q(
            enrollments__course__in=course_ids, enrollments__role=Role.INSTRUCTOR, enrollments__dropped=False
        )
        users = User.objects.filter(is_colleague | Q(shared_banks=bank.pk or 0)).exclude(pk=bank.owner_id)
        self.fields["shared_with"].queryset = users.distinct().order_by("username")  # type: ignore[attr-defined]


class BankChoiceField(forms.ModelChoiceField):
    """A choice among the banks that `user` may write to."""

    def __init__(self, user: User, **options: Any) -> None:
        super().__init__(
            permissions.get_visible_banks(user).select_related("owner").order_by("pk"), **options
        )
        self.user = user

    def label_from_instance(self, bank: Any) -> str:
        return bank.title if bank.owner == self.user else f"{bank.title} ({bank.owner})"


class BankImportForm(forms.Form):
    file = forms.FileField(
        label="Problem file",
        help_text=f"In YAML. Up to {MAX_PROBLEMS:,} problems and {MAX_BYTES >> 20} MB.",
        widget=forms.FileInput({"accept": ".yaml,.yml"}),
    )

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["bank"] = BankChoiceField(
            user, required=False, label="Add to", empty_label="The bank that the file names"
        )
