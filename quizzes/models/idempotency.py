from django.db import models


class IdempotencyRecord(models.Model):
    """One form submission and its response. Both columns derive from request data that is not stored."""

    digest = models.CharField(max_length=64, unique=True)
    encrypted_response = models.BinaryField(null=True)  # null while the first request is running
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
