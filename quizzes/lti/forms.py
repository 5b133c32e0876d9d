from typing import Any

from django import forms
from django.db.models import QuerySet

from quizzes.lti.claims import is_safe_url
from quizzes.models import Enrollment, LtiPlatform
from quizzes.web.forms.versioning import VersionedFormMixin


class PlatformForm(VersionedFormMixin, forms.ModelForm):
    class Meta:
        model = LtiPlatform
        fields = [
            *("name", "issuer", "client_id", "deployment_ids", "accepts_any_deployment"),
            *("login_url", "token_url", "keys_url", "token_audience", "enabled"),
        ]
        widgets = {"deployment_ids": forms.Textarea({"rows": 2})}
        labels = {
            "accepts_any_deployment": "Accept any deployment ID",
            "enabled": "Accept launches and send grades",
        }
        help_texts = {
            "name": "What people call this LMS.",
            "issuer": "Exactly as the LMS gives it. Moodle calls it the Platform ID.",
            "deployment_ids": "One a line. A launch from any other is refused, and shows its ID.",
            "accepts_any_deployment": "Only where the client ID is your institution's alone, as in Canvas. "
            "Never for Blackboard.",
            "token_audience": "Leave it empty unless the LMS gives one, as Brightspace does.",
        }
        error_messages = {"__all__": {"unique_together": "This issuer and client ID are already registered."}}

    def clean_deployment_ids(self) -> str:
        return "\n".join(dict.fromkeys(self.cleaned_data["deployment_ids"].replace(",", " ").split()))

    def clean(self) -> None:
        super().clean()
        for name in ("login_url", "token_url", "keys_url"):
            if name in self.cleaned_data and not is_safe_url(self.cleaned_data[name]):
                self.add_error(name, "Enter a whole address that starts with https://.")


class ExistingCourseForm(forms.Form):
    enrollment = forms.ModelChoiceField(Enrollment.objects.none(), label="Course", empty_label="Choose one")

    def __init__(self, data: Any, enrollments: QuerySet[Enrollment]) -> None:
        super().__init__(data)
        field: Any = self.fields["enrollment"]
        field.queryset = enrollments
        field.label_from_instance = lambda enrollment: f"{enrollment.course} {enrollment.course.term}".strip()
