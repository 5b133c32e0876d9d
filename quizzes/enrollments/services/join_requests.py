"""Approve and decline requests to join a course by code."""

from collections.abc import Iterable
from typing import NamedTuple

from django.db import transaction

from quizzes.accounts.services import audit
from quizzes.enrollments.queries.join_requests import list_join_requests
from quizzes.enrollments.queries.matches import list_unclaimed_students
from quizzes.enrollments.services.members import lock_roster
from quizzes.enrollments.services.registration import claim_enrollment, create_declared_enrollment
from quizzes.models import Enrollment, JoinRequest


class JoinRequestDecision(NamedTuple):
    request_id: int
    is_approved: bool
    listed_id: int | None = None  # the listed student that the user is; None adds a student


class DecisionCounts(NamedTuple):
    approved: int
    declined: int
    skipped: int  # the request was approved meanwhile, or its listed student has joined


@transaction.atomic
def decide_join_requests(actor: Enrollment, decisions: Iterable[JoinRequestDecision]) -> DecisionCounts:
    """Apply `decisions` in the course of `actor`, skipping stale ones. Return the counts."""
    course = lock_roster(actor)
    requests = list_join_requests().filter(course=course).select_related("user").in_bulk()
    unclaimed = list_unclaimed_students(course).select_related("course").in_bulk()
    approved, declined_ids, skipped_count = {}, [], 0
    for request_id, is_approved, listed_id in decisions:
        request = requests.pop(request_id, None)
        if request is None or (listed_id and listed_id not in unclaimed):
            skipped_count += 1
        elif not is_approved:
            declined_ids.append(request_id)
        elif listed_id:
            approved[request_id] = unclaimed.pop(listed_id)
            claim_enrollment(approved[request_id], request.user)
        else:
            approved[request_id] = create_declared_enrollment(course, request.user, request.student_id)
    JoinRequest.objects.filter(pk__in=approved).delete()
    audit.record_enrollment_events(actor, "Approved their request to join by code.", approved.values())
    if JoinRequest.objects.filter(pk__in=declined_ids).update(is_declined=True):
        audit.record_event(actor, f"Declined {len(declined_ids)} of the requests to join by code.")
    return DecisionCounts(len(approved), len(declined_ids), skipped_count)
