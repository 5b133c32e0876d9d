import runpy
from threading import Thread

import pytest
import requests
from django.contrib.auth import get_user
from django.core.exceptions import ImproperlyConfigured
from django.test import Client
from django.urls import reverse

from config import sign_on
from quizzes.enrollments.services.registration import join_course
from quizzes.models import Enrollment, User
from tests import factories
from tests.quizzes.accounts.provider import CLIENT_ID, SECRET, MockOidcProvider

ADA = {
    "sub": "7",
    "email": "Ada@x.edu",
    "email_verified": True,
    "preferred_username": "ada",
    "name": "Ada King",
}


@pytest.fixture
def provider(settings, monkeypatch, db):
    with MockOidcProvider() as server:
        server.claims = dict(ADA)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, value in {"ISSUER": server.issuer, "CLIENT_ID": CLIENT_ID, "CLIENT_SECRET": SECRET}.items():
            monkeypatch.setenv(f"LEASTWISE_OIDC_{name}", value)
        for name, value in runpy.run_path(sign_on.__file__).items():
            if name.startswith(("OIDC", "SOCIALACCOUNT")):
                setattr(settings, name, value)
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def roster_enrollment(course):
    return Enrollment.objects.create(course=course, email="ada@x.edu", username="AKing")


def get_callback_url(client, **fields):
    response = client.post(reverse("openid_connect_login", args=["campus"]), fields)
    return requests.get(response.url, allow_redirects=False, timeout=5).headers["Location"]


def sign_in_with_oidc(client, **fields):
    client.get(get_callback_url(client, **fields))
    return get_user(client)


def get_enrolled_user(enrollment):
    enrollment.refresh_from_db()
    return enrollment.user


def test_first_sign_on_creates_account_and_claims_enrollment(provider, client, roster_enrollment):
    user = sign_in_with_oidc(client)
    assert (user.username, str(user), user.email, user.teaches) == ("ada", "Ada King", "ada@x.edu", False)
    assert get_enrolled_user(roster_enrollment) == user == sign_in_with_oidc(Client())


def test_unverified_email_claims_enrollment_only_if_trusted(provider, roster_enrollment, settings):
    del provider.claims["email_verified"]
    assert sign_in_with_oidc(Client()).is_authenticated
    assert get_enrolled_user(roster_enrollment) is None
    settings.OIDC_TRUST_EMAIL = True
    assert sign_in_with_oidc(Client()) == get_enrolled_user(roster_enrollment)


def test_username_claims_enrollment_only_with_configured_claim(provider, roster_enrollment, settings):
    provider.claims = {"sub": "7", "preferred_username": "aking"}
    sign_in_with_oidc(Client())
    assert get_enrolled_user(roster_enrollment) is None
    settings.OIDC_USERNAME_CLAIM = "preferred_username"
    assert sign_in_with_oidc(Client()) == get_enrolled_user(roster_enrollment)


def test_sign_on_ignores_existing_account_with_same_username_and_email(provider, client, roster_enrollment):
    other_user = factories.make_user("ada", email="ada@x.edu")
    assert sign_in_with_oidc(client) == get_enrolled_user(roster_enrollment) != other_user


def test_sign_on_merges_self_declared_enrollment_with_roster_entry(provider, client, course):
    join_course(course, sign_in_with_oidc(client))
    Enrollment.objects.create(course=course, email="ada@x.edu", student_id="007")
    user = sign_in_with_oidc(Client())
    assert list(course.enrollments.values_list("user", "student_id")) == [(user.pk, "007")]


def test_sign_on_connects_to_password_account(provider, client, student):
    client.force_login(student.user)
    sign_in_with_oidc(client, process="connect")
    assert sign_in_with_oidc(Client()) == student.user


@pytest.mark.parametrize(
    "userinfo",
    [{"sub": "7"}, {"sub": "7", "email": "ada@x.edu", "name": "Ada King", "preferred_username": None}],
    ids=["ADFS", "Entra"],
)
def test_id_token_claims_complete_userinfo(provider, client, course, settings, userinfo):
    settings.OIDC_USERNAME_CLAIM, provider.userinfo = "preferred_username", userinfo
    enrollment = Enrollment.objects.create(course=course, username="ADA")

    user = sign_in_with_oidc(client)

    assert (user.username, str(user), user.proven_email) == ("ada", "Ada King", "ada@x.edu")
    assert get_enrolled_user(enrollment) == user


def test_email_verified_does_not_apply_to_another_email(provider, client, roster_enrollment):
    provider.claims["email"] = "mal@x.edu"
    provider.userinfo = {"sub": "7", "email": "ada@x.edu"}

    assert sign_in_with_oidc(client).proven_email == ""
    assert get_enrolled_user(roster_enrollment) is None


def test_unverified_email_of_another_account_is_not_stored(provider, client):
    factories.make_user(email="ada@x.edu")
    del provider.claims["email_verified"]

    assert sign_in_with_oidc(client).email == ""


@pytest.mark.parametrize(
    "token_overrides", [{"sub": "8"}, {"aud": "another"}, {"iss": "another"}, {"exp": 1}]
)
def test_invalid_id_token_creates_no_user(token_overrides, provider, client):
    provider.token_overrides = token_overrides
    assert "failed" in client.get(get_callback_url(client), follow=True).text
    assert not User.objects.exists()


def test_callback_in_another_browser_creates_no_user(provider, client):
    Client().get(get_callback_url(client))
    assert not User.objects.exists()


def test_unreachable_provider_shows_error(provider, client):
    provider.shutdown()
    provider.server_close()
    assert "not answering" in client.post(reverse("openid_connect_login", args=["campus"]), follow=True).text


@pytest.mark.browser
def test_join_without_passwords_enrolls_user_in_browser(open_page, provider, course, settings):
    settings.PASSWORDS = False
    page = open_page()
    page.goto(f"/join/?code={course.join_code}")
    page.get_by_role("button", name="Sign in with your campus account").click()
    page.get_by_role("button", name="Join").click()
    page.wait_for_url(f"**{course.get_absolute_url()}")
    assert str(course.enrollments.get()) == "Ada King"


@pytest.mark.parametrize("name", ["LEASTWISE_NO_PASSWORDS", "LEASTWISE_OIDC_ISSUER"])
def test_incomplete_oidc_settings_fail_at_startup(name, monkeypatch):
    monkeypatch.setenv(name, "1")
    with pytest.raises(ImproperlyConfigured, match="LEASTWISE_OIDC_ISSUER"):
        runpy.run_path(sign_on.__file__)
