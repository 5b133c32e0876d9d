from django.db import models
from django.utils import timezone
from knox.models import AbstractAuthToken


class Token(AbstractAuthToken):
    """Lets a program act as its user in the REST API. Only its hash and its first characters are kept."""

    digest = models.CharField(max_length=128, unique=True)  # knox's primary key, which would show in URLs
    name = models.CharField(max_length=100, blank=True)
    read_only = models.BooleanField(default=False)
    last_used_on = models.DateField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def has_expired(self) -> bool:
        return self.expiry is not None and self.expiry < timezone.now()
