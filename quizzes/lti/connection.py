"""HTTP client for LTI services."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode, urljoin, urlsplit

import requests
from django.core.cache import cache
from pydantic import ValidationError
from pylti1p3.exception import LtiServiceException
from pylti1p3.service_connector import ServiceConnector, TServiceConnectorResponse

from quizzes.exceptions import BusinessRuleError
from quizzes.jobs.services import job_queue
from quizzes.lti.claims import is_safe_url
from quizzes.lti.keys import build_registration
from quizzes.models import Job, LtiPlatform

TIMEOUT_SECONDS = 10  # applies separately to connect and read
USER_AGENT = "Leastwise"
MAX_PAGES = 1_000
CANCELLATION_POLL_SECONDS = 5  # between checks of the job lease


class LmsError(Exception):
    """A failed LMS call. Instructors see the message, so it includes no token or response body."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_outage(self) -> bool:
        """Whether the failure is likely to affect every call to the LMS, not only this one.

        Moodle answers 500 for a locked grade, and Brightspace 403 for a student who is not enrolled.
        """
        return self.status is None or self.status in (401, 408, 429) or self.status > 500


class TimeoutSession(requests.Session):
    def request(self, *args: Any, **kwargs: Any) -> requests.Response:
        kwargs["timeout"] = TIMEOUT_SECONDS
        return super().request(*args, **kwargs)


class LmsConnector(ServiceConnector):
    """pylti1p3's connector, with timeouts, a token cache per client and job lease checks."""

    def __init__(self, platform: LtiPlatform, job: Job | None, session: requests.Session) -> None:
        super().__init__(build_registration(platform), session)
        self.platform, self.job, self.next_poll_at = platform, job, 0.0

    def make_service_request(
        self, scopes: Sequence[str], url: str, **options: Any
    ) -> TServiceConnectorResponse:
        if not is_safe_url(url):
            raise BusinessRuleError("The LMS gave an address that does not start with https://.")
        self._stop_if_cancelled()
        try:
            try:
                return super().make_service_request(scopes, url, **options)
            except LtiServiceException as error:
                if error.response.status_code != 401:
                    raise
                cache.delete(self._scope_key(scopes))  # the token was revoked before its expiry
                return super().make_service_request(scopes, url, **options)
        except LtiServiceException as error:
            status = error.response.status_code
            raise LmsError(f"The LMS answered {status}.", status) from None
        except requests.JSONDecodeError:
            raise LmsError("The LMS's answer could not be read.") from None
        except requests.RequestException:
            raise LmsError("The LMS did not answer.") from None

    def get_access_token(self, scopes: Sequence[str]) -> str:
        try:
            return super().get_access_token(scopes)
        except LtiServiceException as error:
            raise LmsError(
                f"The LMS gave no access token (it answered {error.response.status_code}). If this lasts, "
                "ask the administrator to check the connection and the services that the LMS allows."
            ) from None
        except KeyError, TypeError:
            raise LmsError("The LMS's access token URL gave no token.") from None

    def iter_pages(self, scope: str, url: str, media_type: str) -> Iterator[Any]:
        seen_urls: set[str] = set()
        while url:
            if url in seen_urls or len(seen_urls) >= MAX_PAGES:
                raise BusinessRuleError("The LMS's list does not come to an end.")
            seen_urls.add(url)
            page = self.make_service_request([scope], url, accept=media_type, case_insensitive_headers=True)
            yield page["body"]
            url = _find_next_url(url, page["headers"].get("Link", ""))

    def _stop_if_cancelled(self) -> None:
        if self.job is None or time.monotonic() < self.next_poll_at:
            return
        self.next_poll_at = time.monotonic() + CANCELLATION_POLL_SECONDS
        if not job_queue.has_lease(self.job):
            raise BusinessRuleError("The job was stopped.")

    def _scope_key(self, scopes: Iterable[str]) -> str:
        names = [self.platform.token_url, self.platform.client_id, *sorted(scopes)]
        return f"lti-token-{sha256(' '.join(names).encode()).hexdigest()}"

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        return cache.get(scope_key)

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        cache.set(scope_key, access_token, max(0, float(expires_in or 600) - 60))


def add_query(url: str, **parameters: str | int) -> str:
    return f"{url}{'&' if '?' in url else '?'}{urlencode(parameters)}"


def append_path(url: str, segment: str) -> str:
    """Append `segment` to the path of `url`, keeping its query."""
    parts = urlsplit(url)
    return parts._replace(path=f"{parts.path.rstrip('/')}/{segment}").geturl()


def _find_next_url(url: str, link_header: str) -> str:
    """Return the next page's URL, or "". pylti1p3 misses an unquoted `rel=next`, which RFC 8288 allows."""
    for link in requests.utils.parse_header_links(link_header):
        if any(name.lower() == "rel" and "next" in value.lower().split() for name, value in link.items()):
            return urljoin(url, link["url"])
    return ""


@contextmanager
def open_connector(platform: LtiPlatform, job: Job | None = None) -> Iterator[LmsConnector]:
    with TimeoutSession() as session:
        session.headers["User-Agent"] = USER_AGENT
        yield LmsConnector(platform, job, session)


@contextmanager
def connect_to_lms(platform: LtiPlatform, job: Job) -> Iterator[LmsConnector]:
    """Yield a connector to `platform`. An uncaught outage retries `job`, and any other error fails it."""
    if not platform.enabled:
        raise BusinessRuleError(f"The administrator has switched off the connection to {platform}.")
    with open_connector(platform, job) as lms:
        try:
            yield lms
        except ValidationError:
            raise BusinessRuleError("The LMS's answer does not follow the LTI specification.") from None
        except LmsError as error:
            if (error.is_outage or error.status == 500) and job.tries < 3:
                raise
            raise BusinessRuleError(str(error)) from None
