from typing import Any

from django import forms

from quizzes.models import Quiz
from quizzes.web.forms.versioning import VersionedFormMixin


class ReleaseForm(VersionedFormMixin, forms.Form):
    """A version check with no fields: a stale "marks only" would withdraw a colleague's solution release."""

    def __init__(self, data: Any, quiz: Quiz) -> None:
        super().__init__(data)
        marks = "Marks" if quiz.marks_released else "Nothing"
        self.related_state = {
            "What staff released": "Marks and solutions" if quiz.solutions_released else marks
        }
