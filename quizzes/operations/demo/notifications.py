"""Give the demo student one notification of each kind, and the sample exams a clarification."""

from quizzes.gradebook.queries.marks import get_attempt_marks
from quizzes.gradebook.services.marking_queue import answer_review_request, create_review_request
from quizzes.gradebook.services.overrides import override_part
from quizzes.models import Notification, Quiz, ReviewRequest, ScoreSnapshot
from quizzes.notifications.services.clarifications import send_clarification
from quizzes.notifications.services.scanning import scan_for_changes, scan_for_due_work
from quizzes.operations.demo.simulation import TermSimulator


def add_notifications(term: TermSimulator) -> None:
    course = term.instructor.course
    for exam in course.quizzes.filter(kind=Quiz.Kind.EXAM, published=True):
        send_clarification(term.instructor, exam, "Where no level is stated, use a significance level of 5%.")
        ScoreSnapshot.objects.create(quiz=exam, scanned_at=term.now)  # so that its release is new
    scan_for_changes()
    _review_homework(term)
    scan_for_changes()
    scan_for_due_work()
    Notification.objects.filter(enrollment__course=course).update(mail_after=None)


def _review_homework(term: TermSimulator) -> None:
    """Reply about one part that the demo student got wrong, and give half marks for another."""
    attempts = term.students[0].attempts.filter(quiz__kind=Quiz.Kind.HOMEWORK).select_related("quiz")
    wrong_parts = []
    for attempt in attempts.order_by("pk")[:2]:
        items = list(attempt.items.select_related("entry__slot").order_by("position"))
        marks = get_attempt_marks(attempt, items) or {}
        wrong_parts += [
            (item, name, mark)
            for item in items
            for name, mark in marks[item.position].items()
            if mark.points == 0 and mark.maximum
        ]
    for item, name, _ in wrong_parts[:1]:
        create_review_request(item, name, "Was this only a rounding difference?")
        request = ReviewRequest.objects.get(item=item, part=name)
        answer_review_request(term.assistant, request, "It is more than rounding. See the worked solution.")
    for item, name, mark in wrong_parts[1:][-1:]:
        points = round(mark.maximum / 2, 2)
        override_part(term.instructor, item, name, points, comment="Half marks for the right method.")
