from decimal import Decimal
from typing import Any

from django import forms

from engine.api import SKILLS
from quizzes.models import Quiz
from quizzes.web.forms.versioning import VersionedFormMixin

DEFAULT_SKILL_POINTS = Decimal(5)


class SkillsForm(VersionedFormMixin, forms.Form):
    skills = forms.MultipleChoiceField(
        choices=[(name, skill.label) for name, skill in SKILLS.items()],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Tick at least one skill."},
    )
    points = forms.DecimalField(
        label="Points for each skill", min_value=Decimal("0.01"), max_value=Decimal(1000), decimal_places=2
    )

    def __init__(self, data: Any, quiz: Quiz) -> None:
        slots = list(quiz.slots.all())
        points = slots[0].points if slots else DEFAULT_SKILL_POINTS
        super().__init__(data, initial={"skills": [slot.skill for slot in slots], "points": points})
