from datetime import datetime, timedelta
from decimal import Decimal

from django.db import models
from django.urls import reverse
from django.utils import timezone

from quizzes.models.courses import Enrollment
from quizzes.models.datasets import VariantField
from quizzes.models.fields import JSONText
from quizzes.models.quizzes import Quiz, SlotProblem


def compute_seconds_until(deadline: datetime | None) -> float | None:
    """Return the seconds until `deadline`, negative if it has passed, or None if there is none."""
    return (deadline - timezone.now()).total_seconds() if deadline else None


def compute_lateness_timestamp(
    submitted_at: datetime,
    extra_time: timedelta,
    first_ended_at: datetime | None,
    reopened_until: datetime | None,
) -> datetime:
    """Return the timestamp that is compared with the due time to compute lateness."""
    if first_ended_at and reopened_until and submitted_at <= reopened_until:
        return first_ended_at
    return submitted_at - extra_time


class Attempt(models.Model):
    """One attempt at a quiz. An attempt by staff is a preview, and is never scored."""

    class State(models.TextChoices):
        PRINTED = "printed"  # on paper, with no answers entered yet
        OPEN = "open"
        SUBMITTED = "submitted"
        GRADED = "graded"
        FAULT = "fault", "Marking failed"

    class Ending(models.TextChoices):
        STUDENT = "student", "Submitted by the student"
        EXPIRY = "expiry", "Submitted when time ran out"
        STAFF = "staff", "Entered by staff"

    quiz = models.ForeignKey(Quiz, models.PROTECT, related_name="attempts")
    enrollment = models.ForeignKey(Enrollment, models.PROTECT, related_name="attempts", db_index=False)
    number = models.PositiveIntegerField()
    state = models.CharField(max_length=9, choices=State, default=State.OPEN)
    paper_code = models.CharField(max_length=8, blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    # Derived from the attempt policy, and stored so that a save and the expiry sweep need only this row.
    deadline = models.DateTimeField(null=True)
    extra_time = models.DurationField(default=timedelta)
    # Incremented by every change to the answers or problems, and on reopening.
    revision = models.PositiveIntegerField(default=0)
    # A page with a lower revision shows a problem that staff have since replaced.
    reissued_revision = models.PositiveIntegerField(default=0)
    saved_at = models.DateTimeField(null=True)
    log_bytes = models.PositiveIntegerField(default=0)  # the size of its counted saves, which is limited
    submitted_at = models.DateTimeField(null=True)
    ending = models.CharField(max_length=7, choices=Ending, blank=True)
    # If it is resubmitted by `reopened_until`, its lateness is computed from `first_ended_at`.
    reopened_until = models.DateTimeField(null=True)
    first_ended_at = models.DateTimeField(null=True)
    # A retry has one item, a new variant of `retried_item`. It shares the `number` of that item's attempt.
    retried_item = models.ForeignKey(
        "AttemptItem", models.SET_NULL, null=True, related_name="retries", db_index=False
    )
    retry_number = models.PositiveSmallIntegerField(default=0)  # from 1 within `number`; 0 if not a retry
    retry_cost = models.PositiveSmallIntegerField(default=0)  # percent, as the student was told at the start

    class Meta:
        constraints = [
            # Concurrent starts must create one attempt.
            models.UniqueConstraint(
                fields=["enrollment", "quiz"], condition=models.Q(state="open"), name="one_open_attempt"
            ),
            models.UniqueConstraint(
                fields=["enrollment", "quiz", "number", "retry_number"], name="one_attempt_per_number"
            ),
            # A paper code identifies one attempt of a quiz.
            models.UniqueConstraint(
                fields=["quiz", "paper_code"], condition=~models.Q(paper_code=""), name="one_paper_per_code"
            ),
        ]
        indexes = [
            # For finding expired attempts and ungraded submissions.
            models.Index(fields=["state", "deadline"], name="attempts_by_state"),
            # Partial, so that starting an exam does not write to it.
            models.Index(
                fields=["retried_item"],
                condition=models.Q(retried_item__isnull=False),
                name="retries_by_item",
            ),
        ]

    def __str__(self) -> str:
        if self.retry_number:
            return f"Attempt {self.number}, retry {self.retry_number}"
        return f"Paper {self.paper_code}" if self.paper_code else f"Attempt {self.number}"

    def get_absolute_url(self) -> str:
        return reverse("attempt", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.state == self.State.OPEN

    @property
    def is_printed(self) -> bool:
        return self.state == self.State.PRINTED

    @property
    def max_points(self) -> Decimal:
        """The quiz's maximum, or for a retry its problem's."""
        return self.items.get().entry.slot.worth if self.retry_number else self.quiz.max_points

    @property
    def timed_at(self) -> datetime:
        assert self.submitted_at
        return compute_lateness_timestamp(
            self.submitted_at, self.extra_time, self.first_ended_at, self.reopened_until
        )

    @property
    def seconds_left(self) -> float | None:
        return compute_seconds_until(self.deadline)


class AttemptItem(models.Model):
    """One student's variant of one problem."""

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="items", db_index=False)
    entry = models.ForeignKey(SlotProblem, models.PROTECT, related_name="items")
    position = models.PositiveSmallIntegerField()
    variant = VariantField()
    # Raw text by part, as submitted. While the attempt is open, its answer revisions hold the answers.
    answers = JSONText(default=dict)
    checks_used = models.PositiveSmallIntegerField(default=0)
    checked_answers = JSONText(default=dict)
    # {part: [percent]}: the cost of each opened hint, as the student was told.
    hint_costs = JSONText(default=dict)
    # The values before each reissue: [{"entry": id, "variant": ..., "answers": ...}].
    replaced = JSONText(default=list)

    class Meta:
        db_table = "quizzes_item"
        constraints = [models.UniqueConstraint(fields=["attempt", "position"], name="one_item_per_position")]

    def __str__(self) -> str:
        return f"Problem {self.position}"

    @property
    def hint_percents(self) -> list[tuple[str, int]]:
        """The name of each part with an opened hint, and the percent that its hints deduct."""
        return [(name, min(100, sum(costs))) for name, costs in self.hint_costs.items()]


class AnswerRevision(models.Model):
    """The answers that one request changed. Counted rows are append-only, so no write destroys an answer."""

    class Outcome(models.TextChoices):
        COUNTED = "counted"
        STALE = "stale", "Refused: newer work was already saved"
        LATE = "late", "Arrived after the end"
        REFUSED = "refused", "Refused by the lab rules"
        CLEARED = "cleared", "Withdrawn by staff"  # a paper's answers, all removed

    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="saves")
    revision = models.PositiveIntegerField()
    changes = JSONText()  # {"<item position>.<part>": answer}
    outcome = models.CharField(max_length=7, choices=Outcome, default=Outcome.COUNTED)
    # The sending tab and its edit count, so that a tab never conflicts with itself.
    tab = models.CharField(max_length=16, blank=True)
    edits = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "quizzes_save"

    def __str__(self) -> str:
        return f"Revision {self.revision}"
