"""Rate limits on failed guesses, counted in the database to work across processes and without Redis."""

from dataclasses import dataclass
from datetime import timedelta
from math import ceil

from django.utils import timezone
from django.utils.crypto import salted_hmac

from quizzes.exceptions import BusinessRuleError
from quizzes.models import RateLimitHit


@dataclass(frozen=True)
class RateLimit:
    """Allow `max_hits` failures per `window_seconds` for `key`. A success writes nothing."""

    key: str
    max_hits: int
    window_seconds: int

    @property
    def digest(self) -> str:
        # Keys contain the submitted username, which is sometimes a password entered by mistake.
        return salted_hmac("throttle", self.key, algorithm="sha256").hexdigest()


def check_limits(*limits: RateLimit) -> None:
    """Raise if any of `limits` is exhausted. Call before verifying the input.

    A rejected request records no hit, so it never extends the wait.
    """
    now = timezone.now()
    for limit in limits:
        hits = RateLimitHit.objects.filter(key=limit.digest, expires_at__gt=now).order_by("-expires_at")
        for hit in hits[limit.max_hits - 1 : limit.max_hits]:
            wait_seconds = ceil((hit.expires_at - now).total_seconds())
            raise BusinessRuleError(
                f"Too many tries. Wait {wait_seconds} second{'s' * (wait_seconds > 1)}, then try again."
            )


def record_hit(*limits: RateLimit) -> None:
    """Record a failure against `limits`. Call outside any transaction that the error rolls back."""
    now = timezone.now()
    RateLimitHit.objects.filter(expires_at__lte=now).delete()
    RateLimitHit.objects.bulk_create(
        RateLimitHit(key=limit.digest, expires_at=now + timedelta(seconds=limit.window_seconds))
        for limit in limits
    )
