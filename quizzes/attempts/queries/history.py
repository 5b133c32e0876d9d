"""Build the event history of an attempt."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from quizzes.attempts.queries.answers import build_field_name, to_answer_list
from quizzes.banks.queries.compiled_problems import get_displayed_problem, list_answerable_parts
from quizzes.models import AnswerRevision, Attempt, AttemptItem, Override, Regrade, ReviewRequest


class AttemptEvent(NamedTuple):
    at: datetime
    summary: str
    details: Sequence[tuple[str, str]] = ()
    warning: str = ""


def list_attempt_events(attempt: Attempt, items: Sequence[AttemptItem]) -> list[AttemptEvent]:
    """Return the events of `attempt` and its `items`, newest first."""
    labels = {
        build_field_name(item.position, part.name): f"{part.label} in problem {item.position}"
        for item in items
        for part in list_answerable_parts(get_displayed_problem(item.entry))
    }
    events = [
        AttemptEvent(attempt.started_at, "Printed" if attempt.paper_code else "Started"),
        *_iter_save_events(attempt, labels),
    ]
    if attempt.submitted_at and not attempt.paper_code:
        events.append(AttemptEvent(attempt.submitted_at, attempt.get_ending_display()))
    events += [
        *_iter_grade_events(attempt),
        *_iter_override_events(attempt, labels),
        *_iter_review_request_events(attempt, labels),
    ]
    return sorted(events, key=lambda event: event.at)[::-1]


def _iter_save_events(attempt: Attempt, labels: dict[str, str]) -> Iterator[AttemptEvent]:
    first_revision = 1  # of the paper's answers; reset by a withdrawal
    for save in attempt.saves.order_by("pk"):
        labelled_answers = [
            (labels.get(field, field), "; ".join(to_answer_list(answer)))
            for field, answer in save.changes.items()
        ]
        if save.outcome == AnswerRevision.Outcome.CLEARED:
            first_revision = save.revision + 1
            yield AttemptEvent(save.created_at, "The answers were withdrawn")
        elif save.outcome != AnswerRevision.Outcome.COUNTED:
            yield AttemptEvent(
                save.created_at, "Kept, but not counted", labelled_answers, save.get_outcome_display()
            )
        elif labelled_answers:
            paper_summary = f"{'Entered' if save.revision == first_revision else 'Corrected'} from the paper"
            yield AttemptEvent(
                save.created_at, paper_summary if attempt.paper_code else "Saved", labelled_answers
            )


def _iter_grade_events(attempt: Attempt) -> Iterator[AttemptEvent]:
    """Yield an event for each grade of `attempt`, except those of regrades that were only previewed."""
    applied_regrades = attempt.quiz.regrades.filter(state__in=[Regrade.State.APPLIED, Regrade.State.UNDONE])
    regrades = {
        regrade.edition: regrade
        for regrade in applied_regrades.only("quiz", "edition", "reason", "created_at")
    }
    for grade in attempt.grades.filter(edition__in={0, attempt.quiz.edition, *regrades}).defer("marks"):
        regrade = regrades.get(grade.edition)
        is_regrade = regrade and attempt.submitted_at and attempt.submitted_at < regrade.created_at
        is_current = grade.edition == attempt.quiz.edition and not grade.superseded
        yield AttemptEvent(
            grade.created_at,
            f"{'Regraded' if is_regrade else 'Marked'} automatically: {grade.points} points",
            [("Reason", regrade.reason)] if is_regrade and regrade and regrade.reason else [],
            "" if is_current else "No longer counts",
        )


def _iter_override_events(attempt: Attempt, labels: dict[str, str]) -> Iterator[AttemptEvent]:
    overrides = Override.objects.filter(item__attempt=attempt).select_related("author", "item")
    for override in overrides:
        assert override.item, f"override {override.pk} has no item"
        label = labels.get(build_field_name(override.item.position, override.part), override.part)
        notes = [
            (name, text)
            for name, text in [("Reason", override.reason), ("Comment", override.comment)]
            if text
        ]
        warning = "Withdrawn or replaced" if override.ended_at else ""
        if not warning and override.item.answers.get(override.part, "") != override.answer:
            warning = "The answer has changed since"
        summary = f"{override.author or 'Staff'} gave {override.points} of {override.out_of} for {label}"
        yield AttemptEvent(override.created_at, summary, notes, warning)


def _iter_review_request_events(attempt: Attempt, labels: dict[str, str]) -> Iterator[AttemptEvent]:
    for review_request in ReviewRequest.objects.filter(item__attempt=attempt).select_related(
        "answered_by", "item"
    ):
        label = labels.get(
            build_field_name(review_request.item.position, review_request.part), review_request.part
        )
        yield AttemptEvent(
            review_request.created_at,
            f"Asked for a second look at {label}",
            [("Request", review_request.message)],
        )
        if review_request.answered_at:
            summary = f"{review_request.answered_by or 'Staff'} answered the request about {label}"
            yield AttemptEvent(review_request.answered_at, summary, [("Reply", review_request.reply)])
