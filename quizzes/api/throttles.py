"""REST rate limits, which all web processes share through the database.

A write for each request would make every read wait for the lock that students' saves need. So a process
reserves a block of requests with one write, and counts them down in its own memory.
"""

from datetime import datetime, timedelta
from threading import Lock

from django.core.cache import cache
from django.utils import timezone
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle
from rest_framework.views import APIView

from quizzes.accounts.services.request_quotas import RequestBlock, reserve_requests

BLOCKS_PER_WINDOW = 100
# Two threads that both found no block would each reserve one, and one would be lost.
BLOCK_LOCK = Lock()


class SharedRateThrottle(SimpleRateThrottle):
    scope: str
    num_requests: int
    duration: int
    expires_at: datetime

    def allow_request(self, request: Request, view: APIView) -> bool:
        user_id = request.user.pk
        assert user_id, "throttles run after authentication"
        key = f"request-block:{self.scope}:{user_id}"
        with BLOCK_LOCK:
            block: RequestBlock | None = cache.get(key)
            # After the last block of a window, a runaway client causes no more writes.
            if block is None or block.expires_at <= timezone.now() or not (block.size or block.is_last):
                size = max(1, self.num_requests // BLOCKS_PER_WINDOW)
                block = reserve_requests(
                    user_id, self.scope, size, self.num_requests, timedelta(seconds=self.duration)
                )
            cache.set(key, block._replace(size=max(0, block.size - 1)), self.duration)
        self.expires_at = block.expires_at
        return block.size > 0

    def wait(self) -> float:
        return max(1, (self.expires_at - timezone.now()).total_seconds())


class RequestRateThrottle(SharedRateThrottle):
    scope = "requests"


class FileRateThrottle(SharedRateThrottle):
    """The rate limit for uploads and downloads, which cost far more than a page of JSON."""

    scope = "files"

    def allow_request(self, request: Request, view: APIView) -> bool:
        is_upload = request.content_type.startswith("multipart/")
        is_download = request.path.endswith("/export/") or request.GET.get("format", "json") != "json"
        return not (is_upload or is_download) or super().allow_request(request, view)
