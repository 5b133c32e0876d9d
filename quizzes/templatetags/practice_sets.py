"""The list of a student's practice sets, for any of their pages."""

from typing import Any

from django import template

from quizzes.models import Enrollment
from quizzes.practice_sets.queries import list_visible_sets

register = template.Library()


@register.inclusion_tag("practice_sets/_list.html", name="practice_set_list")
def build_practice_set_list(student: Enrollment) -> dict[str, Any]:
    return {"practice_sets": list_visible_sets(student)}
