"""Build a sample course a few weeks into its term, through the same services as the pages."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from quizzes.courses.services import create_course
from quizzes.models import Enrollment, Role, Section, User
from quizzes.operations.demo.grading import add_grading_scheme
from quizzes.operations.demo.notifications import add_notifications
from quizzes.operations.demo.projects import add_projects
from quizzes.operations.demo.simulation import TermSimulator

ACCOUNTS = {
    "instructor": "Ines Duarte",
    "student": "Sam Okafor",
    "assistant": "Tomás Lindqvist",
    "admin": "Ada Marsh",
}
CLASSMATES = [
    *("Amara Nwosu", "Ben Whitaker", "Chloé Marchand", "Daniyar Sadykov", "Elif Aydın", "Farah Haddad"),
    *("Gabriel Souza", "Hana Kobayashi", "Isaac Mensah", "Jia Chen", "Kavya Raman", "Liam O’Connor"),
    *("Mateo Ibáñez", "Nora Bergström", "Omar Siddiqui", "Priya Nair", "Quinn Taylor", "Rosa Esposito"),
    *("Seo-yeon Park", "Thandiwe Dlamini", "Viktor Novák", "Wiremu Parata", "Zofia Kamińska"),
]


@transaction.atomic
def build_sample_course(classmates: Sequence[str] = CLASSMATES) -> None:
    users = {username: _make_user(username, name) for username, name in ACCOUNTS.items()}
    instructor = create_course(
        users["instructor"], title="Applied Regression", term="Sample course", is_sample=True
    )
    sections = [
        Section.objects.create(course=instructor.course, name=f"{day} lab") for day in ("Monday", "Thursday")
    ]
    assistant = _enroll_user(instructor, users["assistant"], role=Role.ASSISTANT)
    others = [_make_user(slugify(name).replace("-", "."), name) for name in classmates]
    students = [
        _enroll_user(instructor, user, section=sections[index % 2], student_id=f"S{240117 + 37 * index}")
        for index, user in enumerate([users["student"], *others])
    ]
    term = TermSimulator(instructor, assistant, students)
    term.simulate_term()
    add_projects(term)
    add_grading_scheme(instructor, students)  # after the quizzes, so that it covers every quiz
    add_notifications(term)


def set_passwords(password: str) -> None:
    for user in User.objects.filter(username__in=ACCOUNTS):
        # An unchanged password keeps its sessions.
        if not user.check_password(password):
            user.set_password(password)
            user.save(update_fields=["password"])


def _make_user(username: str, name: str) -> User:
    given_name, family_name = name.split()
    roles: dict[str, Any] = {"can_teach": username == "instructor", "is_superuser": username == "admin"}
    return User.objects.create_user(
        username, f"{username}@example.edu", first_name=given_name, last_name=family_name, **roles
    )


def _enroll_user(instructor: Enrollment, user: User, **fields: object) -> Enrollment:
    return instructor.course.enrollments.create(
        user=user,
        given_name=user.first_name,
        family_name=user.last_name,
        username=user.username,
        email=user.email,
        **fields,
    )
