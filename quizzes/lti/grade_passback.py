"""Synchronise released scores to the LMS.

Code that changes scores does not depend on LTI. A periodic task detects courses with new activity, and one
job per course compares the effective scores with those last sent, and sends the differences. It then
reads the results back, to detect grades that were changed in the LMS.
"""

import time
from collections.abc import Callable
from datetime import datetime, timedelta
from itertools import product

from django.db import transaction
from django.db.models import Exists, F, Func, Min, OuterRef, Q, QuerySet, Subquery
from django.db.models.expressions import CombinedExpression
from django.utils import timezone

from quizzes.accounts.services import audit
from quizzes.attempts.queries.release import compute_latest_close, get_release_status
from quizzes.enrollments.queries.matches import find_possibly_joined_ids
from quizzes.gradebook.queries.scores import (
    MISSING,
    Scores,
    ScoreStatus,
    compute_effective_scores,
    load_quiz_snapshots,
)
from quizzes.jobs.services import job_queue
from quizzes.lti import results
from quizzes.lti.connection import connect_to_lms
from quizzes.lti.score_sending import ScoreSender, SubmissionTimes
from quizzes.lti.vendors import Vendor, get_vendor
from quizzes.models import (
    Attempt,
    AuditEntry,
    Enrollment,
    Grade,
    Job,
    LtiColumn,
    LtiLink,
    LtiScore,
    Quiz,
    Role,
)

JOB_KIND = "lti_grades"
TIME_BUDGET_SECONDS = 10  # then the job yields to other bulk jobs
RECHECK_INTERVAL = timedelta(hours=1)
MIN_RELEASE_CHECK_DELAY = timedelta(seconds=10)
State = LtiScore.State


def schedule_due_checks() -> None:
    links = LtiLink.objects.filter(
        Exists(LtiColumn.objects.filter(link=OuterRef("pk"), paused=False)),
        platform__enabled=True,
        course__archived=False,
    )
    due = links.filter(Q(check_at__lte=timezone.now()) | ~Q(activity=_build_activity_count()))
    for link_id in due.values_list("pk", flat=True):
        schedule_check(link_id)


@transaction.atomic
def schedule_check(link_id: int) -> None:
    """Enqueue a passback job for `link_id` unless one is active, which keeps scores in order."""
    LtiLink.objects.filter(pk=link_id).update(check_at=timezone.now())  # also locks the row
    if not Job.objects.filter(kind=JOB_KIND, state__in=Job.ACTIVE, payload__link=link_id).exists():
        job_queue.enqueue_job(JOB_KIND, {"link": link_id})


@transaction.atomic
def republish_scores(actor: Enrollment, column: LtiColumn) -> None:
    LtiColumn.objects.filter(pk=column.pk).update(paused=False, error="")
    column.scores.exclude(state=State.SENT, points=None).update(state=State.WAITING, tries=0, error="")
    audit.record_event(actor, "Sent all scores to the LMS again.", quiz=column.quiz)
    schedule_check(column.link_id)


@transaction.atomic
def set_paused(actor: Enrollment, column: LtiColumn, paused: bool) -> None:
    LtiColumn.objects.filter(pk=column.pk).update(paused=paused, error="")
    audit.record_event(
        actor, f"{'Paused' if paused else 'Resumed'} sending scores to the LMS.", quiz=column.quiz
    )
    schedule_check(column.link_id)


@transaction.atomic
def request_comparison(column: LtiColumn) -> None:
    LtiColumn.objects.filter(pk=column.pk).update(read_due_at=timezone.now())
    schedule_check(column.link_id)


def is_sendable(quiz: Quiz) -> bool:
    return quiz.published and quiz.max_points > 0 and get_release_status(quiz).marks


