from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet

from quizzes.db.compiled_queries import fetch_compiled
from quizzes.models import Attempt, Enrollment, ReviewRequest


def get_review_requests(attempt: Attempt) -> dict[tuple[int, str], ReviewRequest]:
    """Return the review requests of `attempt` by (item position, part name)."""
    return {
        (review_request.position, review_request.part): review_request
        for review_request in fetch_compiled(_build_review_requests_query, attempt)
    }


def _build_review_requests_query(attempt: Attempt) -> QuerySet[Any]:
    return ReviewRequest.objects.filter(item__attempt=attempt).annotate(position=F("item__position"))


def get_unanswered_review_requests(students: QuerySet[Enrollment]) -> QuerySet[ReviewRequest]:
    # With EXISTS, the query plan starts from the few requests instead of every item in the course.
    belongs_to_students = Exists(students.filter(pk=OuterRef("item__attempt__enrollment")))
    return (
        ReviewRequest.objects.filter(belongs_to_students, answered_at=None)
        .select_related("item__attempt__enrollment", "item__attempt__quiz")
        .defer("item__variant", "item__answers")
        .order_by("pk")
    )
