"""Hide names from markers, and divide a part's answers between them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from django.db import transaction

from quizzes.accounts.services import audit
from quizzes.db.bulk import insert_rows
from quizzes.models import Enrollment, MarkerAssignment, Rubric
from quizzes.permissions import get_visible_students
from quizzes.rubrics.queries.answers import list_unmarked_rows
from quizzes.rubrics.queries.markers import Marker, get_markers_by_id
from quizzes.rubrics.services.rubrics import lock_rubric


@transaction.atomic
def set_anonymity(actor: Enrollment, rubric: Rubric, title: str, *, is_anonymous: bool) -> None:
    Rubric.objects.filter(pk=lock_rubric(rubric).pk).update(is_anonymous=is_anonymous)
    summary = f"{'Hid' if is_anonymous else 'Showed'} students' names for marking “{title}”."
    audit.record_event(actor, summary, quiz=rubric.slot.quiz)


@transaction.atomic
def divide_answers(actor: Enrollment, rubric: Rubric, title: str, marker_ids: Collection[int]) -> int:
    """Assign each student to one of `marker_ids`. Return how many are outside every marker's sections.

    The students with an unmarked answer are divided evenly, and so are the rest, who may still submit.
    """
    rubric, students = lock_rubric(rubric), get_visible_students(actor)
    markers = [marker for pk, marker in get_markers_by_id(actor.course_id).items() if pk in marker_ids]
    waiting_ids = {row.student_id for row in list_unmarked_rows(rubric, students)}
    roster = list(students.order_by("pk").values_list("pk", "section"))
    rows = [
        (rubric.pk, student_id, marker_id)
        for is_waiting in (True, False)
        for student_id, marker_id in _assign_evenly(
            (student for student in roster if (student[0] in waiting_ids) == is_waiting), markers
        )
    ]
    rubric.assignments.all().delete()
    insert_rows(MarkerAssignment, ["rubric", "student", "marker"], rows)
    summary = f"Set the number of markers who share “{title}” to {len(markers)}."
    audit.record_event(actor, summary, quiz=rubric.slot.quiz)
    return len(roster) - len(rows) if markers else 0


def _assign_evenly(
    students: Iterable[tuple[int, int | None]], markers: Sequence[Marker]
) -> Iterator[tuple[int, int]]:
    """Yield (student id, marker id) for each (student id, section id) that one of `markers` can mark."""
    # A tie goes to a marker with a section limit, who has fewer other students to take.
    markers = sorted(markers, key=lambda marker: not marker.section_ids)
    groups: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for student_id, section_id in students:
        groups[tuple(marker.enrollment.pk for marker in markers if marker.can_mark(section_id))].append(
            student_id
        )
    # Students with one possible marker come first. The other groups advance in step, so that a marker
    # whom they share is not filled by the first of them.
    ordered = sorted(
        (len(eligible_ids) > 1, index / len(student_ids), student_id, eligible_ids)
        for eligible_ids, student_ids in groups.items()
        if eligible_ids
        for index, student_id in enumerate(student_ids)
    )
    loads: Counter[int] = Counter()
    for *_, student_id, eligible_ids in ordered:
        marker_id = min(eligible_ids, key=loads.__getitem__)
        loads[marker_id] += 1
        yield student_id, marker_id
