"""Model factories for tests."""

from itertools import count

import numpy as np

from quizzes import tasks
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.services.lifecycle import start_attempt, submit_attempt
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.jobs.services import job_queue
from quizzes.models import (
    Bank,
    Course,
    Enrollment,
    Problem,
    ProblemVersion,
    Quiz,
    Role,
    Slot,
    SlotProblem,
    User,
)

PASSWORD = "correct horse battery"

# Slope 0.6, intercept 2.2, SSE 2.4, R² 0.6.
TEXTBOOK = {
    "title": "Fit a line",
    "family": "simple-regression",
    "data": {"x": [1, 2, 3, 4, 5], "y": [2, 4, 5, 4, 5]},
    "parts": ["slope", "intercept", "sse", "r_squared"],
}
CORRECT_ANSWERS = {"slope": "0.6", "intercept": "2.2", "sse": "2.4", "r_squared": "0.6"}
RANDOM = {"title": "Fit your own line", "family": "simple-regression", "n": 6, "parts": TEXTBOOK["parts"]}

_serial = count(1)


def make_user(username=None, **fields):
    return User.objects.create_user(username or f"user{next(_serial)}", password=PASSWORD, **fields)


def make_course(**fields):
    return Course.objects.create(**{"title": "Statistics 201"} | fields)


def enroll_user(course, username=None, role=Role.STUDENT, **fields):
    """Create a user, and return its enrollment in `course` with `role`."""
    user = make_user(username, can_teach=role == Role.INSTRUCTOR)
    names = {"username": user.username, "given_name": user.username.title(), "family_name": "Tester"}
    return Enrollment.objects.create(course=course, user=user, role=role, **names | fields)


def make_version(owner, spec=TEXTBOOK):
    bank = owner.banks.first() or Bank.objects.create(owner=owner, title="My problems")
    problem = Problem.objects.create(bank=bank, title=spec["title"], family=spec["family"])
    problem.latest = ProblemVersion.objects.create(problem=problem, number=1, spec=spec, author=owner)
    problem.save()
    return problem.latest


def make_quiz(instructor, specs=(TEXTBOOK,), points=4, **fields):
    """Create a quiz, published by default, with one slot for each of `specs`."""
    course = instructor.course
    quiz = Quiz.objects.create(course=course, **{"title": "Quiz 1", "published": True} | fields)
    for position, spec in enumerate(specs, 1):
        version = make_version(instructor.user, spec)
        slot = Slot.objects.create(quiz=quiz, position=position, points=points)
        SlotProblem.objects.create(
            slot=slot, version=version, marking_version=version, conventions=course.conventions
        )
    return quiz


def run_jobs():
    """Run jobs in this process until none is due."""
    while job := job_queue.get_due_jobs().order_by("pk").first():
        tasks.run_job(job.pk)


def create_graded_attempt(quiz, enrollment, answers=None, *, slip_rate=0.0, seed=0):
    """Return a graded attempt with `answers` for every item, or simulated answers if it is None."""
    attempt = start_attempt(quiz, enrollment)
    rng = np.random.default_rng(seed)
    changes = {}
    for item in attempt.items.select_related("entry"):
        item_answers = answers
        if item_answers is None:
            [item_answers] = get_displayed_problem(item.entry).simulate_answers(
                [item.variant], rng, slip_rate
            )
        changes |= {build_field_name(item.position, part): answer for part, answer in item_answers.items()}
    submit_attempt(attempt, changes)
    run_jobs()
    attempt.refresh_from_db()
    return attempt
