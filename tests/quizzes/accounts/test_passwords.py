import re
from datetime import timedelta

import pytest
from django.contrib.auth.hashers import make_password
from django.core.management import call_command
from django.db.models import F
from django.test import Client
from django.urls import reverse

from config import sign_on
from quizzes.accounts.services.tokens import create_token
from quizzes.accounts.services.users import build_reset_path
from quizzes.models import RateLimitHit
from tests import factories
from tests.factories import PASSWORD

NEW_PASSWORD_FIELDS = dict.fromkeys(["new_password1", "new_password2"], "seven quiet herons")


@pytest.fixture
def sam(db):
    return factories.make_user("sam", email="sam@x.edu")


def create_browser_client():
    client = Client()
    client.get("/accounts/login/")
    return client


def sign_in(client, login="sam", password=PASSWORD):
    return client.post("/accounts/login/", {"login": login, "password": password})


def is_signed_in(client):
    return client.get(reverse("account")).status_code == 200


def test_password_hasher_uses_owasp_parameters(settings):
    settings.PASSWORD_HASHERS = sign_on.PASSWORD_HASHERS
    assert make_password(PASSWORD).startswith("argon2$argon2id$v=19$m=19456,t=2,p=1$")


@pytest.mark.parametrize("login", ["sam", " SAM ", "Sam@X.edu"])
def test_sign_in_accepts_username_or_email_in_any_case(login, client, sam):
    assert sign_in(client, login).url == "/"
    assert is_signed_in(client)


def test_sign_in_error_is_same_for_wrong_password_and_unknown_user(client, sam):
    for login in ["sam", "nobody"]:
        assert "That username or password is not right." in sign_in(client, login, "wrong").text


def test_rate_limit_blocks_only_failing_browser_for_one_minute(sam):
    failing_client = create_browser_client()
    for _ in range(5):
        sign_in(failing_client, password="wrong")
    assert "Too many tries" in sign_in(failing_client).text
    assert sign_in(create_browser_client()).status_code == 302
    RateLimitHit.objects.update(expires_at=F("expires_at") - timedelta(minutes=1))
    assert sign_in(failing_client).status_code == 302


def test_ip_rate_limit_exempts_other_accounts_and_device_cookie(sam):
    factories.make_user("cleo")
    owner_client = create_browser_client()
    sign_in(owner_client)
    owner_client.post(reverse("account_logout"))
    for _ in range(20):
        sign_in(Client(), password="wrong")
    assert "Too many tries" in sign_in(Client()).text
    assert sign_in(create_browser_client(), "cleo").status_code == 302
    assert sign_in(owner_client).status_code == 302


def test_device_cookie_with_copied_email_does_not_bypass_rate_limit(sam):
    factories.make_user("mal", email=sam.email)
    mal = create_browser_client()
    sign_in(mal, "mal")
    mal.post(reverse("account_logout"))
    for _ in range(20):
        sign_in(Client(), sam.email, "wrong")
    assert "Too many tries" in sign_in(mal, sam.email, "guess").text


def test_admin_reset_link_is_single_use_and_ends_other_sessions(client, sam):
    old_client = create_browser_client()
    sign_in(old_client)
    client.force_login(factories.make_user(is_superuser=True))
    link = client.post(reverse("admin_reset_link", args=[sam.pk])).context["link_url"]
    new_client = Client()
    new_client.post(new_client.get(link).url, NEW_PASSWORD_FIELDS)
    assert (is_signed_in(new_client), is_signed_in(old_client)) == (True, False)
    assert "no longer works" in Client().get(link).text


def test_emailed_reset_link_sets_password(client, sam, settings, mailoutbox):
    settings.PUBLIC_URL = "http://testserver"
    redirect_urls = [
        client.post(reverse("forgotten_password"), {"email": to}).url for to in ["SAM@x.edu", "no@x.edu"]
    ]
    factories.run_jobs()
    [message] = mailoutbox
    assert (redirect_urls[0], message.to) == (redirect_urls[1], ["sam@x.edu"])
    client.post(client.get(re.search(r"http\S+", message.body)[0]).url, NEW_PASSWORD_FIELDS)
    assert sign_in(create_browser_client(), password=NEW_PASSWORD_FIELDS["new_password1"]).status_code == 302


def test_reset_emails_are_rate_limited(client, sam, mailoutbox):
    for _ in range(5):
        client.post(reverse("forgotten_password"), {"email": sam.email})
    factories.run_jobs()
    assert len(mailoutbox) == 3


def test_change_password_requires_old_password(client, sam):
    sign_in(client)
    assert (
        "entered incorrectly"
        in client.post(reverse("change_password"), NEW_PASSWORD_FIELDS | {"old_password": "x"}).text
    )
    client.post(reverse("change_password"), NEW_PASSWORD_FIELDS | {"old_password": PASSWORD})
    sam.refresh_from_db()
    assert sam.check_password(NEW_PASSWORD_FIELDS["new_password1"])
    assert is_signed_in(client)


def test_deactivation_ends_sessions_and_rejects_last_administrator(client, sam):
    owner_client, administrator = create_browser_client(), factories.make_user(is_superuser=True)
    sign_in(owner_client)
    client.force_login(administrator)
    client.post(reverse("admin_user", args=[sam.pk]))
    assert not is_signed_in(owner_client)
    assert "deactivated" in owner_client.get(sign_in(owner_client).url).text
    assert "needs an administrator" in client.post(reverse("admin_user", args=[administrator.pk])).text


def test_disabled_passwords_block_sign_in_reset_and_registration(client, sam, course, settings):
    settings.PASSWORDS = False
    assert 'type="password"' not in sign_in(client).text
    assert not is_signed_in(client)
    assert "no longer works" in client.get(build_reset_path(sam)).text
    client.post(
        "/join/", {"code": course.join_code, "first_name": "A", "username": "a", "password": PASSWORD}
    )
    assert not course.enrollments.exists()


def get_api_status(token):
    return Client().get("/api/v1/courses/", headers={"Authorization": f"Bearer {token}"}).status_code


@pytest.mark.parametrize("method", ["reset link", "account page", "command"])
def test_new_password_revokes_only_that_users_api_tokens(client, sam, monkeypatch, method):
    tokens = [create_token(sam), create_token(factories.make_user())]
    sign_in(client)
    assert list(map(get_api_status, tokens)) == [200, 200]
    sam.refresh_from_db()

    if method == "reset link":
        client.post(client.get(build_reset_path(sam)).url, NEW_PASSWORD_FIELDS)
    elif method == "account page":
        client.post(reverse("change_password"), NEW_PASSWORD_FIELDS | {"old_password": PASSWORD})
    else:
        monkeypatch.setattr("getpass.getpass", lambda prompt: NEW_PASSWORD_FIELDS["new_password1"])
        call_command("changepassword", "sam")

    assert list(map(get_api_status, tokens)) == [401, 200]


def test_hash_upgrade_keeps_api_tokens(client, sam, settings):
    token = create_token(sam)
    settings.PASSWORD_HASHERS = [*sign_on.PASSWORD_HASHERS, *settings.PASSWORD_HASHERS]

    sign_in(client)

    sam.refresh_from_db()
    assert sam.password.startswith("argon2")
    assert get_api_status(token) == 200
