"""Store the response to each form submission in the database, where every web process can replay it."""

import time
import zlib
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import timedelta

from cryptography.fernet import Fernet
from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from quizzes.models import IdempotencyRecord

RETENTION = timedelta(days=7)
WAIT_TIMEOUT_SECONDS = 30.0
POLL_INTERVAL_SECONDS = 0.05


class IdempotentSubmission:
    """The requests that share `fingerprint`.

    A response can contain a new API token or a session cookie. Its encryption key derives from
    `fingerprint`, which is never stored, so the database and SECRET_KEY together cannot decrypt it.
    """

    def __init__(self, fingerprint: bytes) -> None:
        self.digest = salted_hmac("idempotency lookup", fingerprint, algorithm="sha256").hexdigest()
        key = salted_hmac("idempotency encryption", fingerprint, algorithm="sha256").digest()
        self.cipher = Fernet(urlsafe_b64encode(key))
        self.records = IdempotencyRecord.objects.filter(digest=self.digest)

    def claim_or_wait(self) -> bytes | None:
        """Return the first request's response, or None if the caller is first and now holds the claim.

        Raise TimeoutError after WAIT_TIMEOUT_SECONDS. A claim is never taken over, because a process
        that died may have committed its write.
        """
        deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            record = self.records.first()
            if record is None and self._insert_claim():
                return None
            if record and record.encrypted_response:
                return zlib.decompress(self.cipher.decrypt(urlsafe_b64encode(record.encrypted_response)))
            time.sleep(POLL_INTERVAL_SECONDS)
        raise TimeoutError(f"submission {self.digest} has no response after {WAIT_TIMEOUT_SECONDS} s")

    def store_response(self, response: bytes) -> None:
        token = self.cipher.encrypt(zlib.compress(response, level=1))
        self.records.update(encrypted_response=urlsafe_b64decode(token))

    def release_claim(self) -> None:
        self.records.delete()

    def _insert_claim(self) -> bool:
        try:
            with transaction.atomic():
                IdempotencyRecord.objects.create(digest=self.digest, expires_at=timezone.now() + RETENTION)
        except IntegrityError:  # a concurrent duplicate inserted first
            return False
        return True


def delete_expired_records() -> None:
    IdempotencyRecord.objects.filter(expires_at__lt=timezone.now()).delete()
