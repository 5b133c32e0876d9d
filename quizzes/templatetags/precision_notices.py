from typing import Any

from django import template
from django.db.models import Exists, F, OuterRef

from quizzes.models import AttemptItem, Enrollment, Quiz
from quizzes.regrades.queries.precision_notices import list_open_notices

register = template.Library()


@register.simple_tag
def list_precision_notices(enrollment: Enrollment, quiz: Quiz | None = None) -> list[Any]:
    """Return the open notices of `quiz`, or else of the course. Only an instructor gets any."""
    if not enrollment.is_instructor:
        return []
    notices = list_open_notices(enrollment.course_id)
    if quiz:
        notices = notices.filter(entry__slot__quiz=quiz)
    return list(
        notices.values(
            "message",
            quiz_id=F("entry__slot__quiz"),
            quiz_title=F("entry__slot__quiz__title"),
            problem_title=F("entry__version__problem__title"),
            has_attempts=Exists(AttemptItem.objects.filter(entry=OuterRef("entry"))),
        )
    )
