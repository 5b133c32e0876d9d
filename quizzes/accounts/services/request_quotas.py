"""Reserve REST requests from an account's quota, in the database, so that it works without Redis."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from quizzes.models import RequestCounter


class RequestBlock(NamedTuple):
    size: int
    expires_at: datetime
    is_last: bool  # the window's quota is now exhausted


@transaction.atomic
def reserve_requests(user_id: int, scope: str, size: int, limit: int, window: timedelta) -> RequestBlock:
    """Reserve up to `size` of the `limit` requests in a `window`, which starts with its first request."""
    now = timezone.now()
    counter, _ = RequestCounter.objects.select_for_update().get_or_create(
        user_id=user_id, scope=scope, defaults={"expires_at": now}
    )
    if counter.expires_at <= now or not counter.reserved_count:
        counter.reserved_count, counter.expires_at = 0, now + window
    granted_count = max(0, min(size, limit - counter.reserved_count))
    counter.reserved_count += granted_count
    counter.save()
    return RequestBlock(granted_count, counter.expires_at, counter.reserved_count >= limit)
