"""Course dashboards: quizzes grouped by status, for students and for staff."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from quizzes.attempts.queries.due_dates import DueStatus, get_due_status
from quizzes.attempts.queries.policy import AttemptPolicy, build_attempt_policy
from quizzes.gradebook.queries.scores import EffectiveScore, ScoreStatus, compute_released_scores
from quizzes.models import Attempt, Enrollment, Quiz


class StudentQuizStatus(NamedTuple):
    quiz: Quiz
    policy: AttemptPolicy
    score: EffectiveScore
    open_attempt: Attempt | None
    can_start: bool

    @property
    def next_date(self) -> datetime | None:
        return self.policy.due_at or self.policy.closes_at

    @property
    def is_overdue(self) -> bool:
        return bool(self.policy.due_at and self.policy.due_at < timezone.now())

    @property
    def due_status(self) -> DueStatus | None:
        return get_due_status(self.open_attempt, self.policy) if self.open_attempt else None

    @property
    def has_skills_left(self) -> bool:
        is_undecided = self.quiz.is_mastery and not self.score.overridden
        return is_undecided and (self.score.points or 0) < self.quiz.max_points

    def is_awaiting_paper(self, now: datetime) -> bool:
        return self.policy.paper_only and not (self.next_date and self.next_date < now)


@dataclass
class QuizDashboard:
    in_progress: list[StudentQuizStatus] = field(default_factory=list)
    due: list[StudentQuizStatus] = field(default_factory=list)
    upcoming: list[StudentQuizStatus] = field(default_factory=list)
    practice: list[StudentQuizStatus] = field(default_factory=list)
    finished: list[StudentQuizStatus] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())


class QuizParticipation(NamedTuple):
    quiz: Quiz
    open_attempt_count: int
    submitted_student_count: int


def build_student_dashboard(courses: Iterable[tuple[Enrollment, QuerySet[Quiz]]]) -> QuizDashboard:
    now, dashboard = timezone.now(), QuizDashboard()
    statuses = [
        status for enrollment, quizzes in courses for status in _iter_quiz_statuses(enrollment, quizzes, now)
    ]
    for status in sorted(
        statuses, key=lambda quiz_status: _get_date_sort_key(quiz_status.next_date, quiz_status.quiz)
    ):
        if status.open_attempt:
            dashboard.in_progress.append(status)
        elif (status.score.status == ScoreStatus.MISSING and status.is_awaiting_paper(now)) or (
            status.policy.opens_at and now < status.policy.opens_at
        ):
            dashboard.upcoming.append(status)
        elif status.quiz.kind == Quiz.Kind.PRACTICE and status.can_start:
            dashboard.practice.append(status)
        elif status.can_start and (status.score.status == ScoreStatus.MISSING or status.has_skills_left):
            dashboard.due.append(status)
        else:
            dashboard.finished.insert(0, status)
    return dashboard


def build_staff_dashboard(
    quizzes: QuerySet[Quiz], students: QuerySet[Enrollment]
) -> list[tuple[str, list[QuizParticipation]]]:
    """Return (heading, participation rows) for each non-empty group of `quizzes`."""
    attempts = Attempt.objects.filter(quiz__in=quizzes, enrollment__in=students).values_list("quiz")
    counts = {
        quiz_id: participation
        for quiz_id, *participation in attempts.annotate(
            open_attempt_count=Count("pk", filter=Q(state=Attempt.State.OPEN)),
            submitted_student_count=Count("enrollment", distinct=True, filter=Q(submitted_at__isnull=False)),
        )
    }
    now = timezone.now()
    groups: dict[str, list[QuizParticipation]] = {
        "Open now": [],
        "Scheduled": [],
        "Drafts": [],
        "Closed": [],
        "Practice": [],
    }
    prefetched_quizzes = quizzes.prefetch_related("slots")
    for quiz in sorted(
        prefetched_quizzes, key=lambda quiz: _get_date_sort_key(quiz.due_at or quiz.closes_at, quiz)
    ):
        groups[_get_group_heading(quiz, now)].append(QuizParticipation(quiz, *counts.get(quiz.pk, (0, 0))))
    return [(heading, rows) for heading, rows in groups.items() if rows]


def _iter_quiz_statuses(
    enrollment: Enrollment, visible_quizzes: QuerySet[Quiz], now: datetime
) -> Iterable[StudentQuizStatus]:
    quizzes = list(visible_quizzes.prefetch_related("slots"))
    scores = compute_released_scores(quizzes, enrollment)
    accommodations = {row.quiz_id: row for row in enrollment.accommodations.all()}
    open_attempts = {
        attempt.quiz_id: attempt for attempt in enrollment.attempts.filter(state=Attempt.State.OPEN)
    }
    for quiz in quizzes:
        policy = build_attempt_policy(quiz, float(enrollment.time_multiplier), accommodations.get(quiz.pk))
        score = scores[quiz.pk]
        if quiz.pk in open_attempts:
            open_attempts[quiz.pk].quiz = quiz
        can_start = not policy.get_start_denial_reason(now, score.attempt_count)
        yield StudentQuizStatus(quiz, policy, score, open_attempts.get(quiz.pk), can_start)


def _get_date_sort_key(date: datetime | None, quiz: Quiz) -> tuple[float, int]:
    return date.timestamp() if date else float("inf"), quiz.pk


def _get_group_heading(quiz: Quiz, now: datetime) -> str:
    if not quiz.published:
        return "Drafts"
    if quiz.opens_at and now < quiz.opens_at:
        return "Scheduled"
    if quiz.closes_at and quiz.closes_at <= now:
        return "Closed"
    return "Practice" if quiz.kind == Quiz.Kind.PRACTICE else "Open now"
