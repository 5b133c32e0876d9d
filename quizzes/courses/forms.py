from datetime import date, timedelta
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms

from quizzes.models import Course
from quizzes.web.forms.versioning import VersionedFormMixin


@cache
def list_time_zone_choices() -> list[tuple[str, str]]:
    zone_names = sorted(name for name in available_timezones() if "/" in name and not name.startswith("Etc/"))
    return [(name, name.replace("_", " ")) for name in ["UTC", *zone_names]]


class CourseForm(forms.ModelForm):
    time_zone = forms.ChoiceField(
        choices=list_time_zone_choices, help_text="Due times are set and shown in this zone."
    )

    class Meta:
        model = Course
        fields = ["title", "term", "time_zone", "notation", "mse_divisor", "number_format", "software"]
        labels = {"number_format": "How students type numbers", "software": "Show regression output as in"}
        help_texts = {"term": "Optional, such as Spring 2027."}


class NewCourseForm(CourseForm):
    ready_made = forms.BooleanField(
        label="Start with the ready-made quizzes",
        required=False,
        help_text="Fourteen weeks of practice, homework and mock exams, as drafts that you can change.",
    )


class CourseSettingsForm(VersionedFormMixin, CourseForm):
    class Meta(CourseForm.Meta):
        fields = [*CourseForm.Meta.fields, "open_to_join", "archived"]
        labels = CourseForm.Meta.labels | {"open_to_join": "Students can join with the code"}
        help_texts = CourseForm.Meta.help_texts | {
            "archived": "Moves the course to the bottom of everyone's list. Nothing is deleted."
        }


class CopyCourseForm(forms.Form):
    title = forms.CharField(max_length=200)
    term = forms.CharField(max_length=60, required=False)
    starts = forms.DateField(label="The first date becomes", widget=forms.DateInput({"type": "date"}))

    def __init__(self, data: Any, course: Course, first_date: date | None) -> None:
        super().__init__(data, initial={"title": course.title})
        self.first_date = first_date
        if first_date:
            self.fields["starts"].help_text = (
                f"It is now {first_date:%A} {first_date.day} {first_date:%B %Y}. "
                "Every other date moves by as many days."
            )
        else:
            del self.fields["starts"]

    def clean_starts(self) -> date:
        starts = self.cleaned_data["starts"]
        if not 2000 <= starts.year <= 2200:
            raise forms.ValidationError("Check the year.")
        return starts

    @property
    def shift(self) -> timedelta:
        return self.cleaned_data["starts"] - self.first_date if self.first_date else timedelta()
