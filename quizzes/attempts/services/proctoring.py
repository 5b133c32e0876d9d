"""Staff actions on attempts: add time, reopen, and reissue a defective problem."""

from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from engine.api import detach_data
from quizzes.accounts.services import audit
from quizzes.attempts.queries.answers import build_field_name, get_saved_answers
from quizzes.attempts.queries.attempts import find_current_entry
from quizzes.attempts.queries.policy import get_attempt_policy
from quizzes.attempts.services.item_builder import get_fresh_variant
from quizzes.attempts.services.lifecycle import lock_open_attempts, store_deadlines
from quizzes.attempts.services.saving import SaveOrigin, append_save, lock_attempt
from quizzes.banks.queries.compiled_problems import get_displayed_problem, list_answerable_parts
from quizzes.banks.services.datasets import store_datasets
from quizzes.exceptions import BusinessRuleError
from quizzes.models import Attempt, AttemptItem, Enrollment, Override, Quiz, ReviewRequest, SlotProblem


@transaction.atomic
def add_time(actor: Enrollment, quiz: Quiz, attempts: QuerySet[Attempt], minutes: int) -> int:
    """Add `minutes` to each open attempt in `attempts` that has a deadline. Return the number updated."""
    open_attempts = lock_open_attempts(attempts.filter(quiz=quiz, deadline__isnull=False))
    if not open_attempts:
        raise BusinessRuleError("There is no attempt in progress with a deadline to extend.")
    for attempt in open_attempts:
        attempt.extra_time += timedelta(minutes=minutes)
    store_deadlines(open_attempts)
    reopened = Attempt.objects.filter(
        pk__in=[attempt.pk for attempt in open_attempts if attempt.reopened_until]
    )
    reopened.update(reopened_until=F("reopened_until") + timedelta(minutes=minutes))
    student = open_attempts[0].enrollment if len(open_attempts) == 1 else None
    target_text = "an attempt" if student else f"{len(open_attempts)} attempts"
    audit.record_event(actor, f"Added {minutes} min to {target_text} in progress.", about=student, quiz=quiz)
    return len(open_attempts)


@transaction.atomic
def reopen_attempt(actor: Enrollment, attempt: Attempt, minutes: int) -> None:
    """Reopen `attempt` for at least `minutes`. Keep its answers and supersede its grades."""
    attempt = lock_attempt(attempt)
    if attempt.is_open:
        raise BusinessRuleError("This attempt is already open.")
    if attempt.quiz.is_mastery:
        raise BusinessRuleError("A mastery assignment has nothing to reopen. Give the student an extension.")
    if attempt.paper_code:
        raise BusinessRuleError("This attempt was sat on paper. Enter its answers again instead.")
    policy, requested_deadline = (
        get_attempt_policy(attempt.quiz, attempt.enrollment),
        timezone.now() + timedelta(minutes=minutes),
    )
    attempt.first_ended_at, attempt.reopened_until = attempt.timed_at, requested_deadline
    if deadline := policy.compute_deadline(attempt):
        attempt.extra_time += max(requested_deadline - deadline, timedelta())
    attempt.deadline = policy.compute_deadline(attempt)
    attempt.state, attempt.ending, attempt.submitted_at = Attempt.State.OPEN, "", None
    # A grader that has already read the old answers stores nothing once the revision has changed.
    attempt.revision += 1
    try:
        attempt.save()
    except IntegrityError:
        raise BusinessRuleError("This student has another attempt in progress.") from None
    attempt.grades.update(superseded=True)
    summary = f"Reopened attempt {attempt.number} for at least {minutes} min."
    audit.record_event(actor, summary, about=attempt.enrollment, quiz=attempt.quiz)


@transaction.atomic
def reissue_items(actor: Enrollment, items: QuerySet[AttemptItem]) -> int:
    """Give each of `items` in an open attempt a new variant of the quiz's current problem version.

    Return the number reissued.
    """
    attempts = {
        attempt.pk: attempt
        for attempt in lock_open_attempts(Attempt.objects.filter(pk__in=items.values("attempt")))
    }
    open_items = list(items.filter(attempt__in=attempts).select_related("entry__version"))
    if not open_items:
        raise BusinessRuleError(
            "Only a problem in an attempt in progress can be replaced. Reopen the attempt first."
        )
    successors = {entry: find_current_entry(entry) for entry in {item.entry for item in open_items}}
    for item in open_items:
        _reissue_item(actor, attempts[item.attempt_id], item, successors[item.entry])
    Override.objects.filter(item__in=open_items, ended_at=None).update(ended_at=timezone.now())
    ReviewRequest.objects.filter(item__in=open_items, answered_at=None).update(
        reply="This problem was replaced with new data.",
        answered_by=actor.user_id,
        answered_at=timezone.now(),
    )
    return len(open_items)


def _reissue_item(actor: Enrollment, attempt: Attempt, item: AttemptItem, entry: SlotProblem) -> None:
    answers, problem = get_saved_answers(attempt)[item.position], get_displayed_problem(entry)
    item.replaced.append({"entry": item.entry_id, "variant": detach_data(item.variant), "answers": answers})
    item.entry, item.variant = entry, get_fresh_variant(problem)
    item.answers, item.checked_answers, item.checks_used, item.hint_costs = {}, {}, 0, {}
    store_datasets([item])
    item.save()
    # Every part is cleared in the log, so that what an open page still sends for the old data is stale.
    names = {*answers, *(part.name for part in list_answerable_parts(problem))}
    append_save(
        attempt, {build_field_name(item.position, name): "" for name in names}, SaveOrigin(attempt.revision)
    )
    attempt.reissued_revision = attempt.revision
    attempt.save(update_fields=["reissued_revision"])
    summary = f"Replaced problem {item.position} of attempt {attempt.number} with new data."
    audit.record_event(actor, summary, about=attempt.enrollment, quiz=attempt.quiz)
