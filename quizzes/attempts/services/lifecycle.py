"""Start, submit and expire attempts. Every update of an attempt holds its row lock."""

from collections.abc import Mapping
from datetime import datetime

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare

from engine.api import Answers
from quizzes.accounts.services import throttle
from quizzes.attempts.queries.answers import FieldAnswers, get_saved_answers, group_by_position
from quizzes.attempts.queries.attempts import count_whole_attempts, list_attempts
from quizzes.attempts.queries.policy import AttemptPolicy, build_attempt_policy, get_attempt_policy
from quizzes.attempts.queries.visibility import get_pause_reason
from quizzes.attempts.services.grading import enqueue_grading
from quizzes.attempts.services.item_builder import build_attempt_items
from quizzes.attempts.services.saving import (
    SaveOrigin,
    SaveResult,
    get_expiry_cutoff,
    lock_attempt,
    merge_answers,
)
from quizzes.db.bulk import insert_objects, update_object, update_rows
from quizzes.db.locks import lock_shared
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Accommodation, Attempt, AttemptItem, Enrollment, Quiz

State = Attempt.State

EXPIRY_BATCH_SIZE = 50


def start_attempt(
    quiz: Quiz, enrollment: Enrollment, access_code: str = "", submitted_count: int | None = None
) -> Attempt:
    """Return the open attempt of `enrollment` at `quiz`, or create one. Staff can always preview.

    `submitted_count` is the number of submitted attempts that the caller's page showed. If there
    are more now, return the last one, so that a stale Start or Resume button does not consume
    another attempt.
    """
    if quiz.is_mastery:
        raise BusinessRuleError("A mastery assignment is done skill by skill, not in attempts.")
    existing_attempts = list_attempts(quiz, enrollment)
    if open_attempt := next((attempt for attempt in existing_attempts if attempt.is_open), None):
        return open_attempt
    submitted = [attempt for attempt in existing_attempts if attempt.state != State.PRINTED]
    if submitted_count is not None and len(submitted) > submitted_count:
        return submitted[-1]
    policy = get_attempt_policy(quiz, enrollment)
    if not enrollment.is_staff:
        if denial_reason := policy.get_start_denial_reason(
            timezone.now(), count_whole_attempts(submitted)
        ) or get_pause_reason(enrollment, quiz):
            raise BusinessRuleError(denial_reason)
        check_access_code(quiz, enrollment, access_code)
    attempt = Attempt(
        quiz=quiz, enrollment=enrollment, number=max((a.number for a in existing_attempts), default=0) + 1
    )
    items = build_attempt_items(quiz, attempt)
    if not items:
        raise BusinessRuleError("This quiz has no problems yet.")
    try:
        with transaction.atomic():
            # Blocks during a concurrent change to the quiz's slots or policy.
            if lock_shared(Quiz, id=quiz.pk, updated_at=quiz.updated_at):
                attempt.started_at = timezone.now()
                attempt.deadline = compute_attempt_deadline(attempt, policy)
                insert_objects([attempt])
                insert_objects(items)
                return attempt
    except IntegrityError:  # a concurrent request inserted it, or a retry, first
        conflicts = Q(number=attempt.number, retry_number=0) | Q(state=State.OPEN)
        if concurrent_attempt := quiz.attempts.filter(conflicts, enrollment=enrollment).first():
            return concurrent_attempt
        raise
    quiz.refresh_from_db()
    if not (quiz.published or enrollment.is_staff):
        raise BusinessRuleError("This quiz is no longer published.")
    return start_attempt(quiz, enrollment, access_code, submitted_count)


@transaction.atomic
def submit_attempt(attempt: Attempt, changes: FieldAnswers, origin: SaveOrigin | None = None) -> SaveResult:
    """Merge `changes` and submit `attempt`. Idempotent.

    The attempt stays open if `origin` has a conflict or a reissued problem that the student must
    see first.
    """
    attempt = lock_attempt(attempt)
    saved, answers = merge_answers(attempt, changes, origin or SaveOrigin(attempt.revision))
    if not attempt.is_open or (not saved.is_over and (saved.refused or saved.is_reissued)):
        return saved
    _record_submission(
        attempt,
        group_by_position(answers),
        Attempt.Ending.EXPIRY if saved.is_over else Attempt.Ending.STUDENT,
    )
    enqueue_grading(may_delay=True)
    return saved._replace(is_over=True)


