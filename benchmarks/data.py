"""Realistic course data: varied problems, with correct, incorrect, blank and unusually formatted answers."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import orjson
from django.conf import settings
from django.contrib.auth import BACKEND_SESSION_KEY, HASH_SESSION_KEY, SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.db import connection, models, transaction
from django.utils import timezone

from config.hashers import OwaspArgon2Hasher
from engine.problem import CompiledProblem
from engine.types import Answer, AnswerKind, Variant
from quizzes.attempts.queries.answers import build_field_name
from quizzes.attempts.services import grading
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.db.bulk import insert_rows
from quizzes.models import (
    AnswerRevision,
    Attempt,
    AttemptItem,
    Course,
    Enrollment,
    Grade,
    Quiz,
    Role,
    Section,
    User,
)
from tests import factories

SIX_PARTS = {
    "title": "Fit a line and judge it",
    "family": "simple-regression",
    "n": [5, 8],
    "parts": ["slope", "intercept", "sse", "sst", "r_squared", "adj_r_squared"],
}
# Ten problems with 34 parts, of which three are tables; two problems show plots.
EXAM = [
    SIX_PARTS,
    {"title": "Errors of a forecast", "family": "error-metrics"},
    {"title": "Read a summary", "family": "fit-summary"},
    {"title": "Choose a model", "family": "model-comparison"},
    {"title": "Diagnose a fit", "family": "residual-pattern"},
    {"title": "Two predictors", "family": "multiple-regression"},
    {"title": "Predictors that move together", "family": "collinearity"},
    {"title": "Bias and variance", "family": "bias-variance"},
    {"title": "Name the pattern", "family": "residual-pattern", "parts": ["pattern", "remedy"]},
    {
        "title": "Residuals by hand",
        "family": "simple-regression",
        "parts": ["mean_x", "mean_y", "slope", "intercept", "residuals"],
    },
]
ERROR_RATE = 0.2
BLANK_RATE = 0.03
UNUSUAL_FORMAT_RATE = 0.15
UNUSUAL_FORMATTERS = [
    lambda text: text.replace(".", ","),
    lambda text: f" {text} ".replace("-", "−"),
    lambda text: f"{text}e0",
    lambda text: f"2*({text})/2",
    lambda text: f"about {text}?",
]
GIVEN_NAMES = [
    "Amara",
    "Ben",
    "Chloé",
    "Daniyar",
    "Elif",
    "Farah",
    "Gabriel",
    "Hana",
    "Isaac",
    "Jia",
    "Kavya",
]
SYLLABLES = ["ba", "chen", "dla", "es", "ko", "lind", "mar", "na", "ño", "ra", "sid", "ta", "vá", "wi"]
SECTION_SIZE = 40

rng = np.random.default_rng(0)

AnswersByField = dict[str, Answer]


def create_instructor() -> Enrollment:
    return factories.enroll_user(factories.make_course(), role=Role.INSTRUCTOR)


def generate_name() -> tuple[str, str]:
    return str(rng.choice(GIVEN_NAMES)), "".join(rng.choice(SYLLABLES, 3)).title()


@transaction.atomic
def add_students(course: Course, count: int) -> list[Enrollment]:
    """Enroll `count` new users in `course`. Their password is hashed with the production hasher."""
    hasher, first = OwaspArgon2Hasher(), User.objects.count()
    password = hasher.encode(factories.PASSWORD, hasher.salt())
    numbers = range(first, first + count)
    users = User.objects.bulk_create(
        User(username=f"s{number}", email=f"s{number}@example.edu", password=password) for number in numbers
    )
    sections = Section.objects.bulk_create(
        Section(course=course, name=f"Lab {number}") for number in numbers[::SECTION_SIZE]
    )
    return Enrollment.objects.bulk_create(
        Enrollment(
            course=course,
            user=user,
            section=sections[index // SECTION_SIZE],
            username=user.username,
            email=user.email,
            student_id=f"{20_000_000 + user.pk}",
            lms_id=str(user.pk),
            **dict(zip(["given_name", "family_name"], generate_name(), strict=True)),
        )
        for index, user in enumerate(users)
    )


def create_session_cookies(enrollments: Sequence[Enrollment]) -> list[dict[str, str]]:
    """Create an authenticated session for each enrollment, and return its cookies."""
    sessions = [
        Session(
            secrets.token_hex(16),
            SessionStore().encode(
                {
                    SESSION_KEY: str(enrollment.user.pk),
                    BACKEND_SESSION_KEY: settings.AUTHENTICATION_BACKENDS[0],
                    HASH_SESSION_KEY: enrollment.user.get_session_auth_hash(),
                }
            ),
            timezone.now() + timedelta(days=1),
        )
        for enrollment in enrollments
    ]
    Session.objects.bulk_create(sessions)
    return [{"sessionid": session.pk, "csrftoken": secrets.token_hex(16)} for session in sessions]


def simulate_answers(problem: CompiledProblem, variants: Sequence[Variant]) -> list[AnswersByField]:
    numbers = [part.name for part in problem.parts if part.kind == AnswerKind.NUMBER]
    sheets = problem.simulate_answers(variants, rng, ERROR_RATE)
    for sheet in sheets:
        for name, chance in zip(numbers, rng.random(len(numbers)), strict=True):
            if chance < BLANK_RATE:
                del sheet[name]
            elif chance < BLANK_RATE + UNUSUAL_FORMAT_RATE:
                sheet[name] = UNUSUAL_FORMATTERS[rng.integers(len(UNUSUAL_FORMATTERS))](sheet[name])
    return sheets


def simulate_attempt_answers(attempt_ids: Collection[int]) -> dict[int, AnswersByField]:
    """Return simulated answers for each of `attempt_ids`, keyed by form field name."""
    by_entry = defaultdict(list)
    for item in AttemptItem.objects.filter(attempt__in=attempt_ids).select_related("entry"):
        by_entry[item.entry].append(item)
    sheets: dict[int, AnswersByField] = defaultdict(dict)
    for entry, items in by_entry.items():
        simulated_answers = simulate_answers(get_displayed_problem(entry), [item.variant for item in items])
        for item, answers in zip(items, simulated_answers, strict=True):
            sheets[item.attempt_id] |= {
                build_field_name(item.position, part): answers[part] for part in answers
            }
    return sheets


@transaction.atomic
def add_graded_attempts(
    quiz: Quiz, enrollments: Sequence[Enrollment], distinct_count: int, attempts_per_student: int = 1
) -> None:
    """Insert graded attempts. The first `distinct_count` are generated; the rest are copies."""
    now = timezone.now()
    state = {"state": Attempt.State.GRADED, "ending": Attempt.Ending.STUDENT, "revision": 1}
    times = {"started_at": now - timedelta(minutes=40), "saved_at": now, "submitted_at": now}
    attempt_keys = [
        (enrollment.pk, number) for enrollment in enrollments for number in range(1, attempts_per_student + 1)
    ]
    # Shuffle, since in a real course one student's rows are not adjacent in the table.
    attempt_keys = [attempt_keys[index] for index in rng.permutation(len(attempt_keys))]
    _insert_from_template(Attempt(quiz=quiz, **state, **times), ["enrollment", "number"], attempt_keys)
    ids = list(quiz.attempts.order_by("-pk").values_list("pk", flat=True)[: len(attempt_keys)])[::-1]
    originals = ids[:distinct_count]
    entries = grading.list_quiz_entries(quiz.pk)
    saves: list[AnswersByField] = [{} for _ in originals]
    item_rows: list[list[tuple[Any, ...]]] = [[] for _ in originals]
    for position, entry in enumerate(entries, 1):
        variants = get_displayed_problem(entry).generate_variants(len(originals), rng)
        for index, answers in enumerate(simulate_answers(get_displayed_problem(entry), variants)):
            item_rows[index].append((entry.pk, position, _to_json(variants[index]), _to_json(answers)))
            saves[index] |= {build_field_name(position, part): answer for part, answer in answers.items()}
    copied = [(pk, index % len(originals)) for index, pk in enumerate(ids)]
    items = [(pk, *item) for pk, original in copied for item in item_rows[original]]
    _insert_from_template(AttemptItem(), ["attempt", "entry", "position", "variant", "answers"], items)
    _insert_from_template(
        AnswerRevision(revision=1),
        ["attempt", "changes"],
        [(pk, _to_json(saves[original])) for pk, original in copied],
    )
    marked = grading.mark_attempts(dict.fromkeys(originals, 1), entries).values()
    grades = [
        (f"{result.points:.2f}", _to_json(result.marks), _to_json(result.remarks), result.parts_for_staff)
        for result in marked
    ]
    _insert_from_template(
        Grade(edition=quiz.edition),
        ["attempt", "points", "marks", "remarks", "parts_for_staff"],
        [(pk, *grades[original]) for pk, original in copied],
    )


def _insert_from_template(template: models.Model, varying: list[str], rows: Sequence[Sequence[Any]]) -> None:
    """Insert `rows` into the `varying` columns. Other columns take their values from `template`."""
    fixed = [field for field in template._meta.concrete_fields[1:] if field.name not in varying]
    values = [field.get_db_prep_save(field.pre_save(template, True), connection) for field in fixed]
    insert_rows(
        type(template), [*varying, *(field.name for field in fixed)], ((*row, *values) for row in rows)
    )


def _to_json(value: Any) -> str:
    return orjson.dumps(value).decode()
