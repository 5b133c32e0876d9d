"""Derive notifications from what has changed at a quiz since its snapshot."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from math import isnan
from typing import Any, NamedTuple

from django.db.models import Model, Q, QuerySet
from django.urls import reverse

from quizzes.attempts.queries.release import get_release_status, get_retry_limit
from quizzes.banks.queries.compiled_problems import get_displayed_problem
from quizzes.gradebook.queries.hundredths import to_hundredths
from quizzes.gradebook.queries.scores import ScoreStatus, build_score_grid, get_entries_by_id
from quizzes.models import (
    Attempt,
    AuditEntry,
    FinalGradeOverride,
    Grade,
    Notification,
    Override,
    PracticeSet,
    Quiz,
    ReviewRequest,
)
from quizzes.notifications.queries.deadlines import get_due_time, iter_student_policies, select_recipients
from quizzes.paper_exams.queries import format_part_letter

Kind = Notification.Kind
# A student who has just submitted needs no email about trying again.
RETRY_MAIL_DELAY = timedelta(days=1)


class ScoreState(NamedTuple):
    """A value of `ScoreSnapshot.scores`."""

    hundredths: int | None = None
    is_excused: bool = False
    submission_count: int = 0
    submitted_at: float = 0  # of the last submission, as a POSIX timestamp


class ClassScores(NamedTuple):
    states: dict[int, ScoreState]  # by enrollment id
    last_attempts: dict[int, Any]  # by enrollment id: a row with `pk`, `ending` and `submitted_at`
    ungraded_ids: set[int]  # of the students with a submission that the engine has not graded yet


def list_changed_quiz_ids(since: datetime, now: datetime) -> set[int]:
    """Return the ids of the quizzes that have no snapshot, or may have had an event after `since`."""
    quizzes = Quiz.objects.filter(course__archived=False)
    written = (
        Q(score_snapshot=None)
        | Q(updated_at__gte=since)
        | Q(pk__in=_select_recent_rows(Grade, since).values("attempt__quiz"))
        | Q(pk__in=_select_recent_rows(AuditEntry, since).values("quiz"))
        | Q(pk__in=_select_recent_rows(PracticeSet, since).values("quiz"))
    )
    # The only release that needs no write.
    closed = quizzes.filter(
        published=True,
        marks_release=Quiz.Release.AFTER_CLOSE,
        closes_at__lte=now,
        score_snapshot__released_at=None,
    )
    return {
        *quizzes.filter(written).values_list("pk", flat=True),
        *(quiz.pk for quiz in closed.select_related("course") if get_release_status(quiz).marks),
    }


def _select_recent_rows(model: type[Model], since: datetime) -> QuerySet[Any]:
    """Select the rows created after `since`, reading only the end of the primary key index."""
    rows = model._base_manager
    last_old_id = rows.filter(created_at__lt=since).order_by("-pk").values_list("pk", flat=True).first()
    return rows.filter(pk__gt=last_old_id or 0)


def load_class_scores(quiz: Quiz) -> ClassScores:
    students = select_recipients(quiz.course_id)
    submitted = quiz.attempts.filter(submitted_at__isnull=False).exclude(state=Attempt.State.OPEN)
    attempts = submitted.order_by("submitted_at").values_list(
        "pk", "enrollment", "state", "ending", "submitted_at", named=True
    )
    counts: dict[int, int] = {}
    last_attempts: dict[int, Any] = {}
    ungraded_ids = set()
    for attempt in attempts:
        counts[attempt.enrollment] = counts.get(attempt.enrollment, 0) + 1
        last_attempts[attempt.enrollment] = attempt
        if attempt.state != Attempt.State.GRADED:
            ungraded_ids.add(attempt.enrollment)
    grid = build_score_grid([quiz], students, list(students.values_list("pk", flat=True)), with_missing=False)
    columns = grid.hundredths[:, 0].tolist(), grid.has_status(ScoreStatus.EXCUSED)[:, 0].tolist()
    states = {
        student_id: ScoreState(
            None if isnan(hundredths) else int(hundredths),
            is_excused,
            counts.get(student_id, 0),
            last_attempts[student_id].submitted_at.timestamp() if student_id in last_attempts else 0,
        )
        for student_id, hundredths, is_excused in zip(grid.student_ids, *columns, strict=True)
    }
    return ClassScores(states, last_attempts, ungraded_ids)


def iter_score_notifications(
    quiz: Quiz, scores: ClassScores, previous: Mapping[int, ScoreState], released_at: datetime, key: str
) -> Iterator[Notification]:
    """Yield a notification for each student whose marks are new to them, or differ from `previous`."""
    for student_id, state in scores.states.items():
        old = previous.get(student_id, ScoreState())
        if state == old or student_id in scores.ungraded_ids or state.submission_count < old.submission_count:
            continue
        attempt = scores.last_attempts.get(student_id)
        if (state.submission_count, state.submitted_at) == (old.submission_count, old.submitted_at):
            kind, detail = Kind.SCORE, _describe_score_change(old, state)
        # A student who submits a released quiz sees its marks on the next page.
        elif attempt and (
            attempt.ending in (Attempt.Ending.EXPIRY, Attempt.Ending.STAFF)
            or attempt.submitted_at < released_at
        ):
            kind, detail = Kind.MARKS, ""
        else:
            continue
        has_one_attempt = attempt and state.submission_count == 1
        path = (
            reverse("attempt", args=[attempt.pk]) if attempt and has_one_attempt else quiz.get_absolute_url()
        )
        yield Notification(
            enrollment_id=student_id, quiz_id=quiz.pk, kind=kind, key=key, path=path, detail=detail
        )


def _describe_score_change(old: ScoreState, new: ScoreState) -> str:
    if new.is_excused:
        return "You are excused"
    if new.hundredths is None:
        return ""
    before = "" if old.hundredths is None else f", and was {old.hundredths / 100:g}"
    return f"It is now {new.hundredths / 100:g}{before}"


def list_part_notifications(quiz: Quiz, since: datetime, released_at: datetime) -> list[Notification]:
    """Return the replies and staff marks after `since` that are not announced yet.

    Staff marks from before `released_at` are part of the release.
    """
    item_fields = ("item", "part", "item__attempt", "item__position", "item__entry")
    replies = ReviewRequest.objects.filter(item__attempt__quiz=quiz, answered_at__gte=since)
    recent_marks = quiz.overrides.filter(kind=Override.Kind.PART, created_at__gte=max(since, released_at))
    events: dict[tuple[int, str], tuple[Any, ...]] = {
        (item_id, part): (Kind.PART, pk, student_id, *location)
        for pk, student_id, item_id, part, *location in _exclude_unchanged_marks(recent_marks, item_fields)
    } | {
        (item_id, part): (Kind.REPLY, pk, student_id, *location)
        for pk, student_id, item_id, part, *location in replies.values_list(
            "pk", "item__attempt__enrollment", *item_fields
        )
    }
    if not events:
        return []
    entries = get_entries_by_id([quiz])
    recipient_ids = set(select_recipients(quiz.course_id).values_list("pk", flat=True))
    announced = set(
        Notification.objects.filter(quiz=quiz, kind__in=[Kind.PART, Kind.REPLY]).values_list("kind", "key")
    )
    notifications = []
    for (_, part), (kind, pk, student_id, attempt_id, position, entry_id) in events.items():
        names = [definition.name for definition in get_displayed_problem(entries[entry_id]).parts]
        if student_id in recipient_ids and part in names and (kind, str(pk)) not in announced:
            notifications.append(
                Notification(
                    enrollment_id=student_id,
                    quiz_id=quiz.pk,
                    kind=kind,
                    key=str(pk),
                    path=f"{reverse('attempt', args=[attempt_id])}#p{position}-{names.index(part) + 1}",
                    detail=f"Problem {position} ({format_part_letter(names.index(part))})",
                )
            )
    return notifications


def _exclude_unchanged_marks(marks: QuerySet[Override], item_fields: tuple[str, ...]) -> Iterator[Any]:
    """Yield (id, enrollment id, *`item_fields`) of the active `marks` that differ from those they replaced.

    Editing a rubric replaces every mark that used it.
    """
    values = ("points", "out_of", "comment")
    replaced = Override.objects.filter(item__in=marks.values("item")).exclude(pk__in=marks.values("pk"))
    previous = {row[:2]: row[2:] for row in replaced.order_by("pk").values_list("item", "part", *values)}
    for row in marks.filter(ended_at=None).values_list("pk", "enrollment", *item_fields, *values):
        if previous.get(row[2:4]) != row[-len(values) :]:
            yield row[: -len(values)]


def iter_retry_notifications(quiz: Quiz, scores: ClassScores, now: datetime) -> Iterator[Notification]:
    """Yield a notification for each student who has lost points at `quiz` and may have a try left.

    Reading it decides whether they still have one.
    """
    if quiz.kind != Quiz.Kind.HOMEWORK:
        return
    announced = Notification.objects.filter(quiz=quiz, kind=Kind.RETRY)
    announced_ids = set(announced.values_list("enrollment", flat=True))
    extra_attempts = dict(quiz.accommodations.values_list("enrollment", "extra_attempts"))
    maximum, path = to_hundredths(quiz.max_points), quiz.get_absolute_url()
    for student_id, policy in iter_student_policies(quiz):
        state = scores.states.get(student_id, ScoreState())
        if student_id in announced_ids or state.hundredths is None or state.hundredths >= maximum:
            continue
        used_count = (
            0 if get_retry_limit(quiz) else state.submission_count - extra_attempts.get(student_id, 0)
        )
        if state.submission_count and not policy.get_start_denial_reason(now, used_count):
            due_at = get_due_time(policy)
            yield Notification(
                enrollment_id=student_id,
                quiz_id=quiz.pk,
                kind=Kind.RETRY,
                key=str(quiz.pk),
                path=path,
                mail_after=now + min(RETRY_MAIL_DELAY, (due_at - now) / 2 if due_at else RETRY_MAIL_DELAY),
            )


def iter_practice_notifications(quiz: Quiz, since: datetime) -> Iterator[Notification]:
    sets = quiz.practice_sets.filter(created_at__gte=since, enrollment__in=select_recipients(quiz.course_id))
    path = reverse("practice_set", args=[quiz.pk])
    for student_id in sets.values_list("enrollment", flat=True):
        yield Notification(
            enrollment_id=student_id, quiz_id=quiz.pk, kind=Kind.PRACTICE, key=str(quiz.pk), path=path
        )


def iter_final_grade_notifications(since: datetime) -> Iterator[Notification]:
    overrides = FinalGradeOverride.objects.filter(created_at__gte=since, enrollment__user__isnull=False)
    for student_id, course_id, created_at in overrides.values_list(
        "enrollment", "enrollment__course", "created_at"
    ):
        path = reverse("own_grade", args=[course_id])
        yield Notification(enrollment_id=student_id, kind=Kind.FINAL, key=created_at.isoformat(), path=path)
