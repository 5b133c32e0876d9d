"""Who is exempt from a quiz's lab rules, and who was refused by them."""

from django.db.models import F, QuerySet

from quizzes.models import Enrollment, LabStatus, Quiz
from quizzes.permissions import get_visible_students


def get_visible_statuses(actor: Enrollment, quiz: Quiz) -> QuerySet[LabStatus]:
    return quiz.lab_statuses.filter(enrollment__in=get_visible_students(actor)).select_related("enrollment")


def get_refusals(actor: Enrollment, quiz: Quiz) -> QuerySet[LabStatus]:
    """Return the students who have been refused, those who are still shut out first."""
    refused = get_visible_statuses(actor, quiz).exclude(refusal="")
    return refused.order_by(F("admitted_at").desc(nulls_first=True), "-refused_at")
