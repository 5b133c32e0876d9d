"""Join requests and their candidate matches on the roster."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from quizzes.enrollments.queries.matches import EnrollmentMatch, find_matches, list_unclaimed_students
from quizzes.models import Course, Enrollment, JoinRequest, LtiLink, Role, User


class JoinRequestRow(NamedTuple):
    request: JoinRequest
    applicant: Enrollment  # unsaved, with the user's self-declared details
    matches: list[EnrollmentMatch]  # to listed students who have not joined
    duplicates: list[EnrollmentMatch]  # to students who have joined or were dropped


def has_class_list(course: Course) -> bool:
    """Return whether `course` has students added by staff, or an LMS link."""
    roster_enrollments = course.enrollments.filter(role=Role.STUDENT, self_declared=False)
    return roster_enrollments.exists() or LtiLink.objects.filter(course=course).exists()


def get_declared_identity(user: User, student_id: str) -> dict[str, str]:
    """Return the identity fields of an enrollment that `user` makes by code."""
    return {
        "given_name": user.first_name,
        "family_name": user.last_name,
        "email": user.email.lower(),
        "username": user.proven_username or user.username,
        "student_id": student_id,
    }


def list_join_requests() -> QuerySet[JoinRequest]:
    """Return all requests, except those whose user has since been enrolled in another way."""
    enrollments = Enrollment.objects.filter(course=OuterRef("course"), user=OuterRef("user"))
    return JoinRequest.objects.filter(~Exists(enrollments), user__is_active=True, course__archived=False)


def count_pending_requests(course: Course) -> int:
    return list_join_requests().filter(course=course, is_declined=False).count()


def list_request_rows(course: Course) -> list[JoinRequestRow]:
    """Return the course's requests with their matches: the pending ones first, then by age."""
    requests = list_join_requests().filter(course=course).select_related("user").order_by("is_declined", "pk")
    # Matching needs hashable rows, and a negative id equals that of no stored enrollment.
    applicants = {
        Enrollment(pk=-request.pk, **get_declared_identity(request.user, request.student_id)): request
        for request in requests
    }
    unclaimed = list_unclaimed_students(course)
    pending = [applicant for applicant, request in applicants.items() if not request.is_declined]
    # A declined request must not contest a pending one, so pending requests are matched separately.
    matches = (
        _group_matches(find_matches(list(applicants), unclaimed)) if len(pending) < len(applicants) else {}
    )
    matches |= _group_matches(find_matches(pending, unclaimed))
    others = course.enrollments.filter(role=Role.STUDENT).exclude(pk__in=unclaimed)
    duplicates = _group_matches(find_matches(list(applicants), others))
    return [
        JoinRequestRow(request, applicant, matches.get(applicant, []), duplicates.get(applicant, []))
        for applicant, request in applicants.items()
    ]


def _group_matches(matches: Iterable[EnrollmentMatch]) -> dict[Enrollment, list[EnrollmentMatch]]:
    by_applicant = defaultdict(list)
    for match in matches:
        by_applicant[match.joined].append(match)
    return by_applicant
