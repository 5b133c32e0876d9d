"""Send pending scores, so that a failure for one student or one line item delays no other."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.utils import timezone

from quizzes.lti import line_items
from quizzes.lti.connection import LmsConnector, LmsError
from quizzes.lti.score_messages import post_score
from quizzes.models import LtiColumn, LtiScore

MIN_SEND_INTERVAL = timedelta(seconds=1)  # Moodle compares timestamps in whole seconds
MAX_TRY_COUNT = 20
NOT_ENROLLED_HINT = "Usually they are not a student in the LMS's course."
HINTS_BY_STATUS = {
    400: NOT_ENROLLED_HINT,
    403: NOT_ENROLLED_HINT,
    404: NOT_ENROLLED_HINT,
    409: "Its own grade is newer, or its clock is ahead.",
    422: "Usually the assignment is not published, or they are not a student in the LMS's course.",
    500: "Usually the column, or this student's grade, is locked there.",
}
State = LtiScore.State

SubmissionTimes = Mapping[tuple[int, int], datetime]  # by (member id, quiz id)


def compute_retry_time(score: LtiScore) -> datetime | None:
    """Return the earliest time to resend `score`, or None if it was never sent.

    The backoff starts at 30 seconds and doubles up to six hours: about three days in total.
    """
    delay = timedelta(seconds=min(15 * 2**score.tries, 6 * 3600)) if score.tries else MIN_SEND_INTERVAL
    return score.tried_at and score.tried_at + delay


@dataclass
class ScoreSender:
    """One run of score posts. `next_check` is lowered to the time at which the next run is needed."""

    lms: LmsConnector
    as_of: datetime
    next_check: datetime
    submission_times: SubmissionTimes
    sent_counts: Counter[int] = field(default_factory=Counter)  # by column id
    _is_deleted: dict[int, bool] = field(default_factory=dict)  # by column id

    def send_scores(self, scores: Iterable[LtiScore], is_out_of_time: Callable[[], bool]) -> bool:
        """Send the due `scores`. Return False if an outage or `is_out_of_time` ended the run early."""
        for score in _interleave_columns(scores):
            due = compute_retry_time(score)
            if self._is_deleted.get(score.column_id):
                continue
            if due and due > self.as_of:
                self.next_check = min(self.next_check, due)
                continue
            if is_out_of_time():
                self.next_check = self.as_of
                return False
            if error := self._send_score(score):
                self.next_check = min(self.next_check, compute_retry_time(score) or self.as_of)
                if error.is_outage:
                    return False
        return True

    def _send_score(self, score: LtiScore) -> LmsError | None:
        """Send `score`, store the outcome and return any error.

        A request that timed out may have been applied. Resending it with a later timestamp is idempotent.
        """
        failure, column = None, LtiColumn.objects.filter(pk=score.column_id)
        is_clearing = score.points is None and not score.is_submission_only
        submitted_at = self.submission_times.get((score.member_id, score.column.quiz_id))
        if score.has_submission or is_clearing:
            submitted_at = None
        try:
            post_score(self.lms, score, self.as_of, submitted_at)
            outcome = {
                "state": State.SENT,
                "tries": 0,
                "error": "",
                "is_different": False,
                "lms_points": None,
            }
            outcome["has_submission"] = score.has_submission or submitted_at is not None
            self.sent_counts[score.column_id] += 1
        except LmsError as error:
            if error.status == 404 and self._is_column_deleted(score.column):
                column.update(error=line_items.DELETED_COLUMN_ERROR, paused=True)
                return None
            failure, score.tries = error, score.tries + 1
            outcome = {
                "state": State.WAITING if score.tries < MAX_TRY_COUNT else State.FAILED,
                "tries": score.tries,
                "error": f"{error} {HINTS_BY_STATUS.get(error.status or 0, '')}".strip(),
            }
        score.tried_at = timezone.now()
        unchanged = LtiScore.objects.filter(pk=score.pk, points=score.points, out_of=score.out_of)
        unchanged.update(tried_at=score.tried_at, **outcome)
        if failure and failure.is_outage:
            column.update(error=outcome["error"])
        elif score.column.error:
            column.update(error="")
        return failure

    def _is_column_deleted(self, column: LtiColumn) -> bool:
        """Brightspace also answers 404 for an unknown student, so request the line item itself."""
        if column.pk not in self._is_deleted:
            self._is_deleted[column.pk] = line_items.is_line_item_deleted(self.lms, column.url)
        return self._is_deleted[column.pk]


def _interleave_columns(scores: Iterable[LtiScore]) -> list[LtiScore]:
    """Order `scores` by try count and then round-robin by column. A column that timed out goes last."""
    positions: Counter[tuple[int, int]] = Counter()

    def compute_sort_key(score: LtiScore) -> tuple[bool, int, int]:
        positions[score.column_id, score.tries] += 1
        return bool(score.column.error), score.tries, positions[score.column_id, score.tries]

    return sorted(scores, key=compute_sort_key)