def close_expired_attempts(attempts: QuerySet[Attempt]) -> None:
    """Submit the last saved answers of each open attempt in `attempts` whose deadline has passed."""
    expired = attempts.filter(state=State.OPEN, deadline__lte=get_expiry_cutoff()).order_by("pk")
    # Use short transactions, since a whole class can expire at once while others are saving.
    while expired.exists():
        with transaction.atomic():
            for attempt in expired.select_for_update(of=["self"], no_key=True)[:EXPIRY_BATCH_SIZE]:
                _record_submission(attempt, get_saved_answers(attempt), Attempt.Ending.EXPIRY)
            enqueue_grading()


@transaction.atomic
def refresh_deadlines(attempts: QuerySet[Attempt]) -> None:
    """Recompute the deadline of each open attempt in `attempts`. Call after any policy change."""
    store_deadlines(lock_open_attempts(attempts))


def lock_open_attempts(attempts: QuerySet[Attempt]) -> list[Attempt]:
    open_attempts = attempts.filter(state=State.OPEN).select_related("enrollment").prefetch_related("quiz")
    return list(open_attempts.order_by("pk").select_for_update(of=["self"], no_key=True))


def store_deadlines(attempts: list[Attempt]) -> None:
    """Store each deadline of the locked `attempts`, computed from its policy and extra time."""
    accommodation_rows = Accommodation.objects.filter(quiz__in={attempt.quiz_id for attempt in attempts})
    accommodations = {(row.quiz_id, row.enrollment_id): row for row in accommodation_rows}
    for attempt in attempts:
        accommodation = accommodations.get((attempt.quiz_id, attempt.enrollment_id))
        policy = build_attempt_policy(attempt.quiz, float(attempt.enrollment.time_multiplier), accommodation)
        attempt.deadline = compute_attempt_deadline(attempt, policy)
    update_rows(
        Attempt, ["deadline", "extra_time"], ["id"], [(a.deadline, a.extra_time, a.pk) for a in attempts]
    )


def compute_attempt_deadline(attempt: Attempt, policy: AttemptPolicy) -> datetime | None:
    """Return the deadline of `attempt`. A staff preview has the time limit, but no closing time."""
    return (policy._replace(closes_at=None) if attempt.enrollment.is_staff else policy).compute_deadline(
        attempt
    )


def _record_submission(attempt: Attempt, answers: Mapping[int, Answers], ending: Attempt.Ending) -> None:
    rows = [(item_answers, attempt.pk, position) for position, item_answers in answers.items()]
    update_rows(AttemptItem, ["answers"], ["attempt", "position"], rows)
    now = timezone.now()
    # Capped at the deadline, so that neither the grace period nor a delayed expiry adds lateness.
    attempt.submitted_at = min(now, attempt.deadline or now)
    attempt.state, attempt.ending = State.SUBMITTED, ending
    update_object(attempt, ["state", "ending", "submitted_at"])


def check_access_code(quiz: Quiz, enrollment: Enrollment, submitted_code: str) -> None:
    if not quiz.access_code:
        return
    limit = throttle.RateLimit(f"access code {quiz.pk} {enrollment.pk}", max_hits=5, window_seconds=60)
    throttle.check_limits(limit)
    # Ignore case and whitespace, since students copy the code from a board or by ear.
    normalized_input, normalized_code = (
        "".join(code.casefold().split()) for code in (submitted_code, quiz.access_code)
    )
    if not constant_time_compare(normalized_input, normalized_code):
        throttle.record_hit(limit)
        raise BusinessRuleError("That is not the access code. Ask the staff for it.")
