from decimal import Decimal
from typing import Any, cast

from django import forms
from django.forms.models import ModelChoiceField

from quizzes.enrollments.queries.matches import list_self_declared_students, list_unclaimed_students
from quizzes.models import Course, Enrollment, Role, Section
from quizzes.web.forms.versioning import VersionedFormMixin


class EnrollmentForm(VersionedFormMixin, forms.ModelForm):
    time_multiplier = forms.DecimalField(
        min_value=Decimal(1),
        max_value=Decimal(10),
        decimal_places=2,
        initial=1,
        help_text="1.5 gives half as much time again on every timed quiz, even one under way.",
    )

    class Meta:
        model = Enrollment
        fields = [
            "role",
            "given_name",
            "family_name",
            "email",
            "student_id",
            "username",
            "section",
            "time_multiplier",
            "assisted_sections",
        ]
        labels = {"username": "Campus username", "assisted_sections": "Sections they assist with"}
        help_texts = {
            "assisted_sections": "They see only these students. With none ticked, they see everyone."
        }
        widgets = {"assisted_sections": forms.CheckboxSelectMultiple}

    def __init__(self, data: Any, course: Course, enrollment: Enrollment) -> None:
        super().__init__(data, instance=enrollment)
        sections = course.sections.all()
        for name, role in {"section": Role.STUDENT, "assisted_sections": Role.ASSISTANT}.items():
            if enrollment.role == role and sections:
                cast(ModelChoiceField, self.fields[name]).queryset = sections
            else:
                del self.fields[name]
        if enrollment.is_staff:
            del self.fields["student_id"], self.fields["time_multiplier"]
        if not enrollment.pk:
            del self.fields["role"]

    def clean_email(self) -> str:
        return self.cleaned_data["email"].lower()

    def clean(self) -> None:
        if not (
            self.errors
            or any(self.cleaned_data.get(name) for name in ("given_name", "email", "username", "student_id"))
        ):
            raise forms.ValidationError("Give at least a name, an email, a student ID or a username.")


class SectionForm(forms.Form):
    name = forms.CharField(label="New section", max_length=200)


class RenameSectionForm(VersionedFormMixin, forms.Form):
    name = forms.CharField(label="Name", max_length=200)

    def __init__(self, data: Any, section: Section) -> None:
        super().__init__(data, initial={"name": section.name}, auto_id=f"section-{section.pk}-%s")
        self.section = section


class EnrollmentChoiceField(ModelChoiceField):
    def label_from_instance(self, obj: Enrollment) -> str:
        return f"{obj} ({obj.identifiers})"


class MatchForm(forms.Form):
    joined = EnrollmentChoiceField(None, label="Joined by code as")
    listed = EnrollmentChoiceField(None, label="Is on the class list as")

    def __init__(self, data: Any, course: Course) -> None:
        super().__init__(data)
        for name, enrollments in {
            "joined": list_self_declared_students(course),
            "listed": list_unclaimed_students(course),
        }.items():
            cast(EnrollmentChoiceField, self.fields[name]).queryset = enrollments.order_by(
                "family_name", "given_name"
            )