def compute_passback_scores(quizzes: list[Quiz], students: QuerySet[Enrollment]) -> Scores:
    """Return the scores at `quizzes`, with 0 for missing work if their course sends that."""
    if not quizzes:
        return {}
    course = quizzes[0].course
    scores = compute_effective_scores(quizzes, students, with_missing=course.sends_missing_zeros)
    uncertain_ids = find_possibly_joined_ids(course) if course.sends_missing_zeros else set()
    for key in product(uncertain_ids, [quiz.pk for quiz in quizzes]):
        if scores.get(key, MISSING).status == ScoreStatus.MISSING:
            scores.pop(key, None)
    return scores


def run_passback_job(job: Job) -> dict[str, int]:
    links = LtiLink.objects.filter(pk=job.payload["link"], platform__enabled=True)
    link = links.annotate(activity_now=_build_activity_count()).select_related("platform").first()
    if link is None:
        return {}
    # Take the timestamp before reading scores, so that the LMS can order a delayed message correctly.
    as_of = timezone.now()
    columns = list(link.columns.filter(paused=False))
    quizzes = load_quiz_snapshots(Quiz.objects.filter(pk__in=[column.quiz_id for column in columns]))
    quizzes_by_id = {quiz.pk: quiz for quiz in quizzes}
    sendable = {quiz.pk: quiz for quiz in quizzes if is_sendable(quiz)}
    students = Enrollment.objects.filter(lti_member__link=link, role=Role.STUDENT, dropped=False)
    scores = compute_passback_scores(list(sendable.values()), students)
    members = dict(students.values_list("lti_member", "pk"))
    submission_times = _load_submission_times(link, students, quizzes)
    for column in columns:
        column.quiz = quizzes_by_id[column.quiz_id]
        _record_score_changes(
            column, members, scores if column.quiz_id in sendable else None, submission_times
        )

    with connect_to_lms(link.platform, job) as lms:
        sender = ScoreSender(
            lms, as_of, as_of + RECHECK_INTERVAL, _cap_at_due_times(submission_times, quizzes_by_id)
        )
        _exchange_scores(sender, columns, set(sendable), students.filter(lti_member__has_left=False))
    sent_count, next_check = sender.sent_counts.total(), sender.next_check
    release_times = [_get_release_time(quiz) for quiz in quizzes if quiz.pk not in sendable]
    # Missing work becomes 0 without a write. The hourly check finds the end of an extension.
    release_times += [quiz.closes_at for quiz in quizzes if quiz.closes_at and quiz.closes_at > as_of]
    with transaction.atomic():
        # A concurrent request has changed `check_at`, and must not be overwritten.
        links.filter(check_at=link.check_at).update(check_at=min(filter(None, [next_check, *release_times])))
        links.update(activity=link.activity_now)
        if next_check == as_of and job_queue.has_lease(job):
            job_queue.enqueue_job(JOB_KIND, job.payload)
    return {"sent": sent_count}


def _build_activity_count() -> CombinedExpression:
    """Return an expression that counts a link's grades and audit entries.

    Every score or release change adds one. Unlike a timestamp, a count also detects late commits.
    """

    def count_rows(rows: QuerySet) -> Subquery:
        return Subquery(rows.order_by().values(count=Func(F("pk"), function="COUNT")))

    return count_rows(Grade.objects.filter(attempt__quiz__lti_columns__link=OuterRef("pk"))) + count_rows(
        AuditEntry.objects.filter(course=OuterRef("course"))
    )


def _get_release_time(quiz: Quiz) -> datetime | None:
    if (
        quiz.marks_release != Quiz.Release.AFTER_CLOSE
        or quiz.closes_at is None
        or get_release_status(quiz).marks
    ):
        return None
    return max(compute_latest_close(quiz, quiz.closes_at), timezone.now() + MIN_RELEASE_CHECK_DELAY)


def _load_submission_times(
    link: LtiLink, students: QuerySet[Enrollment], quizzes: list[Quiz]
) -> SubmissionTimes:
    """Return the time of each student's first submission. Only Canvas records submissions.

    Later attempts are not reported, since Canvas would count them against its own limit and due date.
    """
    if get_vendor(link.platform) != Vendor.CANVAS:
        return {}
    attempts = Attempt.objects.filter(quiz__in=quizzes, enrollment__in=students).exclude(submitted_at=None)
    rows = attempts.order_by().values_list("enrollment__lti_member", "quiz").annotate(Min("submitted_at"))
    return {(member_id, quiz_id): submitted_at for member_id, quiz_id, submitted_at in rows}


