from django.db import models

from quizzes.models.accounts import User


class RequestCounter(models.Model):
    """The REST requests that all web processes have reserved for one account in the current window."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    scope = models.CharField(max_length=20)
    reserved_count = models.PositiveIntegerField(default=0)
    expires_at = models.DateTimeField()

    class Meta:
        # Concurrent first requests must share one counter.
        constraints = [models.UniqueConstraint(fields=["user", "scope"], name="one_counter_per_scope")]

    def __str__(self) -> str:
        return self.scope
