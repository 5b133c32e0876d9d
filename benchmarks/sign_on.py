"""Benchmark the routes that require an identity provider or an LMS. Both are mocks on loopback."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread
from urllib.parse import parse_qsl, urljoin, urlsplit

import requests
from django.urls import reverse

from benchmarks.data import create_session_cookies
from benchmarks.http_requests import delete_lms_rows, send_timed_request
from quizzes.models import Course, Enrollment, LtiIdentity, LtiLink, LtiPlatform, Role
from tests.processes.site import SiteRunner
from tests.quizzes.accounts.provider import CLIENT_ID, SECRET, MockOidcProvider
from tests.quizzes.lti.lms import DEPLOYMENT, MockLms

ROUTES = {"openid_connect_login", "openid_connect_callback", "lti_enter"}
USER_COUNT = 4

TimingIterator = Iterator[tuple[str, float]]


@contextmanager
def run_identity_provider() -> Iterator[tuple[MockOidcProvider, dict[str, str]]]:
    """Yield a running OIDC provider and the environment variables that configure a site to use it."""
    with MockOidcProvider() as provider:
        Thread(target=provider.serve_forever, args=[0.01], daemon=True).start()
        settings = {"ISSUER": provider.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": SECRET}
        variables = {f"LEASTWISE_OIDC_{name}": value for name, value in settings.items()}
        yield provider, variables | {"no_proxy": "127.0.0.1"}
        provider.shutdown()


def measure_sign_on(site: SiteRunner, provider: MockOidcProvider, course: Course) -> dict[str, float]:
    """Return each route's minimum latency in ms over the first logins of `USER_COUNT` users."""
    timings = [
        timing
        for number in range(USER_COUNT)
        for timing in _measure_oidc_login(site, provider, course, number)
    ]
    with MockLms("moodle", site.url, dict) as lms:
        platform = LtiPlatform.objects.create(**lms.get_registration())
        LtiLink.objects.create(
            platform=platform, deployment_id=DEPLOYMENT, context_id=lms.context, course=course
        )
        for enrollment in course.enrollments.filter(role=Role.STUDENT, user__isnull=False).order_by("pk")[
            :USER_COUNT
        ]:
            timings += _measure_lti_launch(site, lms, enrollment)
        delete_lms_rows()
        lms.shutdown()
    return {name: min(ms for other, ms in timings if other == name) for name, _ in timings}


def _measure_oidc_login(
    site: SiteRunner, provider: MockOidcProvider, course: Course, number: int
) -> TimingIterator:
    """Time the OIDC login of a student who is on the roster and has no account."""
    enrollment = Enrollment.objects.create(course=course, email=f"campus{number}@example.edu")
    provider.claims = {"sub": str(number), "email": enrollment.email, "email_verified": True}
    with requests.Session() as browser:
        token = send_timed_request(browser, "get", site.url + reverse("account_login"))[1].cookies[
            "csrftoken"
        ]
        start = site.url + reverse("openid_connect_login", args=["campus"])
        milliseconds, login_response = send_timed_request(
            browser, "post", start, data={"csrfmiddlewaretoken": token}
        )
        yield "POST openid_connect_login", milliseconds
        provider_response = send_timed_request(browser, "get", login_response.headers["Location"])[1]
        yield (
            "GET openid_connect_callback",
            send_timed_request(browser, "get", provider_response.headers["Location"])[0],
        )
    enrollment.refresh_from_db()
    assert enrollment.user, f"OIDC login linked no user to the enrollment of {enrollment.email}"


def _measure_lti_launch(site: SiteRunner, lms: MockLms, enrollment: Enrollment) -> TimingIterator:
    """Time the LTI launch of a signed-in student who links the existing account."""
    subject = lms.enroll_user(f"Student{enrollment.pk} Tester", email=enrollment.email)
    with requests.Session() as browser:
        [cookies] = create_session_cookies([enrollment])
        browser.cookies.update(cookies)
        browser.headers.update({"Sec-Fetch-Dest": "document", "X-CSRFToken": cookies["csrftoken"]})
        login_response = send_timed_request(
            browser, "post", site.url + reverse("lti_login"), data=lms.build_login_request(subject)
        )[1]
        signed = lms.authorize_request(dict(parse_qsl(urlsplit(login_response.headers["Location"]).query)))
        milliseconds, launched = send_timed_request(
            browser, "post", site.url + reverse("lti_launch"), data=signed
        )
        yield "POST lti_launch, signed by the LMS", milliseconds
        enter = urljoin(site.url, launched.headers["Location"])
        yield "GET lti_enter", send_timed_request(browser, "get", enter)[0]
        yield "POST lti_enter", send_timed_request(browser, "post", enter, data={"account": "mine"})[0]
    assert LtiIdentity.objects.filter(subject=subject, user=enrollment.user).exists(), (
        f"LTI launch created no identity for subject {subject!r}"
    )
