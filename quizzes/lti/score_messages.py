"""Post one score to the LMS."""

from datetime import datetime
from typing import Any

import orjson

from quizzes.lti.connection import LmsConnector, LmsError, append_path
from quizzes.lti.vendors import Vendor, get_vendor
from quizzes.models import LtiScore

SCOPE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
MEDIA_TYPE = "application/vnd.ims.lis.v1.score+json"
CANVAS_SUBMISSION = "https://canvas.instructure.com/lti/submission"


def post_score(lms: LmsConnector, score: LtiScore, as_of: datetime, submitted_at: datetime | None) -> None:
    """Post `score` with the timestamp `as_of`. With `submitted_at`, Canvas also records a submission."""
    message: dict[str, Any] = {
        "userId": score.member.subject,
        "timestamp": as_of.isoformat(timespec="milliseconds"),
    }
    if score.points is not None:
        message |= {"activityProgress": "Completed", "gradingProgress": "FullyGraded"}
        message |= {"scoreGiven": float(score.points), "scoreMaximum": float(score.out_of)}
    elif score.is_submission_only:
        message |= {"activityProgress": "Submitted", "gradingProgress": "Pending"}
    else:  # a message without a score clears it
        message |= {"activityProgress": "Initialized", "gradingProgress": "NotReady"}
    if get_vendor(lms.platform) == Vendor.CANVAS:
        message[CANVAS_SUBMISSION] = {
            "new_submission": submitted_at is not None,
            "preserve_score": score.is_submission_only,
        }
    if submitted_at:
        message["submission"] = {"submittedAt": submitted_at.isoformat(timespec="milliseconds")}
    try:
        lms.make_service_request(
            [SCOPE],
            append_path(score.column.url, "scores"),
            is_post=True,
            data=orjson.dumps(message).decode(),
            content_type=MEDIA_TYPE,
        )
    except LmsError as error:
        if not (submitted_at and error.status == 422):
            raise
        # Canvas refuses a submission beyond its own attempt limit, but still accepts the score.
        post_score(lms, score, as_of, None)
