"""Which marker's queue each answer is in."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from quizzes.gradebook.queries.marking_queue import ManualGradingGroup
from quizzes.models import Attempt, Enrollment, MarkerAssignment, Rubric
from quizzes.permissions import STAFF


class Marker(NamedTuple):
    enrollment: Enrollment
    section_ids: frozenset[int]  # empty for the whole course

    def can_mark(self, section_id: int | None) -> bool:
        return not self.section_ids or section_id in self.section_ids


def select_staff(course_id: int) -> QuerySet[Enrollment]:
    staff = Enrollment.objects.filter(course=course_id, role__in=STAFF, dropped=False)
    return staff.order_by("family_name", "given_name", "pk")


def get_markers_by_id(course_id: int) -> dict[int, Marker]:
    markers = {}
    for enrollment in select_staff(course_id).prefetch_related("assisted_sections"):
        sections = [] if enrollment.is_instructor else enrollment.assisted_sections.all()
        markers[enrollment.pk] = Marker(enrollment, frozenset(section.pk for section in sections))
    return markers


def get_assigned_marker_ids(rubric: Rubric, course_id: int) -> dict[int, int]:
    """Return marker ids by student id. An assignment lapses when its marker can no longer see the student."""
    rows = list(rubric.assignments.values_list("student", "student__section", "marker")) if rubric.pk else []
    markers = get_markers_by_id(course_id) if rows else {}
    return {
        student_id: marker_id
        for student_id, section_id, marker_id in rows
        if marker_id in markers and markers[marker_id].can_mark(section_id)
    }


def list_own_attempt_ids(actor: Enrollment, groups: Sequence[ManualGradingGroup]) -> list[list[int]]:
    """Return `filter_own_attempt_ids` for each of `groups`. Without divided parts it makes one query."""
    assignments = MarkerAssignment.objects.filter(rubric=OuterRef("pk"))
    divided = Rubric.objects.filter(Exists(assignments), slot__quiz__course=actor.course_id).select_related(
        "slot"
    )
    rubrics = {(rubric.slot_id, rubric.problem_id, rubric.part): rubric for rubric in divided}
    if not rubrics:
        return [list(group.attempt_ids) for group in groups]
    return [
        filter_own_attempt_ids(actor, rubric, group.attempt_ids)
        if (rubric := rubrics.get((group.entry.slot_id, group.entry.version.problem_id, group.part)))
        else list(group.attempt_ids)
        for group in groups
    ]


def filter_own_attempt_ids(actor: Enrollment, rubric: Rubric, attempt_ids: Sequence[int]) -> list[int]:
    """Return the `attempt_ids` that are assigned to `actor`, or to nobody."""
    marker_ids = get_assigned_marker_ids(rubric, actor.course_id)
    if not marker_ids:
        return list(attempt_ids)
    student_ids = dict(Attempt.objects.filter(quiz=rubric.slot.quiz_id).values_list("pk", "enrollment"))
    return [pk for pk in attempt_ids if marker_ids.get(student_ids.get(pk, 0), actor.pk) == actor.pk]
