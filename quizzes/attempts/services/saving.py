"""Append answers to an open attempt's log, without letting a stale page overwrite newer answers."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import orjson
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from engine.api import Answer
from quizzes.attempts.queries.answers import (
    FieldAnswers,
    compute_json_size,
    is_same_answer,
    list_counted_saves,
    replay_saves,
)
from quizzes.attempts.services.merging import SaveOrigin, merge_edits
from quizzes.db.bulk import update_object
from quizzes.db.compiled_queries import execute_prepared, fetch_compiled
from quizzes.exceptions import BusinessRuleError
from quizzes.models import AnswerRevision, Attempt, User
from quizzes.models.attempts import compute_seconds_until
from quizzes.permissions import select_user_attempt

# Allows for the network latency of a save sent before the deadline.
GRACE_PERIOD = timedelta(seconds=10)
# Beyond this many saves, the limit is one per second on average. The page sends far fewer.
SAVE_BURST_LIMIT = 1000
MAX_SAVES = 20_000
MAX_LOG_BYTES = 20_000_000
MAX_UNCOUNTED_SAVES = 50


class SaveResult(NamedTuple):
    """The outcome of a save. Its field names are the JSON keys that autosave.js reads."""

    revision: int
    seconds_left: float | None
    newer: FieldAnswers = {}  # stored answers that differ from what the sender saw or sent
    refused: FieldAnswers = {}  # submitted answers that were not counted
    is_over: bool = False
    is_reissued: bool = False  # the sender shows a problem that staff have replaced
    clarification_revision: int = 0  # the quiz's; set only by `save_answers`


class SaveRateLimitError(BusinessRuleError):
    pass


# Raw SQL, because the ORM cannot return the deadline from an UPDATE.
_ADVANCE_SQL = f"""
    UPDATE quizzes_attempt SET revision = revision + 1, saved_at = %s, log_bytes = log_bytes + %s
    WHERE id = %s AND revision = %s AND state = 'open' AND (deadline IS NULL OR deadline > %s)
    AND log_bytes < {MAX_LOG_BYTES} AND EXISTS (
        SELECT 1 FROM quizzes_enrollment AS enrollment
        WHERE enrollment.id = enrollment_id AND enrollment.user_id = %s AND NOT enrollment.dropped
    ) AND NOT EXISTS (
        SELECT 1 FROM quizzes_quiz AS quiz
        WHERE quiz.id = quiz_id AND (quiz.requires_seb OR quiz.one_browser OR quiz.allowed_networks <> '')
    )
    RETURNING revision, deadline, (SELECT clarification_revision FROM quizzes_quiz WHERE id = quiz_id)
"""
_INSERT_SQL_TEMPLATE = """
    INSERT INTO quizzes_save (attempt_id, revision, changes, outcome, tab, edits, created_at)
    SELECT %s, %s, %s, 'counted', %s, %s, %s {source} RETURNING id
"""
_INSERT_SAVE_SQL = _INSERT_SQL_TEMPLATE.format(source="")
# One statement needs no transaction around it, which saves three of four round trips to PostgreSQL.
_ADVANCE_AND_INSERT_SQL = f"""
    WITH advanced AS ({_ADVANCE_SQL}),
    logged AS ({_INSERT_SQL_TEMPLATE.format(source="FROM advanced")})
    SELECT * FROM advanced
