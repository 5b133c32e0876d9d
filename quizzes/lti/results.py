"""Read a line item's results from the LMS, and record where they differ from the scores sent."""

from collections.abc import Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Annotated, Any

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from quizzes.exceptions import BusinessRuleError
from quizzes.lti.claims import ClaimId
from quizzes.lti.connection import LmsConnector, LmsError, add_query, append_path
from quizzes.lti.vendors import Vendor, get_vendor
from quizzes.models import LtiColumn, LtiScore

SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/result.readonly"
MEDIA_TYPE = "application/vnd.ims.lis.v2.resultcontainer+json"
READ_INTERVAL = timedelta(hours=1)
MIN_READ_INTERVAL = timedelta(minutes=1)
CANVAS_PAGE_SIZE = 100
HUNDREDTH = Decimal("0.01")
MAX_POINTS = Decimal(10**9)  # fits `LtiScore.lms_points`
State = LtiScore.State

ResultNumber = Annotated[Decimal, Field(gt=-MAX_POINTS, lt=MAX_POINTS)] | None


class LmsResult(BaseModel):
    subject: ClaimId = Field(validation_alias="userId")
    score: ResultNumber = Field(None, validation_alias="resultScore")
    maximum: ResultNumber = Field(None, validation_alias="resultMaximum")

    def get_scale(self, out_of: Decimal) -> Decimal:
        """Return the points of a quiz worth `out_of` for each of the LMS's. The default maximum is 1."""
        maximum = Decimal(1) if self.maximum is None else self.maximum
        return out_of / maximum if maximum >= HUNDREDTH else Decimal(1)

    def compute_points(self, out_of: Decimal) -> Decimal | None:
        if self.score is None:
            return None
        return max(-MAX_POINTS, min(self.score * self.get_scale(out_of), MAX_POINTS)).quantize(HUNDREDTH)

    def matches(self, points: Decimal | None, out_of: Decimal) -> bool:
        """Return whether this is `points`, allowing for an LMS that rounds to hundredths on its own scale."""
        if self.score is None or points is None:
            return self.score is points
        scale = self.get_scale(out_of)
        tolerance = max(1, scale if self.maximum else 1) * HUNDREDTH / 2
        return abs(self.score * scale - points) <= tolerance


def compare_results(lms: LmsConnector, column: LtiColumn, members: Mapping[str, int]) -> None:
    """Compare the results of `column` with its scores. `members` maps students' subjects to member ids."""
    try:
        results, read_error = _fetch_results(lms, column), ""
    except (LmsError, BusinessRuleError) as error:
        results, read_error = None, str(error)
    except ValidationError:
        results, read_error = None, "The LMS's answer does not follow the LTI specification."
    now = timezone.now()
    changes: dict[str, Any] = {
        "read_error": read_error,
        "read_due_at": now + READ_INTERVAL,
        "is_restored": False,
    }
    with transaction.atomic():
        if results is not None:
            _record_differences(column, results, members)
            changes["read_at"] = now
        elif column.is_restored:
            changes["paused"] = True
            changes["error"] = "This site was restored from a backup, so the LMS may have newer grades."
        LtiColumn.objects.filter(pk=column.pk).update(**changes)
    for name, value in changes.items():
        setattr(column, name, value)


def schedule_read(column: LtiColumn) -> None:
    """Make a read of `column` due, at least `MIN_READ_INTERVAL` after the last one."""
    if column.read_error:
        return
    due_at = column.read_at + MIN_READ_INTERVAL if column.read_at else timezone.now()
    if due_at < column.read_due_at:
        column.read_due_at = due_at
        LtiColumn.objects.filter(pk=column.pk, read_due_at__gt=due_at).update(read_due_at=due_at)


def _fetch_results(lms: LmsConnector, column: LtiColumn) -> dict[str, LmsResult]:
    url = append_path(column.url, "results")
    # Moodle returns every result at once, and with a limit its Link header is malformed.
    if get_vendor(lms.platform) == Vendor.CANVAS:
        url = add_query(url, limit=CANVAS_PAGE_SIZE)
    parse_page = TypeAdapter(list[LmsResult]).validate_python
    return {
        result.subject: result
        for page in lms.iter_pages(SCOPE, url, MEDIA_TYPE)
        for result in parse_page(page or [])
    }


def _record_differences(
    column: LtiColumn, results: Mapping[str, LmsResult], members: Mapping[str, int]
) -> None:
    out_of = column.quiz.max_points
    scores, changed_scores = {score.member_id: score for score in column.scores.all()}, []
    for subject, member_id in members.items():
        result = results.get(subject) or LmsResult.model_validate({"userId": subject})
        score = scores.get(member_id) or LtiScore(
            column=column, member_id=member_id, out_of=out_of, state=State.SENT
        )
        # After a restore, a grade in the LMS may be newer than a score that the backup had yet to send.
        if score.state != State.SENT and not (column.is_restored and result.score is not None):
            continue
        is_different = not result.matches(score.points, score.out_of)
        lms_points = result.compute_points(score.out_of) if is_different else None
        if (State.SENT, is_different, lms_points) != (score.state, score.is_different, score.lms_points):
            if score.state != State.SENT:
                score.state, score.tried_at = State.SENT, timezone.now()
            score.is_different, score.lms_points = is_different, lms_points
            changed_scores.append(score)
    # A concurrent "send all again" keeps its state, except in a restored column.
    LtiScore.objects.bulk_create(
        changed_scores,
        batch_size=1_000,
        update_conflicts=True,
        unique_fields=["column", "member"],
        update_fields=["is_different", "lms_points", *(["state", "tried_at"] if column.is_restored else [])],
    )