def _cap_at_due_times(submission_times: SubmissionTimes, quizzes_by_id: dict[int, Quiz]) -> SubmissionTimes:
    """Canvas would add its own late penalty, even for an extension or a paper that staff entered later."""
    due_times = {pk: quiz.due_at or quiz.closes_at for pk, quiz in quizzes_by_id.items()}
    return {
        key: min(timestamp, due_times[key[1]] or timestamp) for key, timestamp in submission_times.items()
    }


def _record_score_changes(
    column: LtiColumn, members: dict[int, int], scores: Scores | None, submission_times: SubmissionTimes
) -> None:
    """Queue each changed score and unreported submission. `scores` is None while marks are withheld."""
    fields = ["member", "points", "out_of", "state", "tried_at", "has_submission"]
    rows = {row.member: row for row in column.scores.values_list(*fields, named=True)}
    changed, maximum = [], column.quiz.max_points
    for member, student in members.items():
        row, score = rows.get(member), (scores or {}).get((student, column.quiz_id), MISSING)
        points, out_of = (row.points, row.out_of) if row else (None, maximum)
        # Keep the previous score until grading completes, but clear a 0 whose paper is now in scan review.
        is_known = scores is not None and not (score.status == ScoreStatus.UNGRADED and score.attempts)
        if is_known and (score.points != points or (points is not None and out_of != maximum)):
            changed.append(LtiScore(column=column, member_id=member, points=score.points, out_of=maximum))
            continue
        submitted_at = submission_times.get((member, column.quiz_id))
        if submitted_at is None or (row and (row.has_submission or row.state != State.SENT)):
            continue
        is_unreported = row is None or row.tried_at is None or row.tried_at < submitted_at
        if is_unreported and (is_known or points is None):
            changed.append(
                LtiScore(
                    column=column,
                    member_id=member,
                    points=points,
                    out_of=maximum,
                    is_submission_only=points is None,
                )
            )
    LtiScore.objects.bulk_create(
        changed,
        batch_size=1_000,
        update_conflicts=True,
        unique_fields=["column", "member"],
        update_fields=["points", "out_of", "state", "tries", "error", "is_submission_only"],
    )


def _exchange_scores(
    sender: ScoreSender, columns: list[LtiColumn], sendable_quiz_ids: set[int], students: QuerySet[Enrollment]
) -> None:
    """Send the pending scores of `students`, then read the results that are due, within the time budget."""
    deadline = time.monotonic() + TIME_BUDGET_SECONDS
    members = dict(students.values_list("lti_member__subject", "lti_member"))
    sendable_columns = [column for column in columns if column.quiz_id in sendable_quiz_ids]
    for column in sendable_columns:
        if column.is_restored:
            results.compare_results(sender.lms, column, members)
    pending_scores = LtiScore.objects.filter(
        Q(column__in=sendable_columns) | Q(column__in=columns, is_submission_only=True),
        column__paused=False,
        state=State.WAITING,
        member__enrollment__in=students,
    )
    is_complete = sender.send_scores(
        pending_scores.select_related("member", "column").order_by("pk"), lambda: time.monotonic() > deadline
    )
    for column in sendable_columns:
        if sender.sent_counts[column.pk]:
            results.schedule_read(column)
    if is_complete:
        _read_due_results(sender, sendable_columns, members, lambda: time.monotonic() > deadline)


def _read_due_results(
    sender: ScoreSender, columns: list[LtiColumn], members: dict[str, int], is_out_of_time: Callable[[], bool]
) -> None:
    for index, column in enumerate(sorted(columns, key=lambda column: column.read_due_at)):
        if column.read_due_at <= timezone.now():
            if index and is_out_of_time():
                sender.next_check = sender.as_of
                return
            results.compare_results(sender.lms, column, members)
        sender.next_check = min(sender.next_check, column.read_due_at)