"""


def save_answers(
    user: User,
    attempt_id: int,
    changes: FieldAnswers,
    origin: SaveOrigin,
    check_lab_rules: Callable[[Attempt], None] | None = None,
) -> SaveResult:
    """Save `changes` to the attempt and return after the commit.

    If `changes` is empty, only return the answers saved since `origin.revision`. Raise
    Attempt.DoesNotExist unless `user` owns the attempt. Under lab rules, call `check_lab_rules` first.
    """
    may_be_latest = origin.revision < SAVE_BURST_LIMIT and origin.has_single_revision
    if changes and may_be_latest and (saved := _save_on_latest(user, attempt_id, changes, origin)):
        return saved
    attempt = select_user_attempt(user, attempt_id).select_related("quiz").get()
    if check_lab_rules:
        check_lab_rules(attempt)
    result = merge_and_save(attempt, changes, origin) if changes else _poll_saves(attempt, origin)
    return result._replace(clarification_revision=attempt.quiz.clarification_revision)


def _poll_saves(attempt: Attempt, origin: SaveOrigin) -> SaveResult:
    missed_saves = (
        list_counted_saves(attempt, after_revision=origin.revision)
        if origin.revision < attempt.revision
        else []
    )
    return _build_save_result(
        attempt, origin, replay_saves(missed_saves), {}, is_over=not can_accept_answers(attempt)
    )


@transaction.atomic
def merge_and_save(attempt: Attempt, changes: FieldAnswers, origin: SaveOrigin) -> SaveResult:
    """Lock `attempt` and store the edited values of `changes`, from a stale page or a whole form."""
    attempt = lock_attempt(attempt)
    _check_save_rate(attempt)
    return merge_answers(attempt, changes, origin)[0]


def merge_answers(
    attempt: Attempt, changes: FieldAnswers, origin: SaveOrigin
) -> tuple[SaveResult, dict[str, Answer]]:
    """Merge `changes` into `attempt`, which must be locked. Return the result and all current answers."""
    log = list_counted_saves(attempt)
    current = replay_saves(log)
    accepted, rejected = merge_edits(log, changes, origin)
    is_over = not can_accept_answers(attempt)
    if is_over:
        late_changes = {
            field: answer
            for field, answer in accepted.items()
            if not is_same_answer(answer, current.get(field))
        }
        accepted, rejected = {}, rejected | late_changes
    if rejected:
        _store_uncounted_save(
            attempt, rejected, AnswerRevision.Outcome.LATE if is_over else AnswerRevision.Outcome.STALE
        )
    if accepted:
        append_save(attempt, accepted, origin)
    missed_changes = replay_saves(save for save in log if save.revision > origin.revision)
    answers = current | accepted
    stored = {field: answers.get(field, "") for field in [*missed_changes, *changes]}
    newer = {field: answer for field, answer in stored.items() if answer != changes.get(field)}
    return _build_save_result(attempt, origin, newer, rejected, is_over=is_over), answers


def append_save(attempt: Attempt, changes: FieldAnswers, origin: SaveOrigin) -> None:
    """Append `changes` to the log of `attempt`, which must be locked, and increment its revision."""
    attempt.revision += 1
    attempt.saved_at = timezone.now()
    attempt.log_bytes += compute_json_size(changes)
    update_object(attempt, ["revision", "saved_at", "log_bytes"])
    execute_prepared(_INSERT_SAVE_SQL, _build_insert_params(attempt.pk, attempt.revision, changes, origin))


def can_accept_answers(attempt: Attempt) -> bool:
    return attempt.is_open and (attempt.deadline is None or attempt.deadline > get_expiry_cutoff())


def get_expiry_cutoff() -> datetime:
    return timezone.now() - GRACE_PERIOD


def lock_attempt(attempt: Attempt) -> Attempt:
    """Return a reloaded copy of `attempt`, locked until the transaction ends."""
    for locked_attempt in fetch_compiled(_select_for_update, attempt.pk):
        return locked_attempt
    raise Attempt.DoesNotExist


def _select_for_update(attempt_id: int) -> QuerySet[Attempt]:
    return Attempt.objects.select_for_update(no_key=True).filter(pk=attempt_id)


def _save_on_latest(
    user: User, attempt_id: int, changes: FieldAnswers, origin: SaveOrigin
) -> SaveResult | None:
    """Save `changes` unmerged if `origin.revision` is the latest and no lab rule applies, or return None."""
    adapt = connection.ops.adapt_datetimefield_value
    now, cutoff = adapt(timezone.now()), adapt(get_expiry_cutoff())
    update_params = [now, compute_json_size(changes), attempt_id, origin.revision, cutoff, user.pk]
    insert_params = _build_insert_params(attempt_id, origin.revision + 1, changes, origin)
    if connection.vendor == "postgresql":
        updated_rows = execute_prepared(_ADVANCE_AND_INSERT_SQL, update_params + insert_params)
    else:
        with transaction.atomic():
            if updated_rows := execute_prepared(_ADVANCE_SQL, update_params):
                execute_prepared(_INSERT_SAVE_SQL, insert_params)
    for revision, deadline, clarification_revision in updated_rows:
        # SQLite returns a naive datetime.
        return SaveResult(
            revision,
            compute_seconds_until(deadline and deadline.replace(tzinfo=deadline.tzinfo or UTC)),
            clarification_revision=clarification_revision,
        )
    return None


def _build_insert_params(
    attempt_id: int, revision: int, changes: FieldAnswers, origin: SaveOrigin
) -> list[Any]:
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    return [attempt_id, revision, orjson.dumps(changes).decode(), origin.tab, origin.edits, now]


def _store_uncounted_save(
    attempt: Attempt, changes: FieldAnswers, outcome: AnswerRevision.Outcome, tab: str = ""
) -> None:
    stored_saves = attempt.saves.filter(outcome=outcome)
    if stored_saves.count() < MAX_UNCOUNTED_SAVES and not stored_saves.filter(changes=changes).exists():
        AnswerRevision.objects.create(
            attempt=attempt, revision=attempt.revision, changes=changes, outcome=outcome, tab=tab
        )


@transaction.atomic
def store_refused_save(attempt: Attempt, changes: FieldAnswers, origin: SaveOrigin) -> None:
    """Keep `changes`, which the lab rules refused, for staff to see.

    A browser sends all its unsaved edits each time, so they replace its earlier refused save.
    """
    lock_attempt(attempt)
    if changes:
        attempt.saves.filter(outcome=AnswerRevision.Outcome.REFUSED, tab=origin.tab).exclude(tab="").delete()
        _store_uncounted_save(attempt, changes, AnswerRevision.Outcome.REFUSED, origin.tab)


def _check_save_rate(attempt: Attempt) -> None:
    save_limit = min(MAX_SAVES, SAVE_BURST_LIMIT + (timezone.now() - attempt.started_at).total_seconds())
    if (attempt.revision >= save_limit or attempt.log_bytes >= MAX_LOG_BYTES) and can_accept_answers(attempt):
        raise SaveRateLimitError("Too many saves. Your answers are still sent when you submit.")


def _build_save_result(
    attempt: Attempt, origin: SaveOrigin, newer: FieldAnswers, rejected: FieldAnswers, *, is_over: bool
) -> SaveResult:
    is_reissued = origin.revision < attempt.reissued_revision
    return SaveResult(attempt.revision, attempt.seconds_left, newer, rejected, is_over, is_reissued)
