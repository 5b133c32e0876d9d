"""Forms for a quiz's lab rules and their exemptions."""

from django import forms
from django.http import QueryDict
from django.utils.encoding import iri_to_uri

from quizzes.lab.networks import parse_networks
from quizzes.models import Enrollment, Quiz
from quizzes.permissions import get_visible_students
from quizzes.web.forms.students import find_student
from quizzes.web.forms.versioning import VersionedFormMixin


class LabRulesForm(VersionedFormMixin, forms.ModelForm):
    class Meta:
        model = Quiz
        fields = ["allowed_networks", "one_browser", "requires_seb", "seb_start_url"]
        widgets = {"allowed_networks": forms.Textarea({"rows": 2, "spellcheck": "false"})}
        help_texts = {
            "allowed_networks": "Addresses or ranges, such as 192.0.2.0/24. Leave it empty to allow any.",
            "one_browser": "An attempt stays in the browser that opened it, until staff move the student.",
            "requires_seb": "The quiz's page gives students a link that opens it there.",
            "seb_start_url": "Only if students sign in through your LMS: the course's address there.",
        }

    def clean_allowed_networks(self) -> str:
        try:
            networks = parse_networks(self.cleaned_data["allowed_networks"])
        except ValueError as error:
            message = (
                f"“{str(error)[:50]}” is not an address such as 192.0.2.7, or a range such as 192.0.2.0/24."
            )
            raise forms.ValidationError(message) from None
        return "\n".join(map(str, dict.fromkeys(networks)))

    def clean_seb_start_url(self) -> str:
        # Percent-encoded, because Safe Exam Browser and JSON escape other characters differently.
        return iri_to_uri(self.cleaned_data["seb_start_url"]) or ""


class ExemptionForm(forms.Form):
    student = forms.CharField(
        label="Exempt a student", max_length=100, help_text="A name, student ID or email."
    )

    def __init__(self, actor: Enrollment, data: QueryDict | None) -> None:
        super().__init__(data)
        self.students = get_visible_students(actor)

    def clean_student(self) -> Enrollment:
        return find_student(self.students, self.cleaned_data["student"])
