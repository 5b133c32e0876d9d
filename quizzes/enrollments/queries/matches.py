"""Suggest matches between self-declared enrollments and roster entries, for staff to confirm."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from quizzes.accounts.queries.search import normalize_search_text
from quizzes.enrollments.tables import get_identity_keys
from quizzes.models import Course, Enrollment, Role

MAX_CANDIDATES_PER_KEY = 5
FIELD_LABELS = {"student_id": "student ID"}


@dataclass(frozen=True)
class EnrollmentMatch:
    joined: Enrollment
    listed: Enrollment
    shared: list[str]
    is_contested: bool

    @property
    def is_clear(self) -> bool:
        return not self.is_contested and "name" in self.shared and len(self.shared) > 1


def list_self_declared_students(course: Course) -> QuerySet[Enrollment]:
    return course.enrollments.filter(role=Role.STUDENT, dropped=False, self_declared=True)


def list_unclaimed_students(course: Course) -> QuerySet[Enrollment]:
    return course.enrollments.filter(role=Role.STUDENT, dropped=False, self_declared=False, user=None)


def list_suggested_matches(course: Course) -> list[EnrollmentMatch]:
    """Return the suggested matches in `course`, ambiguous ones first."""
    return find_matches(list(list_self_declared_students(course)), list_unclaimed_students(course))


def find_possibly_joined_ids(course: Course) -> set[int]:
    """Return the ids of listed students whose work may be under an unmatched, self-declared enrollment.

    Those are the suggested matches of each such enrollment with work, or everyone unclaimed if it has none.
    """
    joined = list(list_self_declared_students(course).exclude(attempts=None, overrides=None))
    if not joined:
        return set()
    unclaimed = list(list_unclaimed_students(course))
    matches = find_matches(joined, unclaimed)
    if {match.joined for match in matches} != set(joined):
        return {enrollment.pk for enrollment in unclaimed}
    return {match.listed.pk for match in matches}


def find_matches(joined: Sequence[Enrollment], candidates: Iterable[Enrollment]) -> list[EnrollmentMatch]:
    """Pair each of `joined` with the `candidates` that share its name or an identifier."""
    by_key = defaultdict(list)
    for listed in candidates if joined else []:
        for key in _list_match_keys(listed):
            by_key[key].append(listed)
    shared = defaultdict(list)
    for enrollment in joined:
        for key in _list_match_keys(enrollment):
            for listed in by_key[key][:MAX_CANDIDATES_PER_KEY]:
                shared[enrollment, listed].append(FIELD_LABELS.get(key[0], key[0]))
    # A name-only match does not contest a pair that also shares an identifier.
    identified = {
        enrollment
        for pair, shared_fields in shared.items()
        if shared_fields != ["name"]
        for enrollment in pair
    }
    pairs = [
        pair
        for pair, shared_fields in shared.items()
        if shared_fields != ["name"] or not identified.issuperset(pair)
    ]
    match_counts = Counter(enrollment for pair in pairs for enrollment in pair)
    matches = [
        EnrollmentMatch(*pair, shared[pair], any(match_counts[enrollment] > 1 for enrollment in pair))
        for pair in pairs
    ]
    return sorted(matches, key=lambda match: (match.is_clear, match.listed.family_name, match.listed.pk))


def _list_match_keys(enrollment: Enrollment) -> list[tuple[str, str]]:
    words = sorted(
        normalize_search_text(f"{enrollment.given_name} {enrollment.family_name}").replace("-", " ").split()
    )
    return [*([("name", " ".join(words))] if words else []), *get_identity_keys(enrollment)]
