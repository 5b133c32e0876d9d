from typing import Any

from django import forms

from engine.api import SKILLS
from quizzes.gradebook.forms.filters import StudentFilterForm


class InsightFilter(StudentFilterForm):
    # The skill to sort the class by or, with `mistake`, the skill of that mistake.
    skill = forms.ChoiceField(choices=[(name, name) for name in SKILLS], required=False)
    mistake = forms.CharField(max_length=500, required=False, strip=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Invalid filters are omitted from `cleaned_data`, so a stale link shows the whole class.
        self.is_valid()
