"""The roles, row type and fixture set of the permission table."""

from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace

from quizzes.models import Job, Role, Section
from tests import factories

ADMINISTRATOR = {"administrator"}  # site administrator, not enrolled in the course
INSTRUCTOR = {"instructor"}
ASSIGNED_STAFF = INSTRUCTOR | {"assistant"}  # who may see the student's work
STAFF = ASSIGNED_STAFF | {"other_assistant"}  # of another section
STUDENT = {"student"}  # whose attempt it is
STUDENTS = STUDENT | {"classmate"}
MEMBERS = STAFF | STUDENTS
TEACHERS = ADMINISTRATOR | INSTRUCTOR | {"outsider"}  # who teaches another course
SIGNED_IN = MEMBERS | TEACHERS
EVERYONE = SIGNED_IN | {"anonymous"}


@dataclass(frozen=True)
class PermissionRow:
    """A request and the roles allowed to make it.

    URL parameters such as `quiz_id` come from the fixture set. `kwargs(fixture_set)` returns any others.
    """

    route: str
    allowed: set[str]
    method: str = "get"
    data: dict | Callable | None = None
    kwargs: Callable | None = None
    content_type: str | None = None
    status: int | None = None  # expected for allowed roles; None accepts any status below 400


def make_fixture_set():
    course = factories.make_course()
    first, second = (Section.objects.create(course=course, name=name) for name in "AB")
    enrollments = {
        "instructor": factories.enroll_user(course, role=Role.INSTRUCTOR),
        "assistant": factories.enroll_user(course, role=Role.ASSISTANT),
        "other_assistant": factories.enroll_user(course, role=Role.ASSISTANT),
        "student": factories.enroll_user(course, section=first),
        "classmate": factories.enroll_user(course, section=first),
        "outsider": factories.enroll_user(factories.make_course(), role=Role.INSTRUCTOR),
    }
    enrollments["assistant"].assisted_sections.add(first)
    enrollments["other_assistant"].assisted_sections.add(second)
    users = {role: enrollment.user for role, enrollment in enrollments.items()}
    quiz = factories.make_quiz(enrollments["instructor"], max_attempts=None)
    attempt = factories.create_graded_attempt(quiz, enrollments["student"], factories.CORRECT_ANSWERS)
    item = attempt.items.get()
    version = item.entry.version
    return SimpleNamespace(
        **enrollments,
        users=users | {"administrator": factories.make_user(is_superuser=True), "anonymous": None},
        course=course,
        section=first,
        enrollment=enrollments["student"],
        bank=version.problem.bank,
        problem=version.problem,
        version=version,
        quiz=quiz,
        slot=item.entry.slot,
        entry=item.entry,
        attempt=attempt,
        item=item,
        job=Job.objects.create(kind="grade", course=course, started_by=users["instructor"]),
    )
