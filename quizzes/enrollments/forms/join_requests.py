"""Parse an instructor's posted decisions on join requests."""

import re
from collections.abc import Iterator

from django.http import QueryDict

from quizzes.enrollments.services.join_requests import JoinRequestDecision

# "<request id> <action> <listed enrollment id>". An empty value leaves the request as it is.
DECISION_PATTERN = re.compile(r"([0-9]{1,18}) (?:(decline)|approve(?: ([0-9]{1,18}))?)")


def parse_decisions(data: QueryDict) -> Iterator[JoinRequestDecision]:
    for value in data.getlist("decision"):
        if match := DECISION_PATTERN.fullmatch(value):
            request_id, decline, listed_id = match.groups()
            yield JoinRequestDecision(int(request_id), not decline, int(listed_id) if listed_id else None)
